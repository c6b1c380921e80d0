"""Making video and pictures, and checking each with ffprobe. Filters hold only our own words and numbers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from halfpi_core.packkit import Failure

from . import limits
from .captions import as_ass, paged
from .clock import shown
from .ffmpeg import ffmpeg, ffprobe, source
from .lines import Line, retimed
from .videos import Video, examine

_FOCUS = {"left": 0, "centre": 0.5, "right": 1}
_UPRIGHT = ((360, 640), (540, 960), (720, 1280), (1080, 1920))
_H264 = ("-c:v", "libx264", "-preset", "veryfast", "-crf", "20", "-pix_fmt", "yuv420p")
_MP4 = ("-c:a", "aac", "-b:a", "160k", "-movflags", "+faststart")
_BARE = ("-map_metadata", "-1", "-map_chapters", "-1")
"""Clips get published, and a phone's tags say where it was."""
_RUN_UP_S = 12
"""Decoding starts this early, since a seek in some containers lands between key frames."""


@dataclass(frozen=True)
class Shape:
    """What an output is to be."""

    size: tuple[int, int]
    rate: Fraction
    sound: bool
    focus: str | None = None
    """Where to crop. With none, the whole picture is fitted in."""

    def frames(self, length_s: float) -> int:
        return max(1, round(length_s * self.rate))


def shape_of(video: Video, focus: str | None = None) -> Shape:
    """H.264 needs even sides. A crop gets the smallest usual size that loses no detail."""
    width, height = video.size
    size = max(2, width - width % 2), max(2, height - height % 2)
    if focus:
        size = next((each for each in _UPRIGHT if each[1] >= min(height, width * 16 / 9)), _UPRIGHT[-1])
    rate = min(max(video.rate, Fraction(10)), Fraction(limits.FRAME_RATE))
    return Shape(size, rate, video.sound is not None, focus)


def cut(video: Video, span: tuple[float, float], shape: Shape, lines: Sequence[Line], target: Path) -> Video:
    """`lines` are burnt in, and are on the video's clock. A MOV has exact, uncompressed sound, for joining."""
    seek, run_up = _seek(span[0])
    frames = shape.frames(span[1] - span[0])
    length_s = float(frames / shape.rate)
    # The last frame is held just long enough to make up for rounding, so that a file that breaks off is still noticed.
    picture = f"fps={shape.rate}:start_time={run_up:.3f},setpts=PTS-STARTPTS,tpad=stop=2:stop_mode=clone"
    picture += f",trim=end_frame={frames},{_fitting(shape)}"
    if pages := retimed(paged([line for line in lines if line.start_s < span[1]], shape.size), *span):
        (target.parent / "captions.ass").write_text(as_ass(pages, shape.size), encoding="utf-8")
        picture += ",ass=captions.ass"
    graph, maps = f"[0:{video.picture}]{picture}[v]", ["-map", "[v]"]
    if shape.sound:
        sound = "anullsrc=r=48000" if video.sound is None else f"[0:{video.sound}]aresample=async=1:first_pts=0"
        graph += f";{sound},aformat=sample_rates=48000:channel_layouts=stereo,apad=whole_dur={run_up + length_s:.6f}"
        graph += f",atrim=start={run_up:.3f}:duration={length_s:.6f},asetpts=PTS-STARTPTS[a]"
        maps += ["-map", "[a]"]
    codecs = *_H264, *(("-c:a", "pcm_s16le") if target.suffix == ".mov" else _MP4), "-r", str(shape.rate)
    ffmpeg(
        *seek, *source(video.path), "-filter_complex", graph, *maps, *codecs, *_BARE, target.name, folder=target.parent
    )
    return checked(target, shape, length_s, video.name)


def joined(videos: Sequence[Video], target: Path) -> Video:
    shape = replace(shape_of(videos[0]), sound=any(video.sound is not None for video in videos))
    folder = target.parent
    parts = [cut(video, (0, video.length_s), shape, (), folder / f"{n}.mov") for n, video in enumerate(videos)]
    (folder / "parts").write_text("".join(f"file {part.path.name}\n" for part in parts))
    ffmpeg("-f", "concat", "-i", "parts", "-c:v", "copy", *_MP4, *_BARE, target.name, folder=folder)
    return checked(target, shape, sum(part.length_s for part in parts), "the parts")


def still(video: Video, at_s: float | None, target: Path) -> tuple[int, int]:
    """With no time, the most typical of a second's frames from the middle. Returns its size."""
    shape = shape_of(video)
    latest = max(0.0, video.length_s - 2 / shape.rate)
    seek, run_up = _seek(min(video.length_s / 2 if at_s is None else at_s, latest))
    choice = (
        f"fps=10:start_time={run_up:.3f},thumbnail=10" if at_s is None else f"fps={shape.rate}:start_time={run_up:.3f}"
    )
    graph = f"[0:{video.picture}]tpad=stop=2:stop_mode=clone,{choice},{_fitting(shape)}"
    ffmpeg(
        *seek,
        *source(video.path),
        "-filter_complex",
        graph,
        "-frames:v",
        "1",
        "-an",
        "-q:v",
        "2",
        target.name,
        folder=target.parent,
    )
    if target.exists():
        found = json.loads(ffprobe("-show_streams", "-of", "json", "-f", "jpeg_pipe", *source(target, "jpeg_pipe")))
        if [(stream["width"], stream["height"]) for stream in found["streams"]] == [shape.size]:
            return shape.size
    raise Failure(f"{video.name} gave no picture there.", "It may be damaged. Try another time.")


def checked(path: Path, shape: Shape, length_s: float, origin: str) -> Video:
    advice = "The source may be damaged or cut short. Nothing was kept."
    try:
        made = examine(path, path.name)
    except Failure:
        raise Failure(f"The video made from {origin} cannot be read.", advice) from None
    fits = made.size == shape.size and (made.sound is not None) == shape.sound
    if not fits or abs(made.length_s - length_s) > limits.TOLERANCE_S:
        wanted = f"{shown(length_s)}, {shape.size[0]}×{shape.size[1]}, {'sound' if shape.sound else 'no sound'}"
        raise Failure(f"The video made from {origin} is {made.facts}, and should be {wanted}.", advice)
    return made


def _seek(start_s: float) -> tuple[list[str], float]:
    """The options, and the time from where they lead to `start_s`."""
    if start_s <= _RUN_UP_S:
        return [], start_s
    return ["-noaccurate_seek", "-ss", f"{start_s - _RUN_UP_S:.3f}"], _RUN_UP_S


def _fitting(shape: Shape) -> str:
    width, height = shape.size
    if shape.focus:
        crop = f"crop='min(iw,ih*9/16/sar)':'min(ih,iw*sar*16/9)':(iw-ow)*{_FOCUS[shape.focus]}:(ih-oh)/2"
        return f"{crop},scale={width}:{height},setsar=1"
    scale = f"scale='min({width},2*ceil({height}*dar/2))':'min({height},2*ceil({width}/dar/2))'"
    return f"{scale},pad={width}:{height}:-1:-1,setsar=1"
