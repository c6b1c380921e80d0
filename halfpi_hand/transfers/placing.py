"""Moving a staged copy into the workspace, under the policy as it is by then, with a checkpoint to undo it."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from gateway_core.wire import Access, ChangedFile, CopySummary, Outcome, RunStatus
from halfpi_core import HalfPiError, ToolFailed, ToolRefused, counted
from halfpi_core.tools import RECEIVE_TOOL, Fence, Workspace, shown
from halfpi_core.transfer import Kind, Landing, Listing, Note, Notes, stoppable
from halfpi_hand.checkpoints.arrivals import Arrival
from halfpi_hand.checkpoints.checkpoints import Checkpoints
from halfpi_hand.policy.source import PolicySource
from halfpi_hand.runs.active import ActiveRun
from halfpi_hand.runs.evidence import folders_on_offer, workspace_at
from halfpi_hand.transfers import limits


@dataclass(frozen=True)
class Placer:
    notes: Notes
    policy: PolicySource
    checkpoints: Checkpoints

    async def place(self, run: ActiveRun, note: Note, listing: Listing) -> Outcome:
        """Raises only while it has changed nothing. Cancelling after that leaves what `resume` finishes."""
        workspace, landing = await self._plan(note, listing)
        await self.checkpoints.before_files(run.id, run.call.turn if run.call else None, workspace, _arrivals(landing))
        placing = note.model_copy(update={"fresh": tuple(landing.fresh)})
        try:
            await stoppable(lambda _: self.notes.save(placing))
        except OSError as error:
            raise ToolFailed(f"The copy could not be recorded, so it was not made: {error.strerror}.") from None
        return await self._finish(note, landing, resumed=False)

    async def resume(self, note: Note) -> Outcome:
        try:
            listing = await asyncio.to_thread(lambda: Listing.parse(self.notes.listing(note.run)))
            _, landing = await self._plan(note, listing)
        except (HalfPiError, OSError) as error:
            remark = f"The Hand was interrupted while placing the files, and some may be there. {error}"
            return Outcome(status=RunStatus.LOST, remark=shown(remark))
        landing.fresh = set(note.fresh or ())
        return await self._finish(note, landing, resumed=True)

    async def _plan(self, note: Note, listing: Listing) -> tuple[Workspace, Landing]:
        rules, root = self.policy.current().rules, note.places()[0]
        offered = root in folders_on_offer(rules)
        if not offered or rules.key_against(RECEIVE_TOOL) or Access.WRITE.exceeds(rules.max_access):
            raise ToolRefused("This device's owner no longer allows the copy. See hand.toml.")
        workspace = workspace_at(rules, root)
        landing = Landing(note, listing, Fence(root, workspace.deny, workspace.protected, workspace.read_only))
        await stoppable(landing.plan)
        return workspace, landing

    async def _finish(self, note: Note, landing: Landing, *, resumed: bool) -> Outcome:
        try:
            await stoppable(lambda _: landing.place(resumed=resumed))
        except HalfPiError as error:
            await stoppable(lambda _: self.notes.clear(note.run))
            outcome = Outcome(status=RunStatus.FAILED, remark=f"{error} {error.advice}".strip())
        else:
            await stoppable(lambda _: self.notes.unstage(note.run))
            summary = landing.summary(note.sha256)
            outcome = Outcome(status=RunStatus.SUCCEEDED, output=summary.model_dump_json(), remark=_remark(summary))
        if len(landing.placed) < len(landing.wanted):
            await self.checkpoints.keep_only(note.run, {"/".join(landing.parts_of(it)) for _, it in landing.placed})
        return outcome.model_copy(update={"changed": tuple(islice(_changed(landing), limits.LISTED_FILES))})


def _arrivals(landing: Landing) -> Iterator[Arrival]:
    for index, item in landing.wanted:
        if item.kind is not Kind.FOLDER:
            yield Arrival(landing.parts_of(item), (*landing.staging, str(index)))
        elif index in landing.fresh:
            yield Arrival(landing.parts_of(item), None)


def _changed(landing: Landing) -> Iterator[ChangedFile]:
    for index, item in landing.placed:
        if item.kind is not Kind.FOLDER:
            path = shown("/".join(landing.parts_of(item)))[: limits.PATH_CHARS]
            yield ChangedFile(path=path, change="added" if index in landing.fresh else "modified")


def _remark(summary: CopySummary) -> str:
    some = " Some entries were left out." if summary.skipped else ""
    where = "the workspace" if summary.path == "." else summary.path
    return f"Copied {counted(summary.size, 'byte')} to {where}.{some}"
