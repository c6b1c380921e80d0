"""Tiny videos made by ffmpeg, and looking into what the clip pack makes of them."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest

TALK = """1
00:00:00,200 --> 00:00:01,000
Welcome.

2
00:00:02,000 --> 00:00:03,000
Backups are <i>boring</i>,

3
00:00:04,000 --> 00:00:05,000
until you need one.

4
00:00:05,200 --> 00:00:05,900
Goodbye.
"""


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed.")


def ffmpeg(*arguments):
    need(shutil.which("ffmpeg"), "ffmpeg")
    return subprocess.run(
        ["ffmpeg", "-nostdin", "-y", "-v", "error", *map(str, arguments)], check=True, stdout=subprocess.PIPE
    ).stdout


def make_video(path, seconds=6, size="160x90", rate=10, sound=True, picture="geq=r=0:g=0:b='mod(T*40,240)'", more=()):
    """By default it tells the time: its blue rises by 40 a second."""
    path.parent.mkdir(exist_ok=True)
    tone = ("-f", "lavfi", "-i", f"sine=d={seconds}:r=22050") if sound else ()
    graph = f"color=s=16x16:r={rate}:d={seconds},format=gbrp,{picture},scale={size}:flags=neighbor,setsar=1"
    colours = () if "-pix_fmt" in more else ("-pix_fmt", "yuv420p")
    ffmpeg("-f", "lavfi", "-i", graph, *tone, *more, *colours, f"file:{path.absolute()}")
    return path


def streams(path):
    probe = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", path]
    return {stream["codec_type"]: stream for stream in json.loads(subprocess.check_output(probe))["streams"]}


def facts(path):
    """Width, height, seconds, and whether it has sound."""
    picture = (found := streams(path))["video"]
    return picture["width"], picture["height"], round(float(picture["duration"]), 1), "audio" in found


def frame(path, at=0):
    """Rows of RGB pixels."""
    _, size, _, pixels = ffmpeg(
        "-i", path, "-ss", at, "-frames:v", 1, "-c:v", "ppm", "-pix_fmt", "rgb24", "-f", "rawvideo", "-"
    ).split(b"\n", 3)
    return np.frombuffer(pixels, np.uint8).reshape(-1, int(size.split()[0]), 3).astype(int)


def source_time(picture):
    return pytest.approx(picture[2, picture.shape[1] // 2, 2] / 40, abs=0.15)


def lettering(picture):
    """Where it is white."""
    return picture.min(axis=2) > 150


def loudness(path, start, seconds):
    samples = ffmpeg("-i", path, "-ss", start, "-t", seconds, "-ac", 1, "-f", "s16le", "-")
    return np.frombuffer(samples, "<i2").max()
