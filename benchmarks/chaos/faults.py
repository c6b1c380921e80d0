"""The faults. Each returns whether it struck a turn that was accepted and not yet finished."""

import time
from contextlib import suppress
from pathlib import Path

import psutil

from halfpi_hand.files import HandFiles
from halfpi_hand.keeper.claim import read_processes, read_result
from halfpi_hand.keeper.protocol import RUN_VARIABLE
from halfpi_hand.keeper.spool import spools
from tests.support.relay import Relay

WEIGHTS = {
    "kill Mind": 4,
    "kill a Hand": 5,
    "kill a Face": 3,
    "kill a keeper": 1,
    "cut a link": 4,
    "delay a link": 2,
    "silence a link": 1,
}


class Relays:
    """One device's relays to each Mind, which fail together."""

    def __init__(self, minds):
        self._relays = [Relay(mind.port) for mind in minds]
        self.url = ",".join(relay.url for relay in self._relays)

    @property
    def links(self):
        return sorted((link for relay in self._relays for link in relay.links), key=lambda link: link.open)

    def __getattr__(self, method):
        return lambda *args, **options: [getattr(relay, method)(*args, **options) for relay in self._relays]


class Faults:
    weights = WEIGHTS

    def __init__(self, world, face_relay, conversations, random):
        self.world, self.face_relay, self.conversations, self.random = world, face_relay, conversations, random
        self.keeperless = set()
        """The runs whose keeper was killed: the only ones that may be lost."""
        self.orphans = set()
        """The children of killed Hands: fork servers, which nothing else ties to this world."""
        self._delays_end = {}

    def strike(self, kind):
        self._end_delays(time.monotonic())
        return getattr(self, kind.lower().replace(" ", "_"))()

    def heal(self):
        self._end_delays(float("inf"))  # silent links are left for the product to notice

    def judge(self, verdict):
        """Add the checks that only these faults need."""

    def report(self):
        return ()

    def kill_mind(self):
        struck = self._busy()
        self.world.mind.restart()
        return struck

    def kill_a_hand(self):
        hand = self._hand()
        struck = self._busy(hand)
        self.orphans.update(psutil.Process(hand.process.pid).children())
        hand.kill()
        time.sleep(self.random.choice([0, 0, 0.5]))
        links = len(hand.relay.links)
        hand.start(wait=False)
        while len(hand.relay.links) == links and hand.alive:  # until it dials, so that the next kill finds it at work
            time.sleep(0.02)
        return struck

    def kill_a_face(self):
        busy = [each for each in self.conversations if each.busy and each.process.poll() is None]
        if busy:
            self.random.choice(busy).process.kill()
        return bool(busy)

    def kill_a_keeper(self):
        commands = {process: run for process in self.world.strays() if (run := _run_of(process))}
        for command, run in commands.items():
            with suppress(psutil.Error):
                keeper = command.parent()
                if keeper and "halfpi_hand.keeper" in " ".join(keeper.cmdline()) and _keeps_a_run(keeper):
                    self.keeperless.add(run)
                    keeper.kill()
                    self.keeperless.update(self._runs_left_by(keeper))  # it may just have taken another
                    return self._busy()
        return False

    def cut_a_link(self):
        relay, struck = self._relay()
        relay.cut()
        return struck

    def delay_a_link(self):
        relay, struck = self._relay()
        relay.delay(self.random.uniform(0.05, 0.5))
        self._delays_end[relay] = time.monotonic() + self.random.uniform(1, 3)
        return struck

    def silence_a_link(self):
        relay, struck = self._relay()
        relay.silence(**self.random.choice([{}, {"up": False}, {"down": False}]))
        return struck

    def _runs_left_by(self, keeper):
        for hand in self.world.hands.values():
            for spool in spools(HandFiles(hand.folder).spools):
                claimant, _ = read_processes(spool.claim)
                if claimant and claimant.pid == keeper.pid and not read_result(spool.claim):
                    yield spool.folder.name

    def _end_delays(self, now):
        for relay in [relay for relay, end in self._delays_end.items() if end <= now]:
            relay.delay(0)
            del self._delays_end[relay]

    def _hand(self):
        return self.random.choice(list(self.world.hands.values()))

    def _relay(self):
        """A Hand's or the Faces', and whether an unfinished turn depends on a link that is open through it."""
        hand = self._hand() if self.random.random() < 0.75 else None
        relay = hand.relay if hand else self.face_relay
        return relay, self._busy(hand) and any(link.open for link in relay.links[-50:])

    def _busy(self, hand=None):
        return any(each.busy and hand in (None, each.hand) for each in self.conversations)


def _run_of(process):
    with suppress(psutil.Error, KeyError):
        return Path(process.environ()[RUN_VARIABLE]).name
    return None


def _keeps_a_run(keeper):
    """A run's keeper is forked from the fork server, which has the same command line."""
    return keeper.parent().cmdline() == keeper.cmdline()
