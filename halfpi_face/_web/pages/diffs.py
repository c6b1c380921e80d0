"""Diffs as rows for a narrow screen: numbered, with changed words marked and nothing invisible."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby, pairwise

from markupsafe import Markup, escape

from gateway_core.wire import FileDiff
from halfpi_face._terminal.calls import Row, exact
from halfpi_face._web.pages import limits

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@")
_HEADER = re.compile(r"diff --git |index |--- |\+\+\+ |(new|deleted) file mode 100644|old mode ")
_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_KINDS = {"+": "added", "-": "removed", " ": "same"}
_NOTES = (
    (re.compile(r"Binary files .* differ"), "This file is binary, so its content is not shown."),
    (re.compile(r"Files .* differ((, and|\sonly in) [\w ]+)"), r"The versions differ\1."),
    (re.compile(r"\\ .*"), "No line break at the end of the file."),
    (re.compile(r"(new|deleted) file mode 120000"), "A symbolic link, shown as its target."),
    (re.compile(r"(new|deleted) file mode 100755"), "An executable file."),
    (re.compile(r"new mode 100(\d+)"), r"Its permissions became \1."),
)


@dataclass
class Line:
    kind: str
    """`added`, `removed`, `same`, `gap` between hunks, or `note`, which is not the file's text."""
    text: str
    number: int | None = None
    """In the old file if it was removed, and otherwise in the new one."""
    words: Markup | None = None

    @property
    def html(self) -> Markup:
        return self.words or visible(self.text)


@dataclass
class Shown:
    file: FileDiff
    added: int
    removed: int
    lines: list[Line] = field(default_factory=list)
    left_out: int = 0
    """How many further lines did not fit the page."""
    place: bool = False
    """The files are in several workspaces."""
    again: bool = False
    """An earlier run changed this file too."""
    open: bool = False


def visible(text: str) -> Markup:
    """One line. Each character that would not show is spelled out and marked, so that text cannot pass for one."""
    if exact(text) == text:
        return escape(text)
    runs = groupby(text, lambda character: exact(character) != character)
    return Markup().join(
        Markup('<span class="unseen">{}</span>').format(exact("".join(run))) if unseen else "".join(run)
        for unseen, run in runs
    )


def shown_files(files: Sequence[FileDiff], *, whole: bool = False) -> list[Shown]:
    """A file's changes stand together. Unless `whole`, only so many lines are given, of each and of all."""
    histories: dict[tuple[str, str | None, str], list[FileDiff]] = {}
    for file in files:
        histories.setdefault((file.hand, file.workspace, file.path), []).append(file)
    several = len({key[:2] for key in histories}) > 1
    shown, used = [], 0
    for history in histories.values():
        for file in history:
            lines = [Line("note", "This diff has expired.")] if file.expired else _parsed(file.diff)
            room = len(lines) if whole else max(min(limits.DIFF_FILE_LINES, limits.DIFF_PAGE_LINES - used), 0)
            kept = _with_words(lines[:room])
            unfolded = whole or (used < limits.DIFF_OPEN_LINES and file.change != "deleted" and bool(kept))
            added, removed = counts(lines)
            left_out = len(lines) - len(kept)
            shown.append(Shown(file, added, removed, kept, left_out, several, file is not history[0], unfolded))
            used += len(kept)
    return shown


def proposed(rows: Sequence[Row]) -> list[Line]:
    """The lines of a change that waits for approval. None is interpreted away, and their place is not known."""
    lines = []
    for mark, text in rows:
        if mark is None and text[:1] in _KINDS:
            mark, text = text[0], text[1:]
        lines.append(Line(_KINDS.get(mark or "", "note"), text))
    return _with_words(lines)


def counts(lines: Iterable[Line]) -> tuple[int, int]:
    kinds = [line.kind for line in lines]
    return kinds.count("added"), kinds.count("removed")


def _parsed(diff: str) -> list[Line]:
    if not diff:
        return [Line("note", "This diff was past a quota, so it was not kept.")]
    lines = list(_lines(diff.removesuffix("\n").split("\n")))
    content = [line for line in lines if line.number is not None]
    if content and all(line.text.endswith("\r") for line in content):
        for line in content:
            line.text = line.text[:-1]
        lines.append(Line("note", "These lines end in CR LF."))
    return lines or [Line("note", "It is empty.")]


def _lines(rows: Iterable[str]) -> Iterator[Line]:
    old = new = 0
    inside = False
    for row in rows:
        if hunk := _HUNK.match(row):
            old, new, inside = int(hunk[1]), int(hunk[2]), True
            if new > 1:
                yield Line("gap", f"From line {new:,}")
        elif inside and (kind := _KINDS.get(row[:1])):
            yield Line(kind, row[1:], old if kind == "removed" else new)
            old, new = old + (kind != "added"), new + (kind != "removed")
        elif _HEADER.match(row):
            inside = False
        else:
            worded = (match.expand(words) for pattern, words in _NOTES if (match := pattern.fullmatch(row)))
            yield Line("note", next(worded, row))


def _with_words(lines: list[Line]) -> list[Line]:
    """Where lines gave way to as many others, or nearly, mark what differs in each pair."""
    stretches = [list(stretch) for _, stretch in groupby(lines[: limits.DIFF_PAGE_LINES], lambda line: line.kind)]
    for before, after in pairwise(stretches):
        if (before[0].kind, after[0].kind) == ("removed", "added"):
            for old, new in zip(before, after, strict=False):
                _mark(old, new)
    return lines


def _mark(old: Line, new: Line) -> None:
    was, now = _TOKEN.findall(old.text), _TOKEN.findall(new.text)
    if max(len(was), len(now)) > limits.DIFF_LINE_WORDS:
        return
    steps = SequenceMatcher(str.isspace, was, now).get_opcodes()
    kept = sum(len("".join(was[start:end]).strip()) for tag, start, end, _, _ in steps if tag == "equal")
    if 2 * kept >= min(len(old.text.strip()), len(new.text.strip())):  # or they are two different lines
        old.words = _marked("del", [(tag, was[start:end]) for tag, start, end, _, _ in steps])
        new.words = _marked("ins", [(tag, now[start:end]) for tag, _, _, start, end in steps])


def _marked(element: str, parts: list[tuple[str, list[str]]]) -> Markup:
    changed = Markup("<{0}>{1}</{0}>")
    texts = [(tag, visible("".join(tokens))) for tag, tokens in parts if tokens]
    return Markup().join(text if tag == "equal" else changed.format(element, text) for tag, text in texts)
