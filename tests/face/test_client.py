import asyncio
import threading

import pytest

import halfpi_face
from halfpi_face import ConnectionFailed, Delta, Event, InvalidArgument, NotPaired, Refused
from tests.support.model_server import batch, call, held, say, shell
from tests.support.world import UNTIL_GO


async def test_a_turn_gives_its_card(shared):
    (shared.hand.work / "notes").write_text("tide tables")
    async with shared.face.connect() as face:
        turn = await face.ask(shared.model.script(call("read_file", path="notes"), say("Tides.")), mode="strict")
        card = await turn.result()
    assert (card.turn, card.status, card.text, card.mode) == (turn.id, "succeeded", "Tides.", "strict")
    assert [(run.tool, run.status) for run in card.runs] == [("read_file", "succeeded")]


@pytest.mark.slow
async def test_many_tasks_share_one_connection(shared):
    async def answer(face, number):
        return (await (await face.ask(shared.model.script(say(f"answer {number}")))).result()).text

    async with shared.face.connect() as face:
        assert await asyncio.gather(*(answer(face, n) for n in range(20))) == [f"answer {n}" for n in range(20)]


async def test_following_a_turn_gives_its_own_events_with_deltas_in_their_place(shared):
    release, items = threading.Event(), []
    async with shared.face.connect() as face:
        turn = await face.ask(shared.model.script(held(say("A long enough answer."), release)))
        queued = await face.ask("next", conversation=turn.conversation)
        async for item in turn:
            items.append(item)
            if item.type == "text":
                release.set()
        await queued.result()
    kinds = [item.type for item in items]
    assert (kinds[0], kinds[-1], {item.turn for item in items}) == ("turn.accepted", "turn.ended", {turn.id})
    assert "text" in kinds[: kinds.index("reply")] and "text" not in kinds[kinds.index("reply") :]
    assert "A long enough answer.".startswith("".join(item.text for item in items if isinstance(item, Delta)))


async def test_a_feed_resumes_from_its_cursor_and_survives_a_cancelled_wait(shared):
    async with shared.face.connect() as face:
        first = await face.ask("one")
        await first.result()
        stored = [event async for event in face.events(first.conversation)]
        feed = face.follow(first.conversation, after=len(stored) - 1)
        assert await anext(feed) == stored[-1]
        waiting = asyncio.ensure_future(anext(feed))
        await face.hands()  # by now the wait has reached Mind
        waiting.cancel()
        await face.ask("two", conversation=first.conversation)
        event = await anext(feed)
    assert isinstance(event, Event)
    assert (event.seq, event.text, feed.cursor) == (len(stored) + 1, "two", len(stored) + 1)


@pytest.mark.parametrize("kind", ["output", "text"])
async def test_a_face_that_comes_late_is_given_what_is_still_under_way_and_nothing_that_has_ended(shared, kind):
    release = threading.Event()
    last = shell(f"echo still going; {UNTIL_GO}") if kind == "output" else held(say("still going, and on"), release)
    async with shared.face.connect() as face:
        turn = await face.ask(shared.model.script(batch(say("over"), shell("echo over")), last), mode="yolo")
        async for item in turn:
            if item.type == kind and item.text.startswith("s"):
                break
        await face.steer(turn.conversation, "an event, which follows those deltas")
        seq = (await face.conversation(turn.conversation)).seq
        first = await anext(item async for item in face.follow(turn.conversation, after=seq) if isinstance(item, Delta))
        await turn.cancel()
        await turn.result()
        release.set()
    assert (first.type, first.offset, first.text[0]) == (kind, 0, "s")


async def test_a_log_is_followed_to_its_end(shared):
    text = ""
    async with shared.face.connect() as face:
        run = await face.start_task("study", f"echo first; {UNTIL_GO}; seq 30000")
        async for page in face.log(run.id, follow=True):
            text += page.text
            if text:
                shared.hand.go()
    assert text.split() == ["first", *map(str, range(1, 30001))]


async def test_a_request_id_repeats_the_answer_and_refuses_other_content(shared):
    async with shared.face.connect() as face:
        text = shared.model.script(shell("echo x >> tally"))
        first, again = [await face.ask(text, mode="yolo", request_id="once") for _ in range(2)]
        await again.result()
        with pytest.raises(Refused) as refusal:
            await face.ask("other", request_id="once")
    assert (again.id, shared.hand.read("tally"), refusal.value.code) == (first.id, "x\n", "conflict")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"mode": "fast"}, "yolo"),
        ({"text": None}, "text"),
        ({"text": "caf\udce9"}, "text"),
        ({"text": "x" * 1_000_001}, "1000000"),
        ({"conversation": ""}, "conversation"),
        ({"hand": "a\nb"}, "hand"),
        ({"request_id": ""}, "request id"),
        ({"request_id": 7}, "request id"),
    ],
)
async def test_a_bad_argument_is_named(shared, arguments, named):
    async with shared.face.connect() as face:
        with pytest.raises(InvalidArgument, match=named):
            await face.ask(**{"text": "hello"} | arguments)


async def test_a_revoked_face_is_told_not_to_try_again(shared):
    tablet = shared.add_face("tablet")
    shared.call("revoke", "tablet")
    with pytest.raises(ConnectionFailed) as failure:
        async with tablet.connect():
            pass
    assert not failure.value.retry


async def test_a_home_with_no_face_says_how_to_get_one(tmp_path):
    with pytest.raises(NotPaired) as failure:
        async with halfpi_face.connect(tmp_path):
            pass
    assert "halfpi up" in failure.value.advice
    with pytest.raises(InvalidArgument, match="not a ticket"):
        await halfpi_face.join("hello", tmp_path)
    assert not any(tmp_path.iterdir())
