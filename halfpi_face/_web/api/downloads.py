"""Files that a person or a program made go out as attachments of no known type, which no browser shows or runs."""

import re
from typing import Any
from urllib.parse import quote

from fastapi import Response

from halfpi_core.console import printable

_BYTES = "application/octet-stream"
DOWNLOAD: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}},
}
"""A route's options."""


def attachment(path: str) -> dict[str, str]:
    """A response's headers."""
    name = printable(path.rpartition("/")[2], one_line=True).replace("\\", "_")[-200:]
    plain = re.sub(r"[^A-Za-z0-9 ._-]", "_", name)
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
    return {"Content-Type": _BYTES, "Content-Disposition": disposition}
