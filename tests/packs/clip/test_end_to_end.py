"""The clip pack through Mind, a Hand and the command line."""

import pytest

from tests.support.model_server import batch, call, say
from tests.support.pack_runs import completed, run_pack
from tests.support.videos import TALK, facts, frame, lettering, make_video, source_time


@pytest.fixture(scope="module", autouse=True)
def _enabled(module_world):
    make_video(module_world.hand.work / "in/talk.mp4")
    module_world.face.cli("pack", "enable", "clip")
    module_world.face.cli("pack", "configure", "clip", "--set", "folder=in")


@pytest.mark.slow
def test_a_new_video_gives_captioned_upright_highlights_once(shared):
    video = shared.hand.work / "in/talk.mp4"
    before = video.read_bytes()
    highlight = call("highlight", video="in/talk.mp4", start=2.3, end="0:04.6", title="Why back up?")
    script = shared.model.script(batch(highlight, call("finish")))  # a pack's calls keep their order, at `read` too
    video.with_suffix(".srt").write_text(TALK.replace("Goodbye.", script))
    run = shared.face.json("pack", "run", "clip")
    assert run["output"].splitlines()[0] == (
        "- output/why-back-up.mp4: “Why back up?”, in/talk.mp4 0:02–0:05 (0:03, 360×640, 10 fps, sound; "
        "words from talk.srt). With output/why-back-up.jpg and output/why-back-up.srt."
    )
    assert len(shared.face.json("pack", "download", run["id"])) == 3
    made = shared.user_home / run["id"] / "output/why-back-up.mp4"
    assert facts(made) == (360, 640, 3, True) and source_time(frame(made)) == 2
    assert [lettering(frame(made, at)).any() for at in (0.1, 0.9, 1.1, 1.9, 2.1)] == [True, True, False, False, True]
    assert "00:00:02,000 --> 00:00:03,000\nuntil you need one." in made.with_suffix(".srt").read_text()
    assert frame(made.with_suffix(".jpg")).shape == (640, 360, 3)
    assert video.read_bytes() == before and len(list(video.parent.iterdir())) == 2

    asked = len(shared.model.requests)
    assert completed(shared, "clip").output == "No new videos in in."
    assert len(shared.model.requests) == asked


@pytest.mark.slow
def test_a_file_that_is_no_video_fails_before_any_model_call(shared):
    (shared.hand.work / "broken.mp4").write_text("<html>Not found</html>")
    asked = len(shared.model.requests)
    done = shared.face.cli("pack", "run", "clip", "--input", "video=broken.mp4", ok=False)
    assert "broken.mp4 is damaged, or no video. Give a whole MP4" in done.stdout + done.stderr
    assert len(shared.model.requests) == asked


@pytest.mark.slow
def test_a_model_cannot_report_a_clip_that_it_did_not_make(shared):
    script = shared.model.script(call("finish"), say("I made best.mp4."), say("Really."))
    assert run_pack(shared, "clip", request=script).status == "failed"
    assert "Nothing has been made" in shared.model.requests[-1].results[0]
