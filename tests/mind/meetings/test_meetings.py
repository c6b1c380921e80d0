"""From a transcript to confirmed items and their turns, on a real Mind."""

import json
import re
import threading

import pytest

from halfpi_face import Refused
from tests.support import fake_agent
from tests.support.agent_world import start_with_agent
from tests.support.meetings import ACTION, DECISION, PLANNING, RISK, begin, new_project, outcome, proposes, read
from tests.support.model_server import batch, call, failure, held, in_turn, say, shell
from tests.support.store import stored
from tests.support.world import World, until

LONG = "".join(f"{'Ann' if n % 2 else 'Bo'}: {'Well, you know. ' * 30}I will fix ticket {n} soon.\n" for n in range(30))


@pytest.fixture(scope="module")
def module_world():
    with World() as world:
        yield start_with_agent(world)


def tickets(request):
    """What a model would find in that part of `LONG`."""
    found = re.findall(r"I will fix ticket \d+ soon", request.text)
    return proposes(*({"kind": "action", "text": f"{quote} ({id(request)})", "quote": quote} for quote in found))


def test_a_meeting_is_read_into_proposals_with_their_places_by_a_model_that_has_nothing_else(shared):
    project = new_project(shared, instructions="Answer in Latin.")
    shared.call("add_memory", "The vault's code is 4711.", project=project, pinned=True)
    step = batch(proposes(DECISION, ACTION, RISK), shell("touch planted"))
    detail = read(shared, step, project=project, file_name="GMT20260302-090000_Planning.vtt")
    assert [(i.kind, i.status, i.speaker, i.place, i.quote, i.owner) for i in detail.items] == [
        ("decision", "proposed", "Ann Lee", "0:00:01", "agreed to keep the sessions in", None),
        ("action", "proposed", "Bo Chen", "0:01:05", "I will write the migration by Friday.", "Bo Chen"),
        ("risk", "proposed", "Ann Lee", "0:02:00", "The old host may run out of disk", None),
    ]
    marked = [passage.text[mark.start : mark.end] for passage in detail.passages for mark in passage.marks]
    assert marked == [item.quote for item in detail.items]
    assert (str(detail.meeting.date), detail.meeting.participants[1:]) == ("2026-03-02", ("Ann Lee", "Bo Chen"))
    request, card = shared.model.requests[-1], shared.call("card", detail.meeting.turn)
    assert request.tools == ["propose_items"] and "4711" not in request.text and "Latin" not in request.text
    assert (card.runs, card.origin.meeting, card.project) == ((), detail.meeting.id, project)
    assert card.usage.input_tokens and card.text == "Found 1 decision, 1 action item, 1 risk."
    (hit,) = shared.call("search", "migration", project=project, within="documents").documents
    assert hit.passage.id == detail.items[1].passage


def test_an_item_with_an_invented_quotation_gets_one_chance_and_is_then_dropped_and_counted(shared):
    wrong = [ACTION | {"quote": "Bo promised a migration"}, RISK | {"quote": "the database will be deleted"}]
    again = [DECISION | {"text": "The same, in other words."}, ACTION, wrong[1]]
    before = len(shared.model.requests)
    detail = read(shared, in_turn(proposes(DECISION, *wrong), say(json.dumps(again))))
    assert [item.text for item in detail.items] == [DECISION["text"], ACTION["text"]]
    assert detail.meeting.dropped == 1 and "Dropped 1" in shared.call("card", detail.meeting.turn).text
    _, correction = shared.model.requests[before:]
    assert "Write the migration. [its quote is not in the transcript" in correction.text


def test_a_reading_that_fails_or_is_cancelled_can_be_repeated_and_nothing_comes_twice(shared):
    release, reworded = threading.Event(), [each | {"text": "Other words."} for each in (DECISION, ACTION)]
    partly = proposes(DECISION, ACTION, RISK | {"quote": "nobody said these words"})
    steps = say("Nice!"), say("Very nice!"), held(partly, release), partly, failure(400), proposes(*reworded, RISK)
    meeting = begin(shared, in_turn(*steps))
    assert "twice gave no list of items" in outcome(shared, meeting).meeting.error
    meeting = shared.call("read_meeting", meeting.id)
    until(lambda: shared.model.requests and shared.model.requests[-1].waiting.is_set())
    for method in ("read_meeting", "remove_meeting"):
        with pytest.raises(Refused, match="is being read"):
            shared.call(method, meeting.id)
    shared.call("cancel", meeting.turn)
    detail = outcome(shared, meeting)
    assert detail.meeting.status == "cancelled" and not detail.items
    detail = outcome(shared, shared.call("read_meeting", meeting.id))
    assert detail.meeting.status == "failed" and len(detail.items) == 2
    shared.call("change_item", detail.items[0].id, "reject")
    shared.call("delete_conversation", meeting.conversation)
    detail = outcome(shared, shared.call("read_meeting", meeting.id))
    assert [(item.text, item.status) for item in detail.items] == [
        (DECISION["text"], "rejected"),
        (ACTION["text"], "proposed"),
        (RISK["text"], "proposed"),
    ]


def test_a_decision_is_one_memory_wherever_it_is_confirmed_reworded_or_forgotten(shared):
    detail = read(shared, proposes(DECISION | {"text": "Zanzibar holds the sessions."}))
    (item,) = detail.items
    memory = shared.call("memory", item.memory)
    assert (memory.status, memory.project, memory.source.passage) == ("proposed", item.project, item.passage)
    shared.call("change_item", item.id, "confirm", text="Zanzibar 16 holds the sessions.")
    assert shared.call("memory", item.memory).status == "confirmed"
    later = shared.call("edit_memory", item.memory, text="Zanzibar 17 holds the sessions.")
    item = shared.call("item", item.id)
    assert (item.memory, item.text) == (later.id, later.text)
    assert b"Zanzibar" in stored(shared)
    shared.call("forget_memory", later.id)
    item = shared.call("item", item.id)
    assert (item.status, item.text) == ("forgotten", "")
    assert b"Zanzibar" not in stored(shared)


def test_other_roles_see_only_what_is_confirmed_for_them_and_change_nothing(shared):
    agent, detail = shared.add_face("helper", "agent"), read(shared)
    decision, action, risk = detail.items
    id, project = detail.meeting.id, action.project
    assert agent.call("meeting", id).items == () and agent.call("items", project=project) == []
    with pytest.raises(Refused, match="no item"):
        agent.call("item", risk.id)
    shared.call("change_item", action.id, "confirm")
    shared.call("confirm_memory", decision.memory, roles=["operator"])
    assert [item.id for item in agent.call("meeting", id).items] == [action.id]
    for method, args, options in (
        ("change_item", [risk.id, "confirm"], {}),
        ("ask", [""], {"action": action.id}),
        ("add_meeting", ["Some notes"], {"project": project}),
        ("read_meeting", [id], {}),
        ("remove_meeting", [id], {}),
    ):
        with pytest.raises(Refused, match="has the role agent"):
            agent.call(method, *args, **options)


@pytest.mark.slow
def test_an_action_item_starts_one_turn_that_is_told_its_source_and_links_back(shared):
    unconfirmed = DECISION | {"text": "Mornings are good.", "quote": "Good morning. We've agreed"}
    project = new_project(shared, verify="test -f migration.sql")
    detail = read(shared, proposes(DECISION, unconfirmed, ACTION, RISK), project=project, title="Planning")
    _, decision, action, risk = detail.items
    for item, words in ((action, "Confirm or reject it first"), (risk, "Only an action item")):
        with pytest.raises(Refused, match=words):
            shared.call("ask", "", action=item.id)
    for item in (decision, action):
        shared.call("change_item", item.id, "confirm")
    script = shared.model.script(call("write_file", path="migration.sql", content="--\n"))
    turn, again = (shared.call("ask", script, action=action.id, mode="auto", request_id="once") for _ in range(2))
    card, told = shared.result(turn), shared.model.requests[-1].text
    assert (
        all(words in told for words in (ACTION["text"], ACTION["quote"], DECISION["text"])) and "Mornings" not in told
    )
    assert (card.project, card.origin.item, card.origin.title, again.id) == (project, action.id, "Planning", turn.id)
    assert {each.id for each in card.given} == {decision.memory, action.passage}
    item = shared.call("item", action.id)
    assert (item.status, [(each.turn, each.verification) for each in item.turns]) == ("open", [(turn.id, "passed")])
    shared.call("change_item", action.id, "finish")
    entries = [entry.type for entry in shared.call("audit", type="item") if entry.facts["item"] == action.id]
    assert entries == ["item.proposed", "item.confirmed", "item.started", "item.done"]
    shared.call("forget_memory", decision.memory)
    shared.ask(conversation=turn.conversation)
    assert DECISION["text"] not in shared.model.requests[-1].text


@pytest.mark.slow
def test_a_coding_agent_is_told_the_same(shared):
    decision, action, _ = read(shared).items
    shared.call("change_item", decision.id, "confirm")
    shared.call("change_item", action.id, "confirm", text=fake_agent.task(fake_agent.recall()))
    card = shared.result(shared.call("ask", "", action=action.id, agent="claude", mode="yolo"))
    assert ACTION["quote"] in card.text and DECISION["text"] in card.text
    assert card.origin.item == action.id and {each.id for each in card.given} == {decision.memory, action.passage}


def test_removing_a_meeting_erases_it_and_leaves_its_confirmed_decisions(shared):
    notes = "We settled on the Quokka engine. We also liked the Wombat theme. Somebody must feed the Numbat."
    kept, lost = (
        {"kind": "decision", "text": text, "quote": notes[n : n + 32]} for text, n in (("Yes.", 0), ("Wombat.", 33))
    )
    detail = read(shared, proposes(kept, lost, {"kind": "action", "text": "Numbat.", "quote": notes[65:]}), notes)
    first, _, action = detail.items
    for item in (first, action):
        shared.call("change_item", item.id, "confirm")
    with pytest.raises(Refused, match=f"already, as {detail.meeting.id}"):
        shared.call("add_meeting", notes, project=first.project)
    shared.call("remove_meeting", detail.meeting.id)
    assert shared.call("meetings", project=first.project) == []
    assert shared.call("memory", first.memory).status == "confirmed"
    assert shared.call("card", detail.meeting.turn).origin is None
    assert not re.search(b"Quokka|Wombat|Numbat", stored(shared))


def test_a_projects_meetings_are_removed_with_it(shared):
    detail = read(shared)
    shared.call("remove_project", detail.meeting.project)
    for method, id in (("meeting", detail.meeting.id), ("item", detail.items[1].id)):
        with pytest.raises(Refused, match=f"There is no {method}"):
            shared.call(method, id)


def test_the_command_line_goes_from_a_file_to_a_finished_action(shared):
    project, cli, data = new_project(shared), shared.face.cli, PLANNING.replace("\n", "\r\n").encode("utf-16")
    script = shared.model.script(proposes(DECISION, ACTION | {"owner": "Bo\x1b[2J"}, RISK))
    added = cli(
        "meeting", "add", "-", "--project", project, "--participant", script, "--date", "2026-03-02", input=data
    )
    assert "“I will write the migration by Friday.” (Bo Chen, 0:01:05)" in added.stdout and "\x1b" not in added.stdout
    (meeting,), (_, action, risk) = shared.call("meetings", project=project), re.findall(r"item_\w+", added.stdout)
    assert shared.face.spawn("face", "meeting", "show", meeting.id, "--original").communicate()[0] == data
    cli("meeting", "confirm", action, risk, "--owner", "Éva Nagy")
    listed = shared.face.json("actions", "--project", project, "--owner", "éva", "--due-by", "2026-03-06")
    assert [item["id"] for item in listed] == [action]
    assert f"For the action item {action}, from Meeting of 2026-03-02" in cli("actions", "start", action).stderr
    assert "is done" in cli("actions", "done", action).stdout
    assert shared.call("items", project=project, statuses=["open"])[0].id == risk


@pytest.mark.slow
def test_a_long_meeting_is_read_in_parts_that_fit_and_a_killed_mind_doubles_nothing(world):
    world.model.context_window, release = 4096, threading.Event()
    world.start(tables="[limits]\nmax_steps = 2", start=False)
    steps = say("[", stop="length"), tickets, lambda request: held(tickets(request), release), tickets
    meeting = begin(world, in_turn(*steps), LONG)
    until(lambda: world.model.requests and world.model.requests[-1].waiting.is_set())
    assert 0 < len(world.call("meeting", meeting.id).items) < 30
    world.mind.restart(env={"HALFPI_CRASH_AT": "mind.after.reply"})
    world.mind.wait()
    world.mind.start()
    detail = outcome(world, meeting)
    assert (detail.meeting.status, detail.meeting.dropped) == ("succeeded", 0)
    assert [(item.quote, item.place) for item in detail.items] == [
        (f"I will fix ticket {n} soon", f"line {n + 1}") for n in range(30)
    ]


@pytest.mark.slow
def test_a_reading_is_held_to_the_budget_and_the_meeting_is_kept(world):
    world.start(tables="[budget]\nturn_tokens = 1500", start=False)
    detail = read(world, tickets, LONG)
    assert detail.meeting.status == "failed" and "budget" in detail.meeting.error
    assert world.call("meeting_original", detail.meeting.id) == LONG.encode()
