"""The prompt: several lines, pastes, history and a menu of completions."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from rich.text import Text
from textual import events
from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual.binding import Binding
from textual.keys import Keys
from textual.message import Message
from textual.widgets import TextArea

from halfpi_core import counted
from halfpi_core.console import printable
from halfpi_face._tui import text as t
from halfpi_face._tui.limits import MENU_ROWS, PASTE_CHARS, PASTE_LINES
from halfpi_face._tui.prompt.completion import Completer, Suggestion
from halfpi_face._tui.prompt.history import History
from halfpi_face._tui.workers import start

_EDITING = {key: binding.action for binding in Binding.make_bindings(TextArea.BINDINGS) for key in [binding.key]}
_EDITING |= {"alt+b": "cursor_word_left", "alt+f": "cursor_word_right"}
_NOT_OURS = ("pageup", "pagedown", "ctrl+c", "super+c")
_NEW_LINE = ("shift+enter", "alt+enter", "ctrl+j")
_LABEL = re.compile(r"\[Pasted #\d+: [\d,]+ \w+\]")

# Most terminals send this for Alt+Enter, and many are set up to for Shift+Enter. Textual reads it as a bare Enter,
# which would send half a message, and has no public way to learn a sequence.
ANSI_SEQUENCES_KEYS["\x1b\r"] = (Keys.ControlJ,)  # type: ignore[index]


class Prompt(TextArea, inherit_bindings=False):
    """Every key is acted on here, in order: a binding would run after the letters that were typed behind it."""

    @dataclass
    class Sent(Message):
        text: str
        queued: bool

    class Tabbed(Message):
        """Tab was pressed with nothing typed."""

    def __init__(self, history: History, completer: Completer, intercept: Callable[[events.Key], bool]) -> None:
        """`intercept` sees each key first, and says whether it has used it up."""
        super().__init__(compact=True, highlight_cursor_line=False)
        self.cursor_blink = False
        self.requests = history
        self.can_queue = False
        self.menu: list[Suggestion] = []
        self._completer, self._intercept = completer, intercept
        self._choice = 0
        self._settled: str | None = None
        """A text for which the menu stays shut: it was dismissed, or the text was recalled."""
        self._pastes: dict[str, str] = {}

    @property
    def whole(self) -> str:
        """The text, with each paste in place of its label."""
        return _LABEL.sub(lambda label: self._pastes.get(label[0], label[0]), self.text)

    def put(self, text: str) -> None:
        """Replace all that is typed."""
        self._pastes.clear()
        self.load_text(self._shown(text))
        self.move_cursor(self.document.end)
        self._settled, self.menu = self.text, []

    def draw_menu(self, width: int) -> list[Text]:
        first = max(min(self._choice - MENU_ROWS // 2, len(self.menu) - MENU_ROWS), 0)
        shown = [(t.label(each.text.strip()), each.about) for each in self.menu[first : first + MENU_ROWS]]
        column = max((name.cell_len for name, _ in shown), default=0) + 2
        rows = []
        for index, (name, about) in enumerate(shown, first):
            row = Text.assemble("  ", name, " " * (column - name.cell_len), t.label(about))
            row.stylize(f"bold {t.ACCENT}" if index == self._choice else t.DIM)
            rows.append(t.fit(row, width))
        return rows

    async def _on_key(self, event: events.Key) -> None:
        event.prevent_default()
        if self._intercept(event) or self._menu_key(event.key) or self._own_key(event.key):
            event.stop()
        elif event.is_printable and event.character:
            event.stop()
            self._type(printable(event.character))
        elif event.key in _EDITING and event.key not in _NOT_OURS and (self.text or event.key not in ("ctrl+d", "end")):
            event.stop()
            await self.run_action(_EDITING[event.key])
        self._suggest()

    async def _on_paste(self, event: events.Paste) -> None:
        event.prevent_default()
        event.stop()
        self._type(self._shown(event.text.replace("\r\n", "\n").replace("\r", "\n")))
        self._suggest()

    def _menu_key(self, key: str) -> bool:
        if not self.menu:
            return False
        choice = self.menu[self._choice]
        if key in ("up", "down"):
            self._choice = (self._choice + (1 if key == "down" else -1)) % len(self.menu)
        elif key == "escape":
            self._settled = self.text
        elif key == "tab" or (key == "enter" and choice.text.strip() != choice.typed):
            row, column = self.cursor_location
            self.replace(printable(choice.text), (row, column - len(choice.typed)), (row, column))
            self.move_cursor((row, column - len(choice.typed) + len(printable(choice.text))))
            return key == "tab" or not choice.complete
        else:
            return False
        return True

    def _own_key(self, key: str) -> bool:
        if key == "enter" and self._before().endswith("\\"):
            self.action_delete_left()
            self._type("\n")
        elif key in _NEW_LINE:
            self._type("\n")
        elif key == "enter":
            self._send(queued=False)
        elif key == "tab" and not self.text:
            self.post_message(self.Tabbed())
        elif key == "tab":
            if self.can_queue and not self.text.startswith("/") and not self._completer.mentioning(self._before()):
                self._send(queued=True)
        elif key == "up" and self.navigator.is_first_wrapped_line(self.cursor_location):
            self._recall(1)
        elif key == "down" and self.navigator.is_last_wrapped_line(self.cursor_location):
            self._recall(-1)
        else:
            return False
        return True

    def _send(self, *, queued: bool) -> None:
        if (text := self.whole).strip():
            self.requests.add(text)
            self.put("")
            self.post_message(self.Sent(text.strip("\n").rstrip(), queued))

    def _recall(self, back: int) -> None:
        if (text := self.requests.step(back, self.whole)) is not None:
            self.put(text)

    def _type(self, text: str) -> None:
        self.move_cursor(self.replace(text, *self.selection, maintain_selection_offset=False).end_location)

    def _shown(self, text: str) -> str:
        """The text itself if it is short and harmless; if not, a label that stands for it."""
        lines = text.removesuffix("\n").count("\n") + 1
        if lines <= PASTE_LINES and len(text) <= PASTE_CHARS and printable(text) == text:
            return text
        size = counted(lines, "line") if lines > 1 else counted(len(text), "character")
        self._pastes[label := f"[Pasted #{len(self._pastes) + 1}: {size}]"] = text
        return label

    def _before(self) -> str:
        row, column = self.cursor_location
        line = self.document[row][:column]
        return f" {line}" if row else line  # only the first line can be a command

    def _suggest(self) -> None:
        before = self._before()
        if self.text != self._settled:
            self._settled = None
        menu = self._completer.suggest(before) if self._settled is None else []
        if menu != self.menu:
            self.menu, self._choice = menu, 0
        if where := self._completer.wanted(before):
            start(self, partial(self._fetch, where), replacing="folder")
        self.post_message(self.Changed(self))

    async def _fetch(self, where: tuple[str, str]) -> None:
        await self._completer.fetch(where)
        self._suggest()
