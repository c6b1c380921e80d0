import asyncio
import os
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from gateway_core.wire import Outcome
from halfpi_core import HalfPiError
from halfpi_hand import limits
from halfpi_hand.journal import database
from halfpi_hand.journal.history import read_history
from halfpi_hand.journal.journal import Heading, Journal
from halfpi_hand.journal.reserve import Reserve
from halfpi_hand.keeper.spool import Spool
from halfpi_hand.runs.logs import prune_logs

HEADING = Heading("digest", "exec_command", "work", "host", "make", spooled=True)
FAILED = Outcome(status="failed", exit_code=2, output="x" * 1000)


def opened(folder):
    return Journal.open(folder / "journal.db", Reserve(folder / "reserve"))


async def test_the_first_end_stands(tmp_path):
    async with opened(tmp_path) as journal:
        await journal.begin("r1", HEADING, durable=True)
        await journal.acknowledge("r1")
        assert await journal.unacknowledged(ended=False) == ["r1"]
        await journal.finish("r1", HEADING, FAILED, durable=True)
        await journal.finish("r1", Heading(), Outcome(status="cancelled"), durable=True)
        assert (await journal.find("r1")).outcome == FAILED
        assert await journal.unacknowledged(ended=True) == ["r1"]


async def test_a_lookup_waits_for_a_write_whose_caller_has_given_up(tmp_path, monkeypatch):
    async with opened(tmp_path) as journal:
        begun, go = threading.Event(), threading.Event()
        monkeypatch.setattr(Reserve, "spend_on", lambda _, action: (begun.set(), go.wait(60), action())[2])
        writes = [asyncio.create_task(journal.begin(run, HEADING, durable=True)) for run in ("running", "queued")]
        await asyncio.to_thread(begun.wait)
        for write in writes:
            write.cancel()
        await asyncio.wait(writes)
        asyncio.get_running_loop().call_soon(go.set)
        assert (await journal.find("running")).digest == "digest"
        assert await journal.find("queued") is None


async def test_pruning_keeps_ids_ends_and_all_that_is_unacknowledged(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "JOURNAL_OUTPUT_BYTES", 1500)
    async with opened(tmp_path) as journal:
        for run in ("unacked", "older", "newer"):
            await journal.finish(run, HEADING, FAILED, durable=False)
        await journal.acknowledge("older")
        await journal.acknowledge("newer")
        await journal.prune(time.time())
        assert [len((await journal.find(run)).outcome.output) for run in ("unacked", "older", "newer")] == [
            1000,
            0,
            1000,
        ]
        assert len(read_history(tmp_path / "journal.db", None)) == 3

        await journal.prune(time.time() + limits.JOURNAL_RETENTION_S + 1)
        entry = await journal.find("newer")
        assert (entry.digest, entry.outcome.status, entry.outcome.exit_code) == ("digest", "failed", 2)
        assert (await journal.find("unacked")).outcome == FAILED
    assert [call.run for call in read_history(tmp_path / "journal.db", None)] == ["unacked"]


async def test_a_journal_with_a_ruined_page_is_set_aside(tmp_path):
    async with opened(tmp_path) as first:
        await first.finish("r1", HEADING, FAILED, durable=True)
    with (tmp_path / "journal.db").open("r+b") as file:
        file.seek(2 * 4096)
        file.write(b"\xff" * 4096)
    async with opened(tmp_path) as second:
        assert second.id != first.id and await second.find("r1") is None
    assert (tmp_path / "journal.db.damaged").exists()


async def test_an_upgrade_keeps_a_copy_and_one_that_fails_keeps_the_journal(tmp_path, monkeypatch):
    async def reopened(*upgrades):
        monkeypatch.setattr(database, "UPGRADES", (*released, *upgrades))
        async with opened(tmp_path) as journal:
            return journal.id, (await journal.find("r1")).outcome

    released, colour = database.UPGRADES, "ALTER TABLE runs ADD COLUMN colour TEXT"
    async with opened(tmp_path) as journal:
        await journal.finish("r1", HEADING, FAILED, durable=True)
    with pytest.raises(HalfPiError, match="so it is unchanged"):
        await reopened(colour, "SELECT * FROM nowhere")
    assert await reopened() == await reopened(colour) == await reopened(colour) == (journal.id, FAILED)
    with pytest.raises(HalfPiError, match="newer"):
        await reopened()
    (copy,) = tmp_path.glob("journal.db.*")
    copy.replace(tmp_path / "journal.db")
    assert await reopened() == (journal.id, FAILED)


async def test_a_newer_journal_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "journal.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(HalfPiError, match="newer"):
        async with opened(tmp_path):
            pass
    assert not (tmp_path / "journal.db.damaged").exists()


def test_logs_go_by_age_and_then_oldest_first_but_never_while_unfinished(tmp_path, monkeypatch):
    now = time.time()
    for name, age_s in {"running": 10**8, "expired": limits.LOG_RETENTION_S + 1, "older": 20, "newer": 10}.items():
        (spool := Spool(tmp_path / name)).create()
        (spool.folder / "log.0").write_bytes(os.urandom(100_000))
        if name != "running":
            spool.retire()
        os.utime(spool.folder, (now - age_s, now - age_s))
    prune_logs(tmp_path, now)
    assert {path.name for path in tmp_path.iterdir()} == {"running", "older", "newer"}
    monkeypatch.setattr(limits, "LOGS_TOTAL_BYTES", 150_000)
    prune_logs(tmp_path, now)
    assert {path.name for path in tmp_path.iterdir()} == {"running", "newer"}
