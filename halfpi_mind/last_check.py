"""Asking whether this Mind is still the active one as a request leaves, and not only before it connects.

Loading a client, looking up a name and a TLS handshake take long enough for a freeze to fall among them.
"""

from collections.abc import Awaitable, Callable
from typing import Any

Confirm = Callable[[], Awaitable[None]]
"""Returns only to the active Mind. Where it is None, the store has no lease."""


def as_extensions(confirm: Confirm | None) -> dict[str, Any]:
    """For a request through httpx or httpcore."""
    if confirm is None:
        return {}

    async def trace(event: str, _: object) -> None:
        if event.endswith(("send_request_headers.started", "send_request_body.started")):
            await confirm()

    return {"trace": trace}
