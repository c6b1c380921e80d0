"""One run's view of its Hand: what ToolRuntime records it in, and what its tool works on."""

import asyncio
import os
from dataclasses import dataclass
from functools import cached_property

from gateway_core.wire import Access, Enclosure, Outcome
from halfpi_core import FrozenCall, crash_point
from halfpi_core.tools import (
    EXCERPT_BYTES,
    MASK,
    DelegateArguments,
    ExecArguments,
    FileChange,
    FilesArguments,
    NeedsArguments,
    PackToolArguments,
    RawExecArguments,
    ReceiveArguments,
    SendArguments,
    UndoArguments,
    Workspace,
    server_of,
)
from halfpi_hand.agents.delegations import Delegations
from halfpi_hand.checkpoints.checkpoints import Checkpoints
from halfpi_hand.journal.journal import Heading, Journal
from halfpi_hand.journal.reserve import Reserve
from halfpi_hand.keeper.protocol import Request
from halfpi_hand.masking.stream import mask_text
from halfpi_hand.packs.lazy import Packs
from halfpi_hand.policy.environment import command_environment
from halfpi_hand.policy.model import OfferedFolder, Policy
from halfpi_hand.raw.channel import Channels
from halfpi_hand.runs import outcomes
from halfpi_hand.runs.active import ActiveRun
from halfpi_hand.runs.commands import shell
from halfpi_hand.runs.evidence import workspace_at
from halfpi_hand.runs.intent import Intent
from halfpi_hand.sandbox.sandbox import Sandbox
from halfpi_hand.transfers.transfers import Transfers


def _is_opaque(call: FrozenCall) -> bool:
    """Some other program does the work, so only a checkpoint of the whole workspace can tell what changed."""
    return call.runs_programs or server_of(call.tool) is not None


def only_reads(call: FrozenCall) -> bool:
    """Such a call can be dropped halfway or repeated, so its record needs no sync."""
    return call.access is Access.READ and not _is_opaque(call)


@dataclass(frozen=True)
class RunDevice:
    active: ActiveRun
    policy: Policy
    workspace_name: str | None
    secrets: list[str]
    journal: Journal
    sandbox: Sandbox
    checkpoints: Checkpoints
    transfers: Transfers
    delegations: Delegations
    packs: Packs
    access: Access

    @property
    def run(self) -> str:
        return self.active.id

    @property
    def turn(self) -> str | None:
        return self.active.call.turn if self.active.call else None

    @property
    def enclosure(self) -> Enclosure | None:
        return self.active.call.enclosure if self.active.call else None

    @cached_property
    def workspace(self) -> Workspace:
        return workspace_at(self.policy, self._offered().path)

    async def intend(self, change: FileChange) -> None:
        crash_point("hand.staged")
        await self.checkpoints.before_file(self.run, self.turn, self.workspace, change)
        intent = Intent(root=str(self.workspace.root), path=change.path, change=change)
        await self.journal.intend(self.run, intent.model_dump_json())
        crash_point("hand.intended")

    async def command(self, args: ExecArguments) -> Outcome:
        request = self._request([shell(), "-c", "--", args.command], args.timeout_s)
        if isinstance(args, RawExecArguments) and args.raw:
            signed = bool(self.policy.approvers) and self.access is not Access.READ
            Channels(self.active.spool.folder).create(stdin=args.stdin, signed=signed)
            request = request._replace(raw=True)
        # With variables of a pack's choosing, one of `host_commands` could be made to do anything.
        if self.active.call and self.active.call.pack and not self.access.exceeds(self.policy.max_access):
            return await self._in_pack(request)
        return await self.sandbox.run(self.active, request, self.policy, self._offered(), self.access)

    async def pack_tool(self, args: PackToolArguments) -> Outcome:
        return await self._in_pack(self._request([], args.timeout_s))

    async def pack_needs(self, args: NeedsArguments) -> Outcome:
        from halfpi_hand.packs.needs import probe

        return await asyncio.to_thread(probe, args, command_environment(self.policy, os.environ))

    async def pack_files(self, args: FilesArguments) -> Outcome:
        from halfpi_hand.packs.produced import answer

        return await asyncio.to_thread(answer, args, self.packs.root, self.workspace)

    async def delegate(self, args: DelegateArguments) -> Outcome:
        run, delegations = self.active, self.delegations
        request, guest = await asyncio.to_thread(
            delegations.prepare, run, args, self.policy, self.workspace, self.secrets, self.access
        )
        outcome = await self.sandbox.run(run, request, self.policy, self._offered(), self.access, guest)
        return await delegations.conclude(run, outcome, self.policy, self.secrets)

    async def undo(self, args: UndoArguments) -> Outcome:
        return await self.checkpoints.undo(self.run, self.turn, self.workspace, args)

    async def send(self, args: SendArguments) -> Outcome:
        return await self.transfers.send(self.active, self.workspace, self.workspace_name, args)

    async def receive(self, args: ReceiveArguments) -> Outcome:
        return await self.transfers.receive(self.active, self.workspace, args)

    def mask(self, text: str) -> str:
        return mask_text(text, self.secrets, MASK)

    def _request(self, argv: list[str], timeout_s: float) -> Request:
        return Request(
            spool=str(self.active.spool.folder),
            argv=argv,
            cwd=str(self._offered().path),
            environment=command_environment(self.policy, os.environ),
            timeout_s=timeout_s,
            secrets=self.secrets,
            mask=MASK,
            excerpt_bytes=EXCERPT_BYTES,
        )

    async def _in_pack(self, request: Request) -> Outcome:
        run, host = self.active, self.packs.host()
        request, guest = host.prepare(run, request, self.policy)
        outcome = await self.sandbox.run(run, request, self.policy, self._offered(), self.access, guest)
        return await host.conclude(run, outcome, self.mask)

    def _offered(self) -> OfferedFolder:
        offered = self.policy.workspace(self.workspace_name)
        assert offered  # the gate admitted the call under this very policy
        return offered


@dataclass(frozen=True)
class RunLedger:
    device: RunDevice
    heading: Heading
    reserve: Reserve

    async def begin(self, call: FrozenCall) -> Outcome | None:
        """The spool folder comes first, so a journalled command without one has lost it."""
        run, target = self.device.active, None
        self.reserve.make_room()
        if call.runs_programs:
            await asyncio.to_thread(self.reserve.spend_on, run.spool.create)
            crash_point("hand.spooled")
        elif not (only_reads(call) or _is_opaque(call)) and isinstance(path := call.args.get("path"), str):
            target = Intent(root=str(self.device.workspace.root), path=path).model_dump_json()
        await self.device.journal.begin(run.id, self.heading, target, durable=not only_reads(call))
        crash_point("hand.journalled")
        if _is_opaque(call) and call.access is not Access.READ and not run.halted:
            await self.device.checkpoints.before_command(
                run.id, self.device.turn, self.device.workspace, call.access, lambda: run.halted is not None
            )
            if run.halted:
                await self.device.checkpoints.forget(run.id)
        return outcomes.halted(run.halted) if run.halted else None
