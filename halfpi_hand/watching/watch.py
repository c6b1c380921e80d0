"""One watch, for as long as one link lasts. What changed without a link is found by the first look on the next."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gateway_core.wire import Access, Call, FilesChanged, FilesNoted, FileWatch, Message, PackContext, WatchState
from halfpi_core import FrozenCall, HalfPiError, ToolRefused, Verdict, crash_point
from halfpi_core.tools import Workspace, shown
from halfpi_core.transfer import stoppable
from halfpi_hand.checkpoints.checkpoints import Checkpoints
from halfpi_hand.limits import POLICY_CHECK_S
from halfpi_hand.policy.gate import decide
from halfpi_hand.policy.source import PolicySource
from halfpi_hand.runs.evidence import workspace_at
from halfpi_hand.watching import batches, limits
from halfpi_hand.watching.authors import Authors
from halfpi_hand.watching.bell import Bell
from halfpi_hand.watching.ledger import Ledger
from halfpi_hand.watching.look import Look, differing
from halfpi_hand.watching.patterns import Patterns

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Surroundings:
    folder: Path
    policy: PolicySource
    checkpoints: Checkpoints
    mask: Callable[[str], str]


class Watch:
    def __init__(self, wanted: FileWatch, around: Surroundings, send: Callable[[Message], Awaitable[None]]) -> None:
        self._wanted, self._around, self._send = wanted, around, send
        self.digest = wanted.digest
        self._file, self._bell = around.folder / wanted.id, Bell(wanted.pack)
        self._wanted_at_ns = time.time_ns() - int(wanted.age_s * 1e9)
        self._patterns = Patterns(wanted.patterns)
        self._problem: str | None = None
        self._awaited, self._noted = "", asyncio.Event()

    def note(self, noted: FilesNoted) -> None:
        if noted.batch == self._awaited:
            self._noted.set()

    async def run(self) -> None:
        """Until cancelled, which is as harmless as a crash."""
        while True:
            try:
                with closing(self._bell):
                    await self._follow()
            except HalfPiError as error:
                await self._tell(f"{error} {error.advice}".strip())
                await asyncio.sleep(POLICY_CHECK_S if isinstance(error, ToolRefused) else limits.CHECK_S)
            except OSError as error:
                await self._tell(f"The Hand cannot record what it sees in {self._around.folder}: {error.strerror}.")
                await asyncio.sleep(limits.POLL_S)
            except Exception as error:  # or Mind, by asking again, would bring down one daemon after another
                log.exception("A watch broke")
                await self._tell(f"The Hand failed unexpectedly ({type(error).__name__}). Its log says more.")
                await asyncio.sleep(limits.CHECK_S)

    async def _follow(self) -> None:
        """Returns if the workspace's name comes to stand for another folder."""
        look = await self._look()
        ledger = await stoppable(lambda _: self._open_ledger(look))
        await self._tell("")
        if ledger.batch:
            await self._deliver(batches.still_allowed(ledger.batch, look))
        before, restless_since = None, None
        while str(look.root) == ledger.root:
            ledger = replace(ledger, files=await asyncio.to_thread(look.reconcile, ledger.files))
            if changed := differing(ledger.files, look.files):
                restless_since = restless_since or time.monotonic()
                moving = changed if before is None else differing(before.files, look.files)
                if due := _due(changed, moving, time.monotonic() - restless_since):
                    ledger, restless_since = await self._report(ledger, look, due, whole=due == changed), None
            else:
                ledger, restless_since = Ledger(ledger.root, look.files, look.at_ns, time.time_ns()), None
                await self._wait_for_news()
            await asyncio.sleep(max(limits.QUIET_S if changed else 0, look.cost_s * limits.REST_FACTOR))
            before, look = look, await self._look()

    def _open_ledger(self, look: Look) -> Ledger:
        ledger = Ledger.load(self._file)
        if ledger is None or ledger.root != str(look.root):
            since_ns = look.at_ns if self._file.exists() else min(self._wanted_at_ns, look.at_ns)
            older = {path: mark for path, mark in look.files.items() if not since_ns < mark.ctime_ns <= time.time_ns()}
            ledger = Ledger(str(look.root), older, since_ns, time.time_ns())
            ledger.save(self._file)
        return ledger

    async def _look(self) -> Look:
        workspace = self._allowed_workspace()
        self._bell.rung.clear()
        look = await stoppable(lambda deadline: Look(workspace, self._patterns, deadline.check))
        self._bell.cover(look.root, look.folders)
        return look

    def _allowed_workspace(self) -> Workspace:
        """A watch shows what list_files would, and is allowed where that is."""
        policy, wanted, name = self._around.policy.current(), self._wanted, self._wanted.workspace
        pack = PackContext(id=wanted.id, name=wanted.pack, digest=wanted.digest, run=wanted.id)
        sent = Call(tool="list_files", args={}, workspace=name, access=Access.READ, pack=pack)
        decision = decide(policy, sent, FrozenCall(sent.tool, "{}", name, sent.access, False))
        if decision.verdict is not Verdict.RUN or not (offered := policy.rules.workspace(name)):
            raise ToolRefused(decision.reason)
        return workspace_at(policy.rules, offered.path)

    async def _wait_for_news(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._bell.patience_s):
                await self._bell.rung.wait()

    async def _report(self, ledger: Ledger, look: Look, due: set[str], *, whole: bool) -> Ledger:
        authors = await self._around.checkpoints.consult(
            lambda records: Authors(records, ledger.since_ns, ledger.at_ns)
        )
        groups = await asyncio.to_thread(batches.by_authors, authors, due, ledger.files, look)
        batch = batches.batch_of(self._wanted.id, groups, ledger.files, look.files, self._around.mask)
        told = {path for paths in groups.values() for path in paths}
        files = {path: mark for path, mark in ledger.files.items() if path not in told}
        files |= {path: look.files[path] for path in told & look.files.keys()}
        after = Ledger(
            ledger.root, files, look.at_ns if whole and told == due else ledger.since_ns, time.time_ns(), batch
        )
        await stoppable(lambda _: after.save(self._file))
        crash_point("hand.noticed")
        await self._deliver(batch)
        return after

    async def _deliver(self, batch: FilesChanged) -> None:
        self._awaited = batch.batch
        self._noted.clear()
        await self._send(batch)
        await self._noted.wait()

    async def _tell(self, problem: str) -> None:
        if problem != self._problem:
            self._problem = problem
            if problem:
                log.warning("No files are watched for pack %s. %s", shown(self._wanted.pack), problem)
            await self._send(WatchState(watch=self._wanted.id, problem=shown(problem)[:2000]))


def _due(changed: set[str], moving: set[str], restless_s: float) -> set[str]:
    if not moving or restless_s >= limits.LONGEST_WAIT_S:
        return changed
    return changed - moving if restless_s >= limits.RESTLESS_S else set()
