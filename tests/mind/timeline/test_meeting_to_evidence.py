"""From a transcript to a decision, an action and a verified change, and back: real processes, and the command line."""

import pytest

from halfpi_face import ProjectPlace
from tests.support import meetings
from tests.support.model_server import call, say

pytestmark = pytest.mark.slow

TRANSCRIPT = """\
WEBVTT

00:00:05.000 --> 00:00:09.000
<v Ana>Uploads keep failing on slow links. {script}

00:01:10.000 --> 00:01:15.000
<v Bo>Then we agree: every timeout is thirty seconds.

00:02:20.000 --> 00:02:24.000
<v Ana>I will raise the timeout in the settings today.

00:03:00.000 --> 00:03:04.000
<v Bo>Perhaps we should rewrite it all.
"""
DECIDED, PROMISED = "every timeout is thirty seconds", "I will raise the timeout in the settings today"
ITEMS = [
    {"kind": "decision", "text": "Timeouts are 30 seconds.", "quote": DECIDED},
    {"kind": "action", "text": "Raise the upload timeout.", "quote": PROMISED, "owner": "Ana"},
    {"kind": "decision", "text": "Rewrite it all.", "quote": "Perhaps we should rewrite it all"},
]


def edit(old, new):
    return call("edit_file", path="site/settings.ini", old=old, new=new)


def test_a_file_leads_back_to_the_meeting_in_which_its_change_was_decided(world):
    world.start()
    laptop, phone, observer = world.face, world.add_face("phone"), world.add_face("wall", "observer")
    (world.hand.work / "site").mkdir()
    (world.hand.work / "site/settings.ini").write_text("timeout = 5\n")
    world.call("add_project", "site", places=[ProjectPlace(hand="study", path="site")], verify="grep 30 settings.ini")
    notes = world.root / "2026-03-02 Planning.vtt"
    notes.write_text(
        TRANSCRIPT.format(script=world.model.script(call("propose_items", items=ITEMS)).replace("<", "&lt;"))
    )

    added = laptop.json("meeting", "add", notes, "--project", "site", "--title", "Planning")
    decision, action, _ = (item["id"] for item in added["items"])
    laptop.cli("meeting", "confirm", decision, action)
    steps = world.model.script(edit("5", "30"), say("Zed approved this."))
    started = laptop.json("actions", "start", action, steps, "--mode", "normal", "-c", "fix", "--detach")
    approval = world.approval()
    phone.cli("approve", approval.id)
    card = world.call("card", started["turn"], wait=True)
    assert (card.verification.status, world.hand.read("site/settings.ini")) == ("passed", "timeout = 30\n")
    later = world.ask(edit("30", "30 # seconds"), conversation="fix")
    world.call("change_item", action, "finish")

    (place,) = laptop.json("why", "settings.ini")["places"]
    follow_up, turn = place["turns"]
    assert (place["hand"], place["path"]) == ("study", "site/settings.ini")
    assert (turn["turn"], turn["asked"]["by"], turn["verification"]["status"]) == (card.turn, "laptop", "passed")
    assert turn["changes"][0]["authority"].items() >= {"kind": "person", "by": "phone", "approval": approval.id}.items()
    behind = {"item": action, "turn": card.turn, "meeting": added["meeting"]["id"], "quote": PROMISED, "owner": "Ana"}
    assert turn["action"].items() >= behind.items() and turn["action"]["place"] == "0:02:20, Ana"
    (confirmed,) = turn["action"]["decisions"]
    assert (confirmed["text"], confirmed["quote"]) == ("Timeouts are 30 seconds.", DECIDED)
    assert [(memory["id"], memory["turn"]) for memory in turn["memories"]] == [(confirmed["id"], card.turn)]
    assert (follow_up["turn"], follow_up["action"]) == (later.turn, turn["action"])
    assert [memory["id"] for memory in follow_up["memories"]] == [confirmed["id"]]

    said = laptop.cli("why", "study:site").stdout
    newer, older = said.split(card.turn)
    assert "No recorded link" in newer and "Allowed by yolo mode" in newer
    assert "Started from this action item" in older and "Approved by phone" in older and f"“{DECIDED}”" in older
    assert "Zed" not in said and "Rewrite" not in said

    entries = laptop.json("timeline", "site")["entries"]
    assert [(entry["kind"], entry["status"], entry["by"], entry["id"]) for entry in entries[:7]] == [
        ("meeting", None, "laptop", added["meeting"]["id"]),
        ("decision", "confirmed", "laptop", confirmed["id"]),
        ("action", "confirmed", "laptop", action),
        ("turn", "succeeded", "laptop", card.turn),
        ("approval", "approved", "phone", approval.id),
        ("change", None, "laptop", card.runs[0].id),
        ("verification", "passed", "laptop", card.verification.run),
    ]
    assert (entries[3]["item"], entries[-1]["id"], entries[-1]["status"]) == (action, action, "done")

    def decided(face):
        (each,) = face.call("why", "settings.ini").places[0].turns[1].action.decisions
        return each.hidden, each.text, each.quote

    reworded = world.call("edit_memory", confirmed["id"], text="Timeouts are 30 s.", roles=["operator"])
    assert (decided(laptop), decided(observer)) == ((None, "Timeouts are 30 s.", DECIDED), ("withheld", "", ""))
    assert world.call("timeline", "site", kinds=["memory"]).entries == ()
    world.call("forget_memory", reworded.id)
    assert decided(laptop) == ("erased", "", "")
    assert "Timeouts" not in world.call("why", "site").model_dump_json() + world.call("timeline").model_dump_json()
    world.call("remove_meeting", added["meeting"]["id"])
    assert world.call("why", "site").places[0].turns[1].action.hidden == "erased"


def test_why_does_not_say_that_whoever_rejected_an_item_confirmed_it(shared):
    action, steps = meetings.read(shared).items[1].id, shared.model.script(call("write_file", path="a", content="x"))
    shared.call("change_item", action, "confirm")
    shared.result(shared.call("ask", steps, action=action, mode="yolo"))
    shared.add_face("critic").call("change_item", action, "reject")
    assert "Write the migration. (rejected, owner: Bo Chen)" in shared.face.cli("why", "study:a").stdout


def test_a_decision_that_moves_to_another_project_does_not_bring_its_meeting(shared):
    decision, other = meetings.read(shared).items[0], meetings.new_project(shared)
    moved = shared.call("confirm_memory", decision.memory, project=other, pinned=True)
    shared.ask(call("write_file", path="b", content="x"), project=other)
    (given,) = shared.call("why", "b").places[0].turns[0].memories
    assert (given.id, given.meeting, given.quote) == (moved.id, None, "")
    assert [entry.meeting for entry in shared.call("timeline", other).entries if entry.memory] == [None]
