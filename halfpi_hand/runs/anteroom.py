"""What lies between a call's admission and its start: the queue of delegations, its pack's files and its worktree."""

from contextlib import AbstractContextManager
from dataclasses import dataclass

from gateway_core.wire import Access, Call, Outcome, RunStatus
from halfpi_core import ToolFailed, ToolRefused
from halfpi_core.tools import DELEGATE_TOOL, is_pack_program, shown
from halfpi_hand.journal.journal import Heading
from halfpi_hand.packs.lazy import Packs
from halfpi_hand.policy.source import PolicySource
from halfpi_hand.runs import outcomes
from halfpi_hand.runs.active import ActiveRun
from halfpi_hand.runs.queue import Queue
from halfpi_hand.worktrees.maker import WorktreeMaker
from halfpi_hand.worktrees.worktree import Worktree


@dataclass(frozen=True)
class Anteroom:
    policy: PolicySource
    queue: Queue
    maker: WorktreeMaker
    packs: Packs

    def attending(self, run: ActiveRun) -> AbstractContextManager[None]:
        return self.queue.attending(run)

    @staticmethod
    def concerns(call: Call) -> bool:
        return call.tool == DELEGATE_TOOL or is_pack_program(call) or "/" in (call.workspace or "")

    async def pass_through(self, run: ActiveRun, heading: Heading, access: Access) -> Outcome | None:
        """None once the run may start; else how it has ended. Its timeout does not count yet."""
        try:
            if heading.tool == DELEGATE_TOOL:
                await self.queue.wait(run, heading)
            rules = self.policy.current().rules
            if not run.halted and run.call and is_pack_program(run.call):
                await self.packs.host().make_ready(run, rules)
            if not run.halted and (worktree := Worktree.named(rules, heading.workspace)):
                await self.maker.ensure(worktree, rules, access)
        except (ToolFailed, ToolRefused) as error:
            status = RunStatus.REJECTED if isinstance(error, ToolRefused) else RunStatus.FAILED
            return Outcome(status=status, remark=shown(f"{error} {error.advice}".strip()))
        except OSError as error:
            return Outcome(status=RunStatus.REJECTED, remark=f"It could not be recorded, so it was not run: {error}")
        return outcomes.halted(run.halted) if run.halted else None
