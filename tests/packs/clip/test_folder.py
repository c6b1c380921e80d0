"""Which videos a scheduled run of the clip pack takes."""

import os
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from halfpi_core.packkit import Failure


def arrive(name, at=1000, subtitles=True):
    Path("videos").mkdir(exist_ok=True)
    shutil.copy("talk.mp4", f"videos/{name}.mp4")
    if at:
        os.utime(f"videos/{name}.mp4", (at, at))
    if subtitles:
        shutil.copy("talk.srt", f"videos/{name}.srt")


def test_a_missing_folder_fails_only_a_run_that_was_asked_for(clip):
    first, later = (clip.new_run("schedule", last)("begin") for last in (None, "t1"))
    assert "--set folder=" in first.text and (first.done, first.notify, later.notify) == (True, True, False)
    with pytest.raises(Failure, match="no folder videos"):
        clip.new_run()("begin")


def test_a_video_is_old_only_once_its_run_has_completed(clip):
    arrive("a")
    for _ in range(2):  # Mind never recorded the first run as completed
        assert "videos/a.mp4: 0:06" in clip.new_run("schedule", "t1")("begin").text
        with pytest.raises(Failure, match=r"no highlight of videos/a\.mp4"):
            clip("finish")
        assert "videos/a.mp4: nothing was made." in clip("finish", problem="It is dull.").text
    idle = clip.new_run("schedule", "t2")("begin")
    assert (idle.text, idle.done, idle.notify) == ("No new videos in videos.", True, False)
    arrive("a", at=2000)
    assert not clip.new_run("schedule", "t3")("begin").done


def test_the_oldest_three_go_first_and_one_that_is_still_arriving_waits(clip):
    for name, at in {"a": 4000, "b": 3000, "c": 2000, "d": 1000, "fresh": None}.items():
        arrive(name, at)
    text = clip.new_run("schedule")("begin").text
    assert [row[:12] for row in text.splitlines() if row.startswith("videos/")] == [f"videos/{n}.mp4" for n in "dcb"]
    assert "left for the next run: 1." in clip("finish", problem="Dull.").text


def test_an_unusable_video_is_reported_once_and_tried_again_when_it_gets_subtitles(clip):
    arrive("a", subtitles=False)
    skipped = clip.new_run("schedule")("begin")
    assert skipped.done and "videos/a.mp4 has no subtitles" in skipped.text
    assert "No new videos" in clip.new_run("schedule", "t1")("begin").text
    arrive("a")
    assert "Backups are boring" in clip.new_run("schedule", "t2")("begin").text


def test_a_files_name_and_the_models_words_stay_text_in_the_report(clip):
    arrive("[a](b)")
    clip.new_run()("begin")
    html = MarkdownIt().render(clip("finish", problem="![c](d) <b>").text)
    assert "videos/[a](b).mp4: nothing was made." in html and "![c](d) &lt;b&gt;" in html
