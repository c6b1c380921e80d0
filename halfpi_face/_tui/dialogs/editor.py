"""Changing a text that may have several lines."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import TextArea

from halfpi_core.console import printable
from halfpi_face._tui import text as t
from halfpi_face._tui.dialogs.base import Dialog
from halfpi_face._tui.rows import Rows


class Sheet(TextArea):
    async def _on_paste(self, event: events.Paste) -> None:
        event.prevent_default()
        event.stop()
        self.replace(printable("\n".join(event.text.splitlines())), *self.selection, maintain_selection_offset=False)


class Editor(Dialog[str]):
    """`problem` says what was wrong with the text last time."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "finish", priority=True),
        Binding("ctrl+j,alt+enter", "new_line", priority=True),
    ]

    def __init__(self, title: str, text: str, deed: str, problem: str = "") -> None:
        super().__init__(title, ("Enter", deed), ("Ctrl+J", "new line"), ("Esc", "go back"))
        self._sheet, self._problem = Sheet(printable(text), compact=True, highlight_cursor_line=False), problem
        self._sheet.cursor_blink = False

    def body(self) -> ComposeResult:
        yield self._sheet
        yield Rows(lambda width: t.prose(self._problem, width, t.BAD) if self._problem else [])

    def on_mount(self) -> None:
        self._sheet.move_cursor(self._sheet.document.end)

    def action_new_line(self) -> None:
        self._sheet.insert("\n")

    def action_finish(self) -> None:
        self.call_after_refresh(lambda: self.close(self._sheet.text.strip()))  # behind the keys that are on their way
