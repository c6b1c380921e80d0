"""Compaction, steering, loops, budgets and several models, on real processes."""

import asyncio
import threading

import pytest

from halfpi_face import Refused
from tests.support.model_server import ModelServer, Step, batch, call, cut, failure, held, in_turn, say, shell
from tests.support.world import UNTIL_GO, until


def since(world, start):
    return world.model.requests[start:]


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["a long and dull line ", "又长又闷的一行字"])
def test_a_long_turn_is_summarised_as_it_goes_and_keeps_its_request(shared, unit):
    for n in range(8):
        (shared.hand.work / f"log{n}").write_text(f"volume-{n}\n" + f"{unit * 4}\n" * 450)
    reads = [call("read_file", path=f"log{n}") for n in range(8)]
    each_once = in_turn(*reads[:3], batch(*reads), *reads[3:], say("all read"))
    start = len(shared.model.requests)
    turn = shared.call("ask", f"KEEP THESE WORDS {shared.model.script(*[each_once] * 10)}")
    card = shared.result(turn)
    assert (card.text, [run.status for run in card.runs]) == ("all read", ["succeeded"] * 16)
    work = [request for request in since(shared, start) if not request.summarising]
    assert all("KEEP THESE WORDS" in request.text and "Current Hand: study" in request.text for request in work)
    assert "What came before" in work[-1].text and "volume-7" in work[-1].results[-1]
    assert "compacted" in [event.type for event in shared.call("events", turn.conversation)]


@pytest.mark.slow
def test_compaction_on_request_takes_as_many_requests_as_fit_and_survives_a_restart(world):
    world.start(hand=False)
    world.model.summary = failure(400, "not today")
    for n in range(7):
        assert world.result(world.call("ask", f"part-{n} " + "word " * 9000, conversation="c")).status == "succeeded"
    assert any("could not be summarised" in (event.text or "") for event in world.call("events", "c"))
    world.model.summary, start = say("THE GIST"), len(world.model.requests)
    assert "summarised" in world.result(world.call("compact", "c", focus="the parts")).text
    assert 10_000 < world.call("conversation", "c").context_tokens < 20_000  # the last request stays
    summarising = since(world, start)
    assert len(summarising) > 1 and "THE GIST" in summarising[-1].text and "the parts" in summarising[-1].text
    assert all(any(f"part-{n} " in request.text for request in summarising) for n in range(7))
    world.ask(conversation="c")
    before = world.model.requests[-1].body["messages"]
    world.mind.restart()
    world.ask(conversation="c")
    assert world.model.requests[-1].body["messages"][: len(before)] == before
    assert "THE GIST" in before[1]["content"] and "part-5" not in world.model.requests[-1].text


def test_an_overflow_error_gets_one_compaction_and_one_retry(shared):
    too_long = failure(400, "prompt is too long: maximum context length exceeded")
    for answer, status in [(say("fits now"), "succeeded"), (too_long, "failed")]:
        first = shared.result(shared.call("ask", "old " * 2000))
        start = len(shared.model.requests)
        assert shared.ask(in_turn(too_long, answer), conversation=first.conversation).status == status
        assert [request.summarising for request in since(shared, start)] == [False, True, False]
        assert "old old" not in shared.model.requests[-1].text


def test_steering_arrives_after_the_batch_and_in_the_same_turn(shared):
    turn = shared.begin(batch(shell(UNTIL_GO), call("list_files")), conversation="steered")
    until(lambda: shared.call("card", turn.id).runs)
    assert shared.call("steer", "steered", "use tabs").id == turn.id
    shared.hand.go()
    assert [run.status for run in shared.result(turn).runs] == ["succeeded"] * 2
    messages = shared.model.requests[-1].messages
    assert ([message.role for message in messages[-3:]], messages[-1].text) == (["tool", "tool", "user"], "use tabs")


def test_steering_during_the_last_reply_keeps_the_turn_going_and_after_it_starts_one(shared):
    release, start = threading.Event(), len(shared.model.requests)
    turn = shared.begin(held(say("first answer"), release), say("second answer"), conversation="late")
    until(lambda: since(shared, start))
    shared.call("steer", "late", "one more thing")
    release.set()
    assert shared.result(turn).text == "second answer"
    told = [event.type for event in shared.call("events", "late") if event.type.startswith(("steering", "reply"))]
    assert told == ["steering", "reply", "steering.delivered", "reply"]
    assert shared.call("steer", "late", "and another").id != turn.id


def test_the_same_failing_call_is_warned_about_and_then_stopped(shared):
    card = shared.ask(*[batch(call("list_files"), shell("exit 1"))] * 9)
    assert (card.status, len(card.runs)) == ("failed", 10) and "exit 1" in card.error
    assert "has now failed 3 times" in shared.model.requests[-1].text


@pytest.mark.slow
def test_trying_again_after_a_change_is_no_loop(shared):
    steps = [batch(call("write_file", path="try", content=str(n)), shell("exit 1")) for n in range(7)]
    assert shared.ask(*steps).status == "succeeded"


def test_the_daily_budget_stops_calls_before_they_are_made_also_after_a_restart(world):
    world.start(tables="[budget]\ndaily_tokens = 50000\nturn_tokens = 25000", hand=False)
    costly = [Step(calls=call("list_hands").calls, usage=(12_000, 500))] * 9
    errors = [world.ask(*costly).error for _ in range(2)]
    assert "turn budget" in errors[0] and "daily budget" in errors[1] and len(world.model.requests) == 4
    world.mind.restart()
    assert "50,000 of 50,000" in world.ask().error and len(world.model.requests) == 4
    usage = world.call("usage")
    assert (usage.tokens, usage.cost_usd, usage.budget.daily_tokens, usage.days[0].calls) == (50_000, None, 50_000, 4)


@pytest.mark.slow
async def test_calls_in_flight_count_and_a_crash_does_not_forget_them(world):
    await asyncio.to_thread(world.start, tables="[budget]\ndaily_tokens = 50000", hand=False)
    text = "word " * 12_000 + world.model.script(held(say("slow"), threading.Event()))
    async with world.face.connect() as face:
        turns = await asyncio.gather(*(face.ask(text) for _ in range(5)))
    until(
        lambda: sum(world.call("card", turn.id).status == "failed" for turn in turns) + len(world.model.requests) == 5
    )
    made, used = len(world.model.requests), world.call("usage").tokens
    assert 0 < made < 4 and 30_000 < used <= 50_000
    await asyncio.to_thread(world.mind.restart)
    assert all("budget" in world.result(turn).error for turn in turns)
    assert (len(world.model.requests), world.call("usage").days[0].estimated_calls) == (made, made)


def test_a_cut_stream_is_charged_and_a_refused_request_is_not(shared):
    whole = say("a reply of several words", usage=(100, 10))
    assert shared.ask(in_turn(failure(429), whole)).usage.input_tokens == 100
    assert shared.ask(in_turn(cut(whole), whole)).usage.input_tokens > 1000
    assert shared.ask(failure(401)).usage.input_tokens == 0


@pytest.mark.slow
def test_a_stream_cut_within_a_call_is_charged_and_each_retry_must_fit_the_budget(world):
    world.start(tables="[budget]\nturn_tokens = 6500", hand=False)
    card = world.ask(cut(call("web_search", query="word " * 100)))
    assert "turn budget" in card.error and len(world.model.requests) == 2
    assert card.usage.input_tokens > 3000 and world.call("usage").days[0].estimated_calls == 2


def test_a_long_reply_counts_while_it_streams_and_after_it_is_cancelled(shared):
    turn = shared.begin(held(say("word " * 8000), threading.Event()))
    until(lambda: shared.call("card", turn.id).usage.output_tokens > 5000)
    shared.call("cancel", turn.id)
    assert shared.result(turn).usage.output_tokens > 5000


def test_an_empty_reply_is_no_answer(shared):
    assert shared.ask(say(""), call("list_hands"), say(" "), say("here it is")).text == "here it is"
    assert "Your reply was empty" in shared.model.requests[-1].text
    card = shared.ask(say("", thinking="hm"), say("\n"))
    assert card.status == "failed" and "empty reply" in card.error


def test_a_request_that_outlived_one_summary_goes_into_the_next(shared):
    def summaries():
        return sum(event.type == "compacted" for event in shared.call("events", "outlived"))

    shared.result(shared.call("ask", "first " * 14_000, conversation="outlived"))
    shared.result(shared.call("compact", "outlived"))
    assert shared.result(shared.call("ask", "second " * 10_000, conversation="outlived")).status == "succeeded"
    assert summaries() == 2 and "first first" not in shared.model.requests[-1].text


def test_long_work_fits_the_smallest_window(world):
    world.model.context_window = 4096
    world.start()
    world.model.summary = say("gist " * 400)
    (world.hand.work / "log").write_text("又长又闷 a dull line\n" * 500)
    write = call("write_file", path="out", content="0, " * 900)
    steps = in_turn(write, batch(*[call("read_file", path="log")] * 12), call("read_file", path="log"), say("all read"))
    turn = world.call("ask", f"KEEP THESE WORDS {world.model.script(*[steps] * 5)}", mode="yolo", conversation="c")
    assert world.result(turn).text == "all read"
    assert all("KEEP THESE WORDS" in request.text for request in world.model.requests if not request.summarising)
    assert "summarised" in world.result(world.call("compact", "c", focus="灯塔" * 1000)).text


@pytest.mark.slow
def test_models_are_switched_priced_and_fallen_back_on(world):
    with ModelServer() as other:
        table = other.config("anthropic").partition("[models.main]")[2]
        spare = f"[models.spare]{table}price = {{input = 1000, output = 2000}}\n"
        world.start(tables=f'fallback = "spare"\n{spare}', hand=False)
        assert world.ask(say("hello"), conversation="c").cost_usd is None
        other.script(say("unused"))
        other.script(say("from the spare", usage=(1000, 500)))
        card = world.ask(failure(401, "main is down"), conversation="c")
        assert (card.text, card.cost_usd) == ("from the spare", 2.0) and "hello" in other.requests[-1].text
        assert any("main is down" in (event.text or "") for event in world.call("events", "c"))
        asked = len(world.model.requests)
        for model in ("spare", None):
            world.result(world.call("ask", "again", conversation="c", model=model))
        assert (len(world.model.requests), world.call("conversation", "c").model) == (asked, "spare")
        with pytest.raises(Refused, match="main, spare"):
            world.call("ask", "hello", model="absent")
        assert not other.violations


@pytest.mark.slow
def test_a_budget_in_dollars_needs_a_price_and_holds(world):
    world.start(tables="[budget]\ndaily_usd = 0.05", hand=False)
    assert "price of scripted is unknown" in world.ask().error and not world.model.requests
    world.mind.configure(tables="price = {input = 10, output = 10}\n[budget]\ndaily_usd = 0.05")
    world.mind.restart()
    assert world.ask(say("dear", usage=(4000, 500))).cost_usd == pytest.approx(0.045)
    assert "daily_usd" in world.ask().error
