"""The faults of two Minds on one PostgreSQL server, and the time from each until turns move again."""

import signal
import statistics
import time
from collections import defaultdict

from benchmarks.chaos import faults
from tests.support.model_server import call, say
from tests.support.world import until

PROMISED_S = 15
STEPPING_DOWN_S = 20


class Split(Exception):
    """A deposed Mind has stayed active, so the run cannot go on."""


class Takeovers(faults.Faults):
    weights = faults.WEIGHTS | {
        "kill Mind": 1,
        "kill Mind for long": 1,
        "stop Mind": 1,
        "freeze Mind": 1,
        "freeze Mind in a write": 1,
        "freeze Mind briefly": 1,
        "hang Mind": 1,
        "cut Mind off": 1,
        "restart PostgreSQL": 1,
    }

    def __init__(self, *args):
        super().__init__(*args)
        self.times, self.reconnections = defaultdict(list), defaultdict(list)

    def kill_mind(self):
        """It starts again at once, and races the standby."""
        return self._depose("killed, and started again", lambda mind: mind.restart(wait=False), lambda mind: None)

    def kill_mind_for_long(self):
        return self._depose("killed", lambda mind: mind.kill(), lambda mind: mind.start())

    def stop_mind(self):
        def start_again(mind):
            mind.wait()
            mind.start()

        return self._depose("stopped", lambda mind: mind.process.send_signal(signal.SIGTERM), start_again)

    def freeze_mind(self):
        return self._depose("frozen", lambda mind: mind.freeze(), lambda mind: mind.thaw())

    def freeze_mind_in_a_write(self):
        active, _ = self.world.roles()
        if not any(self._caught_writing(active) for _ in range(200)):
            return False
        return self._recover("frozen in a write", active, self._busy(), time.monotonic(), lambda mind: mind.thaw())

    def freeze_mind_briefly(self):
        """For about as long as its lease, so that it may wake just before or just after it has lost it."""
        (active, _), struck = self.world.roles(), self._busy()
        active.freeze()
        time.sleep(self.random.uniform(3, 7))
        active.thaw()
        self._until_turns_move()
        return struck

    def hang_mind(self):
        hang, free = (lambda mind, how=how: mind.process.send_signal(how) for how in (signal.SIGUSR1, signal.SIGUSR2))
        return self._depose("its event loop stuck", hang, free)

    def cut_mind_off(self):
        return self._depose("cut off from PostgreSQL", lambda mind: mind.cut_off(), lambda mind: mind.reconnect())

    def restart_postgresql(self):
        struck = self._busy()
        self.heal()
        self.world.server.stop(crash=self.random.random() < 0.5)
        time.sleep(self.random.choice([0, 0, 2, 8]))
        self.world.server.start()
        return self._recover("PostgreSQL is back", self.world.mind, struck, time.monotonic(), lambda mind: None)

    def judge(self, verdict):
        for token, number in self.world.stale_commits():
            verdict.flag("stale commits", f"commit {number} was made in the term {token}, after a later term's")
        for cause, times in self.times.items():
            for seconds in (seconds for seconds in times if seconds > PROMISED_S):
                verdict.flag("slow takeovers", f"{cause}: {seconds:.1f} s")

    def report(self):
        for title, table in (("s until devices are back", self.reconnections), ("s until new turns ended", self.times)):
            yield f"{title:<26}{'count':>6}{'median':>8}{'worst':>8}"
            for cause, times in sorted(table.items()):
                yield f"{cause:<26}{len(times):>6}{statistics.median(times):>8.1f}{max(times):>8.1f}"

    def _depose(self, cause, fault, repair):
        self.heal()
        (active, _), struck, since = self.world.roles(), self._busy(), time.monotonic()
        fault(active)
        if cause == "stopped":
            until(lambda: not active.active, "Mind to begin to stop")
        return self._recover(cause, active, struck, since, repair)

    def _recover(self, cause, mind, struck, since, repair):
        self.heal()
        until(lambda: all(hand.online for hand in self.world.call("hands")), "the Hands to be back")
        self.reconnections[cause].append(time.monotonic() - since)
        self._until_turns_move()
        self.times[cause].append(time.monotonic() - since)
        repair(mind)
        deadline = time.monotonic() + STEPPING_DOWN_S
        while all(each.active for each in self.world.minds):
            if time.monotonic() > deadline:
                raise Split(f"two active Minds: {mind.name} was {cause}, and has not stepped down")
            time.sleep(0.2)
        for each in self.world.minds:
            each.line.links[:] = [link for link in each.line.links if link.open]  # they keep what passed
        return struck

    def _until_turns_move(self):
        """A whole new turn on each Hand, so the Face and the Hands have all found the active Mind."""
        steps = call("list_files", pattern="nothing"), say("there")
        for turn in [self.world.begin(*steps, hand=name) for name in self.world.hands]:
            card = self.world.result(turn)
            assert [run.status for run in card.runs] == ["succeeded"], card

    def _caught_writing(self, mind):
        mind.freeze()
        if not (caught := self.world.is_in_a_write()):
            mind.thaw()
            time.sleep(0.02)
        return caught
