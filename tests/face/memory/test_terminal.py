"""Memory in the terminal UI and the plain commands."""

import pytest

from halfpi_face._tui.dialogs.memory import MemorySheet
from tests.support.model_server import call, say
from tests.support.ui import opened


async def decide(ui, key):
    await ui.until(lambda: isinstance(ui.app.screen, MemorySheet) and ui.app.screen.armed)
    ui.press(key)


@pytest.mark.slow
async def test_memory_is_added_reviewed_searched_pinned_and_forgotten(shared):
    async with opened(shared.face) as ui:
        face = ui.chat.session.face
        ui.send("/remember Backups run on Mondays")
        await ui.sees("Remembered in personal memory.")
        new = await face.propose_memory("Backups run on [b]Fridays[/b]")
        await face.propose_memory("Likes loud music")
        await ui.sees("2 to /review")
        ui.send("/review")
        await ui.sees("Proposal 1 of 2", "[b]Fridays[/b]", "1 keep     Backups run on Mondays")
        ui.press("1", "e")
        await ui.sees("Edit the memory")
        ui.press("ctrl+j")
        await ui.until(lambda: "\n" in ui.app.focused.text)
        ui.send("at night")
        await ui.sees("│ at night", "1 replace")
        await face.edit_memory(new.id, text="Backups are off")  # behind the reviewer's back
        await decide(ui, "y")
        await ui.sees("Proposal 2 of 2")
        await decide(ui, "n")
        await ui.loses("Proposal 2")
        await ui.loses("to /review")
        assert [each.text for each in await face.memories()] == ["Backups run on [b]Fridays[/b]\nat night"]

        ui.send("/memory backup")
        await ui.sees("❯ Backups run on [b]Fridays[/b] at night")
        ui.press("enter")
        await decide(ui, "p")
        await ui.sees("confirmed, pinned")
        ui.press("f")
        await ui.sees("Forget this?")
        ui.press("y")
        await ui.sees("Nothing matches")
        assert (await face.memory(new.id)).status == "forgotten"


@pytest.mark.slow
async def test_a_turns_proposal_and_what_it_was_given_show_in_the_transcript(shared):
    async with opened(shared.face) as ui:
        face = ui.chat.session.face
        pin = await face.add_memory("Answers in English", pinned=True)
        ui.send(shared.model.script(call("propose_memory", text="Keeps bees"), say("Noted.")))
        await ui.sees("◆ Proposed memory", "│ Keeps bees", "Given 1 memory")
        ui.send("/given")
        await ui.sees("❯ Answers in English")
        ui.press("escape")
        (proposal,) = await face.memories(statuses=["proposed"])
        await face.confirm_memory(proposal.id)
        await ui.sees("◆ Confirmed memory")
        for memory in (proposal, pin):
            await face.forget_memory(memory.id)
        await ui.sees("◆ Forgotten memory")


def test_ask_says_how_to_confirm_and_show_lists_what_was_given(shared):
    pin = shared.call("add_memory", "Lives in Oslo", pinned=True)
    told = shared.face.cli("ask", shared.model.script(call("propose_memory", text="Owns a canoe"), say("Noted.")))
    (proposal,) = shared.call("memories", statuses=["proposed"])
    assert "everywhere: Owns a canoe" in told.stderr and f"`halfpi memory confirm {proposal.id}`" in told.stderr
    card = shared.face.cli("show", proposal.source.turn).stdout
    assert f"{pin.id}  Lives in Oslo" in card and f"{proposal.id}  Owns a canoe  [proposed]" in card


@pytest.mark.slow
def test_notes_are_imported_from_a_file_and_exported_to_stdout(shared, tmp_path):
    (notes := tmp_path / "MEMORY.md").write_bytes("## 习惯\r\n- 早上喝茶\r\n".encode("utf-16"))
    assert shared.face.cli("memory", "import", notes).stdout.startswith("1 proposed.")
    assert "早上喝茶" not in shared.face.cli("memory", "export").stdout
    assert shared.face.json("memory", "import", notes, "--confirm")["confirmed"] == 1
    assert "- 习惯: 早上喝茶\n" in shared.face.cli("memory", "export").stdout
    assert "Line 1: A memory may have" in shared.face.cli("memory", "import", "-", input="x" * 2001, ok=False).stderr
    assert "No such file" in shared.face.cli("memory", "import", tmp_path / "none", ok=False).stderr
