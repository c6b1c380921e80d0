"""What Mind costs while nothing happens."""

import asyncio
import resource
import time
from contextlib import suppress

import psutil

from benchmarks.speed.errors import BenchError
from benchmarks.speed.table import MIB, Row
from benchmarks.speed.turns import asking, take_turn
from gateway_core import GatewayError, Identity, Ticket, dial, redeem
from gateway_core.wire import Advert, Kind, WorkspaceInfo

TOOLS = ("read_file", "write_file", "edit_file", "list_files", "grep", "exec_command")
JOINING_AT_ONCE = 20
SETTLING_S = 25
"""Until the work that follows a turn, such as indexing it, is over."""


async def cpu_percent(processes, seconds):
    """Of one core, that those psutil processes use together in the next seconds."""

    def used():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    before, began = used(), time.monotonic()
    await asyncio.sleep(seconds)
    return 100 * (used() - before) / (time.monotonic() - began)


async def mind(bench):
    """It has taken turns before, so all that a turn needs is loaded."""
    devices, seconds = bench.size(1000, 50), bench.size(20, 2)
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4096, most) if most > 0 else 4096, most))
    with bench.world() as world:
        process = psutil.Process(world.mind.process.pid)
        async with asking(world) as face, asyncio.TaskGroup() as tasks:
            for _ in range(20):
                await take_turn(face)
            await asyncio.sleep(bench.size(SETTLING_S, 1))
            few = await cpu_percent([process], seconds)
            staying, numbers = [], range(devices - 2)
            for start in numbers[::JOINING_AT_ONCE]:
                links = await asyncio.gather(*(_join(face, n) for n in numbers[start : start + JOINING_AT_ONCE]))
                staying += [tasks.create_task(_stay(link)) for link in links]
            await asyncio.sleep(bench.size(6, 1))
            many = await cpu_percent([process], seconds / 2)
            memory = sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / MIB
            if gone := sum(task.done() for task in staying):
                raise BenchError(f"{gone} of the devices lost their links.")
            for task in staying:
                task.cancel()
    result = f"{memory:.0f} MiB; their heartbeats take {many:.1f}% of a core"
    yield Row(f"Mind's idle memory, {devices:,} connected devices", result, "≤ 200 MiB", memory <= 200)
    yield Row("Mind's idle CPU, with a Hand and a Face", f"{few:.2f}%", "< 0.5%", few < 0.5)


async def _join(face, number):
    """A device with a key and a link of its own. Every other one is a Hand."""
    kind = Kind.HAND if number % 2 else Kind.FACE
    invitation = await face.invite(kind, f"device-{number}")
    link, _ = await dial(await redeem(Ticket.parse(invitation.ticket), Identity.generate()))
    if kind is Kind.HAND:
        work = WorkspaceInfo(name="work", path="/work", sandboxed=True)
        await link.send(Advert(journal=f"j{number}", os="Linux", workspaces=[work], tools=TOOLS, max_access="read"))
    return link


async def _stay(link):
    try:
        with suppress(GatewayError):
            while True:
                await link.receive()
    finally:
        await link.close()
