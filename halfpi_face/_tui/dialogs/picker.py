"""A list to choose from, which narrows as one types."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from halfpi_face._errors import FaceError
from halfpi_face._tui import text as t
from halfpi_face._tui.dialogs.base import Dialog, Field
from halfpi_face._tui.limits import REFRESH_S, SETTLE_S
from halfpi_face._tui.rows import Rows
from halfpi_face._tui.workers import start

_FRAME_ROWS = 9


@dataclass(frozen=True)
class Item:
    value: str
    name: Text
    state: Text = field(default_factory=Text)
    detail: Text = field(default_factory=Text)


class Picked(NamedTuple):
    key: str
    value: str


Search = Callable[[str], Awaitable[Sequence[Item]]]


def among(items: Sequence[Item]) -> Search:
    async def search(words: str) -> list[Item]:
        return [item for item in items if words.casefold() in item.name.plain.casefold()]

    return search


class Picker(Dialog[Picked]):
    """`deeds` says what each key does to the chosen item. A `live` one searches again by itself."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "move(-5)", priority=True),
        Binding("pagedown", "move(5)", priority=True),
        *(Binding(key, f"pick('{key}')", priority=True) for key in ("ctrl+r", "ctrl+e", "ctrl+x")),
    ]

    def __init__(
        self,
        title: str,
        search: Search,
        deeds: Mapping[str, str],
        empty: str = "Nothing matches.",
        words: str = "",
        *,
        live: bool = False,
    ) -> None:
        keys = [(key.replace("ctrl+", "^").title(), deed) for key, deed in deeds.items()]
        super().__init__(title, *keys, ("Esc", "close"))
        self._search, self._deeds, self._empty, self._live = search, deeds, empty, live
        self._field, self._list = Field(words, placeholder="Type to search"), Rows(self._draw, id="items")
        self.items: Sequence[Item] = ()
        self._found_for: str | None = None
        self._choice, self._problem = 0, ""
        self._item_at: list[int] = []

    def body(self) -> ComposeResult:
        yield self._field
        yield self._list

    async def on_mount(self) -> None:
        start(self, partial(self._find, pause_s=0), replacing="search")
        if self._live:
            start(self, self._keep_fresh)

    def on_input_changed(self) -> None:
        start(self, partial(self._find, SETTLE_S), replacing="search")

    def on_input_submitted(self) -> None:
        self.action_pick("enter")

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._list and (at := event.get_content_offset(self._list)) and at.y < len(self._item_at):
            self._choice = self._item_at[at.y]
            self.action_pick("enter")

    def action_move(self, step: int) -> None:
        self._choice = max(min(self._choice + step, len(self.items) - 1), 0)
        self._list.redraw()

    def action_pick(self, key: str) -> None:
        async def pick() -> None:
            await self._find(pause_s=0)  # the list may lag behind what was typed
            if self.items:
                self.close(Picked(key, self.items[self._choice].value))

        if key in self._deeds:
            start(self, pick, replacing="pick")

    async def _find(self, pause_s: float) -> None:
        await asyncio.sleep(pause_s)
        if (words := self._field.value.strip()) == self._found_for:
            return
        try:
            self.items, self._problem = await self._search(words), ""
        except FaceError as error:
            self.items, self._problem = (), str(error)
        self._found_for, self._choice = words, 0
        self._list.redraw()

    async def _keep_fresh(self) -> None:
        """The choice stays on its item, wherever that moves."""
        while True:
            await asyncio.sleep(REFRESH_S)
            if (words := self._found_for) is None:
                continue
            try:
                items = await self._search(words)
            except FaceError:
                continue
            if words == self._found_for:
                chosen = self.items[self._choice].value if self.items else None
                self._choice = next((index for index, item in enumerate(items) if item.value == chosen), 0)
                self.items, self._problem = items, ""
                self._list.redraw()

    def _draw(self, width: int) -> list[Text]:
        self._item_at = []
        if not self.items:
            words = self._problem or ("Looking…" if self._found_for is None else self._empty)
            return t.prose(words, width, t.BAD if self._problem else t.DIM)
        room = max((self.app.size.height - _FRAME_ROWS) // (2 if any(item.detail for item in self.items) else 1), 1)
        first = max(min(self._choice - room // 2, len(self.items) - room), 0)
        rows = []
        for index, item in enumerate(self.items[first : first + room], first):
            name = Text.assemble("❯ " if index == self._choice else "  ", item.name)
            name.stylize(f"bold {t.ACCENT}" if index == self._choice else "")
            rows.append(t.spread(name, item.state, width))
            rows += t.hang([t.fit(item.detail, width - 2)], "  ") if item.detail else []
            self._item_at += [index] * (len(rows) - len(self._item_at))
        if len(self.items) > room:
            rows.append(t.label(f"  {self._choice + 1} of {len(self.items)}", t.DIM))
        return rows
