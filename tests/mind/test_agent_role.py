"""A Face's own tool calls, and each way in which an agent might get more than a model does."""

import pytest

from halfpi_face import ProjectPlace, Refused
from tests.support.model_server import call, shell
from tests.support.world import UNTIL_GO, until


@pytest.fixture(scope="module")
def robot(module_world):
    return module_world.add_face("robot", "agent")


def write(face, path, **options):
    return face.call("call_tool", "write_file", {"path": path, "content": "x"}, **options)


def must_ask(world, run):
    world.call("cancel", run.id)
    return run.status == "needs_approval"


def test_even_an_operators_tool_call_is_not_its_own_approval(shared):
    assert must_ask(shared, write(shared.face, "own"))
    shared.call("change_conversation", "tight", mode="strict")
    assert write(shared.face, "own", conversation="tight").refused_by == "mind"
    assert shared.hand.read("own") is None


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("undo", {"runs": []}),
        ("delegate", {"agent": "claude", "task": "x"}),
        ("list_folder", {}),
        ("web_fetch", {"url": "x"}),
        ("exec_command", {"command": "true", "access": "read", "raw": True}),
    ],
)
def test_a_call_reaches_only_what_a_model_may_call_on_a_hand(robot, tool, args):
    run = robot.call("call_tool", tool, args)
    assert (run.status, run.refused_by) == ("rejected", "mind")


def test_a_repeated_request_is_one_call_and_an_oversized_one_is_refused(robot):
    first, again = (robot.call("call_tool", "list_files", request_id="once") for _ in range(2))
    assert first.id == again.id
    with pytest.raises(Refused, match="4 MiB"):
        robot.call("call_tool", "write_file", {"path": "big", "content": "x" * (4 << 20)})


def test_calls_and_a_models_turn_do_not_wait_for_each_other(shared, robot):
    waiting = write(robot, "later", conversation="busy")
    turn = robot.call("ask", shared.model.script(shell(UNTIL_GO, access="read")), conversation="busy")
    until(lambda: [run for run in shared.call("card", turn.id).runs if run.status == "running"])
    read = robot.call("call_tool", "list_files", conversation="busy")
    assert robot.call("run", read.id, wait=True).status == "succeeded"
    with pytest.raises(Refused, match="has not ended"):
        robot.call("outcome", waiting.id)
    shared.hand.go()
    assert shared.result(turn).status == "succeeded" and must_ask(shared, robot.call("run", waiting.id))


def test_an_agent_cannot_write_into_or_move_a_conversation_that_it_did_not_start(shared, robot):
    before = shared.call("change_conversation", "loose", mode="yolo")
    for method, args, options in [
        ("ask", ["hello"], {"conversation": "loose", "mode": "strict"}),
        ("ask", ["hello"], {"conversation": before.id}),
        ("steer", ["loose", "hello"], {}),
        ("call_tool", ["list_files"], {"conversation": "loose"}),
    ]:
        with pytest.raises(Refused, match="only in conversations that it started"):
            robot.call(method, *args, **options)
    assert shared.call("conversation", "loose") == before


def test_an_agent_raises_no_mode_by_asking_or_through_a_project(shared, robot):
    robot.call("ask", shared.model.script(), conversation="lowered", mode="strict")
    for conversation, mode in [(None, "auto"), ("lowered", "normal")]:
        with pytest.raises(Refused, match="may not raise"):
            robot.call("ask", "hello", conversation=conversation, mode=mode)
    shared.call("add_project", "free", places=[ProjectPlace(hand="study")], mode="yolo")
    turn = robot.call("ask", shared.model.script(), project="free")
    assert shared.result(turn).mode == "normal"
    assert must_ask(shared, write(robot, "free", conversation=turn.conversation))


def test_only_a_mode_that_is_set_on_purpose_extends_to_the_agent(shared, robot):
    assert must_ask(shared, write(robot, "raised", conversation="its"))
    shared.ask(mode="yolo", conversation="its")
    assert must_ask(shared, write(robot, "raised", conversation="its"))
    shared.call("change_conversation", "its", mode="auto")
    assert robot.call("run", write(robot, "raised", conversation="its").id, wait=True).status == "succeeded"
    assert must_ask(shared, write(robot, "elsewhere"))
    for mode in ("normal", "yolo"):
        shared.ask(mode=mode, conversation="its")
        assert must_ask(shared, write(robot, "raised", conversation="its"))


def test_an_agent_cannot_steer_a_turn_whose_mode_it_has_since_lost(shared, robot):
    robot.call("call_tool", "list_files", conversation="lent")
    shared.call("change_conversation", "lent", mode="yolo")
    turn = robot.call("ask", shared.model.script(shell(UNTIL_GO)), conversation="lent")
    shared.call("change_conversation", "lent", mode="normal")
    with pytest.raises(Refused, match="now has only normal"):
        robot.call("steer", "lent", "and also")
    robot.call("cancel", turn.id)


def test_a_rule_for_the_rest_of_a_turn_covers_no_other_call(shared, robot):
    first = robot.call("call_tool", "exec_command", {"command": UNTIL_GO}, conversation="ruled")
    second = write(robot, "ruled", conversation="ruled")
    shared.call("approve", next(a.id for a in shared.call("approvals") if a.run == first.id), rest_of_turn="host")
    assert must_ask(shared, robot.call("run", second.id))
    assert must_ask(shared, write(robot, "ruled", conversation="ruled"))
    robot.call("cancel", first.id)


def test_an_agent_stops_nobody_elses_work_not_even_through_the_model(shared, robot):
    robot.call("call_tool", "list_files", conversation="visited")
    task = shared.call("start_task", "study", UNTIL_GO, conversation="visited")
    shared.result(robot.call("ask", shared.model.script(call("cancel_run", run=task.id)), conversation="visited"))
    assert "not its own to cancel" in shared.model.requests[-1].results[-1]
    for method, *args in [
        ("cancel", task.id),
        ("undo", task.turn),
        ("compact", "visited"),
        ("change_conversation", "visited"),
        ("delete_conversation", "visited"),
    ]:
        with pytest.raises(Refused, match="has the role"):
            robot.call(method, *args)
    shared.hand.go()
    assert shared.call("run", task.id, wait=True).status == "succeeded"


@pytest.mark.slow
def test_a_hand_with_approvers_wants_a_signature_for_a_call_even_in_yolo(shared, robot):
    key = shared.face.json("whoami")["signing_key"]
    vault = shared.add_hand("vault", policy=f'approvers = ["{key}"]')
    robot.call("call_tool", "list_files", hand="vault", conversation="signed")
    shared.call("change_conversation", "signed", mode="yolo")
    run = write(robot, "signed", hand="vault", conversation="signed")
    (approval,) = [approval for approval in shared.call("approvals") if approval.run == run.id]
    assert approval.statement and vault.read("signed") is None
    shared.call("approve", approval.id)
    assert shared.call("run", run.id, wait=True).status == "succeeded" and vault.read("signed") == "x"
    shared.call("revoke", "vault")
