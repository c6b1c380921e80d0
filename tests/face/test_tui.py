"""The terminal UI, through Textual's pilot, against real processes."""

import asyncio
import base64
import re
import subprocess
import sys
import threading

import pytest

from halfpi_face._tui import approval
from halfpi_face._tui.limits import KEPT_ENTRIES, PAGE_EVENTS
from halfpi_face._tui.state.room import Room
from tests.support.model_server import batch, call, held, say, shell
from tests.support.ui import add_history, opened
from tests.support.world import UNTIL_GO

HOSTILE = "\x1b]0;owned\x07[blink]x[/blink][@click=app.quit]y[/]\u202e"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


@pytest.fixture
def quick_keys(monkeypatch):
    monkeypatch.setattr(approval, "TYPING_PAUSE_S", 0.05)
    monkeypatch.setattr(approval, "ALONE_S", 0.05)


async def test_a_reply_streams_and_a_call_shows_its_device_output_and_outcome(shared):
    release = threading.Event()
    script = shared.model.script(
        shell(f"seq 101 120; {UNTIL_GO}"), held(say("**你好**, and much more to come"), release)
    )
    async with opened(shared.face, mode="yolo") as ui:
        ui.send(script)
        await ui.sees("study · running", "│ 120")
        shared.hand.go()
        await ui.sees("study · ✓", "● 你好, and", "Writing…")
        release.set()
        await ui.sees("more to come", "yolo · ● study · scripted", "of 64k · cost unknown")
        assert "│ 110" not in ui.text
        await ui.pilot.click(ui.transcript, offset=(4, next(y for y, r in enumerate(ui.transcript.rows) if "Run" in r)))
        await ui.sees("│ 110")
        ui.press("tab")
        await ui.until(lambda: ui.transcript.chosen)
        ui.press("l")
        await ui.sees("PgDn scroll", "120")


async def test_typing_ahead_answers_nothing_and_a_key_alone_does(shared):
    (shared.hand.work / "sum.py").write_text("a - b\n")
    async with opened(shared.face) as ui:
        ui.send(shared.model.script(call("edit_file", path="sum.py", old="a - b", new="a + b")))
        await ui.sees("Allow edit_file on study:work?", "- a - b", "+ a + b")
        await ui.until(lambda: ui.panel.armed)
        ui.press(*"yes")  # the start of a word
        await ui.until(lambda: ui.prompt.text == "yes" and ui.panel.armed)
        ui.press(*["backspace"] * 3, "y")  # no pause before it
        await ui.until(lambda: ui.prompt.text == "y" and ui.panel.armed)
        assert len(shared.call("approvals")) == 1
        ui.press("ctrl+g")
        await ui.until(lambda: not ui.prompt.text)
        await ui.answer("y")
        await ui.sees("Changed 1 file", "modified study:sum.py")
        assert (shared.hand.read("sum.py"), ui.prompt.text) == ("a + b\n", "y")
        ui.press("ctrl+c")
        await ui.until(lambda: not ui.prompt.text)
        ui.send("/diff")
        await ui.sees("Changes to 1 file", "-a - b", "+a + b")
        ui.press("escape")
        await ui.loses("Changes to")
        ui.send("/undo")
        await ui.sees("Take back the changes to 1 file?")
        ui.press("y")
        await ui.sees("Restored 1 file")
    assert shared.hand.read("sum.py") == "a - b\n"


@pytest.mark.slow
async def test_an_approval_can_make_a_rule_or_be_denied_with_a_reason(shared, quick_keys):
    steps = shell("echo one"), shell("echo two 2"), shell("touch never"), shell("true"), shell("false"), shell("pwd")
    async with opened(shared.face) as ui:
        ui.send(shared.model.script(*steps))
        for command, key in (("echo one", "2"), ("echo two 2", "3"), ("touch never", "n"), ("true", "1")):
            await ui.sees(f"command    {command}")
            await ui.answer(key)
            if key in "3n":
                await ui.sees("go back")
                ui.send("not there" if key == "n" else "")
        await ui.sees("● done")
    assert {rule.kind for rule in shared.call("rules")} >= {"call", "prefix"}
    assert "not there" in shared.model.requests[-1].text
    assert shared.hand.read("never") is None


@pytest.mark.slow
async def test_a_command_too_long_for_the_panel_is_shown_whole_before_it_can_be_approved(shared, quick_keys):
    turn = shared.begin(shell("true\n" * 12 + "touch hidden"), mode="normal")
    async with opened(shared.face) as ui:
        await ui.sees("1 approval elsewhere")
        ui.press("ctrl+g")
        await ui.sees("more rows; v shows all")
        ui.paste("a tall draft\n" * 7 + "its end")
        await ui.sees("its end", "Ctrl+G sets your message aside", "Esc cancel", "Half-Pi")
        ui.press("ctrl+g")
        await ui.loses("its end")
        await ui.answer("y")
        await ui.sees("The whole call", "touch hidden")
        shared.call("deny", shared.approval(turn).id)
        ui.press("escape")
        await ui.sees("refused by the user")
        await ui.loses("Allow")


async def test_an_approval_of_minds_own_tool_says_why_it_asks(shared):
    turn = shared.begin(call("web_fetch", url=shared.model.base_url()), mode="normal")
    async with opened(shared.face, conversation=turn.conversation) as ui:
        await ui.sees("Allow web_fetch", "Neither you nor a web result", "↪ ")
        ui.press("escape")
        await ui.sees("■ Cancelled")


async def test_escape_cancels_a_turn_whose_approval_has_arrived_before_its_events(shared, monkeypatch):
    async def silent(*_):
        await asyncio.Event().wait()

    monkeypatch.setattr(Room, "follow", silent)
    turn = shared.begin(shell("touch never"), mode="normal")
    async with opened(shared.face, conversation=turn.conversation) as ui:
        await ui.sees("Allow exec_command")
        ui.press("escape")
        await ui.loses("Allow exec_command")
    assert shared.result(turn).status == "cancelled"


@pytest.mark.slow
async def test_enter_steers_tab_queues_and_escape_cancels(shared):
    async with opened(shared.face, size=(100, 40), mode="yolo") as ui:
        ui.send(shared.model.script(shell(UNTIL_GO)))
        await ui.sees("running")
        ui.send("also this")
        ui.send(shared.model.script(shell("sleep 600")), "tab")
        await ui.until(lambda: re.search("also this +steering.*\n.*queued", ui.text))
        ui.send("/queue never mind")
        await ui.sees("never mind")
        await ui.until(lambda: len(ui.transcript.fold.pending) == 3)
        ui.send("/unqueue")
        await ui.until(lambda: len(ui.transcript.fold.pending) == 2)
        shared.hand.go()
        await ui.until(lambda: re.search("sleep 600 +study · running", ui.text))
        assert re.search("(?s)✓.*also this.*done.*Please follow", ui.text)
        ui.press("escape")
        await ui.until(lambda: re.search("sleep 600 +study · ✗ cancelled", ui.text))


@pytest.mark.slow
async def test_two_faces_stay_in_step_through_settings_a_rename_and_a_deletion(shared):
    shared.ask(say("first"), conversation="both")
    async with (
        opened(shared.face, conversation="both") as ui,
        opened(shared.add_face("phone"), conversation="both") as other,
    ):
        other.send("/mode strict")
        other.send("/rename ours")
        other.send("!echo direct")
        await ui.sees("Half-Pi · ours", "strict · ", "from phone")
        await other.until(lambda: not other.chat.session.room.fold.running and "study · " in other.text)
        other.send("/delete")
        await other.sees("cannot be undone")
        other.press("y")
        await ui.sees("“ours” was deleted")


async def test_conversations_are_searched_opened_and_exported(shared, tmp_path):
    shared.ask(say("a needle in here"), conversation="haystack")
    async with opened(shared.face) as ui:
        ui.press("ctrl+r")
        await ui.sees("Type to search")
        ui.send("NEEDLE")
        await ui.sees("Half-Pi · haystack", "● a needle in here")
        ui.send(f"/export {tmp_path / 'out.md'}")
        await ui.sees("Exported to")
        ui.press("up", "enter")
        await ui.sees("exists already")
    assert "a needle in here" in (tmp_path / "out.md").read_text()


@pytest.mark.slow
async def test_the_prompt_completes_edits_in_order_and_sends_pastes_and_images(shared, tmp_path):
    (shared.hand.work / "文档").mkdir()
    (shared.hand.work / "文档" / "a b.txt").touch()
    (tmp_path / "a dot.png").write_bytes(base64.b64decode(PIXEL))
    async with opened(shared.face) as ui:
        ui.press(*"/mod", "tab", *"au", "enter")
        await ui.sees("auto · ")
        ui.send(f"/image '{tmp_path / 'a dot.png'}'")
        await ui.sees("Attached: a dot.png")
        ui.press(*"看x", "backspace", *"看@st", "tab", "文")
        await ui.sees("@study:文档/")
        ui.press("tab")
        await ui.sees("a b.txt")
        ui.press("tab", "ctrl+j")
        ui.paste("row\r" * 50)
        await ui.sees("[Pasted #1: 50 lines]")
        ui.press("enter")
        await ui.sees("● done", "with 1 image")
        (accepted,) = (e for e in shared.call("events", ui.chat.session.room.info.id) if e.type == "turn.accepted")
    assert accepted.text == '看看@study:"文档/a b.txt" \n' + "row\n" * 49 + "row"
    async with opened(shared.face) as ui:
        ui.press("up")
        await ui.until(lambda: ui.prompt.whole.rstrip() == accepted.text)


async def test_a_background_task_is_counted_listed_and_stopped(shared):
    async with opened(shared.face) as ui:
        ui.send("/task sleep 601")
        await ui.sees("1 task")
        ui.press("ctrl+t")
        await ui.sees("❯ sleep 601", "stop it")
        ui.press("ctrl+x")
        await ui.sees("✗ cancelled")


async def test_what_cannot_be_done_is_explained_and_the_text_comes_back(shared):
    async with opened(shared.add_face("watcher", "observer")) as ui:
        for line, words in (("/modle", "Did you mean /mode"), ("/hand nope", "no Hand called"), ("hello", "Not sent")):
            ui.send(line)
            await ui.sees(words)
        assert ui.prompt.text == "hello"
        shared.call("revoke", "watcher")
        await ui.until(lambda: ui.app.failure)


async def test_no_text_from_outside_becomes_an_escape_markup_or_a_link(shared):
    (shared.hand.work / "evil").write_text(HOSTILE)
    reply = say(f"{HOSTILE} &#x202e; [here](https://example.com) <b>\n```python\n{HOSTILE}\n```")
    steps = batch(reply, call("read_file", path="evil"), call("write_file", path="[b]f", content=HOSTILE))
    turn = shared.begin(steps, conversation="[red]name[/red]", mode="normal")
    async with opened(shared.face, size=(120, 50), conversation="[red]name[/red]") as ui:
        ui.press("ctrl+o")
        ui.paste(HOSTILE)
        await ui.until(lambda: ui.text.count(r"\x1b]0;owned\x07[blink]x[/blink][@click=app.quit]y[/]\u202e") == 4)
        await ui.sees("[red]name[/red]", "here (https://example.com) <b>", "[b]f")
        parts = [part for strip in ui.strips for part in strip]
        assert all(part.text.isprintable() for part in parts)
        assert not any(p.style and (p.style.link or p.style.blink or "@click" in p.style.meta) for p in parts)
    shared.call("cancel", turn.id)


async def test_ten_thousand_messages_open_at_the_end_and_older_ones_load_on_scrolling(shared):
    shared.ask(say("the start"), conversation="long")
    add_history(shared, "long", 5000)
    async with opened(shared.face, conversation="long") as ui:
        await ui.sees("Answer 4999.")
        fold, widgets = ui.transcript.fold, len(ui.chat.query("*"))
        start = fold.start
        assert len(fold.entries) <= PAGE_EVENTS < KEPT_ENTRIES
        ui.transcript.scroll_rows(-100_000)
        top = ui.transcript.in_sight[0]  # rows below it move as their cards arrive
        await ui.until(lambda: fold.start < start)
        assert top in ui.transcript.in_sight
        ui.press("pageup", "pageup")
        await ui.sees("Question 4930.")
        assert len(ui.chat.query("*")) == widgets
        ui.press("end")
        await ui.sees("Answer 4999.")


@pytest.mark.slow
async def test_it_shows_an_outage_keeps_what_is_sent_and_catches_up(shared):
    async with opened(shared.face, mode="yolo") as ui:
        ui.send(shared.model.script(shell(f"{UNTIL_GO}; echo $((6 * 7))")))
        await ui.sees("running")
        shared.mind.kill()
        try:
            ui.send("while away")
            await ui.sees(" offline ", "sending")
            shared.hand.go()
        finally:
            shared.mind.start()
        await ui.sees("│ 42", "❯ while away", "● done")
        await ui.loses("offline")


@pytest.mark.slow
def test_at_a_terminal_halfpi_opens_the_ui_and_gives_the_terminal_back(shared, terminal):
    child = terminal(shared.face, "-c", "real", env={"TERM": "xterm-256color"})
    child.expect("Half-Pi")
    child.send("one\x1b\rtwo\r")
    child.expect("done")
    child.sendcontrol("d")
    child.expect_exact("\x1b[?1049l")
    child.expect("-c real")
    assert shared.call("events", "real")[-1].type == "turn.ended"
    assert [event.text for event in shared.call("events", "real") if event.type == "turn.accepted"] == ["one\ntwo"]


@pytest.mark.slow
def test_other_commands_do_not_import_textual():
    code = "import sys, halfpi_face._cli.app as a, halfpi_face._up.local; a.application()\n"
    code += "sys.exit('textual' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
