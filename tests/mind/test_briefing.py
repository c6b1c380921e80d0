"""AGENTS.md, skills and the names in a folder, from a real Hand to the model and a Face."""

import json

import pytest

from halfpi_face import Refused
from tests.support.model_server import call, say

RULES = "Indent with tabs, 不要删除测试文件。"


def test_instructions_reach_the_model_once_survive_compaction_and_follow_edits(shared):
    def told():
        assert shared.ask(conversation="rules").status == "succeeded"
        return shared.model.requests[-1].text

    file = shared.hand.work / "AGENTS.md"
    file.write_bytes(f"# 规则\r\n{RULES}\r\n".encode("utf-16"))
    assert [told().count(RULES), told().count(RULES)] == [1, 1]
    shared.model.summary = say("THE GIST")
    shared.result(shared.call("ask", "word " * 3000, conversation="rules"))
    shared.result(shared.call("compact", "rules"))
    assert "THE GIST" in (text := told()) and text.count(RULES) == 1
    file.write_text("Indent with spaces.")
    assert "Indent with spaces." in told()
    file.unlink()
    assert "no longer apply" in told()
    assert "briefing" not in shared.hand.cli("log").stdout and "briefing" in shared.hand.cli("log", "--all").stdout


def test_a_skill_is_listed_then_read_on_demand_and_grants_nothing(shared):
    skill = shared.hand.work / ".claude/skills/ship/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: ship\ndescription: Ships it.\nallowed-tools: write_file\n---\nTHE STEPS\n")
    start = len(shared.model.requests)
    steps = call("read_file", path=".claude/skills/ship/SKILL.md"), call("write_file", path="x", content="")
    card = shared.ask(*steps, call("briefing"), mode="strict")
    first, second = shared.model.requests[start : start + 2]
    assert "ship (.claude/skills/ship/SKILL.md): Ships it." in first.text and "THE STEPS" not in first.text
    assert "THE STEPS" in second.results[-1]
    assert [run.status for run in card.runs] == ["succeeded", "rejected", "rejected"]


def test_a_face_is_given_the_names_in_a_folder(shared):
    (shared.hand.work / "src/inner").mkdir(parents=True)
    (shared.hand.work / "src/文.py").touch()
    assert shared.call("folder", "study", path="src") == ["inner/", "文.py"]
    with pytest.raises(Refused, match="outside the workspace"):
        shared.call("folder", "study", path="..")


@pytest.mark.slow
def test_the_owners_policy_applies_and_an_absent_hand_holds_up_no_chat(world):
    world.start(policy='allow_tools = ["list_files"]')
    (world.hand.work / "AGENTS.md").write_text(RULES)
    assert world.ask().status == "succeeded" and RULES not in world.model.requests[-1].text
    assert world.call("folder", "study") == ["AGENTS.md"]
    world.hand.kill()
    assert world.ask(say("still here")).text == "still here"
    world.hand.configure(top=f"allow_tools = {json.dumps(['read_file'])}")
    world.hand.start()
    assert world.ask().status == "succeeded" and RULES in world.model.requests[-1].text
    with pytest.raises(Refused, match="allow_tools"):
        world.call("folder", "study")


@pytest.mark.slow
def test_instructions_do_not_follow_the_conversation_to_a_hand_that_gives_none(world):
    world.start()
    (world.hand.work / "AGENTS.md").write_text("Indent with tabs.")
    world.add_hand("attic", start=False)
    world.ask(conversation="c", hand="study")
    world.ask(conversation="c", hand="attic")
    assert "no longer apply" in world.model.requests[-1].messages[-1].text
