"""A command with no model: from a client that is connected already, and as the whole of `halfpi exec`."""

from functools import partial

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
                ours, theirs = await interleaved(bench.size(300, 20), *actions, warm_up=5)
        yield times_row(measure, ours, "`ssh true` over ControlMaster", theirs, 3)


async def whole_process(bench):
    """At the default level, `write`, so the Hand also takes a checkpoint of its workspace, which is empty."""
    with bench.world() as world:
        actions = partial(world.face.cli, "exec", "study", "--", "true"), partial(bench.ssh.run, "fresh", "true")
        ours, theirs = await interleaved(bench.size(40, 3), *actions, warm_up=2)
    yield times_row("`halfpi exec study -- true`, whole process", ours, "a fresh `ssh true`", theirs, 2)
