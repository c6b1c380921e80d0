"""Projects, cards, diffs, undo and the audit log, through the command."""

import csv
import io
import shutil
import subprocess

import pexpect
import pytest

from halfpi_face import ProjectPlace
from tests.support.model_server import call, shell


def write(path, content="1\n"):
    return call("write_file", path=path, content=content)


@pytest.mark.slow
def test_an_edit_changes_only_what_it_names(shared, tmp_path):
    shared.add_hand("cellar", start=False)
    (notes := tmp_path / "notes.txt").write_bytes("Écris peu.\r\n".encode("utf-16"))

    def project(*args):
        return shared.face.json("project", *args)

    added = project(
        "add", "blog", "--hand", "study", "--verify", "true", "--mode", "auto", "--instructions-file", notes
    )
    assert added["instructions"] == "Écris peu.\n"
    assert project("edit", "blog", "--clear", "mode", "--rename", "log") == added | {"mode": None, "name": "log"}
    both = project("edit", "log", "--hand", "cellar", "--workspace", "work", "--path", "b", "--prefer", "cellar")
    assert [(place["hand"], place["path"]) for place in both["places"]] == [("cellar", "b"), ("study", "")]
    assert project("edit", "log", "--remove-hand", "cellar")["places"] == added["places"]
    assert "needs a Hand" in shared.face.cli("project", "edit", "log", "--remove-hand", "study", ok=False).stderr
    assert "Écris peu." in shared.face.cli("project", "show", "log").stdout
    project("remove", "log")
    assert "No projects" in shared.face.cli("project", "list").stdout
    shared.call("revoke", "cellar")


@pytest.mark.slow
def test_the_summary_and_the_card_tell_a_failed_verification_and_an_unknown_cost(shared):
    shared.call("add_project", "site", places=[ProjectPlace(hand="study")], verify="echo broken-$((6*7)); exit 3")
    asked = shared.face.cli("ask", shared.model.script(write("page")), "--project", "site", "--mode", "yolo", "-c", "s")
    card = shared.face.cli("show", shared.call("events", "s")[0].turn).stdout
    for text in (asked.stderr, card):
        assert all(
            part in text for part in ("added study:page", "failed (exit 3)", "│ broken-42", "site", "cost unknown")
        )
        assert "passed" not in text and "$0" not in text


@pytest.mark.skipif(not shutil.which("git"), reason="git is the judge")
def test_a_piped_diff_is_a_patch_that_git_applies(shared, tmp_path):
    before = {"dos é.txt": b"a\r\nb\r\n", "gone": b"x\n", "twice": b"1", "moved": b"1\n2\n3\n4\n5\n6\n7\n8\n9"}
    for name, data in before.items():
        for folder in (shared.hand.work, tmp_path):
            (folder / name).write_bytes(data)
    first = shell(r"printf 'a\r\nc\r\n' > 'dos é.txt'; rm gone; printf 2 > twice; echo new > fresh")
    second = shell(r"echo 1 > brief; echo 0 >> moved; printf '\0' > binary")
    done = shared.face.cli("diff", shared.ask(first, second, shell("printf 3 > twice; rm brief moved")).turn)
    patch = done.stdout
    assert "binary (added" in done.stderr and done.stderr.count("\n") == 1
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=tmp_path, check=True, env=shared.face.environment())
    after = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert after == {"dos é.txt": b"a\r\nc\r\n", "twice": b"3", "fresh": b"new\n"}


@pytest.mark.slow
def test_a_diff_drives_no_terminal_even_through_a_pipe(shared, terminal, tmp_path):
    turn = shared.ask(write("title", "\x1b]0;mine\x07\n")).turn
    piped = shared.face.cli("diff", turn)
    assert "\x1b" not in piped.stdout and r"# +\x1b]0;mine\x07" in piped.stdout and "--raw" in piped.stderr
    with (tmp_path / "saved").open("wb") as saved:
        shared.face.cli("diff", turn, stdout=saved)
    assert "\n+\x1b]0;mine\x07\n" in (tmp_path / "saved").read_text() == shared.face.cli("diff", turn, "--raw").stdout
    child = terminal(shared.face, "diff", turn, "--raw", env={"TERM": "xterm"})
    child.expect(pexpect.EOF)
    assert "\x1b[32m+\\x1b]0;mine\\x07\x1b[0m" in child.before


def test_undo_names_what_it_restored_and_kept_and_how_to_redo(shared):
    turn = shared.ask(shell("echo 1 > back; echo 1 > edited")).turn
    (shared.hand.work / "edited").write_text("mine\n")
    said = shared.face.cli("undo", turn).stdout
    assert "removed back" in said and "(edited since): edited" in said
    assert (shared.hand.read("back"), shared.hand.read("edited")) == (None, "mine\n")
    assert shared.face.json("undo", said.split()[-1])["status"] == "succeeded"
    assert shared.hand.read("back") == "1\n"


@pytest.mark.slow
def test_a_turn_that_changed_only_folders_lists_them_and_can_be_undone(shared):
    (old := shared.hand.work / "old").mkdir()
    new = shared.hand.work / "new"
    card = shared.ask(shell("mkdir -p new/inner brief; rmdir old"), shell("rmdir brief"))
    folders = {folder.path: folder.change for folder in card.changed_folders}
    assert (card.changed_files, folders) == ((), {"new/": "added", "new/inner/": "added", "old/": "deleted"})
    assert "added study:new/inner/" in shared.face.cli("show", card.turn).stdout
    assert shared.call("diff", card.turn) == []
    said = shared.face.cli("undo", card.turn).stdout
    assert "brought back old/" in said and (old.is_dir(), new.exists()) == (True, False)
    shared.face.cli("undo", said.split()[-1])
    assert (old.exists(), (new / "inner").is_dir()) == (False, True)
    assert shared.ask(shell("mkdir -p full/inner"), write("full/inner/file")).changed_folders == ()


def test_the_chat_has_projects_diff_and_undo(shared):
    shared.call("add_project", "talk", places=[ProjectPlace(hand="study")], mode="yolo")
    lines = ["/project talk", shared.model.script(write("chatted", "hello\n")), "Thanks.", "/diff", "/undo", "/project"]
    done = shared.face.cli(input="\n".join(lines))
    assert "+hello" in done.stdout and "To redo it" in done.stdout and shared.hand.read("chatted") is None
    assert done.stderr.endswith("Working on the project talk.\n")


@pytest.mark.slow
def test_the_audit_log_is_filtered_and_exported(shared):
    turn = shared.ask(shell("echo audited \x1b[2J")).turn
    entries = shared.face.json("audit", "--turn", turn, "--since", "2h")
    assert {entry["turn"] for entry in entries} == {turn} and "run.ended" in [entry["type"] for entry in entries]
    rows = csv.DictReader(io.StringIO(shared.face.cli("audit", "--turn", turn, "--csv").stdout))
    assert [row["hash"] for row in rows] == [entry["hash"] for entry in entries]
    table = shared.face.cli("audit", "--turn", turn, "--tool", "exec_command").stdout
    assert "echo audited" in table and "\x1b" not in table
    assert shared.face.json("audit", "--until", "2001-01-01") == []
    assert "not a time" in shared.face.cli("audit", "--since", "99999999999w", ok=False).stderr


def test_the_audit_log_is_read_to_its_end_over_many_pages(shared):
    shared.ask(write("paged"))
    everything = shared.call("audit")
    assert [entry.seq for entry in everything] == list(range(1, len(everything) + 1))
    assert shared.call("audit", limit=2) == everything
    assert shared.call("audit", last=3, limit=2) == everything[-3:]
