"""Others' text in a Markdown result. Terminals and notifications show the source, so little is escaped."""

import re
from urllib.parse import quote

from halfpi_core.console import printable

_INLINE = re.compile(r"[\\`*\[\]<|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|!$")
_BLOCK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+#>=]))")
_WEB = re.compile(r"https?://[^/\s]", re.IGNORECASE)


def markdown_text(text: str, most: int | None = None) -> str:
    """One line that reads as the text did, cut at `most` characters."""
    line = " ".join(text.split())
    if most is not None and len(line) > most:
        line = f"{line[: most - 1].rstrip()}…"
    return _BLOCK.sub(r"\1\\", _INLINE.sub(r"\\\g<0>", printable(line)), count=1)


def markdown_link(text: str, url: str | None) -> str:
    """Only the text, unless the URL is one of the web."""
    if not (url and _WEB.match(url)):
        return markdown_text(text)
    target = re.sub(r"&(?=#?\w+;)", r"\\&", quote(url, safe="%/:?#[]@!$&+,;=", errors="replace"))
    return f"[{markdown_text(text) or markdown_text(url)}]({target})"
