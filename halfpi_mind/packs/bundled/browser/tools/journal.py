"""What happened in the browser besides the action itself."""

from collections.abc import Callable

from halfpi_core.console import printable

from . import limits


class Journal:
    def __init__(self, masked: Callable[[str], str]) -> None:
        self._masked = masked
        self._notes: dict[str, None] = {}
        self._overflowed = False
        self.opened: dict[str, None] = {}
        """The addresses of the first pages."""

    def line(self, text: str) -> str:
        """A page's text, made fit to stand in one of our lines."""
        return printable(self._masked(text)[: limits.LINE_CHARS], one_line=True)

    def note(self, text: str, *, always: bool = False) -> None:
        if always or len(self._notes) < limits.NOTES:
            self._notes[self.line(text)] = None
        else:
            self._overflowed = True

    def visit(self, url: str) -> None:
        if url.startswith("http") and len(self.opened) < limits.LISTED:
            self.opened[self.line(url)] = None

    def news(self) -> list[str]:
        """The notes since the last call."""
        notes = [*self._notes, *["More happened than is listed."] * self._overflowed]
        self._notes, self._overflowed = {}, False
        return notes
