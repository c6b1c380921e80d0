"""Where the clip pack finds what is said."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from halfpi_core.packkit import Failure
from halfpi_mind.packs.bundled.clip.tools import speech
from halfpi_mind.packs.bundled.clip.tools.captions import paged
from halfpi_mind.packs.bundled.clip.tools.lines import Line, read_lines, retimed, snapped
from tests.support.videos import TALK, ffmpeg, need

LINES = [Line(1, 3, "Café one"), Line(3, 6, "two")]
SRT = "1\r\n00:00:01,000 --> 00:00:03,000\r\n{\\an8}Café\r\none\r\n\r\n2\r\n00:00:03,000 --> 00:00:06,000\r\ntwo\r\n"
ROLLING = """WEBVTT

00:01.000 --> 00:03.000 align:start
Café<00:00:02.000><c> one</c>

00:03.000 --> 00:03.010
Café one

00:03.000 --> 00:06.000
Café one
two
"""


@pytest.mark.parametrize(
    "data",
    [
        *(SRT.encode(codec) for codec in ("utf-8-sig", "utf-16", "cp1252")),
        ROLLING.encode(),
        "1\n00:00:01,000 --> 00:00:03:000\n{y:i}Café\\None\n\n2\n00:00:03:000 --> 00:00:06:000\n\\htwo\n".encode(),
        SRT.replace("Café", "<ruby>Café<rt>kafe</rt></ruby>").replace("two", "<s>two</s>").encode(),
        "[00:01 - 00:03] Café one\n[00:03 - 00:06] two\n".encode(),
        "0:01–0:03\nCafé one\n\n0:03–0:06: two\n".encode(),
        "00:01: Café one\n00:03 — two\n00:06\n".encode(),
        "[00:03.000 --> 00:06.000] two\n[00:01.000 --> 00:03.000] Café one".encode(),
        "My talk\n\n[0:01] Café\none\n(00:00:03) two\n0:06".encode(),
        "0:01\nCafé one\n0:03\ntwo\n0:06\n".encode(),
    ],
)
def test_subtitles_and_transcripts_are_read_as_they_are_saved(data):
    assert read_lines(data, "talk") == LINES


@pytest.mark.parametrize(
    ("asked", "span"), [((2, 4), (1, 6)), ((0, 3.2), (1, 3)), ((2.8, 9), (3, 6)), ((4, 4.3), (3, 6))]
)
def test_times_snap_to_the_lines_that_they_take_in(asked, span):
    assert snapped(LINES, *asked) == span


def test_captions_are_paged_and_put_on_the_clips_clock():
    assert retimed(LINES, 2, 4) == [(0, 1, "Café one"), (1, 2, "two")]
    row = "abcdefghijk abcdefghijk"
    assert paged([Line(0, 3, f"{row} {row} {row}")], (360, 640)) == [(0, 2, rf"{row}\N{row}"), (2, 3, row)]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "codec"), [("film.mp4", "mov_text"), ("film.mkv", "ass")])
def test_subtitles_are_taken_by_language_from_beside_the_video_or_from_inside_it(clip, name, codec):
    Path("de.srt").write_text(TALK.replace("Welcome", "Willkommen"))
    inputs = "-i", "talk.mp4", "-i", "talk.srt", "-i", "de.srt", "-map", 0, "-map", 1, "-map", 2
    ffmpeg(
        *inputs,
        "-c:v",
        "copy",
        "-c:a",
        "flac" if codec == "ass" else "copy",
        "-c:s",
        codec,
        "-metadata:s:s:1",
        "language=ger",
        name,
    )
    Path("film.txt").write_text("Notes, with no times.")
    assert "[0:02–0:03] Backups are boring,\n" in clip("transcript", video=name).text
    clip.settings["language"] = "de"
    assert "Willkommen" in clip.new_run()("transcript", video=name).text
    Path("film.en.srt").write_text(TALK)
    Path("FILM.de-AT.vtt").write_text(TALK.replace("Welcome", "Servus"))
    assert "Servus" in clip.new_run()("transcript", video=name).text
    assert "words from de.srt" in clip.new_run(video=name, subtitles="de.srt")("begin").text


@pytest.mark.slow
def test_a_long_transcript_comes_whole_in_pages(clip):
    Path("talk.srt").write_text(
        "".join(f"00:{n / 100:06.3f} --> 00:06.000\nline{n} {'x' * 90}\n\n" for n in range(300))
    )
    pages = [clip("transcript", video="talk.mp4").text]
    while more := re.search(r"with start (\S+)\.$", pages[-1]):
        pages.append(clip("transcript", video="talk.mp4", start=more[1]).text)
    assert len(pages) == 3 and re.findall(r"line(\d+)", "".join(pages)) == [str(n) for n in range(300)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Only words.", "no timed lines"),
        (bytes(range(256)), "not text"),
        (b"00:03.000 --> 00:01.000\nx", "0:03 ends before it starts"),
        (b"01:00:00,000 --> 01:00:02,000\nx", "nothing is said before talk.mp4 ends"),
    ],
)
def test_subtitles_that_cannot_be_used_are_named(clip, data, cause):
    Path("talk.srt").write_bytes(data)
    with pytest.raises(Failure, match=cause):
        clip("transcript", video="talk.mp4")


def test_what_to_install_is_said_only_when_words_are_needed_and_missing(clip, monkeypatch):
    monkeypatch.setattr(speech, "find_spec", lambda _: None)
    assert "speech" not in clip.new_run(video="talk.mp4")("begin").text
    Path("talk.srt").unlink()
    assert "speech" not in clip.new_run(video="talk.mp4", request="trim it")("begin").text
    with pytest.raises(Failure, match="has no subtitles") as failure:
        clip.new_run(video="talk.mp4")("begin")
    assert failure.value.done and '".[speech]"' in failure.value.advice and "hf download" in failure.value.advice


@pytest.mark.slow
def test_speech_is_heard_at_its_time_also_across_the_models_windows(clip):
    need(find_spec("ctranslate2") and find_spec("huggingface_hub"), "The extra `speech` or `embeddings`")
    need(b" flite " in ffmpeg("-filters"), "ffmpeg's flite")
    from huggingface_hub import hf_hub_download

    files = [hf_hub_download("openai/whisper-tiny", name) for name in speech.MODEL_FILES]
    clip.settings["speech_model"] = str(Path(files[0]).parent)
    voice = "flite=voice=slt:text='{}',adelay={}".format
    first = voice("The weather is very good today.", 0)
    second = voice("Please remember to close the window before you leave.", 28500)
    sound = f"{first}[a];{second}[b];[a][b]amix,apad=whole_dur=33"
    ffmpeg("-f", "lavfi", "-i", "color=s=32x32:r=2:d=33", "-f", "lavfi", "-i", sound, "spoken.mp4")
    heard = clip("transcript", video="spoken.mp4").text.lower()
    assert re.search(r"\[0:00\S*–0:0[1-3]\S*\] the weather is very good today", heard)
    assert re.search(r"\[0:2[78]\S*–0:3[1-3]\S*\] please remember to close the window before you leave", heard)
