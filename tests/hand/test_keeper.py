"""Real keepers, driven as the daemon drives them."""

import asyncio
import os
import shutil
import signal

import psutil
import pytest

from halfpi_hand import limits
from halfpi_hand.keeper import client
from halfpi_hand.keeper.claim import Claim, read_processes, read_result
from halfpi_hand.keeper.client import ForkServer, end_leftovers, follow
from halfpi_hand.keeper.log import LogReader
from halfpi_hand.keeper.processes import living, send
from halfpi_hand.keeper.protocol import End, Identity, Request, Result
from halfpi_hand.keeper.spool import Spool
from halfpi_hand.runs.commands import shell
from tests.gateway.stage import until
from tests.support.keepers import until_let_go

HOLD = "echo $$ >> pids; exec sleep 300"
ESCAPERS = f"""
setsid sh -c '{HOLD}' &
(env -i setsid sh -c '{HOLD}' &)
sh -c 'echo $$ >> pids; kill -STOP $$' &
"""


class Bench:
    def __init__(self, root):
        self.root, self.server = root, ForkServer()
        self.spool = Spool(root / "runs" / "r1")
        self.spool.create()

    async def start(self, command, **fields):
        argv, environment = [shell(), "-c", command], {"PATH": os.defpath}
        request = Request(str(self.spool.folder), argv, str(self.root), environment, 120, ["hunter22"], "[M]", 100)
        await self.server.start(self.spool, request._replace(**fields))

    async def run(self, command, **fields):
        await self.start(command, **fields)
        return await follow(self.spool)

    async def processes(self, count):
        pids = self.root / "pids"
        await until(lambda: pids.exists() and pids.read_text().count("\n") == count)
        return [psutil.Process(int(pid)) for pid in pids.read_text().split()]

    async def move_on(self):
        """Returns the keeper of the run that has ended, which by then waits for another."""
        await until_let_go(self.spool)
        keeper, self.spool = read_processes(self.spool.claim)[0], Spool(self.spool.folder.with_name("next"))
        self.spool.create()
        return keeper

    def keeper(self):
        return psutil.Process(read_processes(self.spool.claim)[0].pid)


@pytest.fixture
async def bench(tmp_path):
    bench = Bench(tmp_path)
    yield bench
    bench.spool.cancel(End.STOPPED)
    await follow(bench.spool)
    bench.server.close(wait_s=30)


@pytest.fixture
def at_boot(monkeypatch):
    """Has the fork server run a line first. Its spare keeper waits for as long as a slow test may take."""

    def add(line):
        monkeypatch.setattr(client, "_BOOT", client._BOOT.replace("; main()", f"; {line}; main()"))

    add("from halfpi_hand import limits; limits.SPARE_KEEPER_S = 600")
    return add


async def test_both_streams_and_the_exit_code_are_kept_and_secrets_never_reach_the_disk(bench):
    result = await bench.run("printf hunt; printf er22; echo ' err' >&2; exit 3")
    assert (result.end, result.exit_code, result.head, result.left_behind) == (End.EXITED, 3, b"[M] err\n", 0)
    assert not any(b"hunter22" in path.read_bytes() for path in bench.spool.folder.iterdir() if path.is_file())


async def test_a_run_is_started_at_most_once(bench):
    await asyncio.gather(*(bench.start("echo x >> tally") for _ in range(5)))
    await until(lambda: not bench.spool.has_keeper())
    assert (await bench.run("echo x >> tally")).exit_code == 0
    assert (bench.root / "tally").read_text() == "x\n"


async def test_a_command_has_no_input_terminal_ignored_signal_or_stray_descriptor(bench):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        script = "cat; (: </dev/tty) 2>/dev/null || echo no tty; ls /proc/$$/fd; grep SigIgn /proc/self/status"
        *lines, ignored = (await bench.run(script)).head.decode().splitlines()
    finally:
        signal.signal(signal.SIGHUP, before)
    assert lines == ["no tty", "0", "1", "2"]
    assert int(ignored.split()[1], 16) % 2**31 == 0  # the C library keeps the next two for itself


async def test_a_keeper_takes_another_run_and_passes_on_nothing_of_the_last(bench, at_boot):
    await bench.run("echo first", environment={"FIRST": "1"}, stdin="input")
    keeper = await bench.move_on()
    result = await bench.run("cat; echo $PPID hunter22 $FIRST; ls /proc/$$/fd; true", secrets=[])
    assert result.head.decode().splitlines() == [f"{keeper.pid} hunter22", "0", "1", "2"]


@pytest.mark.parametrize(
    "change",
    [
        "renice -n 19 -p $PPID",
        "prlimit --pid $PPID --nofile=99",
        "chrt --batch -p 0 $PPID",
        "ionice -c 3 -p $PPID",
        "taskset -cp $(awk '/^Cpus_allowed_list/ {print $2 + 0}' /proc/self/status) $PPID",
        "echo 999 > /proc/$PPID/oom_score_adj",
    ],
)
async def test_what_a_command_does_to_its_parent_does_not_reach_the_next_command(bench, at_boot, change):
    look = "nice; ulimit -n; chrt -p $$ | cut -d: -f2; ionice; nproc; cat /proc/self/oom_score_adj"
    first = await bench.run(f"{look}; ({change}) >/dev/null")
    await bench.move_on()
    assert (first.exit_code, (await bench.run(look)).head) == (0, first.head)


async def test_clearing_up_after_a_run_spares_the_next_run_of_its_keeper(bench, at_boot):
    await bench.run("true")
    first, keeper = bench.spool, await bench.move_on()
    first.claim.write_bytes(first.claim.read_bytes()[:-2])
    await bench.start(HOLD)
    processes = await bench.processes(1)
    assert (bench.keeper().pid, await follow(first), end_leftovers(first)) == (keeper.pid, None, 0)
    assert living(processes) == set(processes)


async def test_a_keeper_told_to_end_while_it_syncs_its_result_takes_no_other_run(bench, at_boot):
    at_boot("from halfpi_hand.keeper.claim import Claim, os; Claim.sync = lambda _: os.kill(os.getpid(), 15)")
    await bench.run("true")
    keeper = await bench.move_on()
    assert int((await bench.run("echo $PPID")).head) != keeper.pid


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
async def test_a_waiting_keeper_that_is_ended_is_replaced(bench, at_boot, number):
    await bench.run("true")
    keeper = psutil.Process((await bench.move_on()).pid)
    keeper.send_signal(number)
    await until(lambda: not keeper.is_running())
    assert (await bench.run("true")).exit_code == 0


async def test_a_run_that_a_dying_keeper_was_handed_is_left_unclaimed_and_can_be_tried_again(bench, at_boot):
    at_boot("from halfpi_hand.keeper import server as s; wait = s._next_request")
    at_boot("s._next_request = lambda line: [wait(line), s.os.kill(s.os.getpid(), 9)]")
    await bench.run("true")
    await bench.move_on()
    assert (await bench.run("echo x >> tally"), bench.spool.claim.exists()) == (None, False)
    await bench.run("echo x >> tally")
    assert (bench.root / "tally").read_text() == "x\n"


async def test_a_waiting_keeper_goes_with_its_fork_server(bench, at_boot):
    await bench.run("true")
    keeper = psutil.Process((await bench.move_on()).pid)
    bench.server._process.kill()
    await until(lambda: not living([keeper]))


@pytest.mark.slow
async def test_a_keeper_that_gets_no_other_run_exits(bench):
    await bench.run("true")
    await until(lambda: not psutil.Process(bench.server._process.pid).children())


async def test_the_keeper_imports_nothing_from_the_workspace(bench, monkeypatch):
    (bench.root / "psutil.py").write_text("raise SystemExit")
    monkeypatch.chdir(bench.root)
    monkeypatch.setenv("PYTHONPATH", str(bench.root))
    assert (await bench.run("true")).exit_code == 0


async def test_cancel_ends_children_that_escape_stop_or_ignore_term(bench):
    await bench.start(
        f"{ESCAPERS} (trap '' TERM; exec sh -c '{HOLD}') & trap 'echo tidied' TERM; echo $$ >> pids; wait"
    )
    processes = await bench.processes(5)
    bench.spool.cancel(End.CANCELLED)
    result = await follow(bench.spool)
    assert (result.end, result.survivors, living(processes)) == (End.CANCELLED, 0, set())
    assert b"tidied" in result.head


async def test_a_cancel_that_comes_first_prevents_the_start(bench):
    bench.spool.cancel(End.STOPPED)
    assert (await bench.run("touch ran")).end is End.STOPPED
    assert not (bench.root / "ran").exists()


async def test_the_deadline_holds_without_the_daemon_and_the_fork_server(bench):
    await bench.start("sleep 300", timeout_s=0.3)
    psutil.Process(bench.server._process.pid).kill()
    bench.server.close(wait_s=30)
    await until(lambda: read_result(bench.spool.claim))
    assert (await follow(bench.spool)).end is End.TIMED_OUT


async def test_children_left_behind_are_ended_when_the_shell_exits(bench):
    await bench.start(f"{ESCAPERS} until [ -e go ]; do sleep 0.01; done")
    processes = await bench.processes(3)
    (bench.root / "go").touch()
    result = await follow(bench.spool)
    assert (result.exit_code, result.left_behind, living(processes)) == (0, 3, set())


async def test_the_fork_server_ends_what_a_killed_keeper_leaves(bench):
    await bench.start(ESCAPERS + HOLD)
    processes = await bench.processes(4)
    bench.keeper().kill()
    assert await follow(bench.spool) is None
    assert living(processes) == set()


async def test_leftovers_are_recognised_when_both_are_killed(bench):
    await bench.start(f"(setsid sh -c '{HOLD}' &); (env -i sh -c '{HOLD}' &); exec env -i sh -c '{HOLD}'")
    processes = await bench.processes(3)
    bench.server._process.kill()
    bench.server.close(wait_s=30)
    bench.keeper().kill()
    assert await follow(bench.spool) is None
    assert len(living(processes)) == 3
    assert (end_leftovers(bench.spool), living(processes)) == (0, set())


async def test_a_keeper_that_is_stopped_carries_on_and_one_told_to_end_takes_its_command_along(bench):
    await bench.start(HOLD)
    processes = await bench.processes(1)
    bench.keeper().suspend()
    bench.keeper().terminate()
    assert ((await follow(bench.spool)).end, living(processes)) == (End.SIGNALLED, set())


async def test_a_fork_server_that_is_stopped_holds_up_no_command(bench):
    await bench.start(HOLD)
    bench.keeper().parent().suspend()
    bench.spool.cancel(End.CANCELLED)
    bench.spool = Spool(bench.root / "runs" / "r2")
    bench.spool.create()
    assert (await bench.run("true")).exit_code == 0


async def test_a_command_whose_folder_is_deleted_is_ended(bench):
    await bench.start(HOLD, timeout_s=3600)
    processes = await bench.processes(1)
    shutil.rmtree(bench.spool.folder)
    await until(lambda: not living(processes))


async def test_a_shell_is_signalled_before_its_child_so_that_it_starts_nothing_more(bench, monkeypatch):
    await bench.start(f"echo $$ >> pids; (echo $BASHPID >> pids; sh -c '{HOLD}'; touch late); touch late")
    family, signalled = await bench.processes(3), []
    monkeypatch.setattr(psutil.Process, "send_signal", lambda process, number: signalled.append(process))
    send(reversed(family), signal.SIGTERM)
    assert signalled == family


@pytest.mark.slow
async def test_a_flood_keeps_both_ends_within_the_quota(bench):
    result = await bench.run("echo first; head -c 30000000 /dev/zero; echo last")
    assert (result.size, result.head[:6], result.tail[-5:]) == (30_000_011, b"first\n", b"last\n")
    segment, log = limits.LOG_SEGMENT_BYTES, LogReader(bench.spool.folder)
    assert len(list(bench.spool.folder.glob("log.*"))) == limits.LOG_HEAD_SEGMENTS + limits.LOG_TAIL_SEGMENTS
    assert log.read(segment - 2, 4) == (segment - 2, bytes(4))
    assert log.read(2 * segment - 2, 4) == (2 * segment - 2, bytes(2))
    assert log.read(2 * segment, 4) == (9 * segment, bytes(4))
    assert log.read(result.size - 5, 99) == (result.size - 5, b"last\n")


async def test_a_missing_folder_is_a_result(bench):
    result = await bench.run("true", cwd="/no/such/folder")
    assert result.end is End.UNSTARTABLE and "/no/such/folder" in result.error


async def test_a_keeper_of_another_version_claims_nothing(bench, monkeypatch):
    monkeypatch.setattr(client, "VERSION", 0)
    with pytest.raises(OSError, match="Protocol not supported"):
        await bench.start("true")
    assert not bench.spool.claim.exists()


async def test_a_half_written_result_reads_as_none(bench):
    await bench.run("echo whole")
    bench.spool.claim.write_bytes(bench.spool.claim.read_bytes()[:-2] + bytes(2))
    assert read_result(bench.spool.claim) is None


def test_a_claim_is_not_touched_again_once_its_result_can_be_read(tmp_path, monkeypatch):
    path, truncate, seen = tmp_path / "claim", os.ftruncate, []
    claim, result = Claim(path, Identity(1, 1), 50_000), Result(End.STOPPED, head=b"out")
    monkeypatch.setattr(os, "ftruncate", lambda *args: seen.append(read_result(path)) or truncate(*args))
    claim.record_result(result)
    assert (seen, read_result(path)) == ([None], result) and path.stat().st_size < 1000
