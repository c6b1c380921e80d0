"""From a response's bytes to text, allowing for labels that are missing, loose or wrong."""

import codecs
import re
from collections.abc import Iterator

from halfpi_core._encodings import decode_text
from halfpi_core._errors import HalfPiError
from halfpi_core.fetching import _limits as limits

_IN_HEADER = re.compile(r"""charset\s*=\s*["']?([\w.:-]{1,40})""", re.IGNORECASE | re.ASCII)
_IN_MARKUP = re.compile(
    r"""<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w.:-]{1,40})""", re.IGNORECASE | re.ASCII
)
_BOMS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_ALIASES = {"x-gbk": "gbk", "x-sjis": "cp932", "windows-31j": "cp932", "windows-874": "cp874"}
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
"""What browsers read these labels as, and so what sites mean by them."""
_WEB_CODECS = re.compile(r"utf-8|utf-16.*|cp\d+|iso.*|koi8.*|gb18030|big5hkscs|euc_jp|mac-.*|tis-620")


def text_of(body: bytes, content_type: str) -> str | None:
    """None if it is binary."""
    for mark, codec in _BOMS.items():
        if body.startswith(mark):
            return body.decode(codec, "replace")
    labels = list(_labels(body, content_type))
    if labels and labels[0].startswith(("utf-16", "iso2022")):  # these can pass for UTF-8
        return body.decode(labels[0], "replace")
    if body[: limits.CHARSET_SCAN_BYTES].count(0) > 1:
        return None
    # Other encodings are almost never valid UTF-8, while a server's default label is often wrong.
    for codec in ("utf-8", *labels):
        text = body.decode(codec, "replace")
        beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
        if (text.count("\ufffd") - body.count("\ufffd".encode())) * 20 <= beyond_ascii:
            return text
    try:
        return decode_text(body)
    except HalfPiError:
        return None


def _labels(body: bytes, content_type: str) -> Iterator[str]:
    header = _codec(_IN_HEADER.search(content_type))
    markup = _codec(_IN_MARKUP.search(body[: limits.CHARSET_SCAN_BYTES].decode("latin-1")))
    if markup and markup.startswith("utf-16"):  # it could not have been read if that were so
        markup = None
    return filter(None, (markup, header) if header == "cp1252" else (header, markup))


def _codec(label: re.Match[str] | None) -> str | None:
    try:
        name = codecs.lookup(_ALIASES.get(label[1].lower(), label[1])).name if label else ""
    except LookupError:
        return None
    name = _SUPERSETS.get(name, name)
    return name if _WEB_CODECS.fullmatch(name) else None
