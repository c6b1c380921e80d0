"""A connection that breaks at the worst moment, and a server that restarts."""

import asyncio
import os
import socket
import threading
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import event, text

from halfpi_mind import limits
from halfpi_mind.store.database import open_database
from halfpi_mind.store.location import Location
from halfpi_mind.store.schema import people
from halfpi_mind.store.writer import OutcomeUnknown, StoreUnavailable
from tests.support.model_server import call
from tests.support.postgresql import Server
from tests.support.relay import Relay
from tests.support.world import UNTIL_GO, World, until

pytestmark = pytest.mark.slow


class Counter:
    """A store behind a relay, with one number in it."""

    def __init__(self, server, relay):
        self.server, self.relay, self.url = server, relay, server.create_database()
        self.location = Location(url=self.url.replace(f":{server.port}/", f":{relay.port}/"))
        self.calls = self.told = 0

    def add(self, transaction):
        self.calls += 1
        if not transaction.execute(people.update().values(created_at=people.c.created_at + 1)):
            transaction.insert(people, id="one", created_at=1)
        transaction.on_commit.append(self._tell)
        return "added"

    def add_and_lose(self, what, refuse=False):
        """The first COMMIT, or its answer, never arrives. The server does not learn that the connection is gone."""

        def change(transaction):
            if not self.calls:
                event.listen(transaction.connection, "commit", lose)
            return self.add(transaction)

        def lose(connection):
            self.relay.silence(up=what == "commit")
            self.relay.refuse(refuse)
            ours = socket.socket(fileno=os.dup(connection.connection.driver_connection.fileno()))
            threading.Thread(target=hang_up, args=[ours]).start()

        def hang_up(ours):
            until(lambda: what == "commit" or self.value)
            self.relay.silence()
            with ours:
                ours.shutdown(socket.SHUT_RDWR)

        return change

    @property
    def value(self):
        return self.server.execute("SELECT coalesce(sum(created_at), 0) FROM people", self.url)[0][0]

    def _tell(self):
        self.told += 1


@pytest.fixture
def counter(postgresql):
    with Relay(postgresql.port) as relay:
        yield Counter(postgresql, relay)


@pytest.mark.parametrize(("lost", "calls"), [("commit", 2), ("answer", 1)])
async def test_a_commit_in_doubt_takes_effect_once(counter, monkeypatch, lost, calls):
    monkeypatch.setattr(limits, "POSTGRESQL_IDLE_WRITER_S", 3600)  # the old session must be ended, not waited out
    async with open_database(counter.location) as database:
        assert await database.write(counter.add_and_lose(lost)) == "added"
        assert (counter.value, counter.told, counter.calls) == (1, 1, calls)


async def test_a_commit_in_doubt_outwaits_an_outage_that_refuses_other_writes(counter, monkeypatch):
    monkeypatch.setattr(limits, "POSTGRESQL_OUTAGE_S", 0)
    async with open_database(counter.location) as database:
        writing = asyncio.create_task(database.write(counter.add_and_lose("answer", refuse=True)))
        await asyncio.to_thread(until, lambda: counter.relay.refused > 4)
        counter.relay.refuse(False)
        assert (await writing, counter.value) == ("added", 1)

        counter.relay.refuse()
        counter.relay.cut()
        with pytest.raises(StoreUnavailable, match="cannot reach PostgreSQL"):
            await database.write(counter.add)
        counter.relay.refuse(False)
        await database.write(counter.add)
        assert (counter.value, counter.told) == (2, 2)


async def test_a_doubt_that_is_never_settled_is_not_passed_off_as_no_change(counter):
    async with open_database(counter.location) as database:
        writing = asyncio.create_task(database.write(counter.add_and_lose("answer", refuse=True)))
        await asyncio.to_thread(until, lambda: counter.relay.refused)
    with pytest.raises(OutcomeUnknown):
        await writing
    assert (counter.value, counter.told, counter.calls) == (1, 0, 1)


async def test_a_change_that_breaks_every_connection_is_given_up(counter):
    async with open_database(counter.location) as database:
        with pytest.raises(StoreUnavailable):
            await database.write(
                lambda tx: [counter.add(tx), tx.all(text("SELECT pg_terminate_backend(pg_backend_pid())"))]
            )
        assert (counter.value, counter.calls) == (0, limits.POSTGRESQL_ATTEMPTS)


async def test_reads_wait_for_the_server_and_say_so_once(counter, caplog):
    def read():
        return database.read(lambda reader: reader.get(people, "one"))

    caplog.set_level("INFO", "halfpi_mind.store.postgresql.backend")
    async with open_database(counter.location) as database:
        await database.write(counter.add)
        await read()
        counter.relay.refuse()
        counter.relay.cut()
        reading = asyncio.gather(read(), read())
        await asyncio.to_thread(until, lambda: counter.relay.refused > 4 and "cannot read" in caplog.text)
        counter.relay.refuse(False)
        assert await reading == [("one", 1)] * 2
    assert [caplog.text.count(text) for text in ("cannot read from PostgreSQL (", "work again")] == [1, 1]
    assert counter.server.password not in caplog.text


def test_the_manual_says_how_long_writes_wait():
    docs = Path(__file__).parents[3] / "docs"
    assert f"lease ends, and at most {limits.POSTGRESQL_OUTAGE_S} s" in (docs / "limits.md").read_text()
    assert f"Writes wait for {limits.POSTGRESQL_OUTAGE_S} s" in (docs / "postgresql.md").read_text()


def test_a_turn_rides_out_a_crash_and_a_restart_of_the_server():
    with closing(Server()) as server, World(server.create_database()) as world:
        world.start()
        turn = world.begin(call("exec_command", command=f"echo x >> tally; {UNTIL_GO}", access="host"))
        until(lambda: world.hand.read("tally"))
        server.stop(crash=True)
        world.hand.go()
        server.start()
        assert (world.result(turn).status, world.hand.read("tally")) == ("succeeded", "x\n")
        server.restart()
        assert world.ask().status == "succeeded"
        assert "intact" in world.mind.cli("audit", "verify").stdout and server.password not in world.mind.log
