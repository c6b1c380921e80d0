"""A restored Mind repeats nothing. Each effect adds a line to a file, and Mind goes on for a while after its backup."""

import hmac
import json
import signal
import threading

import httpx
import pytest

from halfpi_face import Refused
from tests.support import agent_world, fake_agent
from tests.support.clocked_mind import Clock
from tests.support.inboxes import Webhook
from tests.support.model_server import batch, call, held, say, shell
from tests.support.pack_folders import install
from tests.support.pack_runs import completed
from tests.support.postgresql import shared_server
from tests.support.world import PATIENCE_S, UNTIL_GO, Face, finish, until

pytestmark = pytest.mark.slow


def tally(name):
    return f"echo x >> {name}"


def back_up(world):
    world.mind.cli("backup", "mind.backup")


def restore(world, *options, lost=False):
    """With `lost`, nothing is left of the store that went on."""
    world.mind.kill()
    if lost:
        world.mind.folder.rename(world.root / "lost")
        if world.database:
            world.mind.folder.mkdir()
            world.database = shared_server().create_database()
            (world.mind.folder / "mind.toml").write_text(f'database = "{world.database}"')
    report = json.loads(world.mind.cli("restore", "mind.backup", "--json", *options).stdout)
    world.mind.start()
    return report


def drain(world):
    """Whatever Mind had meant to send to the Hand has gone before this."""
    until(world.hand.online)
    assert world.ask(shell("true")).runs[0].status == "succeeded"


def deliver(hook, id):
    signature = "sha256=" + hmac.digest(hook.secret.encode(), id.encode(), "sha256").hex()
    headers = {"X-Hub-Signature-256": signature, "X-GitHub-Delivery": id}
    return httpx.post(hook.url, content=id, headers=headers, trust_env=False, timeout=PATIENCE_S).json()["status"]


def counting_pack(world, name, triggers, before="true"):
    steps = shell(f"{before}; {tally(name)}"), call("set_state", key="seen", value="some")
    top, tables = 'mode = "auto"\nrequires_approval = false', f"[hand.triggers]\n{triggers}"
    install(world, name, *steps, requires=("shell.exec",), top=top, tables=tables)


def pack_runs(world, name):
    return [run.status for run in world.call("pack_runs", name)]


def test_work_that_the_backup_shows_as_unfinished_is_not_done_again(either):
    world, release = agent_world.start_with_agent(either), threading.Event()
    hand, away = world.hand, world.add_hand("away")
    away.kill()
    until(lambda: not away.online())
    (hand.work / "parcel").write_text("first")
    copy = call("copy", from_hand="study", from_path="parcel", to_hand="away", to_path="parcel")
    here = {"hand": "study"}
    turns = {
        "thinking": world.begin(held(shell(tally("thinking")), release), **here),
        "asking": world.begin(shell(tally("asking")), mode="normal", **here),
        "running": world.begin(batch(shell(f"{UNTIL_GO}; {tally('running')}"), shell(tally("next"))), **here),
        "copying": world.begin(copy, **here),
        "offline": world.begin(shell(tally("offline")), hand="away"),
        "delegated": agent_world.begin(world, fake_agent.run(f"{UNTIL_GO}; {tally('delegated')}"), **here),
    }
    turns["queued"] = world.begin(shell(tally("queued")), conversation=turns["running"].conversation)
    task = world.call("start_task", "study", f"{UNTIL_GO}; {tally('task')}")
    approval, ticket = world.approval(turns["asking"]), world.call("invite", "face", "phone").ticket
    until(lambda: [run.status for run in world.call("runs")].count("running") >= 3 and len(world.call("runs")) >= 9)
    back_up(world)

    release.set()
    hand.go()
    away.start()
    world.call("approve", approval.id)
    assert {world.result(turn).status for turn in turns.values()} == {"succeeded"}
    assert world.call("run", task.id, wait=True).status == "succeeded"
    assert away.read("parcel") == "first"
    (away.work / "parcel").write_text("changed since")
    calls = len(world.model.requests)
    report = restore(world, lost=True)

    until(lambda: hand.online() and away.online())
    for turn in turns.values():
        card = world.result(turn)
        assert card.status == "failed" and "restored from a backup" in card.error
        assert {run.status for run in card.runs} <= {"lost"}
    assert world.call("run", task.id).status == "lost" and len(world.model.requests) == calls
    assert (report["halted"]["approvals"], report["halted"]["tickets"], world.call("approvals")) == (1, 1, [])
    assert [device["name"] for device in report["devices"]] == ["away", "laptop", "study"]
    with pytest.raises(Refused):
        world.call("approve", approval.id)
    assert "ticket" in Face(world, "phone").cli("join", ticket, ok=False).stderr
    for turn in turns.values():  # each conversation goes on, with a history that a provider takes
        if turn is not turns["delegated"]:
            assert world.ask(shell("true"), conversation=turn.conversation).runs[0].status == "succeeded"
    counts = {
        name: hand.read(name) for name in ("thinking", "asking", "running", "next", "queued", "delegated", "task")
    }
    assert counts == dict.fromkeys(counts, "x\n")
    assert (away.read("offline"), away.read("parcel")) == ("x\n", "changed since")
    world.mind.cli("audit", "verify")
    (entry,) = world.call("audit", type="store.restored")
    assert entry.facts["carried_over"] is False


def test_what_a_hand_still_runs_is_stopped_or_noted_and_what_mind_never_heard_of_does_no_harm(world):
    hand = world.start().hand
    awaited = world.begin(shell(f"{tally('awaited')}; sleep 601"))
    task = world.call("start_task", "study", f"{UNTIL_GO}; {tally('task')}", conversation="tasks")
    sleeper = hand.process_of("sleep 601")
    until(lambda: world.call("run", task.id).status == "running")
    back_up(world)
    unheard = world.call("start_task", "study", f"touch begun; {UNTIL_GO}; {tally('unheard')}")
    until(lambda: hand.read("begun") is not None)
    restore(world)
    sleeper.wait(PATIENCE_S)
    until(lambda: unheard.id in world.mind.log)
    hand.go()
    until(lambda: any(event.type == "note" and "succeeded" in event.text for event in world.call("events", "tasks")))
    until(lambda: hand.read("unheard"))
    drain(world)
    assert [hand.read(name) for name in ("awaited", "task", "unheard")] == ["x\n"] * 3
    assert world.result(awaited).runs[0].status == "lost"


def test_a_waiting_face_neither_resends_its_request_nor_reads_on_from_its_cursor(world):
    world.start().ask(say("Before."), conversation="notes")
    back_up(world)
    world.ask(say("After."), conversation="notes")
    feed = world.face._client.follow("notes", after=world.call("conversation", "notes").seq)
    world.mind.restart(env={"HALFPI_CRASH_AT": "mind.answering"})
    asking = world.face.spawn("face", "ask", world.model.script(shell(tally("asked"))), "--mode", "yolo")
    world.mind.wait()
    asking.send_signal(signal.SIGSTOP)
    world.mind.start()
    until(lambda: world.hand.read("asked"))
    restore(world, lost=True)
    asking.send_signal(signal.SIGCONT)
    assert "Check whether it was done" in finish(asking, ok=False).stderr
    with pytest.raises(Refused, match="restored from a backup"):
        world.wait_for(anext(feed))
    drain(world)
    assert world.hand.read("asked") == "x\n"


def test_packs_neither_catch_up_nor_take_a_delivery_twice(either):
    world, clock = either, Clock(either, "2030-01-01T07:00Z")
    hand = world.start().hand
    counting_pack(
        world, "daily", 'timezone = "UTC"\n[[hand.triggers.events]]\ntype = "schedule.cron"\npattern = "0 8 * * *"'
    )
    counting_pack(world, "hooked", "webhook = true", before=UNTIL_GO)
    counting_pack(world, "chained", '[[hand.triggers.events]]\ntype = "pack.failed"\npattern = "*"')
    hook = world.call("pack_webhook", "hooked")
    assert [deliver(hook, id) for id in "ab"] == ["started", "queued"]
    back_up(world)

    hand.go()
    until(lambda: pack_runs(world, "hooked") == ["completed"] * 2)
    assert deliver(hook, "c") == "started"
    clock.set("2030-01-01T08:01Z")
    until(lambda: pack_runs(world, "daily") == ["completed"] and pack_runs(world, "hooked") == ["completed"] * 3)
    hook = world.call("pack_webhook", "hooked", rotate=True)
    report = restore(world)

    assert report["halted"]["packs"] == ["chained", "daily", "hooked"] and report["halted"]["events"] == 1
    assert deliver(hook, "d") == "refused"
    assert world.call("pack_state", "daily") == {"seen": "some"}
    for name in report["halted"]["packs"]:
        world.call("enable_pack", world.call("review_pack", name))
    assert [deliver(hook, id) for id in "abcd"] == ["repeat", "repeat", "repeat", "started"]
    clock.set("2030-01-02T08:01Z")
    until(lambda: pack_runs(world, "daily") == ["completed"] and pack_runs(world, "hooked") == ["completed", "failed"])
    assert world.call("pack_runs", "daily")[0].detail.startswith("2030-01-02")
    assert [hand.read(name) for name in ("daily", "hooked", "chained")] == ["x\n" * 2, "x\n" * 4, None]


def test_a_notification_that_was_waiting_is_not_sent_again(world):
    world.start(hand=False)
    for name in ("first", "second"):
        install(world, name, say("Done."), requires=(), tables="[hand.notify]\nresult = true")
    with Webhook() as inbox:
        inbox.answering.clear()
        world.call("add_notification_target", inbox.url, name="phone")
        completed(world, "first")
        back_up(world)
        inbox.answering.set()
        inbox.message()
        assert restore(world)["halted"]["notifications"] == 1
        world.call("enable_pack", world.call("review_pack", "second"))
        completed(world, "second")
        inbox.message(2)
        assert inbox.titles == ["The pack first has a result", "The pack second has a result"]


def test_what_was_taken_away_or_spent_after_the_backup_stays_so(either):
    world = either.start()
    stolen, pack = world.add_face("stolen"), world.hand.work / ".halfpi/memory/site.md"
    turn = world.begin(shell(tally("ruled")), mode="normal", conversation="deleted")
    world.call("approve", world.approval(turn).id, always=True)
    world.result(turn)
    world.call("add_project", "site", places=[{"hand": "study", "workspace": "work"}])
    secret = world.call("add_memory", "The door code is 4711.")
    world.call("add_memory", "Tabs are banned.", project="site")
    until(lambda: world.call("memory_files")[0].state == "up_to_date")
    with Webhook() as inbox:
        world.call("add_notification_target", inbox.url, name="old", kinds=["budget"])
        back_up(world)
        world.call("remove_notification_target", "old")

    world.call("revoke", "stolen")
    world.add_face("tablet")
    world.call("remove_rule", world.call("rules")[0].id)
    world.call("forget_memory", secret.id)
    world.call("add_memory", "Deploy on Mondays.", project="site")
    until(lambda: "Mondays" in pack.read_text())
    world.call("delete_conversation", "deleted")
    once = world.model.script(shell(tally("once")))
    world.result(world.call("ask", once, mode="yolo", request_id="nightly-1"))
    spent, owner = world.call("usage").tokens, world.mind.folder / "owner.key"
    leaked = owner.read_text()
    owner.unlink()
    world.mind.restart()
    since = restore(world)["since"]

    assert (since["revoked"], since["joined"], since["targets"]) == (["stolen"], ["tablet"], ["old"])
    assert "revoked" in stolen.cli("hands", ok=False).stderr
    assert world.call("rules") == world.call("notification_targets") == []
    assert world.call("memory", secret.id).status == "forgotten"
    assert not any(b"door code" in path.read_bytes() for path in world.mind.folder.glob("mind.db*"))
    assert world.call("usage").tokens == spent and since["conversations"] == 1
    with pytest.raises(Refused, match="accepted before Mind was restored"):
        world.call("ask", once, mode="yolo", request_id="nightly-1")
    until(lambda: "Mondays" not in pack.read_text())
    assert "Tabs are banned." in pack.read_text() and world.hand.read("once") == "x\n"
    assert owner.read_text() != leaked
    assert "laptop" in world.mind.cli("devices").stdout
    world.mind.cli("audit", "verify")

    report = restore(world, "--as-it-was")
    assert report["since"] is None and len(report["rules"]) == 1
    assert world.call("memory", secret.id).text == "The door code is 4711."


async def test_the_terminal_ui_opens_its_conversation_again(world):
    from tests.support.ui import opened

    world.start(hand=False).ask(say("From before."), conversation="notes")
    back_up(world)
    world.ask(say("From afterwards."), conversation="notes")
    async with opened(world.face, conversation="notes") as ui:
        await ui.sees("From afterwards.")
        restore(world)
        await ui.sees("the conversation as the", "From before.")
        assert "From afterwards." not in ui.text
        ui.send(world.model.script(say("And on.")))
        await ui.sees("And on.")
