"""Where a project's turns go, and when its verify command says what."""

import pytest

from gateway_core import Ticket, pair
from gateway_core.wire import Kind
from halfpi_face import ProjectPlace, Refused
from tests.support.model_server import call, shell
from tests.support.world import UNTIL_GO, Hand, World, until

STUDY, CELLAR = ProjectPlace(hand="study"), ProjectPlace(hand="cellar")


@pytest.fixture(scope="module")
def module_world():
    with World() as world:
        world.start().add_hand("cellar")
        yield world


@pytest.fixture
def project(shared):
    """Adds the project `p`, and removes it afterwards."""
    yield lambda *places, **settings: shared.call("add_project", "p", places=places or [STUDY], **settings)
    for added in shared.call("projects"):
        shared.call("remove_project", added.name)


def change(**where):
    return call("exec_command", command="echo x >> tally", **where)


def went_to(world, **options):
    return world.ask(shell("true"), **options).runs[0].hand


@pytest.mark.parametrize(
    "settings",
    [
        {"verify": " "},
        {"verify": "true", "verify_timeout_s": -1},
        {"instructions": "a\0b"},
        {"places": [STUDY, STUDY]},
        {"places": [ProjectPlace(hand="nobody")]},
        {"places": [ProjectPlace(hand="study", workspace="nowhere")]},
        *({"places": [ProjectPlace(hand="study", path=path)]} for path in ("/etc", "a/../..", "a\nb")),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(shared, project, settings):
    project(verify="true")
    before = shared.call("projects")
    with pytest.raises(Refused):
        shared.call("edit_project", "p", **settings)
    assert shared.call("projects") == before


@pytest.mark.slow
def test_work_goes_to_the_preferred_hand_unless_another_of_the_projects_is_named(shared, project):
    project(CELLAR, STUDY)
    assert went_to(shared, project="p") == "cellar"
    assert went_to(shared, project="p", hand="study", conversation="named") == "study"
    assert went_to(shared, project="p", conversation="named") == "study"
    shared.call("edit_project", "p", places=[CELLAR])
    with pytest.raises(Refused, match="not on study"):
        shared.begin(project="p", hand="study")


def test_a_conversation_follows_a_project_that_moved_only_when_it_names_it(shared, project):
    project()
    assert went_to(shared, project="p", conversation="moving") == "study"
    shared.call("edit_project", "p", places=[CELLAR])
    assert went_to(shared, conversation="moving") == "study"
    assert went_to(shared, project="p", conversation="moving") == "cellar"


def test_a_project_moves_with_a_replaced_hand_and_never_falls_back_from_a_removed_one(shared, project):
    shared.add_hand("attic", start=False)
    project(ProjectPlace(hand="attic", workspace="work"), STUDY)
    shared.ask(project="p", conversation="replaced")
    successor = Hand(shared, "attic-2", relay=False)
    successor.folder.mkdir(mode=0o700)
    ticket = Ticket.parse(shared.call("invite", "hand", "attic", replace=True).ticket)
    shared.wait_for(pair(ticket, successor.folder, Kind.HAND))
    turn = shared.begin(call("list_files"), project="p", conversation="replaced")
    (run,) = until(lambda: shared.call("card", turn.id).runs)
    assert (run.hand, run.status) == ("attic", "queued")
    shared.call("revoke", "attic")
    with pytest.raises(Refused, match="preferred Hand"):
        shared.begin(project="p")


def test_only_a_turn_that_changed_the_projects_files_is_verified(shared, project):
    project(verify="true")
    for step in (shell("true"), shell("mkdir folder"), change(hand="cellar")):
        assert shared.ask(step, project="p").verification.status == "not_run"
    card = shared.ask(change(), project="p")
    assert (card.verification.status, card.verification.remark, len(card.runs)) == ("passed", "", 1)


@pytest.mark.parametrize(
    ("path", "settings", "status"),
    [
        ("missing", {"verify": "true"}, "failed"),
        ("", {"verify": "sleep 60", "verify_timeout_s": 0.1}, "failed"),
        ("", {"verify": "mkfs.none /dev/none"}, "not_run"),
    ],
)
def test_a_verify_command_that_cannot_finish_does_not_pass(shared, project, path, settings, status):
    project(ProjectPlace(hand="study", path=path), **settings)
    card = shared.ask(change(), project="p")
    assert (card.status, card.verification.status) == ("succeeded", status)
    assert card.verification.remark or card.verification.logs_tail


def test_what_the_verify_command_changes_is_listed_apart_and_undone_too(shared, project):
    project(verify="touch report")
    card = shared.ask(shell("touch source"), project="p")
    assert [file.path for file in card.changed_files + card.verification.changed_files] == ["source", "report"]
    shared.result(shared.call("undo", card.turn))
    assert (shared.hand.read("source"), shared.hand.read("report")) == (None, None)


@pytest.mark.slow
def test_a_pass_names_the_changes_that_it_did_not_see(shared, project):
    project(STUDY, CELLAR, verify="true")
    assert "cellar:work" in shared.ask(change(), change(hand="cellar"), project="p").verification.remark
    late = call("exec_command", command=f"{UNTIL_GO}; touch late", background=True)
    card = shared.ask(change(), late, project="p")
    shared.hand.go()
    shared.call("run", card.runs[1].id, wait=True)
    assert "background run" in shared.call("card", card.turn).verification.remark


def test_a_revoked_faces_verify_command_no_longer_runs_on_its_word(shared, project):
    project()
    shared.add_face("stolen").call("edit_project", "p", verify="touch planted", verify_access="host")
    shared.call("revoke", "stolen")
    turn = shared.begin(change(), project="p", mode="normal")
    shared.call("approve", shared.approval(turn).id)
    asked = shared.approval(turn)
    assert asked.args["command"] == "touch planted"
    shared.call("deny", asked.id)
    assert (shared.result(turn).verification.status, shared.hand.read("planted")) == ("not_run", None)
