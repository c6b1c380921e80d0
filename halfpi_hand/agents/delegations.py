"""A delegation's start and end. In between it is a command like any other, with its keeper."""

import asyncio
import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from gateway_core.wire import Access, Outcome, RunStatus
from halfpi_core import ToolFailed, without_git_push
from halfpi_core.tools import EXCERPT_BYTES, MASK, DelegateArguments, Workspace
from halfpi_hand.agents import limits
from halfpi_hand.agents.case import Case, Facts
from halfpi_hand.agents.driver.protocol import AgentKind, Job
from halfpi_hand.agents.guard import Guard
from halfpi_hand.agents.installed import Agent, enabled
from halfpi_hand.agents.logins import Loan, tokens_of
from halfpi_hand.agents.notes import NoteReader
from halfpi_hand.agents.private import furnish, private_folder
from halfpi_hand.agents.programs import driver_argv, needed_paths
from halfpi_hand.agents.settings import AgentSettings
from halfpi_hand.checkpoints.recorder import fence_of
from halfpi_hand.checkpoints.report import with_uncovered
from halfpi_hand.keeper.protocol import Request
from halfpi_hand.keeper.spool import Spool
from halfpi_hand.masking.stream import mask_text
from halfpi_hand.policy.model import Policy
from halfpi_hand.runs.active import ActiveRun
from halfpi_hand.sandbox.backends import Backend, choose
from halfpi_hand.sandbox.guest import Guest
from halfpi_hand.sandbox.jail.plan import Kind

log = logging.getLogger(__name__)

_TOO_MUCH = f"The agent reported over {limits.NOTES_BYTES >> 20} MiB, so it was stopped. Give it a smaller task."
_TIMED_OUT = "The agent ran out of time and was stopped. A follow-up can carry on from there."


class Delegations:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._lending = threading.Lock()

    def prepare(
        self,
        run: ActiveRun,
        args: DelegateArguments,
        policy: Policy,
        workspace: Workspace,
        secrets: Sequence[str],
        access: Access,
    ) -> tuple[Request, Guest]:
        """What to ask of the keeper and of the sandbox. Blocks. Raises `ToolFailed`."""
        agent = enabled(policy)[args.agent]
        if not (program := agent.program()):
            raise ToolFailed(agent.problem())
        folder = private_folder(self._root, agent.name, workspace.root)
        job = Job(
            kind=agent.kind,
            argv=(program, *agent.settings.args),
            model=agent.settings.model,
            preface="\n\n".join(filter(None, (args.memory, args.summary))),
            **args.model_dump(include={"task", "context", "thread", "supervised"}),
        )
        turn, named = (run.call.turn, run.call.workspace) if run.call else (None, None)
        try:
            Case(run.spool).open(Facts(agent=agent.name, turn=turn, workspace=named, private=str(folder)), job)
            furnish(folder, agent, fence_of(workspace))
            with self._lending:
                Loan(folder).begin(run.id, agent)
            frozen = [] if access is Access.HOST else _guard(run.spool, policy, workspace.root)
        except OSError as error:
            raise ToolFailed(f"The agent's settings could not be set up: {error}.") from None
        request = Request(
            spool=str(run.spool.folder),
            argv=driver_argv(),
            cwd=str(workspace.root),
            environment=agent.environment() if args.push else without_git_push(agent.environment()),
            timeout_s=args.timeout_s,
            secrets=[*secrets, *tokens_of(agent, folder)],
            mask=MASK,
            excerpt_bytes=EXCERPT_BYTES,
            notes=True,
        )
        return request, replace(guest_for(agent, program, folder), frozen=frozen)

    async def conclude(self, run: ActiveRun, outcome: Outcome, policy: Policy, secrets: Sequence[str]) -> Outcome:
        """Once its processes are gone: the agent's summary in place of the log. It may be repeated."""
        return await asyncio.to_thread(self._conclude, run, outcome, policy, secrets)

    def reconcile(self, is_active: Callable[[str | None], bool]) -> None:
        """Pass on renewed logins, and take back those of runs that have ended. Blocks."""
        with self._lending:
            for loan in Loan.all(self._root):
                try:
                    loan.reconcile() if is_active(loan.run) else loan.end()
                except OSError as error:
                    log.debug("The login in %s is not reconciled yet: %s", loan.folder, error)

    def _conclude(self, run: ActiveRun, outcome: Outcome, policy: Policy, secrets: Sequence[str]) -> Outcome:
        if not Case(run.spool).facts():
            return outcome
        Case(run.spool).close()
        outcome = _in_the_agents_words(outcome, notes := reader(run.spool, policy, secrets))
        self.reconcile(lambda other: other != run.id)
        said = Guard(run.spool.folder).end()
        if (more := len(said) - limits.NAMED_SETTINGS) > 0:
            said[limits.NAMED_SETTINGS :] = [f"The agent changed agents' settings in {more:,} more places."]
        return with_uncovered(outcome, said, notes.mask)


def _guard(spool: Spool, policy: Policy, root: Path) -> list[str]:
    """Of every agent, enabled or not. Returns what the sandbox should make read-only."""
    known = (Agent(kind, AgentSettings(), policy) for kind in (AgentKind.CLAUDE, AgentKind.CODEX))
    own = {path for agent in (*known, *enabled(policy).values()) for path in agent.originals().values()}
    backend = choose(policy.sandbox)
    return Guard(spool.folder).begin(
        root, own, freezes=isinstance(backend, Backend) and backend.kind is not Kind.LANDLOCK
    )


def guest_for(agent: Agent, program: str, folder: Path) -> Guest:
    variables = {agent.product.variable: ""}
    if agent.kind is AgentKind.ACP:
        variables |= {"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state"}
    return Guest(str(folder), variables, list(needed_paths(agent, program)))


def reader(spool: Spool, policy: Policy, secrets: Sequence[str]) -> NoteReader:
    """It masks the agent's login too. Blocks."""
    if (facts := Case(spool).facts()) and (agent := enabled(policy).get(facts.agent)):
        secrets = [*secrets, *tokens_of(agent, Path(facts.private))]
    return NoteReader(spool.notes, partial(mask_text, secrets=secrets, mask=MASK))


def _in_the_agents_words(outcome: Outcome, notes: NoteReader) -> Outcome:
    ending = notes.ending()
    if outcome.status is RunStatus.TIMED_OUT:
        return outcome.model_copy(update={"remark": _TIMED_OUT})
    if notes.size() >= limits.NOTES_BYTES and outcome.status is not RunStatus.LOST:
        return outcome.model_copy(update={"status": RunStatus.FAILED, "remark": _TOO_MUCH})
    if outcome.exit_code is None:
        return outcome
    if ending and ending.status is RunStatus.SUCCEEDED and not outcome.exit_code:
        return Outcome(status=RunStatus.SUCCEEDED, output=ending.text)
    if ending and ending.status is not RunStatus.SUCCEEDED:
        cause = ending.text[: limits.CAUSE_CHARS]
    else:
        cause = f"The agent's driver ended without a result. {outcome.remark}".strip()
    return outcome.model_copy(update={"status": RunStatus.FAILED, "remark": cause})
