"""How texts and posts are shown."""

import json
from collections.abc import Sequence

from . import limits


def quoted(text: str, most: int = limits.QUOTED_CHARS) -> str:
    """On one line and in quotes, with what would not show spelled out, so that it cannot pass for our words."""
    line = json.dumps(text[: most + 1], ensure_ascii=False)[1:-1]
    line = "".join(c if c.isprintable() or c == "\u200d" else c.encode("unicode_escape").decode() for c in line)
    return f'"{line[:most]}…"' if len(line) > most else f'"{line}"'


def section(heading: str, lines: Sequence[str]) -> list[str]:
    """Fenced, so that nothing in the lines is read as Markdown. None of them can start with a fence."""
    return ["\n".join([heading, "```text", *lines, "```"])] if lines else []


def link(id: str) -> str:
    return f"https://x.com/i/status/{id}"
