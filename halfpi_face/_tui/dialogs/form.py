"""Several values, asked for together."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widget import Widget

from halfpi_core import HalfPiError
from halfpi_core.console import printable
from halfpi_face._tui import text as t
from halfpi_face._tui.dialogs.base import Dialog, Field
from halfpi_face._tui.dialogs.editor import Sheet
from halfpi_face._tui.rows import Rows
from halfpi_face._tui.state.session import told
from halfpi_face._tui.workers import start

R = TypeVar("R")
Changes = dict[str, str]
"""By key, and only those that the person changed."""


@dataclass(frozen=True)
class Entry:
    key: str
    label: str
    value: str = ""
    hint: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    """Each value that it can have, and its label."""
    multiline: bool = False


class Choice(Rows, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("left", "step(-1)"), Binding("right,space", "step(1)")]

    def __init__(self, choices: Mapping[str, str], value: str) -> None:
        super().__init__(lambda width: t.wrap(t.label(f"‹ {self._choices[self.value]} ›"), width))
        self._choices = choices if value in choices else {value: value or "not set", **choices}
        self.value = value

    async def on_key(self, event: events.Key) -> None:
        await _edit(self, self.BINDINGS, event)

    def action_step(self, step: int) -> None:
        values = list(self._choices)
        self.value = values[(values.index(self.value) + step) % len(values)]
        self.redraw()


class _Line(Field):
    async def on_key(self, event: events.Key) -> None:
        await _edit(self, Field.BINDINGS, event)


class _Lines(Sheet):
    async def on_key(self, event: events.Key) -> None:
        await _edit(self, Sheet.BINDINGS, event)


async def _edit(widget: Widget, bindings: Sequence[BindingType], event: events.Key) -> None:
    """Textual runs a binding late, on whatever has the focus by then: after a quick Tab, that is the next field."""
    if binding := next((each for each in Binding.make_bindings(bindings) if each.key == event.key), None):
        event.stop()
        event.prevent_default()
        await widget.run_action(binding.action)


class Form(Dialog[R]):
    """Closes with what `submit` gives. If that raises, the form says why and keeps what was typed."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", priority=True),
        Binding("ctrl+j,alt+enter", "new_line", priority=True),
        Binding("tab", "move(1)", priority=True),
        Binding("shift+tab", "move(-1)", priority=True),
        Binding("down", "arrow(1)", priority=True),
        Binding("up", "arrow(-1)", priority=True),
    ]

    def __init__(
        self,
        title: str,
        entries: Sequence[Entry],
        deed: str,
        submit: Callable[[Changes], Awaitable[R]],
        preview: Callable[[Changes], Sequence[Text]] = lambda _: (),
    ) -> None:
        keys = [("Tab", "next")] * (len(entries) > 1) + [("←→", "choose")] * any(each.choices for each in entries)
        keys += [("Ctrl+J", "new line")] * any(each.multiline for each in entries)
        super().__init__(title, ("Enter", deed), *keys, ("Esc", "go back"))
        self._entries, self._submit, self._preview = entries, submit, preview
        self._fields = [_field(entry) for entry in entries]
        self._at_first = [_value(each) for each in self._fields]
        self._under, self._problem, self._busy = Rows(self._draw_under), "", False

    @property
    def _changes(self) -> Changes:
        now = zip(self._entries, map(_value, self._fields), self._at_first, strict=True)
        return {entry.key: value for entry, value, at_first in now if value != at_first}

    def body(self) -> ComposeResult:
        with VerticalScroll(id="details", can_focus=False):
            for entry, each in zip(self._entries, self._fields, strict=True):
                with Vertical():
                    yield Rows(partial(_caption, entry))
                    with Horizontal():
                        yield Rows(partial(_mark, each)).add_class("mark")
                        yield each
        yield self._under

    def on_descendant_focus(self) -> None:
        for mark in self.query(".mark").results(Rows):
            mark.redraw()
        for group, each in zip(self.query("#details > Vertical"), self._fields, strict=True):
            if each is self.focused:
                group.scroll_visible(animate=False)

    def on_input_changed(self) -> None:
        self._problem = ""
        self._under.redraw()

    on_text_area_changed = on_input_changed

    def action_move(self, step: int) -> None:
        self.focus_next() if step > 0 else self.focus_previous()

    def action_arrow(self, step: int) -> None:
        """Within a text of several lines, until its edge."""
        sheet = self.focused
        if isinstance(sheet, Sheet) and not (sheet.cursor_at_last_line if step > 0 else sheet.cursor_at_first_line):
            sheet.action_cursor_down() if step > 0 else sheet.action_cursor_up()
        else:
            self.action_move(step)

    def action_new_line(self) -> None:
        if isinstance(sheet := self.focused, Sheet):
            sheet.call_later(sheet.insert, "\n")  # behind the keys that are on their way

    def action_submit(self) -> None:
        if not self._busy:
            self._busy = True
            self.call_after_refresh(start, self, self._send)

    async def _send(self) -> None:
        try:
            self.close(await self._submit(self._changes))
        except HalfPiError as error:
            self._problem, self._busy = told(error), False
            self._under.redraw()

    def _draw_under(self, width: int) -> list[Text]:
        lines = t.lines(self._problem, t.BAD) if self._problem else self._preview(self._changes)
        return [Text()] * bool(lines) + [row for line in lines for row in t.wrap(line, width)]


def _field(entry: Entry) -> Field | Sheet | Choice:
    if entry.choices:
        return Choice(entry.choices, entry.value)
    if not (entry.multiline or "\n" in entry.value):
        return _Line(entry.value)
    sheet = _Lines(printable(entry.value), compact=True, highlight_cursor_line=False)
    sheet.cursor_blink = False
    sheet.move_cursor(sheet.document.end)
    return sheet


def _value(each: Field | Sheet | Choice) -> str:
    return each.text if isinstance(each, Sheet) else each.value


def _caption(entry: Entry, width: int) -> list[Text]:
    return t.wrap(
        Text.assemble(t.label(entry.label, "bold"), "  ", t.label(" ".join(entry.hint.split()), t.DIM)), width
    )


def _mark(each: Field | Sheet | Choice, _: int) -> list[Text]:
    return [t.label("  ❯", f"bold {t.ACCENT}") if each.screen.focused is each else t.label("  │", t.DIM)]
