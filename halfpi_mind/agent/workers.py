"""Doing the jobs on a conversation's agenda."""

from contextlib import suppress
from dataclasses import dataclass

from gateway_core import LinkClosed
from gateway_core.wire import Outcome, Report, RunStatus
from halfpi_core import Decision, FrozenCall, Verdict, crash_point
from halfpi_mind.agent.own_tools import Context, Reach
from halfpi_mind.agent.thinker import Thinker
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.jobs import Follow, Job, Send, Think, UseOwnTool
from halfpi_mind.delegations.following import Follower
from halfpi_mind.packs.running.tools import pack_runtime
from halfpi_mind.runs import reports


@dataclass(frozen=True)
class Workers:
    thinker: Thinker
    reach: Reach
    follower: Follower

    async def do(self, job: Job) -> None:
        match job:
            case Think():
                await self.thinker.think(job)
            case UseOwnTool():
                await self._use_own_tool(job)
            case Follow():
                await self.follower.follow(job)
            case Send(message=message) if message:
                with suppress(LinkClosed):  # the next link brings a new job
                    await job.link.link.send(message)
                crash_point("mind.sent")

    async def _use_own_tool(self, job: UseOwnTool) -> None:
        def as_decided(call: FrozenCall) -> Decision:
            if call.access.exceeds(job.access):
                return Decision(Verdict.REFUSE, f"It was allowed as {job.access}, but needs {call.access}.")
            return Decision(Verdict.RUN)

        actors = self.reach.actors
        admission = pack_runtime.admit(job.tool, job.args, as_decided)
        context = Context(self.reach, job.conversation, job.turn, job.run)
        report = Report(run=job.run, outcome=await pack_runtime.execute(admission, _Ledger(actors, job), context))
        await actors.insist(job.conversation, lambda desk: reports.ended(desk, report), "own_report")


@dataclass(frozen=True)
class _Ledger:
    actors: Actors
    job: UseOwnTool

    async def begin(self, call: FrozenCall) -> Outcome | None:
        def begin(desk: Desk) -> Outcome | None:
            if desk.run(self.job.run).state.ended:
                return Outcome(status=RunStatus.CANCELLED)
            reports.started(desk, self.job.run)
            return None

        return await self.actors.insist(self.job.conversation, begin, "own_start")
