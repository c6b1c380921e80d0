"""Packs in chat: offered for an intent, and drafted for a person to confirm."""

import threading
from datetime import datetime

import pytest

from halfpi_face._errors import FaceError
from halfpi_mind.packs.chat.matching import verdicts
from tests.support.model_server import call, held, say
from tests.support.pack_folders import install
from tests.support.ui import opened
from tests.support.world import until

RUNAWAY = "(a+)+$"


def draft(name, **changes):
    fields = {"prompt": "Check the backups.", "cron": "0 8 * * 1-5", "hand": "study", "requires": ["file.read"]}
    return call("draft_pack", name=name, **fields | changes)


def listening(world, name, pattern, *steps, priority=0, tables="", **options):
    trigger = f"[[hand.triggers.events]]\ntype = 'chat.intent'\npattern = '{pattern}'\npriority = {priority}\n"
    return install(world, name, *steps or [say("Done.")], tables=tables + trigger, **options)


def saying(world, words, *steps, face=None, mode="normal", **options):
    return (face or world.face).call("ask", f"{words} {world.model.script(*steps)}", mode=mode, **options)


def last_result(world, turn):
    world.result(turn)
    return world.model.requests[-1].results[-1]


def names(world):
    return [pack.name for pack in world.call("packs")]


async def test_a_runaway_intent_is_given_up_and_the_others_are_still_tried():
    assert await verdicts([RUNAWAY, "汇总|(?<=the )NOTES", "^notes"], ["a" * 60 + "! the notes"]) == [
        "slow",
        "yes",
        "no",
    ]


def test_an_intent_offers_its_pack_in_that_turn_only_and_the_model_gets_its_result(shared):
    topic = '[[hand.parameters]]\nname = "topic"\ntype = "text"\nrequired = true\n'
    listening(shared, "research", "look into", say("Bees dance."), top='description = "Digs deep"', tables=topic)
    start = call("run_pack", pack="Research", inputs='{"topic": "bees"}')  # as text, as models often give it
    turn = saying(shared, "Look into bees.", call("run_pack", pack="research"), start)
    assert last_result(shared, turn).startswith("Bees dance.\n[The pack completed.")
    request = shared.model.requests[-1]
    assert "topic" in request.results[0] and request.text.count("Digs deep") == 1
    (run,) = shared.call("pack_runs", "research")
    assert (run.trigger, run.started_by, run.input) == ("chat", "laptop", {"topic": "bees"})
    assert any(run.turn in (event.text or "") for event in shared.call("events", turn.conversation))
    again = saying(shared, "Thanks.", start, conversation=turn.conversation)
    assert "No pack 'Research' was offered in this turn" in last_result(shared, again)


@pytest.mark.slow
def test_offers_go_by_priority_role_and_pause_and_follow_steering(shared):
    for priority in range(5):
        listening(shared, f"sum{priority}", "add up", priority=priority)
    listening(shared, "slow", RUNAWAY, priority=9)
    shared.call("pause_pack", "sum3")
    go = threading.Event()
    turn = saying(shared, "Hello.", held(say("Hello."), go))
    until(lambda: shared.model.requests and shared.model.requests[-1].waiting.is_set())
    assert "may fit" not in shared.model.requests[-1].text
    shared.call("steer", turn.conversation, "a" * 60 + "! Add up the bills.")
    go.set()
    shared.result(turn)
    offers = [message.text for message in shared.model.requests[-1].messages if "may fit" in message.text]
    assert [word for text in offers for word in text.split() if word.startswith("sum")] == ["sum4", "sum2", "sum1"]
    agent = shared.add_face("script", role="agent")
    turn = saying(shared, "Add up.", call("run_pack", pack="sum4"), face=agent)
    assert "was offered" in last_result(shared, turn) and not shared.call("pack_runs", "sum4")


def test_the_turns_mode_holds_for_what_an_offered_pack_does_unasked(shared):
    listening(shared, "sweep", "sweep", top='mode = "auto"', requires=("file.write",))
    start = call("run_pack", pack="sweep")
    assert "strict mode allows only reading" in last_result(shared, saying(shared, "Sweep.", start, mode="strict"))
    approval = shared.approval(turn := saying(shared, "Sweep.", start))
    assert approval.access == "write" and not shared.call("pack_runs", "sweep")
    shared.call("approve", approval.id)
    assert "The pack completed" in last_result(shared, turn)


def test_a_chat_is_told_that_an_unlogged_output_is_withheld(shared):
    listening(shared, "hush", "quietly", say("Private."), tables="[hand.audit]\nlog_outputs = false\n")
    result = last_result(shared, saying(shared, "Do it quietly.", call("run_pack", pack="hush")))
    assert "The pack completed. It has log_outputs = false" in result and "Private." not in result


def test_a_chat_is_told_when_its_pack_waits_for_an_approval(shared):
    listening(shared, "post", "post it", top="requires_approval = true")
    assert "waits for the user's approval" in last_result(
        shared, saying(shared, "Post it.", call("run_pack", pack="post"))
    )
    shared.call("cancel", shared.call("pack_runs", "post")[0].turn)


@pytest.mark.parametrize("mode", ["strict", "yolo"])
def test_a_draft_is_installed_only_when_an_operator_confirms_what_mind_worked_out(shared, mode):
    name = f"backups-{mode}"
    step = draft(
        f"Backups {mode}", commands=["restic check"], access="network", rights="None at all", next="never", level="read"
    )
    approval = shared.approval(turn := shared.begin(step, mode=mode, timezone="Asia/Tokyo"))
    assert "Runs without asking, at network: restic check" in approval.args["rights"]
    assert approval.access == "network" and name not in names(shared)
    coming = [datetime.strptime(text, "%a %Y-%m-%d %H:%M") for text in approval.args["next"].split("; ")]
    assert len(coming) == 3 and all(time.weekday() < 5 and time.hour == 8 for time in coming)
    with pytest.raises(FaceError, match="A rule is about a workspace"):
        shared.call("approve", approval.id, rest_of_turn="host")
    shared.add_face(f"phone-{mode}").call("approve", approval.id)
    assert "is installed" in last_result(shared, turn)
    pack = shared.call("pack", name)
    assert (pack.granted_by, pack.timezone, pack.device) == (f"phone-{mode}", "Asia/Tokyo", "study")
    assert "\n".join(pack.rights) == approval.args["rights"]
    shared.call("card", shared.call("run_pack", name).turn, wait=True)
    assert "Check the backups." in shared.model.requests[-1].text and "exec_command" in shared.model.requests[-1].tools


def test_a_denied_draft_leaves_nothing_and_a_confirmed_one_replaces_nothing(shared):
    shared.call("deny", shared.approval(turn := shared.begin(draft("unwanted"))).id)
    assert "denied" in last_result(shared, turn) and "unwanted" not in names(shared)
    approval = shared.approval(turn := shared.begin(draft("raced")))
    mine = install(shared, "raced")
    shared.call("approve", approval.id)
    assert "never replaces" in last_result(shared, turn) and shared.call("pack", "raced").digest == mine.digest


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"cron": "weekdays at 8"}, "five fields"),
        ({"hand": "nas"}, "nas"),
        ({"workspace": "photos"}, "no workspace 'photos'"),
        ({"timezone": "Berlin"}, "Europe/Berlin"),
        ({"requires": ["root"]}, "no capability 'root'"),
        ({"mode": "yolo"}, "mode"),
        ({"prompt": "a\0b"}, "prompt"),
        ({"prompt": " "}, "prompt"),
    ],
)
def test_a_faulty_draft_goes_back_to_the_model_and_not_to_a_person(shared, change, cause):
    result = last_result(shared, shared.begin(draft("faulty", **change)))
    assert "Refused" in result and cause in result


def test_a_pack_cannot_draft_a_pack(shared):
    install(shared, "breeder", draft("offspring"))
    run = shared.call("run_pack", "breeder")
    shared.call("card", run.turn, wait=True)
    assert "neither draft nor start" in shared.model.requests[-1].results[0]


@pytest.mark.slow
def test_the_command_line_shows_a_draft_in_its_own_time_zone(shared):
    turn = shared.face.json("ask", "--detach", shared.model.script(draft("typed")), env={"TZ": "America/Lima"})
    (approval,) = until(lambda: [each for each in shared.call("approvals") if each.turn == turn["turn"]])
    shown = shared.face.cli("approvals").stdout
    assert all(words in shown for words in ("America/Lima", "08:00", "Check the backups.", "May read files"))
    shared.face.cli("approve", approval.id)
    shared.call("card", turn["turn"], wait=True)
    assert shared.call("pack", "typed").timezone == "America/Lima"


@pytest.mark.slow
async def test_the_terminal_ui_shows_a_draft_and_confirms_it(shared):
    async with opened(shared.face, size=(100, 40)) as ui:
        ui.send(shared.model.script(draft("keyed"), say("All set.")))
        await ui.sees("The model drafted this pack", "08:00", "May read files")
        await ui.answer("y")
        await ui.sees("All set.")
    assert "keyed" in names(shared)


@pytest.mark.slow
def test_a_crash_after_installing_a_draft_does_not_fail_it(world):
    world.start(env={"HALFPI_CRASH_AT": "mind.after.draft_pack"}, hand=False)
    turn = world.begin(draft("news", hand=None, requires=["web.search"]))
    world.call("approve", world.approval(turn).id)
    world.mind.wait()
    world.mind.start()
    assert "is installed" in last_result(world, turn) and names(world) == ["news"]


@pytest.mark.parametrize(
    ("requires", "commands"),
    [("file.read, web.fetch", "cut -d, -f1 log"), ('["file.read", "web.fetch"]', '["cut -d, -f1 log"]')],
)
def test_a_draft_takes_lists_as_text_and_an_interval_where_cron_cannot_do(shared, requires, commands):
    drafts = (draft("often", cron=cron, requires=requires, commands=commands) for cron in ("*/90 * * * *", "90m"))
    approval = shared.approval(turn := saying(shared, "Every 90 minutes.", *drafts))
    assert "only an interval can" in shared.model.requests[-1].results[-1]
    assert approval.args["requires"] == ["file.read", "web.fetch", "shell.exec"]
    assert approval.args["commands"] == ["cut -d, -f1 log"] and "90m" in approval.args["rights"]
    shared.call("cancel", turn.id)
