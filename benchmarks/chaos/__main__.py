"""uv run python -m benchmarks.chaos --faults 1000

The seed fixes the work and the order of the faults. Where each one lands is up to the scheduler.
CHAOS_LOGS=1 prints the end of each process's log.
"""

import argparse
import io
import os
import random
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, redirect_stdout, suppress
from pathlib import Path

import halfpi_face
from benchmarks.chaos.faults import Faults, Relays
from benchmarks.chaos.takeovers import Split, Takeovers
from benchmarks.chaos.verdict import judge
from benchmarks.chaos.work import Conversation
from gateway_core import set_url
from gateway_core.wire import Kind
from tests.support.minds import TwoMinds
from tests.support.postgresql import Server
from tests.support.world import Face, World

HEALING_S = 180
REPORTED = ["turns", "effects", "lost runs", "lost turns", "repeated effects", "missing effects", "failed runs"]
REPORTED += ["runs lost without cause", "event gaps", "miscounted turns", "processes left"]


def run(world, face_relay, options):
    face = Face(world, "askers")
    world.wait_for(halfpi_face.join(world.call("invite", "face", "askers", url=face_relay.url).ticket, face.home))
    hands = [add_hand(world, name, options.without_journal_check) for name in ("study", "attic")]
    conversations = [
        Conversation(world, face, hands[n % 2], f"c{n}", options.seed) for n in range(options.conversations)
    ]
    done = threading.Event()
    approver = threading.Thread(target=approve_everything, args=(world, done), daemon=True)
    for each in (approver, *conversations):
        each.start()
    faults = (Faults if options.minds == 1 else Takeovers)(
        world, face_relay, conversations, random.Random(options.seed)
    )
    struck, splits = Counter(), []
    try:
        strike(faults, struck, options)
    except Split as split:
        splits.append(str(split))
        for mind in world.minds:
            mind.kill()
        for mind in world.minds:
            mind.start()
    faults.heal()
    for conversation in conversations:
        conversation.stop_asking()
    deadline = time.monotonic() + HEALING_S
    for conversation in conversations:
        conversation.join(max(0, deadline - time.monotonic()))
    done.set()
    approver.join()
    verdict = judge(world, conversations, faults.keeperless, faults.orphans)
    verdict.problems += splits
    faults.judge(verdict)
    return faults, struck, verdict


def replaced_by(script):
    return lambda program, *args: [sys.executable, str(Path(__file__).with_name(script)), *args]


def add_hand(world, name, forgetful):
    hand = world.add_hand(name, start=False)
    hand.relay = Relays(world.minds)
    set_url(hand.folder, Kind.HAND, hand.relay.url)
    if forgetful:
        hand.argv = replaced_by("forgetful_hand.py")
    hand.start()
    return hand


def strike(faults, struck, options):
    order = random.Random(options.seed)
    weights = {kind: weight for kind, weight in faults.weights.items() if kind in (options.only or [kind])}
    deadline = time.monotonic() + 60 + 10 * options.minds * options.faults
    while struck.total() < options.faults:
        if time.monotonic() > deadline:
            sys.exit(f"Only {struck.total()} faults found a turn to strike: the work has stalled.")
        time.sleep(order.uniform(0.1, 1.2))
        (kind,) = order.choices(list(weights), list(weights.values()))
        struck[kind] += faults.strike(kind)
        if sys.stderr.isatty():
            print(f"\r{struck.total()} faults", end="", file=sys.stderr)


def approve_everything(world, done):
    while not done.wait(0.1):
        with suppress(halfpi_face.FaceError, TimeoutError):
            for approval in world.call("approvals"):
                world.call("approve", approval.id)


def parse():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--faults", type=int, default=40, help="how many must strike an unfinished turn")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--conversations", type=int, default=12)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite", help="on a scratch server")
    parser.add_argument("--minds", type=int, choices=[1, 2], default=1, help="2 adds takeovers and restarts PostgreSQL")
    parser.add_argument("--only", action="append", metavar="FAULT", choices=Takeovers.weights, help="no other fault")
    parser.add_argument("--without-journal-check", action="store_true", help="break the Hands, so that the run fails")
    parser.add_argument("--without-fence", action="store_true", help="break the two Minds, so that the run fails")
    options = parser.parse_args()
    if options.minds == 2 and options.database != "postgresql":
        parser.error("two Minds need --database postgresql")
    if options.minds == 1 and (options.without_fence or set(options.only or ()) - set(Faults.weights)):
        parser.error("that needs --minds 2")
    return options


def set_up(stack, options):
    server = stack.enter_context(closing(Server())) if options.database == "postgresql" else None
    if options.minds == 1:
        return stack.enter_context(World(server and server.create_database())).start(hand=False)
    world = stack.enter_context(TwoMinds(server))
    for mind in world.minds:
        mind.argv = replaced_by("unfenced_mind.py" if options.without_fence else "hangable_mind.py")
    return world.start(hand=False)


def main():
    options, started, out = parse(), time.monotonic(), sys.stdout
    with redirect_stdout(sys.stderr if os.environ.get("CHAOS_LOGS") else io.StringIO()), ExitStack() as stack:
        world = set_up(stack, options)  # it prints its logs at the end
        faults, struck, verdict = run(world, stack.enter_context(closing(Relays(world.minds))), options)
        reported = REPORTED + (["stale commits", "slow takeovers"] if options.minds == 2 else [])
        rows = [(kind, struck[kind]) for kind in faults.weights] + [("faults", struck.total())]
        for name, count in rows + [(name, verdict.counts[name]) for name in reported]:
            print(f"{name:<26}{count:>6}", file=out)
        summary = f"seed {options.seed}, {time.monotonic() - started:.0f} s"
        print(*faults.report(), *verdict.problems[:20], summary, sep="\n", file=out)
    sys.exit(1 if verdict.problems else 0)


if __name__ == "__main__":
    main()
