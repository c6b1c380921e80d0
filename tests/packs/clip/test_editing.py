"""The clip pack's tools on real ffmpeg, judged by the pixels and samples that come out."""

import shutil
import subprocess
from pathlib import Path

import pytest

from halfpi_core.packkit import Failure
from tests.support.videos import facts, ffmpeg, frame, lettering, loudness, make_video, source_time, streams

HALVES = "geq=r='255*lt(X,8)':g='255*gte(X,8)':b=0"
"""Red on the left, green on the right."""


def colour(pixel):
    return "black" if pixel.max() < 40 else ("red", "green", "blue")[pixel.argmax()]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mts", ".flv"])
def test_a_trim_starts_on_the_frame_asked_for(clip, suffix):
    make_video(
        Path(f"long{suffix}"), 22, "32x32", more=("-c:v", "libx264", "-g", 70, "-sc_threshold", 0, "-c:a", "aac")
    )
    clip("trim", video=f"long{suffix}", start="0:20", end="21.5s")
    assert facts(made := clip.output / "long-edit.mp4") == (32, 32, 1.5, True)
    assert 1.7 < frame(made)[2, 2, 2] / 40 < 2.15 and loudness(made, 0, 0.1) > 1000


@pytest.mark.slow
def test_a_recording_that_states_no_length_and_has_still_stretches_is_cut(clip):
    gaps = "select='lt(t,1.05)+gt(t,4.95)'"
    Path("screen.webm").write_bytes(ffmpeg("-i", "talk.mp4", "-vf", gaps, "-an", "-c:v", "libvpx", "-f", "webm", "-"))
    assert clip("probe", video="screen.webm").text == "screen.webm: 0:06, 160×90, 10 fps, no sound; no subtitles."
    clip("trim", video="screen.webm", start="2", end="4", title="still")
    assert (
        facts(clip.output / "still.mp4") == (160, 90, 2, False) and source_time(frame(clip.output / "still.mp4")) == 1
    )


@pytest.mark.slow
def test_parts_of_other_sizes_and_rates_and_without_sound_are_joined_in_step(clip):
    make_video(Path("tall.mkv"), 1, "91x161", 24, sound=False, picture=HALVES, more=("-pix_fmt", "yuv444p"))
    clip("trim", video="talk.mp4", start="4", end="5", title="a")
    said = clip("join", videos=["output/a.mp4", "tall.mkv", "talk.mp4"], title="all").text
    assert said == "output/all.mp4: output/a.mp4 + tall.mkv + talk.mp4 (0:08, 160×90, 10 fps, sound)."
    assert facts(made := clip.output / "all.mp4") == (160, 90, 8, True)
    assert [colour(frame(made, 1.5)[45, x]) for x in (10, 70, 90, 150)] == ["black", "red", "green", "black"]
    assert source_time(frame(made, 5)) == 3
    assert [loudness(made, at, 0.1) > 1000 for at in (0.8, 1.1, 1.8, 2.1)] == [True, False, False, True]


@pytest.mark.slow
def test_a_crop_is_of_the_picture_as_it_is_shown(clip):
    make_video(Path("odd.mkv"), 0.5, "161x91", picture=HALVES, more=("-pix_fmt", "yuv444p"))
    make_video(Path("flat.mp4"), 0.5, picture=HALVES)
    try:
        ffmpeg("-display_rotation", 90, "-i", "flat.mp4", "-c", "copy", "phone.mp4")
    except subprocess.CalledProcessError:  # before ffmpeg 6
        ffmpeg("-i", "flat.mp4", "-c", "copy", "-metadata:s:v", "rotate=90", "phone.mp4")
    make_video(Path("dvd.mp4"), 0.5, "90x90", picture=HALVES, more=("-aspect", "16:9"))
    assert "90×160" in clip("probe", video="phone.mp4").text and "160×90" in clip("probe", video="dvd.mp4").text
    for video, focus, corners in [
        ("odd.mkv", "centre", ["red", "green", "red"]),
        ("odd.mkv", "right", ["green", "green", "green"]),
        ("dvd.mp4", "left", ["red", "red", "red"]),
        ("phone.mp4", "centre", ["green", "green", "red"]),
    ]:
        clip.new_run()("trim", video=video, vertical=True, focus=focus, title="up")
        picture = frame(clip.output / "up.mp4")
        assert picture.shape == (640, 360, 3) and "side_data_list" not in streams(clip.output / "up.mp4")["video"]
        assert [colour(picture[y, x]) for y, x in ((5, 5), (5, -5), (-5, 5))] == corners
    clip("trim", video="odd.mkv")
    assert facts(clip.output / "odd-edit.mp4") == (160, 90, 0.5, True)


@pytest.mark.slow
def test_caption_text_is_drawn_and_never_obeyed(clip):
    texts = ["x", r"C:\N C:\Nx", "x {hidden words}", r"&#123;\alpha&HFF&&#125;x", "很长的一句话没有空格" * 2]
    Path("talk.srt").write_text("".join(f"00:0{n}.000 --> 00:0{n + 1}.000\n{t}\n\n" for n, t in enumerate(texts)))
    clip("trim", video="talk.mp4", end="5", vertical=True, captions=True, title="c")
    plain, breaks, braces, tag, unspaced = (lettering(frame(clip.output / "c.mp4", n + 0.5)) for n in range(5))
    assert breaks.any(axis=1).sum() < 2 * plain.any(axis=1).sum()
    assert braces.sum() > 8 * plain.sum() > 0 and tag.sum() > 8 * plain.sum()
    assert unspaced.any() and not unspaced[:, :4].any() and not unspaced[:, -4:].any()


@pytest.mark.parametrize("name", ["-y.mp4", "concat:talk.mp4|b.mp4", "a'b,c;[d]=e\\%03d $(x) 好.mp4"])
def test_names_are_only_names(clip, name):
    shutil.move("talk.mp4", name)
    shutil.move("talk.srt", Path(name).with_suffix(".srt"))
    clip.settings["vertical"] = False
    clip("highlight", video=name, start="2", end="3", title="../-i 'x',好")
    assert sorted(path.name for path in clip.output.iterdir()) == ["i-x-好.jpg", "i-x-好.mp4", "i-x-好.srt"]


@pytest.mark.slow
def test_what_is_no_video_of_the_workspace_is_refused(clip, talk_bytes):
    Path("../outside.mp4").write_bytes(talk_bytes)
    Path("link.mp4").symlink_to("../outside.mp4")
    Path("script.mp4").write_text("ffconcat version 1.0\nfile talk.mp4\n")
    Path("list.m3u8").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\ntalk.mp4\n#EXT-X-ENDLIST\n")
    Path("empty.mp4").touch()
    ffmpeg("-i", "talk.mp4", "-vn", "sound.m4a")
    for name, cause in {
        "../outside.mp4": "outside the workspace",
        "link.mp4": "outside the workspace",
        "file://talk.mp4": "an address",
        "script.mp4": "a playlist",
        "list.m3u8": "a playlist",
        "empty.mp4": "damaged",
        "sound.m4a": "no picture",
        "x" * 300: "no file",
    }.items():
        with pytest.raises(Failure, match=cause):
            clip("trim", video=name)


@pytest.mark.slow
def test_an_output_that_comes_out_short_is_not_kept(clip):
    ffmpeg("-i", "talk.mp4", "-c", "copy", "-movflags", "+faststart", "whole.mp4")
    Path("half.mp4").write_bytes((whole := Path("whole.mp4").read_bytes())[: len(whole) // 2])
    for tool, args in ("trim", {"video": "half.mp4"}), ("join", {"videos": ["half.mp4", "talk.mp4"]}):
        with pytest.raises(Failure, match=r"made from half\.mp4 is 0:0[1-4].*should be 0:06"):
            clip(tool, **args)
    assert not list(clip.output.iterdir())


@pytest.mark.slow
def test_thumbnails_are_of_the_time_asked_for_and_never_replace_each_other(clip):
    for at in ({"at": "1"}, {"at": "6"}, {}):
        clip("thumbnail", video="talk.mp4", title="t", **at)
    first, last, typical = (frame(clip.output / name) for name in ("t.jpg", "t-2.jpg", "t-3.jpg"))
    assert (source_time(first), source_time(last)) == (1, 5.85) and 115 < typical[2, 2, 2] < 165


@pytest.mark.slow
def test_highlights_keep_to_the_settings(clip):
    clip.settings |= {"highlights": 2, "max_seconds": 3, "vertical": False, "captions": False}
    clip("highlight", video="talk.mp4", start="2", end="3", title="a")
    assert not lettering(frame(clip.output / "a.mp4", 0.5)).any()
    for start, end, cause in [
        ("0", "5", "4.8 s, and the most is 3"),
        ("1.9", "3.1", "Most of that"),
        ("3.1", "3.9", "Nothing is said"),
        ("7", "9", "runs to 0:06"),
        ("nan", "2", "not a time"),
    ]:
        with pytest.raises(Failure, match=cause):
            clip("highlight", video="talk.mp4", start=start, end=end, title="b")
    clip("highlight", video="talk.mp4", start="4", end="5", title="b")
    with pytest.raises(Failure, match="all the highlights"):
        clip("highlight", video="talk.mp4", start="0", end="1", title="c")
