"""A Face's methods for notifications."""

from __future__ import annotations

from collections.abc import Sequence

from gateway_core import wire
from halfpi_face._client.connection import Connection
from halfpi_face._client.sending import send


class NotificationMethods(Connection):
    async def notification_targets(self) -> list[wire.TargetInfo]:
        """Each with what is waiting for it or has failed, and without its URL."""
        return await send(self._caller, wire.ListTargets)

    async def add_notification_target(
        self,
        url: str,
        *,
        name: str | None = None,
        kinds: Sequence[wire.NotificationKind | str] = (),
        details: bool = False,
        request_id: str | None = None,
    ) -> wire.TargetInfo:
        """`url` is an Apprise URL. No `kinds` means all; `details` lets requests, arguments and output be quoted."""
        return await send(self._caller, wire.AddTarget, request_id, url=url, name=name, kinds=kinds, details=details)

    async def remove_notification_target(self, name: str, *, request_id: str | None = None) -> None:
        """Erase its URL, and what was waiting for it."""
        await send(self._caller, wire.RemoveTarget, request_id, name=name)

    async def test_notifications(
        self, name: str | None = None, *, request_id: str | None = None
    ) -> list[wire.TargetResult]:
        """Send a message to that target, or to all. A failure is a result and no exception."""
        return await send(self._caller, wire.TryTargets, request_id, name=name)

    async def looking(self, conversation: str, *, for_s: float = 20) -> None:
        """Say that a person sees this conversation now, so that what has ended in it needs no notification.

        New ones are held back for `for_s`. Say it again before that is over, or with 0 when the person leaves.
        """
        await send(self._caller, wire.Look, conversation=conversation, for_s=for_s)
