"""A command with no model: from a client that is connected already, and as the whole of `halfpi exec`."""

from collections import Counter
from dataclasses import replace
from functools import partial

import psutil

from benchmarks.speed.bench import interleaved
from benchmarks.speed.errors import BenchError
from benchmarks.speed.table import Row, times_row

BACK_ENDS = {"bubblewrap": "bubblewrap", "landlock": "Landlock"}


async def run_true(face):
    run = await face.exec("study", "true", access="read")
    if run.exit_code != 0:
        raise BenchError(f"A command went wrong: {run.model_dump_json(exclude_defaults=True)}")


async def sandboxed(bench):
    """The Hands allow nothing above `read`, so a command that was not sandboxed would be refused."""
    for setting, name in BACK_ENDS.items():
        measure = f"A `read` command from a connected client, {name}"
        with bench.world(max_access="read", policy=f'sandbox = "{setting}"') as world:
            async with world.face.connect() as face:
                if (await face.hands())[0].sandbox != setting:
                    yield Row(measure, "not measured: it does not work on this machine", "≤ 3 ×", holds=False)
                    continue
                actions = partial(run_true, face), partial(bench.ssh.run, "shared", "true")
                await interleaved(5, *actions, warm_up=0)
                before = _processor_s(world)
                ours, theirs = await interleaved(bench.size(300, 20), *actions, warm_up=0)
                used = _processor_s(world) - before
        row = times_row(measure, ours, "`ssh true` over ControlMaster", theirs, 3)
        shares = ", ".join(f"{who} {seconds * 1000 / len(ours):.1f}" for who, seconds in used.items())
        yield replace(row, result=f"{row.result}; processor ms: {shares}")


def _processor_s(world):
    """A process's time includes that of its children that have ended, such as a keeper's sandboxes and shells."""
    mind, hand = (psutil.Process(each.process.pid) for each in (world.mind, world.hand))
    keepers = sum(sum(each.cpu_times()[:4]) for each in hand.children(recursive=True))
    return Counter({"Mind": sum(mind.cpu_times()[:2]), "Hand": sum(hand.cpu_times()[:2]), "keeper and shell": keepers})


async def whole_process(bench):
    """At the default level, `write`, so the Hand also takes a checkpoint of its workspace, which is empty."""
    with bench.world() as world:
        actions = partial(world.face.cli, "exec", "study", "--", "true"), partial(bench.ssh.run, "fresh", "true")
        ours, theirs = await interleaved(bench.size(40, 3), *actions, warm_up=2)
    yield times_row("`halfpi exec study -- true`, whole process", ours, "a fresh `ssh true`", theirs, 2)
