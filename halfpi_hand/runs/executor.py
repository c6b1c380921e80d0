"""Deciding on a call and executing it; or, for one that the journal already has, finding out what became of it."""

import asyncio
import os
import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from gateway_core.wire import Access, Call, Outcome, RunStatus
from halfpi_core import Admission, Decision, FrozenCall, ToolRuntime, Verdict, crash_point
from halfpi_core.tools import DELEGATE_TOOL, MASK, Device, is_host_command, server_of
from halfpi_hand import limits
from halfpi_hand.agents.delegations import Delegations
from halfpi_hand.checkpoints.checkpoints import Checkpoints
from halfpi_hand.checkpoints.recorder import Ending
from halfpi_hand.grants.notary import Notary
from halfpi_hand.journal.journal import Entry, Heading, Journal
from halfpi_hand.journal.reserve import Reserve
from halfpi_hand.keeper.protocol import End
from halfpi_hand.masking.stream import mask_text
from halfpi_hand.mcp.calls import INTERRUPTED, served_tool
from halfpi_hand.mcp.servers import Servers
from halfpi_hand.policy.environment import secrets_in
from halfpi_hand.policy.gate import decide
from halfpi_hand.policy.model import TOOLS, Policy
from halfpi_hand.policy.source import LoadedPolicy, PolicySource
from halfpi_hand.runs import evidence, outcomes
from halfpi_hand.runs.active import ActiveRun
from halfpi_hand.runs.anteroom import Anteroom
from halfpi_hand.runs.commands import Commands
from halfpi_hand.runs.device import RunDevice, RunLedger, only_reads
from halfpi_hand.runs.heading import heading_of
from halfpi_hand.runs.intent import Intent
from halfpi_hand.sandbox.sandbox import Sandbox
from halfpi_hand.transfers.transfers import COPY_TOOLS, Transfers

_BUSY = (
    f"This Hand is at its limit of {limits.CONCURRENT_COMMANDS} commands at once. Wait for one to end, or cancel one."
)


class Executor:
    def __init__(
        self,
        policy: PolicySource,
        journal: Journal,
        reserve: Reserve,
        commands: Commands,
        sandbox: Sandbox,
        checkpoints: Checkpoints,
        notary: Notary,
        servers: Servers,
        transfers: Transfers,
        delegations: Delegations,
        own_keys: Callable[[], Iterable[str]],
        anteroom: Anteroom,
    ) -> None:
        self._policy, self._journal, self._reserve, self._commands = policy, journal, reserve, commands
        self._sandbox, self._checkpoints, self._notary, self._own_keys = sandbox, checkpoints, notary, own_keys
        self._runtime = ToolRuntime[Device](TOOLS.values())
        self._servers, self._transfers, self._delegations = servers, transfers, delegations
        self._commanding: set[str] = set()
        self._anteroom, self._packs = anteroom, anteroom.packs
        self._secrets: tuple[Policy | None, set[str]] = None, set()

    async def execute(self, run: ActiveRun, call: Call) -> tuple[Heading, Outcome]:
        """Decide under the present policy, record and execute. Cancelling leaves what `resume` picks up."""
        with self._anteroom.attending(run):
            if self._anteroom.concerns(call):  # it is decided on again afterwards, under the policy of that time
                admission, signed_by = self._admit(self._runtime_for(run, call), self._policy.current(), run.id, call)
                if admission.call and admission.decision.verdict is Verdict.RUN:
                    heading = replace(
                        self.describe(call),
                        access=admission.call.access,
                        spooled=admission.call.runs_programs,
                        signed_by=signed_by,
                    )
                    if outcome := await self._anteroom.pass_through(run, heading, admission.call.access):
                        return heading, outcome
            return await self._execute(run, call)

    def _runtime_for(self, run: ActiveRun, call: Call) -> ToolRuntime[Device]:
        served = served_tool(self._servers, self._policy.current().rules, call.tool, run)
        return ToolRuntime([served]) if served else self._runtime

    async def _execute(self, run: ActiveRun, call: Call) -> tuple[Heading, Outcome]:
        policy, runtime = self._policy.current(), self._runtime_for(run, call)
        admission, signed_by = self._admit(runtime, policy, run.id, call)
        device = RunDevice(
            run,
            policy.rules,
            call.workspace,
            self.secrets(policy.rules),
            self._journal,
            self._sandbox,
            self._checkpoints,
            self._transfers,
            self._delegations,
            self._packs,
            admission.call.access if admission.call else call.access,
        )
        heading = heading_of(call, admission.call, policy.rules, device.mask, signed_by)
        if heading.spooled and admission.decision.verdict is Verdict.RUN:
            self._commanding.add(run.id)
        try:
            outcome = await self._until_halted(runtime, admission, RunLedger(device, heading, self._reserve))
        finally:
            self._commanding.discard(run.id)
        crash_point("hand.executed")
        if admission.decision.verdict is Verdict.RUN and device.access is not Access.READ:
            outcome = await self._checkpoints.after(run.id, self._ending(outcome))
        return heading, outcome.model_copy(update={"remark": device.mask(outcome.remark)})

    def describe(self, call: Call | None) -> Heading:
        """The heading of a run that ends without being decided on."""
        if call is None:
            return Heading()
        rules = self._policy.current().rules
        return heading_of(call, None, rules, lambda text: mask_text(text, self.secrets(rules), MASK))

    async def resume(self, run: ActiveRun, entry: Entry) -> Outcome | None:
        """How a run ends that an earlier daemon began. None if it has had no effect, and may still be executed."""
        ended_ns = None
        if entry.tool in COPY_TOOLS:
            outcome = await self._transfers.resume(run)
        elif entry.change:
            outcome = await asyncio.to_thread(Intent.model_validate_json(entry.change).settle, run.id)
        elif server_of(entry.tool or ""):
            outcome, ended_ns = INTERRUPTED, 0
        elif entry.spooled:
            outcome = await self._reattach(run)
            ended_ns = evidence.end_of_command_ns(run.spool)
            if outcome and entry.tool == DELEGATE_TOOL:
                rules = self._policy.current().rules
                outcome = await self._delegations.conclude(run, outcome, rules, self.secrets(rules))
            elif outcome and self._packs.present:
                outcome = await self._packs.present.conclude(run, outcome, self._ending(outcome).mask)
        else:
            rules = self._policy.current().rules
            allowed, workspace_at = evidence.open_to_undo(rules), partial(evidence.workspace_at, rules)
            undone = await self._checkpoints.resume_undo(run.id, workspace_at, allowed)
            outcome = Outcome(status=RunStatus.LOST) if undone else None  # until `after` says how it went
        if entry.access == Access.READ:
            return outcome
        if outcome is None:
            await self._checkpoints.forget(run.id)
            return None
        return await self._checkpoints.after(run.id, self._ending(outcome, ended_ns), expected=True)

    async def disown(self, run: ActiveRun) -> Outcome | None:
        """End whatever is in a spool folder that the journal does not know. None if nothing had started there."""
        if not run.spool.folder.exists():
            return None
        run.spool.cancel(End.CANCELLED)
        if await self._commands.attach(run):
            return outcomes.FORGOTTEN
        shutil.rmtree(run.spool.folder, ignore_errors=True)
        return None

    async def _reattach(self, run: ActiveRun) -> Outcome | None:
        self._commanding.add(run.id)
        try:
            with self._anteroom.attending(run):
                outcome = await self._commands.attach(run)
        finally:
            self._commanding.discard(run.id)
        run.halted = run.halted or run.spool.cancelled()
        return outcome

    def _ending(self, outcome: Outcome, ended_ns: int | None = None) -> Ending:
        rules = self._policy.current().rules
        return evidence.ending(outcome, rules, partial(mask_text, secrets=self.secrets(rules), mask=MASK), ended_ns)

    def _admit(
        self, runtime: ToolRuntime[Device], policy: LoadedPolicy, run: str, sent: Call
    ) -> tuple[Admission, str | None]:
        """The owner's policy, then the signature if one is needed. Also returns whose that was."""
        signed_by = None

        def gate(call: FrozenCall) -> Decision:
            nonlocal signed_by
            if (decision := decide(policy, sent, call)).verdict is not Verdict.RUN:
                return decision
            signed_by = self._notary.authority(policy, run, sent, call)
            busy = call.runs_programs and len(self._commanding) >= limits.CONCURRENT_COMMANDS
            return Decision(Verdict.REFUSE, _BUSY) if busy else decision

        rules = policy.rules
        sandboxed = self._sandbox.holds(rules, rules.workspace(sent.workspace))
        sandboxed = sandboxed and not is_host_command(sent.args, rules.host_commands)
        return runtime.admit(sent.tool, sent.args, gate, workspace=sent.workspace, sandboxed=sandboxed), signed_by

    async def _until_halted(self, runtime: ToolRuntime[Device], admission: Admission, ledger: RunLedger) -> Outcome:
        """A halt drops a read. A file change is seen through, and a command is ended by its keeper."""
        run = ledger.device.active
        try:
            async with asyncio.timeout(None) as scope:
                run.interruptible = scope if admission.call and only_reads(admission.call) else None
                return await runtime.execute(admission, ledger, ledger.device)
        except TimeoutError:
            return outcomes.halted(run.halted or End.CANCELLED, "It changed nothing.")
        finally:
            run.interruptible = None

    def mask(self, text: str) -> str:
        return mask_text(text, self.secrets(self._policy.current().rules), MASK)

    def secrets(self, rules: Policy) -> list[str]:
        """The values to mask."""
        if self._secrets[0] is not rules:
            self._secrets = rules, secrets_in(rules, os.environ)
        return [*self._secrets[1], *self._own_keys()]
