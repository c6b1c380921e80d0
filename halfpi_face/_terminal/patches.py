"""From the diffs that successive runs made of one file, to text that `git apply` gets right."""

import re
from collections.abc import Sequence

from gateway_core.wire import FileDiff

_RANGES = r"@@ -\S+ \+([0-9]{1,9})(?:,([0-9]{1,9}))? @@"
_PROSE = re.compile(rf"^(?![-+ \\]|{_RANGES}|diff --git |index |(old|new|new file|deleted file) mode ).", re.MULTILINE)
"""A line that stands in for content: that the file is binary, or that its diff was cut."""
_HUNK = re.compile(rf"^{_RANGES}.*\n((?:[-+ \\].*\n)*)", re.MULTILINE)
_ROW = re.compile(r"^([-+ ])(.*)\n(\\.*\n)?", re.MULTILINE)


def applicable(diffs: Sequence[FileDiff]) -> str | None:
    """One file's changes as a patch; None if the diffs do not hold all that a patch needs."""
    if diffs[0].change == "added" and diffs[-1].change == "deleted":
        return ""
    if any(not file.diff or _PROSE.search(file.diff) for file in diffs):
        return None
    texts = [file.diff.removesuffix("\n") + "\n" for file in diffs]
    if len(diffs) == 1 or diffs[-1].change != "deleted":
        return "".join(texts)
    # Git removes files before it writes any, so one that is changed and then deleted would be left behind.
    return _deletion(texts[: [file.change for file in diffs].index("deleted") + 1])


def _deletion(texts: list[str]) -> str | None:
    """The last diff, which deletes the file, rewritten to delete what there was before the first."""
    lines: list[str] = []
    for text in reversed(texts):
        if "\ndiff --git " in text:  # a file became a link, or the reverse
            return None
        for start, count, body in reversed(_HUNK.findall(text)):
            rows = [(sign, row if unended else f"{row}\n") for sign, row, unended in _ROW.findall(body)]
            at, after = int(start) - (count != "0"), [row for sign, row in rows if sign != "-"]
            if lines[at : at + len(after)] != after:  # somebody edited it between the runs
                return None
            lines[at : at + len(after)] = [row for sign, row in rows if sign != "+"]
    header = "".join(f"{row}\n" for row in texts[-1].split("\n")[:2])
    if not lines:
        return header
    if not (name := re.search(r"^--- .*\n", "".join(texts), re.MULTILINE)):
        return None
    removed = (f"-{row}" if row.endswith("\n") else f"-{row}\n\\ No newline at end of file\n" for row in lines)
    return f"{header}{name[0]}+++ /dev/null\n@@ -1,{len(lines)} +0,0 @@\n{''.join(removed)}"
