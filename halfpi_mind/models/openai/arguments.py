"""A call's arguments, which arrive in pieces."""

import re

from halfpi_mind.models.text import parse_object

_MARK = re.compile(r'[{}"\\]')


class Arguments:
    """It can be asked after every piece whether they are whole: each is scanned once, and all are parsed once."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._scanned = self._depth = 0
        self._in_string = self._escaping = False
        self._whole: bool | None = None
        """None until the outermost brace has closed."""

    def __str__(self) -> str:
        return "".join(self.pieces)

    @property
    def whole(self) -> bool:
        """Whether they are one JSON object."""
        fresh, self._scanned = "".join(self.pieces[self._scanned :]), len(self.pieces)
        if self._whole is not None:
            self._whole = self._whole and not fresh.strip(" \t\r\n")
        elif fresh and self._closes(fresh):
            self._whole = parse_object(str(self)) is not None
        return bool(self._whole)

    def _closes(self, text: str) -> bool:
        escaped = 0 if self._escaping else -1
        for mark in _MARK.finditer(text):
            if mark.start() == escaped:
                continue
            if mark[0] == "\\":
                escaped = mark.end()
            elif mark[0] == '"':
                self._in_string = not self._in_string
            elif not self._in_string:
                self._depth += 1 if mark[0] == "{" else -1
                if self._depth <= 0:
                    return True
        self._escaping = escaped == len(text)
        return False
