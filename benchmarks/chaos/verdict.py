"""The checks after healing. Effects are counted in the files; the cards only say which runs were lost."""

import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from halfpi_hand.keeper.processes import living

SETTLING_S = 60


@dataclass
class Verdict:
    counts: Counter = field(default_factory=Counter)
    problems: list = field(default_factory=list)

    def flag(self, kind, detail):
        self.counts[kind] += 1
        self.problems.append(f"{kind}: {detail}")


def judge(world, conversations, keeperless, orphans):
    verdict = Verdict()
    _eventually(lambda: not [run for run in world.call("runs", limit=1000) if not run.status.ended])
    for conversation in conversations:
        _judge_effects(world, conversation, keeperless, verdict)
        events = world.call("events", conversation.name)
        if [event.seq for event in events] != list(range(1, len(events) + 1)):
            verdict.flag("event gaps", conversation.name)
        accepted, ended = (sum(event.type == type for event in events) for type in ("turn.accepted", "turn.ended"))
        if not accepted == ended == len(conversation.jobs):
            verdict.flag(
                "miscounted turns", f"{conversation.name}: {len(conversation.jobs)} asked, {accepted}, {ended}"
            )
        verdict.problems += conversation.problems
    _eventually(lambda: not _leftovers(world, orphans))
    for process in _leftovers(world, orphans):
        verdict.flag("processes left", process)
    return verdict


def _judge_effects(world, conversation, keeperless, verdict):
    written = Counter(conversation.written())
    for job in conversation.jobs:
        verdict.counts["turns"] += 1
        if not (job.answered and job.card and job.card["status"] == "succeeded"):
            verdict.flag("lost turns", f"{job.name}: {job.card and job.card['error']}")
            continue
        runs = world.call("card", job.card["turn"]).runs
        if len(runs) != len(job.lines):
            verdict.flag("miscounted turns", f"{job.name}: {len(job.lines)} calls, {len(runs)} runs")
            continue
        for line, run in zip(job.lines, runs, strict=True):
            verdict.counts["effects"] += 1
            verdict.counts["lost runs"] += run.status == "lost"
            if run.status == "lost" and run.id not in keeperless:
                verdict.flag("runs lost without cause", f"{line}: {run.remark}")
            elif run.status not in ("lost", "succeeded"):
                verdict.flag("failed runs", f"{line}: {run.status}, {run.remark}")
            elif run.status != "lost" and not written[line]:
                verdict.flag("missing effects", line)
    for line, times in written.items():
        if times > 1:
            verdict.flag("repeated effects", f"{line}, {times} times")


def _leftovers(world, orphans):
    """Processes with one of this world's homes or runs in their environment, and keepers, that have no more work."""
    daemons = {daemon.process.pid for daemon in (*world.minds, *world.hands.values())}
    found, orphans = [], living(orphans)
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            marked = any(str(world.root) in value for value in process.environ().values())
            keeping = "halfpi_hand.keeper" in " ".join(process.cmdline()) and _has_a_file_in(process, world.root)
            if (marked or keeping or process in orphans) and process.pid not in daemons:
                found.append(f"{process.pid} {' '.join(process.cmdline())[:80]}")
    return found


def _has_a_file_in(process, folder):
    return any(file.path.startswith(str(folder)) for file in process.open_files())


def _eventually(condition):
    deadline = time.monotonic() + SETTLING_S
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.2)
