"""What counts as a secret in a stream of bytes: known values, well-known token shapes and private keys.

A rule scans from where it last stopped, and stops where more input could change its mind. So what it finds
does not depend on how the stream was cut.
"""

import re
from typing import Protocol

from halfpi_hand import limits

Span = tuple[int, int]
LOOKBEHIND_BYTES = 2


class Rule(Protocol):
    def scan(self, data: bytes, start: int, final: bool) -> tuple[list[Span], int]:
        """The secrets in `data` from `start` on, and the position from which nothing is decided yet."""


def _unfinished(data: bytes, start: int, word: bytes) -> int:
    """Where `data` ends in a beginning of `word`; else its length."""
    at = max(start, len(data) - len(word) + 1)
    while (at := data.find(word[:1], at)) >= 0:
        if word.startswith(data[at:]):
            return at
        at += 1
    return len(data)


class Known:
    """One exact value, wherever it appears."""

    def __init__(self, value: bytes) -> None:
        self._value = value

    def scan(self, data: bytes, start: int, final: bool) -> tuple[list[Span], int]:
        spans = []
        while (at := data.find(self._value, start)) >= 0:
            start = at + len(self._value)
            spans.append((at, start))
        return spans, len(data) if final else _unfinished(data, start, self._value)


def _word_began(ago: int) -> bytes:
    """A pattern: a word began that many bytes ago. An escaped newline or a colour code also ends a word."""
    return rb"(?:(?<![A-Za-z0-9].{%d})|(?<=\\[nrt].{%d})|(?<=[0-9\[][mK].{%d}))" % (ago, ago, ago)


_WORD_START = re.compile(_word_began(0), re.DOTALL)


class Shape:
    """A word that starts with `prefix`.

    `rest` matches whatever could follow in such a token, finished or not. `confirm` then decides, and its
    group, if it has one, is the only part to mask.
    """

    def __init__(self, prefix: bytes, rest: bytes, confirm: bytes) -> None:
        self.prefix = prefix
        self._candidate = re.compile(re.escape(prefix) + _word_began(len(prefix)) + rest, re.DOTALL)
        self._confirm = re.compile(re.escape(prefix) + confirm)

    def scan(self, data: bytes, start: int, final: bool) -> tuple[list[Span], int]:
        spans: list[Span] = []
        for candidate in self._candidate.finditer(data, start):
            if candidate.end() == len(data) and not final:
                return spans, candidate.start()
            if token := self._confirm.match(data, *candidate.span()):
                spans.append(token.span(token.lastindex or 0))
            start = candidate.end()
        while not final and (at := _unfinished(data, start, self.prefix)) < len(data):
            if _WORD_START.match(data, at):
                return spans, at
            start = at + 1
        return spans, len(data)


_WORD = rb"[\w-]{0,%d}" % limits.TOKEN_BYTES
_DOTTED = rb"[\w.-]{0,%d}" % limits.TOKEN_BYTES
_RANDOM = rb"(?=[\w-]*[A-Z])(?=[\w-]*[a-z])"
_ASSIGNED = rb"[\"' =:]{0,8}[A-Za-z0-9/+]{0,41}"
_AWS_SECRET = rb"[\"' =:]+([A-Za-z0-9/+]{40})\Z"

SHAPES = (
    Shape(b"sk-", _WORD, rb"(?:%s(?=[\w-]*\d)[\w-]{20,}|[a-z0-9-]{0,16}[0-9a-f]{32,}|[a-z0-9]{32,})" % _RANDOM),
    Shape(b"sk_live_", _WORD, rb"[A-Za-z0-9]{20,}"),
    Shape(b"rk_live_", _WORD, rb"[A-Za-z0-9]{20,}"),
    Shape(b"gsk_", _WORD, rb"[A-Za-z0-9]{40,}"),
    Shape(b"xai-", _WORD, rb"[A-Za-z0-9]{40,}"),
    Shape(b"hf_", _WORD, _RANDOM + rb"[A-Za-z0-9]{34,}"),
    Shape(b"AIza", _WORD, rb"[\w-]{35}\Z"),
    Shape(b"gh", rb"(?:[pousr](?:_%s)?)?" % _WORD, rb"[pousr]_[A-Za-z0-9]{30,}"),
    Shape(b"github_pat_", _WORD, _RANDOM + rb"\w{40,}"),
    Shape(b"glpat-", _DOTTED, rb"[\w-]{20,}(?:\.[\w-]+)*"),
    Shape(b"npm_", _WORD, rb"[A-Za-z0-9]{36,}"),
    Shape(b"pypi-AgE", _WORD, rb"[\w-]{40,}"),
    Shape(b"xox", _WORD, rb"[a-z]-\d[\w-]{16,}"),
    Shape(b"xapp-", _WORD, rb"\d[\w-]{16,}"),
    Shape(b"AKIA", _WORD, rb"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    Shape(b"ASIA", _WORD, rb"(?=[A-Z]*\d)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    Shape(b"aws_secret_access_key", _ASSIGNED, _AWS_SECRET),
    Shape(b"AWS_SECRET_ACCESS_KEY", _ASSIGNED, _AWS_SECRET),
    Shape(b"SecretAccessKey", _ASSIGNED, _AWS_SECRET),
    Shape(b"halfpi1_", _WORD, rb"[a-z2-7]{80,}"),
    Shape(b"eyJ", _DOTTED, rb"[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{16,}"),
)

TELLTALES = (*(shape.prefix for shape in SHAPES), b"PRIVATE KEY")
"""Without one of these or a known value, a text holds nothing to mask."""

_PEM_HEADER = re.compile(rb"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY")
_PEM_HEADER_BYTES = 40
_BASE64 = re.compile(rb"(?<!\\)[A-Za-z0-9+/=]{1,%d}" % limits.TOKEN_BYTES)
_KEY_LINE = re.compile(rb"(?=.*[A-Z])(?=.*[a-z])(?=.*[0-9+/]).{40}")
_LAST_KEY_LINE = re.compile(rb"(?=.*[A-Z])(?=.*[a-z]).{12}|[^=]{2,}=+\Z")


class PrivateKey:
    """The base64 lines after a private key's header, however they are quoted, indented or numbered.

    It keeps state, so each stream needs its own.
    """

    def __init__(self) -> None:
        self._reach = 0  # how far past the scan's position the next line of a key may begin
        self._in_body = False
        self._seen = b""  # the bytes just before that position, in which a header may have begun

    def scan(self, data: bytes, start: int, final: bool) -> tuple[list[Span], int]:
        spans: list[Span] = []
        while True:
            if not self._reach:
                start = self._skip_to_body(data, start)
                if not self._reach:
                    return spans, start
            word = _BASE64.search(data, start)
            at = word.start() if word else len(data)
            if at - start >= self._reach:
                start, self._reach = start + self._reach, 0
                continue
            self._reach -= at - start
            if word is None or (word.end() == len(data) and not final):
                return spans, at
            if self._is_secret(word[0]):
                spans.append(word.span())
            start = word.end()

    def _skip_to_body(self, data: bytes, start: int) -> int:
        text = self._seen + data[start:]
        if header := _PEM_HEADER.search(text):
            self._reach, self._in_body, self._seen = limits.PEM_GAP_BYTES, False, b""
            return len(data) - (len(text) - header.end())
        self._seen = text[-_PEM_HEADER_BYTES:]
        return len(data)

    def _is_secret(self, word: bytes) -> bool:
        if _KEY_LINE.match(word):
            self._reach, self._in_body = limits.PEM_GAP_BYTES, True
            return True
        if word in (b"END", b"BEGIN"):
            self._reach, self._seen = 0, word
            return False
        self._reach = max(0, self._reach - len(word))
        return self._in_body and _LAST_KEY_LINE.match(word) is not None
