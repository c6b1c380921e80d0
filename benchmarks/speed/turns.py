"""A whole turn: from a connected Face, through two model calls and a `read_file` on a Hand, to the card."""

import asyncio
import signal
import time
from contextlib import asynccontextmanager
from functools import partial

from benchmarks.speed import crowding, model
from benchmarks.speed.bench import interleaved, timed
from benchmarks.speed.errors import BenchError
from benchmarks.speed.table import Row, spread, times_row

CONVERSATIONS = 50
REQUEST = "What does the note say?"


@asynccontextmanager
async def asking(world):
    """A Face of a world whose Hand has the file."""
    (world.hand.work / model.FILE).write_text(model.CONTENT)
    async with world.face.connect() as face:
        yield face


async def take_turn(face, conversation=None):
    check(await (await face.ask(REQUEST, conversation=conversation)).result())


def check(card):
    if (card.status, card.text, [run.status for run in card.runs]) != ("succeeded", model.ANSWER, ["succeeded"]):
        raise BenchError(f"A turn went wrong: {card.model_dump_json(exclude_defaults=True)}")


def ssh_cat(bench, world):
    if bench.ssh.run("shared", "cat", world.hand.work / model.FILE).decode() != model.CONTENT:
        raise BenchError("`ssh cat` gave something other than the file.")


async def whole_turn(bench):
    with bench.world() as world:
        async with asking(world) as face:
            actions = partial(take_turn, face), partial(ssh_cat, bench, world)
            ours, theirs = await interleaved(bench.size(500, 20), *actions, warm_up=10)
    yield times_row("A whole turn", ours, "`ssh cat` over ControlMaster", theirs, 2)


async def rate(bench):
    """In each round 50 new conversations take their turns side by side, and then ssh runs as often in a loop."""
    each, ours, theirs, took_s = bench.size(5, 2), [], [], 0

    async def converse(face, name):
        for _ in range(each):
            ours.append(await timed(partial(take_turn, face, name)))

    with bench.world() as world:
        async with asking(world) as face:
            await asyncio.gather(*(take_turn(face) for _ in range(CONVERSATIONS)))
            for round in range(bench.size(4, 1)):
                began = time.perf_counter()
                await asyncio.gather(*(converse(face, f"c{round}-{number}") for number in range(CONVERSATIONS)))
                took_s += time.perf_counter() - began
                theirs += [await timed(partial(ssh_cat, bench, world)) for _ in range(CONVERSATIONS * each)]
    our_rate, their_rate = len(ours) / took_s, len(theirs) / sum(theirs)
    yield Row(
        f"Turns a second, {CONVERSATIONS} conversations",
        f"{our_rate:.0f} a second, each {spread(ours)}",
        "≥ 0.8 ×",
        our_rate >= 0.8 * their_rate,
        f"that command in a loop: {their_rate:.0f} a second, each {spread(theirs)}",
        our_rate / their_rate,
    )


async def long_conversation(bench):
    """The ten turns around the 200th of one conversation take turns with those around the 10th of another."""
    length, late, early = bench.size(200, 30), [], []
    with bench.world() as world:
        async with asking(world) as face:
            for round in range(bench.size(5, 1)):
                long, short = (partial(take_turn, face, f"{kind}-{round}") for kind in ("long", "short"))
                await interleaved(length - 5, long, warm_up=0)
                await interleaved(5, short, warm_up=0)
                times = await interleaved(10, long, short, warm_up=0)
                late, early = late + times[0], early + times[1]
    yield times_row(f"Turn {length} of a conversation", late, "turn 10", early, 1.5)


async def large_store(bench):
    """Two Minds take turns."""
    stored = bench.size(100_000, 2000)
    with bench.world() as full, bench.world() as empty:
        async with asking(full) as face:
            for _ in range(crowding.TURNS_PER_CONVERSATION):
                await take_turn(face, "pattern")
            await face.search("note")  # which brings the index up to date
        full.mind.kill(signal.SIGTERM)
        crowding.multiply(full.mind.folder, stored)
        full.mind.start()
        full.hand.restart()
        async with asking(full) as first, asking(empty) as second:
            actions = partial(take_turn, first), partial(take_turn, second)
            ours, theirs = await interleaved(bench.size(500, 20), *actions, warm_up=10)
    yield times_row(f"A turn with {stored:,} others stored", ours, "with none", theirs, 1.2)
