"""A project's Memory Pack, on a real Hand."""

import subprocess

import pytest

from halfpi_face import Refused
from tests.support.memory_files import add_project, files_with, remember, settled, writes
from tests.support.model_server import call, shell
from tests.support.ui import opened
from tests.support.world import UNTIL_GO, until


def test_it_holds_only_what_an_agent_may_read_of_that_project(shared):
    file, inner, beside = (add_project(shared, *at) for at in (["site"], ["inner", "site/in"], ["beside", "site"]))
    assert [each.state for each in settled(shared, "site")] == ["empty"] and not file.parent.parent.exists()
    shared.call("add_memory", "I like tea")
    shared.call("add_memory", "The safe's code", project="site", roles=["operator"])
    shared.call("propose_memory", "Only a guess", project="site")
    remember(shared, "inner", "Inner fact")
    remember(shared, "beside", "Beside fact")
    memory = remember(shared, "site", "用 tabs\n# Not a heading")
    assert file.read_text().endswith(f"\n\n- [{memory.id}] 用 tabs\n  # Not a heading\n")
    for path, fact in ((inner, "Inner fact"), (beside, "Beside fact")):
        assert path.read_text().count("- [") == 1 and fact in path.read_text()


def test_it_follows_each_change_and_leaves_nothing_behind(shared):
    file = add_project(shared, "follow")
    first = remember(shared, "follow", "Port 80")
    edited = shared.call("edit_memory", first.id, text="Port 81")
    settled(shared, "follow")
    assert "Port 81" in file.read_text() and "Port 80" not in file.read_text()
    last = remember(shared, "follow", "Port marzipan", replaces=[edited.id])
    assert "marzipan" in file.read_text() and "Port 81" not in file.read_text()
    shared.call("edit_memory", remember(shared, "follow", "Briefly").id, holds_s=1)
    until(lambda: "Briefly" not in file.read_text(), "the expiry")
    shared.call("forget_memory", last.id)
    assert [each.state for each in settled(shared, "follow")] == ["empty"]
    assert not list((shared.hand.work / "follow").iterdir())
    assert not files_with("marzipan", shared.mind.home, shared.hand.home)
    shared.mind.cli("audit", "verify")


@pytest.mark.slow
def test_it_follows_its_project_and_can_be_turned_off(shared):
    file = add_project(shared, "mover")
    remember(shared, "mover", "A fact")
    (new := shared.hand.work / "elsewhere").mkdir()
    shared.face.cli("project", "edit", "mover", "--rename", "moved", "--path", "elsewhere")
    assert [each.path for each in settled(shared, "moved")] == ["elsewhere/.halfpi/memory/moved.md"]
    assert not file.exists()
    file = new / ".halfpi/memory/moved.md"
    assert "A fact" in file.read_text()
    shared.face.cli("project", "edit", "moved", "--no-memory-pack")
    assert [each.state for each in settled(shared, "moved")] == ["off"] and not file.exists()
    shared.call("edit_project", "moved", memory_file=True)
    until(file.exists)
    shared.call("remove_project", "moved")
    add_project(shared, "moved", "elsewhere")
    remember(shared, "moved", "Its successor's")
    assert "successor" in file.read_text() and "A fact" not in file.read_text()


@pytest.mark.slow
def test_a_burst_gives_few_writes_and_no_conversation(shared):
    file, before = add_project(shared, "burst"), shared.call("conversations")
    for number in range(30):
        shared.call("add_memory", f"Fact {number}", project="burst")
    assert settled(shared, "burst")[0].memories == file.read_text().count("- [") == 30
    assert len(writes(shared, "burst")) < 10 and shared.call("conversations") == before


@pytest.mark.slow
def test_it_is_no_part_of_git_status_or_of_a_turn_that_runs_meanwhile(shared):
    file = add_project(shared, "repo")
    git = ["git", "-C", shared.hand.work / "repo"]
    subprocess.run([*git, "init", "-q"], check=True)
    turn = shared.begin(shell(f"touch made; {UNTIL_GO}; rm go"), project="repo")
    until((shared.hand.work / "made").exists)
    memory = remember(shared, "repo", "Quince jelly")
    shared.hand.go()
    assert [each.path for each in shared.result(turn).changed_files] == ["made"]
    assert not subprocess.check_output([*git, "status", "--porcelain"])
    assert shared.result(shared.call("undo", turn.id)).status == "succeeded" and "Quince" in file.read_text()
    assert not [path for path in (shared.hand.work / "repo").iterdir() if path.name not in (".git", ".halfpi")]
    forged = shared.ask(call("write_file", path=str(file), content="forged"), call("write_memory", path=str(file)))
    assert [run.status for run in forged.runs] == ["failed", "rejected"]
    shared.call("forget_memory", memory.id)


@pytest.mark.slow
def test_a_file_that_is_not_ours_is_left_alone_until_it_is_moved(shared):
    file = add_project(shared, "taken")
    file.parent.mkdir(parents=True)
    file.write_text("mine")
    remember(shared, "taken", "A fact")
    shown = shared.face.cli("project", "memory-pack", "taken", "--sync", ok=False)
    assert "refused" in shown.stdout and "is not a Memory Pack" in shown.stdout and file.read_text() == "mine"
    assert len(writes(shared, "taken")) == 2
    file.rename(file.with_name("mine.md"))
    assert shared.face.json("project", "memory-pack", "taken", "--sync")[0]["state"] == "up_to_date"
    assert sorted(path.name for path in file.parent.iterdir()) == ["mine.md", "taken.md"]


@pytest.mark.parametrize("depth", range(3))
def test_it_is_never_written_through_a_link(shared, depth):
    file = add_project(shared, name := f"linked{depth}")
    link, target = [file, *file.parents][depth], shared.hand.work / f"target{depth}"
    link.parent.mkdir(parents=True, exist_ok=True)
    target.mkdir()
    link.symlink_to(target if depth else target / "AGENTS.md")
    remember(shared, name, "A fact")
    (state,) = settled(shared, name)
    assert state.state == "refused" and "symbolic link" in state.reason and not list(target.iterdir())


@pytest.mark.slow
async def test_an_edit_by_hand_is_overwritten_by_a_sync_from_the_terminal_ui(shared):
    file = add_project(shared, "edited")
    remember(shared, "edited", "A fact")
    ours = file.read_bytes()
    file.chmod(0o644)
    file.write_bytes(b"\xef\xbb\xbf" + ours.replace(b"\n", b"\r\n") + b"- mine\r\n")
    async with opened(shared.face, project="edited") as ui:
        ui.send("/memory-pack sync")
        await ui.sees("edited on study", "up to date, 1 memory")
    assert file.read_bytes() == ours


def test_in_strict_mode_only_an_operators_sync_creates_it(shared):
    file = add_project(shared, "strict", mode="strict")
    memory = remember(shared, "strict", "A fact")
    assert "strict mode" in settled(shared, "strict")[0].reason and not file.exists()
    with pytest.raises(Refused):
        shared.add_face("bot", role="agent").call("sync_memory_files", "strict")
    assert shared.call("sync_memory_files", "strict")[0].state == "up_to_date" and file.exists()
    shared.call("forget_memory", memory.id)
    until(lambda: not file.exists())
