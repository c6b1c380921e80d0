"""The Face: the methods for turns, conversations and runs, joined by those for who may do what, and where."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import Unpack

from gateway_core import wire
from gateway_core.wire import (
    Access,
    AuditEntry,
    DeviceInfo,
    HandInfo,
    Invitation,
    Kind,
    ProjectInfo,
    Role,
    RuleInfo,
)
from halfpi_face._client.approving import Standing
from halfpi_face._client.calls import CallMethods
from halfpi_face._client.catalogues import CatalogueMethods
from halfpi_face._client.conversations import ConversationMethods
from halfpi_face._client.copies import CopyMethods
from halfpi_face._client.documents import DocumentMethods
from halfpi_face._client.meetings import MeetingMethods
from halfpi_face._client.memory_files import MemoryFileMethods
from halfpi_face._client.memory_markdown import MemoryMarkdownMethods
from halfpi_face._client.notifications import NotificationMethods
from halfpi_face._client.pack_history import PackHistoryMethods
from halfpi_face._client.pack_managing import PackManagingMethods
from halfpi_face._client.packs import PackMethods
from halfpi_face._client.projects import ProjectSettings, SavedProject
from halfpi_face._client.runs import RunMethods
from halfpi_face._client.search import SearchMethods
from halfpi_face._client.sending import send
from halfpi_face._client.signing import Approval
from halfpi_face._client.timeline import TimelineMethods
from halfpi_face._client.turns import TurnMethods
from halfpi_face._errors import Refused
from halfpi_face._exec.client import ExecMethods


class Face(
    TurnMethods,
    ConversationMethods,
    RunMethods,
    SearchMethods,
    CallMethods,
    MemoryMarkdownMethods,
    ExecMethods,
    CatalogueMethods,
    CopyMethods,
    DocumentMethods,
    MeetingMethods,
    NotificationMethods,
    MemoryFileMethods,
    TimelineMethods,
    PackMethods,
    PackHistoryMethods,
    PackManagingMethods,
):
    """A connection to Mind, from `connect`. Any number of tasks may use it at once.

    It redials by itself and resends what went unanswered, and no change happens twice. A change is on Mind's disk
    when its method returns; cancelling the method ends the wait, and leaves open whether the change was made.
    Give a `request_id` to be able to repeat it safely, even from another process.
    """

    async def await_change(self, after: int | None = None) -> int:
        """A new mark, once anything may have changed since the mark `after`; with none, at once.

        Take a mark, read what you show, and wait with that mark. Deltas are no change, and a restart of Mind is one.
        """
        return await send(self._caller, wire.AwaitChange, after=after)

    async def approvals(self) -> list[Approval]:
        """The pending ones, oldest first."""
        return [await self._signer.shown(info) for info in await send(self._caller, wire.ListApprovals)]

    async def approval(self, approval: str) -> Approval | None:
        """That approval, while it is pending."""
        info = await self._approving.pending(approval)
        return await self._signer.shown(info) if info else None

    async def approve(
        self,
        approval: str,
        *,
        always: bool = False,
        prefix: str | Sequence[str] | None = None,
        rest_of_turn: Access | str | None = None,
        answers: str | Sequence[str] = (),
        request_id: str | None = None,
    ) -> None:
        """Let the call run, signing for it if its Hand wants that.

        Also make a rule: with `always` for exactly this call, with `prefix` for simple commands that begin with those
        words, or with `rest_of_turn` for this turn's calls in that workspace up to that level.
        A coding agent's `questions` need `answers`, one for each.
        Raises `Refused` if another decision came first or the Hand does not trust this Face, and `CannotSign`.
        """
        standing = Standing.of(always, prefix, rest_of_turn)
        await self._approving.approve(
            approval, standing, [answers] if isinstance(answers, str) else answers, request_id
        )

    async def deny(self, approval: str, *, reason: str = "", request_id: str | None = None) -> None:
        """The model is told the reason. Raises `Refused` if another decision came first."""
        await send(self._caller, wire.Decide, request_id, approval=approval, allow=False, reason=reason)

    async def rules(self) -> list[RuleInfo]:
        return await send(self._caller, wire.ListRules)

    async def remove_rule(self, rule: str, *, request_id: str | None = None) -> None:
        await send(self._caller, wire.RemoveRule, request_id, rule=rule)

    async def hands(self) -> list[HandInfo]:
        hands = await send(self._caller, wire.ListHands)
        await self._signer.notice(hands)
        return hands

    async def folder(self, hand: str, path: str = "", *, workspace: str | None = None) -> list[str]:
        """The names in one folder of a workspace. Those of folders end in `/`."""
        return await send(self._caller, wire.ListFolder, hand=hand, workspace=workspace, path=path)

    async def pins(self) -> dict[str, str]:
        """The key that this Face has pinned for each Hand that wants signatures."""
        return await asyncio.to_thread(self._pins.all)

    async def renew_pin(self, hand: str, key: str) -> None:
        """Take `key` for that Hand from now on. Get it from the device itself, and not from Mind."""
        await asyncio.to_thread(self._pins.renew, hand, key)

    async def remove_pin(self, hand: str) -> bool:
        """Whether there was one. The next key that Mind gives that name is taken on trust."""
        return await asyncio.to_thread(self._pins.remove, hand)

    async def projects(self) -> list[ProjectInfo]:
        return await send(self._caller, wire.ListProjects)

    async def project(self, name: str) -> ProjectInfo:
        """By name or id. Raises `Refused` if there is none."""
        if project := await self._projects.find(name):
            return project
        raise Refused(f"There is no project {name!r}.", "`halfpi project list` lists them.", "not_found")

    async def add_project(
        self, name: str, *, request_id: str | None = None, **settings: Unpack[ProjectSettings]
    ) -> SavedProject:
        """`places` is required. This signs a grant of the verify command for each Hand that trusts this Face."""
        return await self._projects.add({"name": name, **settings}, request_id)

    async def edit_project(
        self, name: str, *, rename: str | None = None, request_id: str | None = None, **changes: Unpack[ProjectSettings]
    ) -> SavedProject:
        """Change only the settings that are given. Grants are signed only for a command that this Face was given."""
        renaming = {} if rename is None else {"name": rename}
        return await self._projects.edit(name, {**renaming, **changes}, request_id)

    async def remove_project(self, name: str, *, request_id: str | None = None) -> None:
        await send(self._caller, wire.RemoveProject, request_id, name=name)

    async def audit(
        self, *, after: int = 0, last: int | None = None, **filters: str | int | datetime | None
    ) -> AsyncIterator[AuditEntry]:
        """Every matching entry past the `seq` `after`, or the `last` ones, oldest first.

        The filters are `before`, `type`, `by`, `hand`, `tool`, `conversation`, `turn`, `run`, `since` and `until`.
        """
        while page := await send(self._caller, wire.ReadAudit, None, after=after, last=last, **filters):
            for entry in page:
                yield entry
            after, last = page[-1].seq, None

    async def devices(self) -> list[DeviceInfo]:
        return await send(self._caller, wire.ListDevices)

    async def invite(
        self,
        kind: Kind | str,
        name: str,
        *,
        role: Role | str = Role.OPERATOR,
        url: str | None = None,
        replace: bool = False,
        request_id: str | None = None,
    ) -> Invitation:
        """A single-use ticket for a new device. `url` is where that device will reach Mind."""
        return await send(
            self._caller, wire.Invite, request_id, kind=kind, name=name, role=role, url=url, replace=replace
        )

    async def announce(self, url: str, *, request_id: str | None = None) -> wire.Announcement:
        """Tell every device of a new address for Mind: a URL, or several with commas. An empty one withdraws it."""
        return await send(self._caller, wire.Announce, request_id, url=url)

    async def announcement(self) -> wire.Announcement | None:
        """The latest, and who has heard it."""
        return await send(self._caller, wire.ShowAnnouncement)

    async def revoke(self, name: str, *, request_id: str | None = None) -> None:
        """Remove a device, and drop its link."""
        await send(self._caller, wire.Revoke, request_id, name=name)
