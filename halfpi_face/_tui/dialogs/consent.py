"""The rights that a pack asks for, to grant or not."""

import time
from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalScroll

from gateway_core.wire import PackReview
from halfpi_face._tui import text as t
from halfpi_face._tui.dialogs.base import Dialog
from halfpi_face._tui.limits import READ_S
from halfpi_face._tui.rows import Rows


class Consent(Dialog[bool]):
    """`y` turns the page until the last right has been on the screen."""

    def __init__(self, review: PackReview, rights: Sequence[str], deed: str) -> None:
        title = f"{review.name} {review.version}".strip() + f" ({review.digest[:12]}) asks for these rights"
        super().__init__(title, ("y", f"read on, or at the end {deed}"), ("n", "leave it"))
        changed = [f"Changed files: {', '.join(review.changed_files)}"] * bool(
            review.installed and review.changed_files
        )
        self._lines = [t.label(line, t.WARN) for line in (*review.warnings, *changed)]
        self._lines += [t.label(right, "bold" if review.installed and right in review.more else "") for right in rights]
        self._page, self._shown_at = VerticalScroll(Rows(self._draw), id="details"), time.monotonic()

    @property
    def armed(self) -> bool:
        """A key that was typed before the page showed must not answer it."""
        return bool(self._page.size.height) and time.monotonic() - self._shown_at >= READ_S

    def body(self) -> ComposeResult:
        yield self._page

    def on_key(self, event: events.Key) -> None:
        if event.key == "n":
            self.close(False)
        elif event.key == "y" and self.armed and self._page.scroll_y < self._page.max_scroll_y:
            self._page.scroll_page_down(animate=False)
            self._shown_at = time.monotonic()
        elif event.key == "y" and self.armed:
            self.close(True)

    def _draw(self, width: int) -> list[Text]:
        return [row for line in self._lines for row in t.hang(t.wrap(line, width - 2), t.label("• ", t.DIM))]
