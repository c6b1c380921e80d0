"""No post goes out twice. The stand-in fails a test at the mere attempt."""

import signal
import threading
import time

import pytest

from halfpi_mind.packs.bundled.twitter.tools import limits
from halfpi_mind.packs.bundled.twitter.tools.threads import Thread
from tests.support.world import PATIENCE_S

THREAD = [
    "Fish & chips, <b>two</b> ways:\n\nhttps://example.com/a?b=1&c=2",
    "Cafe\u0301 at example.org, &amp; 鱼 ",
    "End.",
]
LABEL = Thread(tuple(THREAD)).label


def then(answer):
    """X does the work, and gives this answer; with None, it hangs up."""
    return lambda work: work() and answer


def instead(answer):
    return lambda work: answer


@pytest.fixture
def later(monkeypatch):
    return lambda: monkeypatch.setattr(limits, "SETTLE_S", 0)


def resume(pack, x):
    assert Thread(tuple(THREAD)).arguments in pack.look().text
    assert not pack.call("draft", posts=THREAD).failed
    assert not pack.call("post", posts=THREAD).failed
    assert x.published == THREAD and x.is_one_thread()
    assert not pack.call("finish").failed
    assert "Unfinished" not in pack.look().text


@pytest.mark.slow
@pytest.mark.parametrize("number", [1, 2, 3])
@pytest.mark.parametrize("point", ["before_intent", "after_intent", "after_answer", "after_record"])
def test_a_thread_that_is_killed_at_any_point_ends_up_on_x_once(pack, x, later, point, number):
    assert pack.spawn("post", f"twitter_{point}:{number}", posts=THREAD).wait(PATIENCE_S) == -signal.SIGKILL
    assert x.published == THREAD[: number - point.endswith("intent")]
    if point == "after_intent":
        assert pack.call("finish").failed
        assert "not known whether" in pack.call("post", posts=THREAD).text
        assert len(x.published) == number - 1
        later()
    if x.published == THREAD:
        assert pack.look().done
        assert "Published earlier" in pack.call("post", posts=THREAD).text
    else:
        resume(pack, x)
    assert x.requests.count("create") == 3


@pytest.mark.slow
def test_a_request_that_outlives_its_killed_sender_is_waited_for(pack, x):
    arrived, go, stored = threading.Event(), threading.Event(), threading.Event()
    x.faults["create"] = [None, lambda work: (arrived.set(), go.wait(PATIENCE_S), work(), stored.set())[0]]
    process = pack.spawn("post", posts=THREAD)
    assert arrived.wait(PATIENCE_S)
    process.kill()
    process.wait()
    for result in (pack.look(), pack.call("post", posts=THREAD), pack.call("post", posts=["In other words."])):
        assert result.failed and result.done and "could appear until" in result.text
    go.set()
    assert stored.wait(PATIENCE_S)
    resume(pack, x)


@pytest.mark.slow
def test_simultaneous_calls_publish_once(pack, x):
    assert [process.wait(PATIENCE_S) for process in [pack.spawn("post", posts=THREAD) for _ in range(3)]] == [0] * 3
    assert x.published == THREAD and x.is_one_thread()


LOST = [None, (503, {"detail": "Service Unavailable"}), (408, {}), (302, {}), (201, "<html>"), (200, {"errors": []})]


@pytest.mark.parametrize("answer", LOST)
def test_a_post_whose_answer_is_lost_is_found_among_the_accounts_own(pack, x, answer):
    x.faults["create"] = [then(answer)] * 3
    assert not pack.call("post", posts=THREAD).failed
    assert x.published == THREAD and x.is_one_thread()
    assert "&lt;b&gt;" in x.posts[0]["text"] and "t.co/" in x.posts[1]["text"]


def test_a_post_that_times_out_is_found(pack, x, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_S", 1)
    go = threading.Event()
    x.faults["create"] = [lambda work: work() and go.wait(PATIENCE_S) and None]
    result = pack.call("post", posts=THREAD[:1])
    go.set()
    assert x.posts[0]["id"] in result.text and x.published == THREAD[:1]


def test_a_lost_reply_is_found_behind_its_addressee_and_other_pages(pack, x):
    mention = x.mention("hello?")
    x.faults["create"] = [lambda work: work() and [x.add(f"note {n}") for n in range(150)] and None]
    assert not pack.call("post", posts=["Hello, Bob."], reply_to=mention).failed
    assert x.posts[1]["text"] == "@bob Hello, Bob." and x.requests.count("tweets") == 2
    assert "has our answer already" in pack.call("draft", posts=["Hi there."], reply_to=mention).text


@pytest.mark.parametrize("answer", LOST[:2])
def test_a_post_that_x_dropped_is_sent_again_only_once_that_is_certain(pack, x, later, answer):
    x.faults["create"] = [None, instead(answer)]
    result = pack.call("post", posts=THREAD)
    assert result.failed and result.done and "1 of 3" in result.text and x.posts[0]["id"] in result.text
    assert pack.look().failed and x.requests.count("create") == 2
    later()
    resume(pack, x)


@pytest.mark.parametrize(
    "timeline",
    [
        (403, {"detail": "Not in your plan"}),
        (500, {}),
        None,
        (200, {"errors": [{"detail": "Gone"}]}),
        (200, {"meta": {"result_count": 0}, "errors": [{}]}),
        (200, {"meta": {"result_count": 2}}),
    ],
)
def test_without_the_accounts_posts_nothing_is_sent_however_long_ago(pack, x, later, timeline):
    later()
    x.faults.update(create=[then(None)], tweets=[instead(timeline)] * 2)
    for _ in range(2):
        text = pack.call("post", posts=THREAD).text
        assert "not known whether" in text and "could not be checked" in text and f"forget={LABEL}" in text
    resume(pack, x)


@pytest.mark.parametrize("change", [{"entities": {}}, {"text": "Reworded", "edit_history_tweet_ids": ["1", "2"]}])
def test_a_post_that_may_be_ours_stays_in_doubt_until_a_person_gives_it_up(pack, x, later, change):
    later()
    x.faults["create"] = [lambda work: work() and x.posts[0].update(change)]
    assert "may be it" in pack.call("post", posts=THREAD).text
    assert "may be it" in pack.look().text
    assert "No thread has the label" in pack.look(forget="t0").text
    assert f"Gave up {LABEL}" in pack.look(forget=LABEL).text
    assert not pack.call("post", posts=["Something new."]).failed
    assert x.published == [THREAD[0], "Something new."]


def test_a_post_that_x_lists_very_late_is_taken_up_when_x_calls_it_a_duplicate(pack, x, later):
    later()
    x.faults["create"] = [lambda work: work() and x.unlisted.add(x.posts[0]["id"])]
    assert pack.call("post", posts=THREAD).failed
    pack.look()
    x.unlisted.clear()
    resume(pack, x)
    assert "duplicate" in x.violations.pop()


def test_a_published_text_passes_no_draft_again(pack, x):
    pack.call("post", posts=THREAD)
    assert "published already" in pack.call("draft", posts=[THREAD[0].replace("\n\n", " ")]).text
    assert "Post 2 has been published before" in pack.call("draft", posts=["A new start.", "End."]).text
    assert "has our answer already" in pack.call("post", posts=[THREAD[0], "Another middle."]).text
    assert x.published == THREAD


def test_a_refusal_is_quoted_and_leaves_nothing_in_doubt(pack, x):
    assert "deleted or not visible" in pack.call("post", posts=["Hello."], reply_to="12").text
    assert pack.look().done


def test_a_post_that_could_not_be_sent_leaves_nothing_in_doubt(pack, x):
    pack.look()
    x.shutdown()
    x.server_close()
    for _ in range(2):
        assert "Cannot reach" in (text := pack.call("post", posts=THREAD).text) and "not known" not in text


@pytest.mark.parametrize("window", ["x-rate-limit", "x-user-limit-24hour", "x-app-limit-24hour"])
def test_a_rate_limit_holds_across_runs_and_the_thread_goes_on_after_it(pack, x, monkeypatch, window):
    reset = time.time() + 120
    x.windows["create"] = [window, 1, reset]
    assert "rate limit for posting is used up until" in pack.call("post", posts=THREAD).text
    pack.look()
    assert "used up" in pack.call("post", posts=THREAD).text and x.requests.count("create") == 1
    monkeypatch.setattr(time, "time", lambda: reset + 1)
    resume(pack, x)


def test_a_thread_that_the_rate_limit_would_cut_is_not_begun(pack, x):
    x.windows["create"] = ["x-rate-limit", 3, time.time() + 120]
    pack.call("post", posts=["One."])
    assert "room for 2 of 3" in pack.call("post", posts=THREAD).text
    assert x.published == ["One."]


def test_a_429_that_names_no_time_is_respected_too(pack, x):
    x.faults["create"] = [instead((429, {"errors": [{"code": 88, "message": "Rate limit exceeded"}]}))]
    assert "Rate limit exceeded" in pack.call("post", posts=THREAD).text
    assert "used up" in pack.call("post", posts=THREAD).text and x.requests.count("create") == 1


def test_nothing_is_posted_without_the_record(pack, x):
    (pack.folder / "x.db").write_text("not a database" * 100)
    assert "cannot be used" in pack.call("post", posts=THREAD).text and not x.requests
