"""Rules and signatures from end to end, on a Hand that trusts only `laptop`."""

import json

import pexpect
import pytest

from halfpi_face import ProjectPlace
from tests.support.model_server import call, shell
from tests.support.world import World, finish, until


@pytest.fixture(scope="module")
def module_world():
    with World() as world:
        world.start()
        world.tablet = world.add_face("tablet")
        world.hand.cli("trust", world.face.json("whoami")["signing_key"])
        until(lambda: world.call("hands")[0].approvers, "the Hand to want signatures")
        yield world


def write(path):
    return call("write_file", path=path, content="1")


def statuses(card):
    return [run.status for run in card.runs]


def test_only_a_trusted_face_approves_and_any_operator_denies(shared):
    turn = shared.begin(write("signed"), write("denied"))
    first = shared.approval(turn)
    assert "This Face cannot approve it" in shared.tablet.cli("approvals").stdout
    assert "stays open" in shared.tablet.cli("approve", first.id, ok=False).stderr
    shared.face.cli("approve", first.id)
    shared.tablet.call("deny", shared.approval(turn).id)
    assert statuses(shared.result(turn)) == ["succeeded", "rejected"]


def test_a_signed_approval_can_be_repeated_under_its_request_id(shared):
    turn = shared.begin(write("repeated"))
    approval = shared.approval(turn).id
    for _ in range(2):
        shared.call("approve", approval, always=True, request_id="once")
    assert statuses(shared.result(turn)) == ["succeeded"]


@pytest.mark.slow
def test_always_is_a_grant_until_the_owner_revokes_it(shared):
    turn = shared.begin(shell("touch always"), shell("touch always"))
    shared.face.cli("approve", shared.approval(turn).id, "--always")
    assert statuses(shared.result(turn)) == ["succeeded"] * 2
    (row,) = (line for line in shared.face.cli("rules").stdout.splitlines() if "touch always" in line)
    assert "call, signed" in row and "in 90 d" in row
    (grant,) = (g for g in json.loads(shared.hand.cli("grants", "--json").stdout) if "touch always" in g["subject"])
    shared.hand.cli("grants", "revoke", grant["id"])

    def asks_again():
        turn = shared.begin(shell("touch always"))
        status = until(lambda: {shared.call("card", turn.id).status} - {"queued", "running"})
        if status == {"needs_approval"}:
            shared.call("cancel", turn.id)
        assert statuses(shared.result(turn)) != ["succeeded"]
        return status == {"needs_approval"}

    until(asks_again, "Mind to hear of the revocation")


@pytest.mark.slow
def test_a_prefix_covers_simple_commands_with_those_first_words(shared):
    turn = shared.begin(shell("mkdir -p one"), shell("mkdir -p two"), shell("mkdir -p three; touch four"))
    approval = shared.approval(turn).id
    assert "runs whatever" in shared.face.cli("approve", approval, "--prefix", "env", ok=False).stderr
    assert shared.face.json("approve", approval, "--prefix", "mkdir -p")["prefix"] == "mkdir -p"
    compound = shared.approval(turn)
    assert "four" in compound.args["command"]
    shared.call("deny", compound.id)
    assert statuses(shared.result(turn)) == ["succeeded", "succeeded", "rejected"]


def test_the_rest_of_a_turn_is_covered_up_to_its_level(shared):
    turn = shared.begin(write("t1"), write("t2"), call("exec_command", command="touch t3", access="network"))
    shared.face.cli("approve", shared.approval(turn).id, "--turn", "write")
    above = shared.approval(turn)
    assert above.tool == "exec_command"
    shared.call("deny", above.id)
    assert statuses(shared.result(turn)) == ["succeeded", "succeeded", "rejected"]
    assert "turn" not in [rule.kind for rule in shared.call("rules")]


@pytest.mark.slow
def test_the_prompt_offers_a_prefix_and_the_rest_of_the_turn(shared, terminal):
    steps = shell("touch -m p1"), shell("touch -m p2"), write("p3"), write("p4")
    child = terminal(shared.face, "ask", shared.model.script(*steps))
    for seen, answer in (("touch -m p1", "p rm"), ("does not begin with", "p touch -m"), ("p3", "t")):
        child.expect_exact("Allow it?")
        assert seen in child.before
        child.sendline(answer)
    child.expect(pexpect.EOF)
    assert (child.wait(), shared.hand.read("p2"), shared.hand.read("p4")) == (0, "", "1")


def test_what_a_trusted_face_types_needs_no_second_approval(shared):
    run = shared.call("start_task", "study", "touch typed", access="network", timeout_s=30)
    assert shared.call("run", run.id, wait=True).status == "succeeded"
    done = shared.tablet.cli("runs", "start", "study", "--", "touch untrusted")
    assert shared.face.json("whoami")["signing_key"][:12] in done.stderr
    shared.call("deny", shared.approval().id)


def test_an_undo_is_signed_by_a_trusted_face_and_waits_for_one_otherwise(shared):
    turn = shared.begin(write("undone"))
    shared.call("approve", shared.approval(turn).id)
    shared.result(turn)
    undo = shared.face.json("undo", turn.id)
    assert shared.hand.read("undone") is None
    redoing = shared.tablet.spawn("face", "undo", undo["turn"])
    until(lambda: b"takes approvals only from" in redoing.stderr.readline())
    shared.call("approve", shared.approval().id)
    finish(redoing)
    assert shared.hand.read("undone") == "1"


def test_a_projects_verify_command_is_granted_and_stays_so_through_an_edit(shared):
    (shared.hand.work / "sub dir").mkdir()
    options = "--hand", "study", "--path", "sub dir/", "--verify", "test -e page", "--verify-timeout", "30"
    assert "Signed a grant" in shared.face.cli("project", "add", "site", *options).stderr
    shared.call("edit_project", "site", rename="web", instructions="Be brief.")
    turn = shared.begin(write("sub dir/page"), project="web")
    shared.call("approve", shared.approval(turn).id)
    assert shared.result(turn).verification.status == "passed"
    assert "does not trust this Face" in shared.tablet.call("edit_project", "web", verify="true").notes[0]


@pytest.mark.parametrize(
    ("edit", "kept"),
    [
        ({"instructions": "Be brief."}, True),
        ({"verify": "false"}, False),
        ({"verify": None}, False),
        ({"verify_access": "read"}, False),
        ({"verify_timeout_s": 5}, False),
        ({"places": [ProjectPlace(hand="study", path="moved")]}, False),
    ],
)
def test_an_untrusted_faces_edit_keeps_a_grant_only_if_the_call_is_the_same(shared, edit, kept):
    shared.call("add_project", "kept", places=[ProjectPlace(hand="study")], verify="true # kept")
    shared.call("edit_project", "kept", mode="auto")
    notes = shared.tablet.call("edit_project", "kept", **edit).notes
    grants = [rule for rule in shared.call("rules") if rule.subject == "true # kept"]
    shared.call("remove_project", "kept")
    assert (len(grants), any("earlier grant" in note for note in notes)) == (kept, kept)
    assert "true # kept" not in [rule.subject for rule in shared.call("rules")]


@pytest.mark.slow
def test_a_pin_is_the_key_that_the_hand_prints_and_can_be_renewed(shared):
    key = json.loads(shared.hand.cli("trust", "--json").stdout)["key"]
    assert shared.face.json("pins") == [{"hand": "study", "key": key, "state": "same"}]
    shared.call("renew_pin", "study", "0" * 64)
    turn = shared.begin(write("pinned"))
    approval = shared.approval(turn).id
    assert "halfpi pins renew" in shared.face.cli("approve", approval, ok=False).stderr
    shared.face.cli("pins", "renew", "study", key)
    shared.call("approve", approval)
    assert statuses(shared.result(turn)) == ["succeeded"]
