"""Retention, on a real Mind whose turns are made to look old."""

import asyncio
import base64
import json
import random
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from gateway_core.wire import Image, ProjectPlace
from halfpi_core import ConfigError
from halfpi_face import FaceError
from halfpi_mind.config import load_mind_config
from halfpi_mind.retention import choosing, stubs
from halfpi_mind.retention.parts import Sort
from halfpi_mind.retention.settings import RetentionSettings
from halfpi_mind.store.contents import Shown
from halfpi_mind.store.database import inspecting, rewriting
from halfpi_mind.store.location import Location
from halfpi_mind.store.schema import contents, conversations, runs, search_entries, turn_outputs, turns
from halfpi_mind.store.sizes import store_size
from tests.support.mcp_client import mcp_client
from tests.support.model_server import batch, call, say, shell
from tests.support.pack_folders import install, tool
from tests.support.pack_runs import completed
from tests.support.ui import opened
from tests.support.web import Web
from tests.support.world import UNTIL_GO, until

DAY_S = 86_400
PICTURE = Image(media_type="image/png", data=base64.b64encode(b"\x89PNG" + bytes(5000)).decode())


def location(world):
    return Location.of(load_mind_config(world.mind.folder).database, world.mind.folder)


def age(world, days, *cards):
    """Mind must be stopped."""
    with rewriting(location(world)) as connection:
        for card in cards:
            for table, which in ((turns, turns.c.id), (runs, runs.c.turn), (turn_outputs, turn_outputs.c.id)):
                earlier = table.c.ended_at - days * DAY_S
                connection.execute(table.update().where(which == card.turn).values(ended_at=earlier))
            used = conversations.update().where(conversations.c.id == card.conversation)
            connection.execute(used.values(updated_at=conversations.c.updated_at - days * DAY_S))


def sweep(world, settings="", api="openai"):
    """Start Mind, and wait for its first sweep."""
    before = world.mind.log.count("Retention has let")
    world.mind.configure(api, tables=f"[retention]\n{settings}")
    world.mind.start()
    until(lambda: world.mind.log.count("Retention has let") > before, "a sweep")


def stored(world, column=contents.c.body):
    with inspecting(location(world)) as reader:
        return "".join(text or "" for (text,) in reader.all(select(column)))


def survey(world, *options):
    return json.loads(world.mind.cli("storage", "--json", *options).stdout)


@pytest.mark.slow
@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_old_output_goes_and_the_record_and_the_conversation_go_on(world, api):
    world.start(api)
    write = batch(say("", thinking="pondering " * 100), call("write_file", path="a.txt", content="filler\n" * 2000))
    steps = write, shell("yes noise | head -3000"), say("It is written.")
    old = world.ask(*steps, conversation="old", images=[PICTURE], request_id="first")
    asking = world.begin(call("write_file", path="b.txt", content="sanctioned\n" * 500), mode="normal")
    world.call("approve", world.approval(asking).id)
    approved = world.result(asking)
    source = world.ask(shell("yes evidence | head -500"), call("propose_memory", text="The sky is green"))
    busy = world.ask(shell("yes ongoing | head -500"), shell(UNTIL_GO, background=True))
    young = world.ask(shell("yes recent | head -500"))
    events, entries = world.call("events", "old"), world.call("audit")
    world.mind.kill()
    age(world, 91, old, approved, source, busy)
    assert (survey(world)["due_turns"], survey(world, "--output-days", "inf")["due_turns"]) == (2, 0)
    sweep(world, api=api)

    left = stored(world)
    assert not [text for text in ("filler\\n" * 40, "noise\\nnoise", "pondering", PICTURE.data) if text in left]
    assert all(f"{word}\\n" * 400 in left for word in ("sanctioned", "evidence", "ongoing", "recent"))
    card, aged = world.call("card", old.turn), {"logs_tail": True, "runs": {"__all__": {"ended_at"}}}
    assert (card.model_dump(exclude=aged), card.logs_tail) == (old.model_dump(exclude=aged), stubs.OUTPUT)
    assert world.call("card", young.turn) == young
    assert [(e.seq, e.type) for e in world.call("events", "old")] == [(e.seq, e.type) for e in events]
    assert [entry.hash for entry in world.call("audit")][: len(entries)] == [entry.hash for entry in entries]
    assert "a.txt (added, on study" in (said := world.face.cli("diff", old.turn).stderr) and "has expired" in said
    again = world.call(
        "ask", "Please follow <script-0>", mode="yolo", conversation="old", images=[PICTURE], request_id="first"
    )
    assert again.id == old.turn
    assert world.ask(say("Still here."), conversation="old").text == "Still here."
    assert all(note in world.model.requests[-1].text for note in (stubs.OUTPUT, stubs.IMAGES, "It is written."))
    assert world.result(world.call("undo", old.turn)).status == "succeeded" and world.hand.read("a.txt") is None
    assert survey(world)["due_turns"] == 0
    world.mind.cli("audit", "verify")

    world.mind.kill()
    with rewriting(location(world)) as connection:
        stub = select(runs.c.outcome).where(runs.c.id == old.runs[1].id).scalar_subquery()
        connection.execute(contents.update().where(contents.c.id == stub).values(shown='{"output": "forged"}'))
    assert "has been altered" in world.mind.cli("audit", "verify", ok=False).stderr


@pytest.mark.slow
def test_the_size_limit_takes_the_oldest_and_old_conversations_go_only_when_asked(world):
    world.start()
    (world.hand.work / "big").write_text("\n".join(random.Random(1).randbytes(30).hex() for _ in range(700)))
    cards = [world.ask(call("read_file", path="big"), say(f"walrus{n}"), conversation=f"c{n}") for n in range(4)]
    source = world.ask(call("propose_memory", text="The sky is green"))
    until(lambda: "walrus3" in stored(world, search_entries.c.text))
    world.mind.kill()
    for days, card in zip((40, 30, 20, 10, 50), (*cards, source), strict=True):
        age(world, days, card)
    sweep(world, "output_mb = 0.11")
    assert [world.call("outcome", card.runs[0].id).output == stubs.OUTPUT for card in cards] == [
        True,
        True,
        False,
        False,
    ]
    assert len(world.call("conversations")) == 5

    world.mind.kill()
    assert survey(world, "--conversation-days", "15")["due_conversations"] == 3
    sweep(world, "conversation_days = 15")
    assert {each.id for each in world.call("conversations")} == {cards[3].conversation, source.conversation}
    assert [f"walrus{n}" in stored(world, search_entries.c.text) + stored(world) for n in range(4)] == [0, 0, 0, 1]
    with pytest.raises(FaceError, match="deleted"):
        world.call("outcome", cards[2].runs[0].id)
    world.mind.cli("audit", "verify")
    if location(world).path:
        with inspecting(location(world)) as reader:
            size, free = store_size(reader)
        world.ask(call("read_file", path="big"))
        with inspecting(location(world)) as reader:
            assert free > 80_000 and store_size(reader)[0] == size


@pytest.mark.slow
def test_prepared_data_notes_and_verify_output_go_and_every_face_says_so(world):
    world.start()
    gather = tool("gather", "print('harvest ' * 1500)") + '[[hand.prepare]]\ntool = "gather"\n'
    install(world, "reaper", say("Reaped."), top='device = "study"\nmode = "auto"', tables=gather)
    reaped = completed(world, "reaper")
    task = world.ask(shell(f"{UNTIL_GO}; yes murmur | head -500 | xargs", background=True), conversation="task")
    world.hand.go()
    until(lambda: world.call("card", task.turn).runs[0].status == "succeeded")
    told = world.ask(say("I see."), conversation="task")
    assert "murmur murmur" in world.model.requests[-1].text
    verify = "echo prelude$((1+1)); yes checking | head -2000; echo all is well"
    world.call("add_project", "shop", places=[ProjectPlace(hand="study")], verify=verify)
    write = call("write_file", path="a.txt", content="filler\n" * 2000)
    checked = world.ask(write, shell("yes noise | head -500; exit 1"), project="shop", conversation="checked")
    bulky = "harvest " * 100, "murmur murmur", "prelude2"
    assert all(text in stored(world) + stored(world, contents.c.shown) for text in bulky)
    world.mind.kill()
    age(world, 91, reaped, task, told, checked)
    sweep(world)

    assert [text for text in bulky if text in stored(world) + stored(world, contents.c.shown)] == []
    assert world.call("pack_run", reaped.id).output == "Reaped."
    assert world.call("card", checked.turn).verification == checked.verification
    assert "all is well" in checked.verification.model_dump_json()
    assert world.ask(say("Still here."), conversation="task").text == "Still here."
    assert stubs.OUTPUT in world.model.requests[-1].text
    world.mind.cli("audit", "verify")

    with mcp_client(world.face) as client:
        assert "this diff has expired" in client.text("get_diff", turn=checked.turn)
    browser = Web(world).start().browser()
    assert "This diff has expired." in browser.get(f"/runs/{checked.runs[0].id}/diff?path=a.txt").text
    assert stubs.OUTPUT in browser.get(f"/c/{checked.conversation}").text

    async def at_a_terminal():
        async with opened(world.face, conversation="checked") as ui:
            await ui.sees("Changed 1 file")
            ui.send("/diff")
            await ui.sees("This diff has expired.")

    asyncio.run(at_a_terminal())


@pytest.mark.slow
def test_the_note_of_a_failed_verification_goes_whether_or_not_the_model_has_read_it(world):
    world.start()
    verify = "yes grumble | head -300 | xargs; exit 1"
    world.call("add_project", "shop", places=[ProjectPlace(hand="study")], verify=verify)
    names = "read", "unread", "young"
    cards = [world.ask(call("write_file", path=name, content="x"), project="shop", conversation=name) for name in names]
    told = world.ask(say("I see."), conversation="read")
    assert "grumble grumble" in world.model.requests[-1].text
    world.mind.kill()
    age(world, 91, *cards[:2], told)
    sweep(world)

    for name in names:
        world.ask(say("Still here."), conversation=name)
        seen = world.model.requests[-1].text
        assert "verify command did not pass" in seen and ("grumble grumble" in seen) == (name == "young")
    world.mind.cli("audit", "verify")


@pytest.mark.slow
def test_a_sweep_does_not_follow_the_turns_that_come_after_its_start(world):
    world.start()
    (world.hand.work / "big").write_text("walrus\n" * 2000)
    old, new = (world.ask(call("read_file", path="big")) for _ in range(2))
    world.mind.kill()
    age(world, 400, old)
    with rewriting(location(world)) as connection:
        connection.execute(turn_outputs.delete())
        connection.execute(turns.update().where(turns.c.id == new.turn).values(created_at=turns.c.created_at + DAY_S))
    sweep(world)
    assert stored(world, turn_outputs.c.id) == old.turn


def test_fresh_output_never_goes_for_lack_of_room():
    ages = [SimpleNamespace(ended_at=at, size=1_000_000) for at in (1, 2, DAY_S - 60)]
    assert list(choosing.due(ages, 3_000_000, RetentionSettings(output_mb=0.5), DAY_S)) == ages[:2]


def test_a_stub_keeps_the_command_and_is_still_json():
    arguments = {"command": "c" * 5000, "nested": [{"text": "\ud800" + "t" * 5000}], "count": 3}
    _, body = stubs.stub(Sort.ARGUMENTS, Shown(), json.dumps(arguments))
    assert json.loads(body.encode()) == arguments | {"nested": [{"text": "\ud800" + "t" * 199 + stubs.REST}]}
    assert stubs.stub(Sort.ARGUMENTS, Shown(), body)[1] == body


def test_each_limit_can_be_turned_off(tmp_path):
    (tmp_path / "mind.toml").write_text("[retention]\noutput_days = inf\noutput_mb = inf\nconversation_days = inf\n")
    settings, huge = load_mind_config(tmp_path).retention, SimpleNamespace(ended_at=1, size=10**15)
    assert list(choosing.due([huge], huge.size, settings, 10_000 * DAY_S)) == []
    assert settings.conversations_before(10_000 * DAY_S) == 0


@pytest.mark.parametrize("value", ["0", "-1", "-inf", "nan", '"30d"', "false", "true"])
def test_a_limit_that_would_surprise_is_refused(tmp_path, value):
    (tmp_path / "mind.toml").write_text(f"[retention]\noutput_days = {value}\n")
    with pytest.raises(ConfigError, match="output_days"):
        load_mind_config(tmp_path)
