"""The daemon's part in a running delegation: notes for Mind, and answers for the agent. It remembers nothing itself."""

import asyncio
import json
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from gateway_core import Link
from gateway_core.wire import Access, AgentAnswer, AgentNote, Call, FetchedNotes, FetchNotes
from halfpi_core import ApprovalStatement, FrozenCall, HalfPiError, ToolRefused
from halfpi_core.tools import step_run
from halfpi_hand.agents import limits
from halfpi_hand.agents.case import Case, Facts
from halfpi_hand.agents.delegations import reader
from halfpi_hand.agents.notes import NoteReader
from halfpi_hand.grants.notary import Notary
from halfpi_hand.policy.catastrophes import catastrophe
from halfpi_hand.policy.model import Policy
from halfpi_hand.policy.source import LoadedPolicy, PolicySource
from halfpi_hand.runs.desk import RunDesk

log = logging.getLogger(__name__)

_ASK_USER = "ask_user"


@dataclass(frozen=True)
class AgentService:
    desk: RunDesk
    policy: PolicySource
    notary: Notary
    secrets: Callable[[Policy], list[str]]
    _queries: set[asyncio.Task[None]] = field(default_factory=set)

    async def fetch(self, query: FetchNotes, link: Link, tasks: asyncio.TaskGroup) -> None:
        """Answer in one of `tasks`, which may be cancelled at any time."""

        async def reply() -> None:
            await link.send(await self._notes(query))

        if len(self._queries) >= limits.QUERIES:
            await link.send(FetchedNotes(query=query.query, next=query.after))
        else:
            self._queries.add(task := tasks.create_task(reply()))
            task.add_done_callback(self._queries.discard)

    async def answer(self, given: AgentAnswer) -> None:
        """Pass on the first answer to a step that asks. One that this Hand cannot accept reaches the agent as a no."""
        case = Case(self.desk.spool(given.run))
        try:
            if given.run not in self.desk.active or not (facts := case.facts()) or case.is_answered(given.step):
                return
            notes = await self._reader(given.run)
            if asked := await asyncio.to_thread(notes.question, given.step):
                case.answer(self._checked(given, asked, facts))
        except OSError as error:
            log.warning("An answer could not be passed on: %s.", error.strerror, extra={"run": given.run})

    async def _notes(self, query: FetchNotes) -> FetchedNotes:
        deadline = asyncio.get_running_loop().time() + query.wait_s
        try:
            while True:
                run = self.desk.active.get(query.run)
                news = run.news if run else None  # taken before reading, so that nothing is missed in between
                ended = not run and await self.desk.has_ended(query.run)
                notes, end = await asyncio.to_thread((await self._reader(query.run)).page, query.after)
                if end > query.after:
                    return FetchedNotes(query=query.query, notes=tuple(notes), next=end)
                if ended:
                    return FetchedNotes(query=query.query, next=end, ended=True)
                async with asyncio.timeout_at(deadline):
                    await (news.wait() if news else asyncio.sleep(limits.DISPATCH_CHECK_S))
        except TimeoutError:
            return FetchedNotes(query=query.query, next=query.after)
        except OSError as error:
            log.warning("An agent's notes cannot be read: %s.", error.strerror, extra={"run": query.run})
            return FetchedNotes(query=query.query, next=query.after, ended=query.run not in self.desk.active)

    async def _reader(self, run: str) -> NoteReader:
        rules = self.policy.current().rules
        return await asyncio.to_thread(reader, self.desk.spool(run), rules, self.secrets(rules))

    def _checked(self, given: AgentAnswer, asked: AgentNote, facts: Facts) -> AgentAnswer:
        """With approvers, no unsigned words from Mind reach the agent."""
        policy = self.policy.current()
        answer = AgentAnswer(run=given.run, step=given.step, allow=given.allow)
        if not given.allow:
            return answer if policy.rules.approvers else answer.model_copy(update={"reason": given.reason})
        try:
            _check_command(policy, asked)
            if policy.rules.approvers:
                self._check_signature(policy, given, asked, facts)
        except ToolRefused as refusal:
            log.warning("An agent's step was refused. %s", refusal, extra={"run": given.run})
            return answer.model_copy(update={"allow": False, "reason": str(refusal)[:2000]})
        return answer.model_copy(update={"answers": given.answers}) if asked.tool == _ASK_USER else answer

    def _check_signature(self, policy: LoadedPolicy, given: AgentAnswer, asked: AgentNote, facts: Facts) -> None:
        tool, args, access, proofs = asked.tool or "", asked.args or {}, asked.access or Access.NETWORK, given.proofs
        if tool == _ASK_USER:  # no grant vouches for words
            args = args | {"answers": list(given.answers)}
            proofs = tuple(proof for proof in proofs if _is_an_approval(proof.statement))
        elif access is Access.READ:
            return
        sent = Call(tool=tool, args=args, workspace=facts.workspace, access=access, turn=facts.turn, proofs=proofs)
        frozen = FrozenCall(tool, json.dumps(args), facts.workspace, access, runs_programs=False)
        self.notary.signer(policy, step_run(given.run, given.step), sent, frozen)


def _check_command(policy: LoadedPolicy, asked: AgentNote) -> None:
    if asked.tool != "exec_command":
        return
    if not isinstance(command := (asked.args or {}).get("command"), str):
        raise ToolRefused("The step names no command.")
    if pattern := catastrophe(command, policy.rules.deny_commands):
        raise ToolRefused(f"This device's owner refuses commands like `{pattern}`. See {policy.cite('deny_commands')}.")


def _is_an_approval(statement: str) -> bool:
    with suppress(HalfPiError):
        return bool(ApprovalStatement.parse(statement))
    return False
