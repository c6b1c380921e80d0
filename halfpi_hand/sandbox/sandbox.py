"""The sandbox, as the rest of the daemon uses it."""

import asyncio
import time

from gateway_core.wire import Access, Outcome
from halfpi_core import ToolFailed
from halfpi_hand.files import HandFiles
from halfpi_hand.keeper.protocol import Request
from halfpi_hand.policy.model import OfferedFolder, Policy
from halfpi_hand.policy.source import LoadedPolicy
from halfpi_hand.runs import outcomes
from halfpi_hand.runs.active import ActiveRun
from halfpi_hand.runs.commands import Commands
from halfpi_hand.sandbox import limits
from halfpi_hand.sandbox.backends import Backend, choose
from halfpi_hand.sandbox.guest import NO_GUEST, Guest
from halfpi_hand.sandbox.hints import caveat, hint
from halfpi_hand.sandbox.obstacles import obstacle
from halfpi_hand.sandbox.paths import small_text
from halfpi_hand.sandbox.planning import confine


class Sandbox:
    def __init__(self, files: HandFiles, commands: Commands) -> None:
        self._files, self._commands = files, commands
        self._verdicts: dict[str, bool] = {}
        self._judged: Policy | None = None
        self._stale_at = 0.0

    def name(self, policy: Policy) -> str | None:
        backend = choose(policy.sandbox)
        return backend.kind.value if isinstance(backend, Backend) else None

    def holds(self, policy: Policy, workspace: OfferedFolder | None) -> bool:
        """Whether commands there can be held to a level below `host`."""
        if workspace is None:
            return self.name(policy) is not None  # so that the refusal is about the workspace
        if policy is not self._judged or time.monotonic() >= self._stale_at:
            self._verdicts, self._judged, self._stale_at = {}, policy, time.monotonic() + limits.VERDICT_KEPT_S
        if workspace.name not in self._verdicts:
            self._verdicts[workspace.name] = obstacle(policy, workspace) is None
        return self._verdicts[workspace.name]

    async def run(
        self,
        run: ActiveRun,
        request: Request,
        policy: Policy,
        workspace: OfferedFolder,
        access: Access,
        guest: Guest = NO_GUEST,
    ) -> Outcome:
        """Below `host`, the command runs in its sandbox or not at all. Cancelling leaves it with its keeper."""
        if access is Access.HOST:
            environment = request.environment | guest.environment(guest.folder)
            return await self._commands.start(run, request._replace(environment=environment))
        try:
            request = await asyncio.to_thread(confine, request, policy, workspace, access, self._files.caches, guest)
        except (ToolFailed, OSError) as error:
            return outcomes.never_started(f"its sandbox could not be set up: {error}")
        outcome = await self._commands.start(run, request)
        if (said := caveat(outcome.output)) and self.name(policy) == "bubblewrap":
            outcome = outcome.model_copy(update={"remark": f"{outcome.remark} {said}".strip()})
        if not outcome.exit_code or request.notes:
            return outcome
        cited = LoadedPolicy(policy, self._files.policy, small_text(str(self._files.policy)))
        remark = f"{outcome.remark} {hint(outcome.output, access, request.cwd, cited, guest.raising)}"
        return outcome.model_copy(update={"remark": remark.strip()})
