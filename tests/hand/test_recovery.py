"""Whichever process dies, an effect happens once, or the run is lost and says so."""

import asyncio
import re
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import psutil
import pytest

from gateway_core.wire import Output, Report, Started
from halfpi_hand.keeper.claim import read_processes
from halfpi_hand.keeper.processes import living
from tests.gateway.stage import until
from tests.support.fake_mind import call, sh

TALLY = sh("echo x >> tally; echo done")
GROW = call("edit_file", path="tally", old="end", new="x\nend")
SLOW = sh("echo x >> tally; echo began; echo $$ > pid; until [ -e go ]; do sleep 0.01; done; echo done; exit 7")
COMMAND_POINTS = ["received", "spooled", "journalled", "spawned", "started", "executed", "finished", "reported"]


async def crash_at(point, mind, hand, what):
    await hand.start(HALFPI_CRASH_AT=f"hand.{point}")
    await mind.dispatch("r1", what)
    if point.startswith("ack"):
        await mind.outcome("r1")
    assert await asyncio.wait_for(hand.process.wait(), 60) == -signal.SIGKILL


async def begin_slowly(mind, hand):
    await mind.dispatch("r1", SLOW)
    await mind.take(Output, run="r1")
    return [psutil.Process(int(await hand.line("pid")))]


@pytest.mark.parametrize("point", [*COMMAND_POINTS, "acking", "acked"])
async def test_a_command_runs_once_wherever_the_daemon_dies(mind, paired, point):
    await crash_at(point, mind, paired, TALLY)
    await paired.start()
    outcome = await mind.run(TALLY, "r1")
    assert (outcome.status, outcome.output, paired.text("tally")) == ("succeeded", "done\n", "x\n")


@pytest.mark.parametrize("point", ["journalled", "intended", "executed", "finished"])
async def test_a_file_changes_once_wherever_the_daemon_dies(mind, paired, point):
    (paired.work / "tally").write_text("end")
    await crash_at(point, mind, paired, GROW)
    await paired.start()
    outcome = await mind.run(GROW, "r1")
    assert (outcome.status, [file.path for file in outcome.changed]) == ("succeeded", ["tally"])
    assert {path.name: path.read_text() for path in paired.work.iterdir()} == {"tally": "x\nend"}


async def test_a_change_that_was_only_staged_can_be_halted_and_leaves_nothing_behind(mind, paired):
    await crash_at("staged", mind, paired, call("write_file", path="new/file", content="x"))
    assert list(paired.work.iterdir())
    await paired.start()
    await mind.halt("r1")
    assert ((await mind.outcome("r1")).status, list(paired.work.iterdir())) == ("cancelled", [])


async def test_a_run_that_never_started_waits_for_mind_and_meets_the_present_policy(mind, paired):
    await crash_at("journalled", mind, paired, TALLY)
    paired.allow(max_access="read")
    await paired.start()
    await mind.run(call("list_files"))
    assert mind.all(Report) == []
    assert ((await mind.run(TALLY, "r1")).status, paired.text("tally")) == ("rejected", None)


async def test_a_journalled_command_whose_folder_is_gone_is_lost(mind, paired):
    await crash_at("executed", mind, paired, TALLY)
    shutil.rmtree(paired.folder / "runs")
    await paired.start()
    assert ((await mind.run(TALLY, "r1")).status, paired.text("tally")) == ("lost", "x\n")


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
async def test_a_command_outlives_the_daemon_and_the_next_reports_it_unasked(mind, hand, how):
    await begin_slowly(mind, hand)
    hand.process.send_signal(how)
    assert await hand.process.wait() == (0 if how == signal.SIGTERM else -how), hand.said()
    await hand.start()
    await mind.take(Started, run="r1")
    (hand.work / "go").touch()
    outcome = await mind.outcome("r1")
    assert (outcome.exit_code, outcome.output, hand.text("tally")) == (7, "began\ndone\n", "x\n")


async def test_a_run_whose_keepers_die_is_lost_and_the_next_gets_new_ones(mind, hand):
    shell = await begin_slowly(mind, hand)
    keeper = psutil.Process(read_processes(hand.folder / "runs/r1/claim")[0].pid)
    keeper.parent().kill()
    keeper.kill()
    outcome = await mind.outcome("r1")
    assert (outcome.status, outcome.output, living(shell)) == ("lost", "began\n", set())
    assert (await mind.run(SLOW, "r1"), hand.text("tally")) == (outcome, "x\n")
    assert (await mind.run(TALLY)).status == "succeeded"


@pytest.mark.parametrize("fate", ["wiped", "damaged", "rolled back"])
async def test_without_its_record_a_run_is_ended_and_never_repeated(mind, hand, fate):
    journal, old = hand.folder / "journal.db", mind.journal
    earlier = {path: path.read_bytes() for path in hand.folder.glob("journal.db*")}
    shell = await begin_slowly(mind, hand)
    await hand.kill()
    for path in earlier:
        path.unlink()
    for path, data in {"wiped": {}, "damaged": {journal: b"not a database" * 99}, "rolled back": earlier}[fate].items():
        path.write_bytes(data)
    assert ((await hand.start()).journal == old) == (fate == "rolled back")
    assert (await mind.run(SLOW, "r1", journal=old)).status == "lost"
    assert (living(shell), hand.text("tally")) == (set(), "x\n")


async def test_a_record_that_cannot_be_understood_costs_only_its_own_run(mind, paired):
    (paired.work / "tally").write_text("end")
    await crash_at("intended", mind, paired, GROW)
    with closing(sqlite3.connect(paired.folder / "journal.db")) as journal, journal:
        journal.execute("UPDATE runs SET change = 'nonsense'")
    await paired.start()
    assert ((await mind.run(GROW, "r1")).status, paired.text("tally")) == ("lost", "end")
    assert (await mind.run(GROW)).status == "succeeded"
    assert "A run could not be followed run=r1" in paired.said()
    (paired.root / "hand.log").unlink()


async def test_ctrl_c_ends_the_runs_and_tells_mind(mind, hand):
    await begin_slowly(mind, hand)
    family = psutil.Process(hand.process.pid).children(recursive=True)
    hand.process.send_signal(signal.SIGINT)
    outcome = await mind.outcome("r1")
    assert (outcome.status, outcome.output) == ("cancelled", "began\n") and "stopped" in outcome.remark
    assert (await hand.process.wait(), living(family)) == (0, set())


async def test_stop_ends_runs_whose_daemon_is_dead(mind, hand):
    shell = await begin_slowly(mind, hand)
    family = psutil.Process(hand.process.pid).children(recursive=True)
    await hand.kill()
    assert await hand.command("stop") == "The Hand was not running. Ended 1 running command.\n"
    assert living(shell) == set()
    await until(lambda: not living(family))
    await hand.start()
    outcome = await mind.outcome("r1")
    assert outcome.status == "cancelled" and "stopped" in outcome.remark


async def test_a_revoked_hand_ends_its_runs_and_exits_with_the_reason(mind, hand):
    shell = await begin_slowly(mind, hand)
    await mind.hub.drop(mind.devices.popitem()[1])
    assert (await hand.process.wait(), living(shell)) == (1, set())
    assert "revoked" in hand.said()


async def test_syncs_come_before_effects_and_before_reports(mind, paired):
    if not (strace := shutil.which("strace")) or subprocess.run([strace, "-o/dev/null", "true"]).returncode:
        pytest.skip("strace is not installed, or may not trace here")
    trace = paired.root / "trace"
    calls = "trace=fsync,fdatasync,execve,rename,renameat,renameat2,sendto,sendmsg,pwrite64"
    await paired.start(wrapper=[strace, "-f", "--seccomp-bpf", "-y", "-o", trace, "-e", calls])
    try:
        await mind.dispatch("r1", sh("true"))
        await mind.outcome("r1", ack=False)
        await mind.dispatch("r2", call("write_file", path="new", content="x" * 10))
        await mind.outcome("r2", ack=False)
    finally:
        psutil.Process(paired.process.pid).children()[0].terminate()
        await paired.process.wait()
    letters = {
        "w": r"pwrite64\(.*journal\.db-wal",
        "J": r"sync\(.*journal\.db-wal",
        "C": r"sync\(.*/claim",
        "D": r"sync\(.*/(runs/r1|work)>",
        "F": r"sync\(.*/work/",
        "X": r'execve\(.*"true"',
        "M": r'rename.*"new"',
        "s": r'send(to|msg)\(.*"\\202',
    }
    lines = trace.read_text().splitlines()
    story = "".join(letter for line in lines for letter, sign in letters.items() if re.search(sign, line))
    assert re.search(r"wJs*CDs*X[sC]*(wC?)+JC?s", story), story  # journal, claim, command, journal, report
    assert re.search(r"wJs*Fs*w+Js*Ms*Ds*w+Js", story), story  # journal, staged file, intent, rename, journal, report
    assert not re.search(r"w[^J]*[XM]", story), story
