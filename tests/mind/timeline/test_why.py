"""`why`, from the changes of real turns."""

import subprocess
import unicodedata

import pytest

from halfpi_face import ProjectPlace, Refused
from tests.support import fake_agent
from tests.support.agent_world import approval_of, begin, delegate, start_with_agent
from tests.support.model_server import batch, call, shell
from tests.support.world import UNTIL_GO, World, until


@pytest.fixture(scope="module")
def module_world():
    with World() as world:
        yield start_with_agent(world)


def write(path, content="x"):
    return call("write_file", path=path, content=content)


def turns(world, path, **options):
    (place,) = world.call("why", path, **options).places
    return place.turns


def found(world, path, **options):
    return [(it.hand, it.workspace, it.path) for it in world.call("why", path, **options).places]


def allowed(change):
    return change.authority.kind, change.authority.by


@pytest.fixture(scope="module")
def vault(module_world):
    """A second Hand, which wants signatures."""
    key = module_world.face.json("whoami")["signing_key"]
    return module_world.add_hand("vault", policy=f'approvers = ["{key}"]')


@pytest.mark.slow
def test_each_change_names_who_or_what_let_it_happen_newest_first(shared):
    here, phone = {"hand": "study"}, shared.add_face("phone")
    by_mode = shared.ask(write("log", "1"), mode="auto", **here)
    asked = shared.begin(shell("echo 2 >> log"), mode="normal", **here)
    phone.call("approve", (approval := shared.approval(asked)).id)
    shared.result(asked)
    ruled = shared.begin(shell("truncate -s 1 log"), shell("truncate -s 0 log"), mode="normal", **here)
    phone.call("approve", shared.approval(ruled).id, prefix="truncate -s")
    shared.result(ruled)
    rule = next(rule for rule in shared.call("rules") if rule.kind == "prefix")
    shared.call("remove_rule", rule.id)
    typed = shared.result(shared.call("run_command", "study", "rm log"))

    told = turns(shared, "log")
    assert [it.turn for it in told] == [typed.turn, ruled.id, asked.id, by_mode.turn]
    assert [allowed(it.changes[0]) for it in told] == [
        ("typed", "laptop"),
        ("person", "phone"),
        ("person", "phone"),
        ("mode", None),
    ]
    assert (told[0].changes[0].through, told[0].changes[0].files[0].change) == ("command", "deleted")
    second = told[1].changes[1].authority
    assert (second.kind, second.by, second.rule, second.rule_kind) == ("rule", "phone", rule.id, "prefix")
    assert told[2].changes[0].authority.approval == approval.id and not told[2].changes[0].authority.signed
    assert (told[3].mode, told[3].asked.by, told[3].verification.run, told[3].action) == ("auto", "laptop", None, None)

    (first,) = shared.call("why", "log", limit=3).places
    assert [it.turn for it in turns(shared, "log", before=first.older)] == [by_mode.turn]


def test_a_call_that_waited_when_a_rule_was_made_is_the_rules_doing(shared):
    turn = shared.begin(batch(write("seen"), write("unseen")), mode="normal", hand="study")
    until(lambda: len(shared.call("approvals")) == 2)
    seen = next(it for it in shared.call("approvals") if it.args["path"] == "seen")
    shared.call("approve", seen.id, rest_of_turn="write")
    shared.result(turn)
    assert [allowed(turns(shared, name)[0].changes[0])[0] for name in ("seen", "unseen")] == ["person", "rule"]


@pytest.mark.slow
def test_the_same_path_on_two_hands_is_shown_apart_and_a_signature_is_told(shared, vault):
    shared.ask(write("twin"), hand="study")
    turn = shared.begin(write("twin"), hand="vault")
    shared.call("approve", shared.approval(turn).id)
    shared.result(turn)
    both = [("vault", "work", "twin"), ("study", "work", "twin")]
    assert found(shared, "twin") == both
    assert found(shared, "study:twin") == found(shared, "twin", hand="study") == both[1:]
    assert found(shared, str(vault.work / "twin")) == found(shared, f"vault:{vault.work}/twin") == both[:1]
    assert turns(shared, "vault:twin")[0].changes[0].authority.signed


@pytest.mark.slow
def test_a_path_is_found_as_people_type_it(shared):
    decomposed = unicodedata.normalize("NFD", "café")
    names = ["app/src/a_b", "app/src/axb", "app/src-old", "app/100%", f"app/{decomposed}/é", "app/a:b"]
    shared.call("add_project", "app", places=[ProjectPlace(hand="study", path="./app/")])
    shared.ask(batch(*map(write, names)), project="app")

    def files(path, **options):
        return sorted(f.path for change in turns(shared, path, **options)[0].changes for f in change.files)

    for typed in ("app/src/a_b", "./app/src/a_b", "app//x/../src/a_b", "src/a_b", "study:./src/a_b"):
        assert files(typed) == files(typed, project="app", workspace="work") == names[:1], typed
    assert files("app/src") == files("app/src/") == names[:2]
    assert files("100%") == [names[3]] and files("a:b") == [names[5]]
    assert files("café/é") == files(unicodedata.normalize("NFD", "café/é")) == [names[4]]
    assert files(".", project="app") == sorted(names)
    for nothing in ("app/%", "app/src/a", "APP/src", "/etc/passwd"):
        answer = shared.call("why", nothing)
        assert not answer.places and answer.remark.startswith(f"There is no record of a change to {nothing}")
    shared.call("add_project", "other", places=[ProjectPlace(hand="study")])
    assert not found(shared, "app/src", project="other") and not found(shared, "app/src", workspace="else")


@pytest.mark.parametrize(
    ("path", "options", "cause"),
    [
        ("../x", {}, "leads out of the workspace"),
        ("x", {"hand": "nas"}, "no Hand named 'nas'"),
        ("study:x", {"hand": "nas"}, "Give only one"),
        ("x", {"project": "none"}, "no project 'none'"),
        ("x", {"before": "nan-0-x"}, "is no position"),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(shared, path, options, cause):
    with pytest.raises(Refused, match=cause):
        shared.call("why", path, **options)


@pytest.mark.slow
def test_on_the_hands_own_machine_a_path_starts_at_the_current_folder(shared):
    work = shared.hand.work
    shared.ask(write("note"), write("deep/note"), write("deep/er/kept"), hand="study")
    (work / "deep/er/note").write_text("by hand")
    (shared.face.home / "hand").symlink_to(shared.hand.folder)
    (link := shared.root / "link").symlink_to(work / "deep")

    def paths(path, cwd):
        return [place["path"] for place in shared.face.json("why", path, cwd=cwd)["places"]]

    try:
        assert paths("note", work / "deep") == paths(link / "note", shared.root) == ["deep/note"]
        assert paths("../../note", work / "deep/er") == ["note"]
        assert paths("deep/note", work / "deep/er") == ["deep/note"]
        said = shared.face.cli("why", "note", cwd=work / "deep/er").stdout
        assert said.startswith(f"There is no record of a change to {work}/deep/er/note on study.")
    finally:
        (shared.face.home / "hand").unlink()


def test_an_undo_counts_for_the_files_that_it_restored_and_until_it_is_undone_itself(shared):
    card = shared.ask(write("pair/a"), write("pair/b"), hand="study")
    (shared.hand.work / "pair/b").write_text("edited since")
    undo = shared.result(shared.call("undo", card.turn))

    def state(path):
        turn = next(it for it in turns(shared, path) if it.turn == card.turn)
        return turn.undone, [(it.turn, it.restored, it.reverted) for it in turn.undos]

    assert state("pair/a") == ("yes", [(undo.turn, 1, False)])
    assert state("pair/b") == ("no", [(undo.turn, 0, False)]) and state("pair")[0] == "partly"
    latest = turns(shared, "pair/a")[0]
    assert (latest.undoes, latest.changes[0].through) == (card.turn, "undo")
    shared.result(shared.call("undo", undo.turn))
    assert state("pair/a") == ("no", [(undo.turn, 1, True)])


@pytest.mark.slow
def test_copies_verify_commands_and_overlapping_runs_are_told_as_such(shared):
    (source := shared.root / "copied").write_text("x")
    shared.call("copy", source, "study:copied")
    (copy,) = turns(shared, "copied")[0].changes
    assert (copy.through, allowed(copy)) == ("copy", ("typed", "laptop"))

    shared.call("add_project", "built", places=[ProjectPlace(hand="study")], verify="touch built; exit 3")
    shared.ask(write("source"), project="built")
    (turn,) = turns(shared, "built")
    assert (turn.changes[0].through, allowed(turn.changes[0])) == ("verify", ("project", "laptop"))
    assert (turn.verification.status, turn.verification.exit_code) == ("failed", 3)

    slow = shared.begin(shell(f"touch begun; {UNTIL_GO}"), write("steered"), hand="study")
    until(lambda: shared.hand.read("begun") is not None)
    shared.call("steer", slow.conversation, "Be quick.")
    shared.ask(shell("touch overlapped go"), hand="study")
    shared.result(slow)
    assert any(change.uncertain for turn in turns(shared, "overlapped") for change in turn.changes)
    assert "Uncertain" in shared.face.cli("why", "overlapped").stdout
    assert [(words.by, words.text) for words in turns(shared, "steered")[0].steering] == [("laptop", "Be quick.")]
    assert not any(turn.steering for turn in turns(shared, "begun"))


@pytest.mark.slow
def test_a_coding_agents_change_has_its_approved_steps_and_a_worktree_is_a_place_of_its_own(shared):
    commit = "git init -q && git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m first"
    subprocess.run(["sh", "-c", commit], cwd=shared.hand.work, env=shared.hand.environment(), check=True)
    turn = begin(shared, fake_agent.write("agents", "1"), mode="normal", hand="study")
    for tool in ("delegate", "write_file"):
        shared.call("approve", approval_of(shared, turn, tool).id)
    shared.result(turn)
    tree = delegate(shared, fake_agent.write("agents", "2"), worktree=True, hand="study").worktree

    apart, main = shared.call("why", "agents").places
    assert (apart.worktree, main.worktree, main.turns[0].agent) == (tree, None, "claude")
    (change,) = main.turns[0].changes
    assert (change.through, allowed(change), change.step_count) == ("agent", ("person", "laptop"), 1)
    assert change.steps[0].subject.endswith("agents") and allowed(change.steps[0]) == ("person", "laptop")
    inside = f".halfpi/worktrees/{tree}/agents"
    for typed in (inside, f"{shared.hand.work}/{inside}"):
        assert found(shared, typed) == [("study", f"work/{tree}", "agents")]


def test_a_deleted_conversation_leaves_no_path_behind(shared):
    card = shared.ask(write("private"), hand="study")
    assert found(shared, "private")
    shared.call("delete_conversation", card.conversation)
    assert not found(shared, "private")
