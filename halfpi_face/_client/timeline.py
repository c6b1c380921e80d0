"""A Face's methods for the timeline and for `why`."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from gateway_core import wire
from halfpi_face._client.connection import Connection
from halfpi_face._client.sending import send


class TimelineMethods(Connection):
    async def timeline(
        self,
        project: str | None = None,
        *,
        kinds: Sequence[wire.TimelineKind | str] = (),
        since: datetime | None = None,
        until: datetime | None = None,
        before: str | None = None,
        limit: int = 50,
    ) -> wire.TimelinePage:
        """The newest entries of that project, or of everything. Pass the page's `older` as `before` to go back."""
        span = {"since": since, "until": until, "before": before, "limit": limit}
        return await send(self._caller, wire.ReadTimeline, None, project=project, kinds=kinds, **span)

    async def why(
        self,
        path: str,
        *,
        project: str | None = None,
        hand: str | None = None,
        workspace: str | None = None,
        local: wire.LocalFile | None = None,
        before: str | None = None,
        limit: int = 10,
    ) -> wire.WhyAnswer:
        """The turns that changed a file or a folder, and what stands behind them. With no record, no `places`.

        `path` is absolute, or starts at a workspace or a project's folder, and may follow `HAND:`.
        """
        where = {"project": project, "hand": hand, "workspace": workspace, "local": local}
        return await send(self._caller, wire.ShowWhy, None, path=path, before=before, limit=limit, **where)
