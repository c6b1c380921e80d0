"""Mind's gate, approvals, rules and roles, on real processes."""

import asyncio

import pytest

from halfpi_face import Refused
from tests.support.model_server import batch, call, shell
from tests.support.world import until


@pytest.fixture(scope="module")
def faces(module_world):
    roles = {"tablet": "operator", "robot": "agent", "viewer": "observer"}
    return {name: module_world.add_face(name, role) for name, role in roles.items()}


def write(path, content="x"):
    return call("write_file", path=path, content=content)


def ends(card):
    return [(run.status, run.refused_by) for run in card.runs]


def test_strict_mode_reads_and_refuses_the_rest(shared):
    card = shared.ask(batch(call("list_files"), write("strict"), shell("touch strict")), mode="strict")
    assert ends(card) == [("succeeded", None), ("rejected", "mind"), ("rejected", "mind")]
    assert shared.hand.read("strict") is None


def test_auto_mode_writes_but_asks_for_host_access(shared):
    turn = shared.begin(write("auto"), shell("touch host", access="host"), mode="auto")
    approval = shared.approval(turn)
    assert (approval.tool, approval.access, shared.hand.read("auto")) == ("exec_command", "host", "x")
    shared.call("cancel", turn.id)


def test_nothing_happens_until_the_approval_and_then_what_was_shown(shared):
    turn = shared.begin(write("shown", "exactly this"), mode="normal")
    approval = shared.approval(turn)
    assert (approval.hand, approval.workspace) == ("study", "work")
    assert approval.args == {"path": "shown", "content": "exactly this"}
    assert 86_000 < approval.expires_in_s <= 86_400
    assert (shared.call("card", turn.id).status, shared.hand.read("shown")) == ("needs_approval", None)
    shared.call("approve", approval.id)
    assert (ends(shared.result(turn)), shared.hand.read("shown")) == ([("succeeded", None)], "exactly this")


def test_a_denial_tells_the_model_why_and_the_loser_who_decided(shared, faces):
    turn = shared.begin(write("denied"), mode="normal")
    approval = shared.approval(turn)
    for _ in range(2):
        faces["tablet"].call("deny", approval.id, reason="wrong folder", request_id="no")
    with pytest.raises(Refused, match="tablet has already denied"):
        shared.call("approve", approval.id)
    assert (ends(shared.result(turn)), shared.hand.read("denied")) == ([("rejected", "user")], None)
    assert "wrong folder" in shared.model.requests[-1].results[0]


async def test_of_simultaneous_decisions_exactly_one_counts(shared, faces):
    turn = shared.begin(write("raced"), mode="normal")
    approval = shared.approval(turn)
    async with shared.face.connect() as one, faces["tablet"].connect() as other:
        deciding = [decide(approval.id) for _ in range(5) for decide in (one.approve, other.deny)]
        answers = await asyncio.gather(*deciding, return_exceptions=True)
    (winner,) = [index for index, answer in enumerate(answers) if answer is None]
    shared.result(turn)
    assert shared.hand.read("raced") == (None if winner % 2 else "x")


def test_a_later_call_approved_first_still_waits_for_the_earlier_one(shared):
    turn = shared.begin(batch(shell("echo 1 >> ordered"), shell("echo 2 >> ordered")), mode="normal")
    shared.approval(turn)
    first, second = [approval for approval in shared.call("approvals") if approval.turn == turn.id]
    shared.call("approve", second.id)
    assert [run.status for run in shared.call("card", turn.id).runs] == ["needs_approval", "queued"]
    shared.call("approve", first.id)
    shared.result(turn)
    assert shared.hand.read("ordered") == "1\n2\n"


def test_cancel_withdraws_the_approval(shared):
    turn = shared.begin(write("withdrawn"), mode="normal")
    approval = shared.approval(turn)
    shared.call("cancel", turn.id)
    assert shared.call("approval", approval.id) is None
    with pytest.raises(Refused, match="withdrawn"):
        shared.call("approve", approval.id)
    assert (shared.result(turn).status, ends(shared.result(turn))) == ("cancelled", [("cancelled", None)])


def test_a_rule_covers_exactly_one_call_until_it_is_removed(shared):
    def asks(step, mode="normal"):
        turn = shared.begin(step, mode=mode)
        asked = shared.call("card", turn.id)
        while asked.status == "running":
            asked = shared.call("card", turn.id)
        shared.call("cancel", turn.id)
        return asked.status == "needs_approval"

    turn = shared.begin(shell("touch ruled"), mode="normal")
    shared.call("approve", shared.approval(turn).id, always=True)
    shared.result(turn)
    assert not asks(shell("touch ruled"))
    assert asks(shell("touch ruled; true")) and asks(shell("touch ruled", background=True))
    assert ends(shared.ask(shell("touch ruled"), mode="strict")) == [("rejected", "mind")]
    (rule,) = shared.call("rules")
    assert (rule.hand, rule.subject, rule.created_by) == ("study", "touch ruled", "laptop")
    shared.call("remove_rule", rule.id)
    assert asks(shell("touch ruled"))


def test_a_rule_covers_no_other_level_or_hand_and_ends_with_its_author(shared):
    def asks(**where):
        turn = shared.begin(call("exec_command", command="touch scoped", **where), mode="normal", hand="study")
        (run,) = until(lambda: shared.call("card", turn.id).runs)
        shared.call("cancel", turn.id)
        return run.status == "needs_approval"

    author = shared.add_face("author")
    shared.add_hand("cellar", start=False)
    turn = shared.begin(shell("touch scoped"), mode="normal", hand="study")
    author.call("approve", shared.approval(turn).id, always=True)
    shared.result(turn)
    assert [asks(), asks(access="network"), asks(hand="cellar", workspace="work")] == [False, True, True]
    shared.call("revoke", "cellar")
    shared.call("revoke", "author")
    assert asks() and shared.call("rules") == []


def test_the_hand_can_refuse_what_a_person_approved(world):
    world.start(policy='deny_tools = ["exec_command"]')
    turn = world.begin(shell("touch a"), mode="normal")
    world.call("approve", world.approval().id)
    card = world.result(turn)
    assert (ends(card), world.hand.read("a")) == ([("rejected", "hand")], None)
    assert "deny_tools" in card.runs[0].remark


@pytest.mark.slow
def test_an_unanswered_approval_expires(world):
    world.start(tables="[limits]\napproval_wait_s = 0.2")
    assert ends(world.ask(write("a"), mode="normal")) == [("rejected", "mind")]
    assert world.call("approvals") == [] and "nobody approved" in world.model.requests[-1].results[0]


@pytest.mark.parametrize("name", ["robot", "viewer"])
def test_only_an_operator_decides_invites_revokes_or_runs_commands(shared, faces, name):
    turn = shared.begin(write("guarded"), mode="normal")
    approval = shared.approval(turn)
    for method, *args in [
        ("approve", approval.id),
        ("deny", approval.id),
        ("cancel", turn.id),
        ("invite", "face", "friend"),
        ("revoke", "study"),
        ("remove_rule", "rule_x"),
        ("start_task", "study", "true"),
    ]:
        with pytest.raises(Refused, match="has the role"):
            faces[name].call(method, *args)
    assert faces[name].call("card", turn.id).status == "needs_approval"
    shared.call("cancel", turn.id)


def test_an_observer_cannot_ask(faces):
    with pytest.raises(Refused, match="has the role observer"):
        faces["viewer"].call("ask", "hello")
