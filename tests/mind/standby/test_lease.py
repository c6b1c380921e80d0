"""The lease and the fence, on a real server and in this process."""

import asyncio
import time
from contextlib import ExitStack, closing

import pytest

from gateway_core import Identity
from halfpi_core import HalfPiError
from halfpi_core.listening import Address
from halfpi_mind import limits
from halfpi_mind.audit import chain
from halfpi_mind.store import term as terms
from halfpi_mind.store.database import open_database, rewriting
from halfpi_mind.store.lease import held_alone
from halfpi_mind.store.location import Location
from halfpi_mind.store.schema import people
from halfpi_mind.store.writer import StoreUnavailable
from tests.support.world import PATIENCE_S, until

SESSION = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name = '%s'"


@pytest.fixture
def store(postgresql, tmp_path, monkeypatch):
    from halfpi_mind.server.standby import Candidate
    from halfpi_mind.store.postgresql.lease import Claimant, Lease

    monkeypatch.setattr(limits, "DEPOSED_WAIT_S", 0)
    monkeypatch.setattr(limits, "LEASE_POLL_S", 0.02)

    class Store:
        location = Location(url=postgresql.create_database())
        identity = Identity.generate()

        def sql(self, statement):
            return postgresql.execute(statement, self.location.url)

        def lease(self, seat):
            return stack.enter_context(closing(Lease(self.location, Claimant(seat, seat))))

        def take(self, seat):
            lease = self.lease(seat)
            if tenancy := lease.take(lease.look()):
                stack.callback(tenancy.release)
            return tenancy

        async def compete(self, identity=None, folder="one", work=None):
            """A Mind's first outcome: "active", or why it stands by."""
            (folder := tmp_path / folder).mkdir(exist_ok=True)
            (folder / "lock").touch()
            stop, outcomes = asyncio.Event(), []

            async def be_active(term):
                if work:
                    await work(term)
                settle("active")

            def settle(outcome):
                outcomes.append(outcome)
                stop.set()

            candidate = Candidate(self.location, folder, identity or self.identity, Address("127.0.0.1", 1))
            await candidate.take_turns(be_active, settle, stop)
            return outcomes[0]

    with ExitStack() as stack:
        yield Store()


def add_person(transaction):
    transaction.insert(people, id=f"p{time.monotonic_ns()}", created_at=0)


def test_only_one_has_it_and_tokens_rise_even_if_the_row_is_lost(store):
    first = store.take("east")
    assert store.take("west") is None
    first.release()
    second = store.take("west")
    second.release()
    store.sql("DROP TABLE lease")
    assert first.term.token < second.term.token < store.take("east").term.token


def test_the_same_seat_does_not_wait_and_its_predecessor_finds_out(store):
    first, second = store.take("east"), store.take("east")
    until(lambda: not first.term.lasts)
    first.release()
    assert first.term.why_ended == terms.TAKEN
    assert second.term.lasts and store.take("west") is None


async def test_the_database_refuses_a_mind_that_believes_it_has_the_lease(store):
    store.take("east").release()
    ((token,),) = store.sql("SELECT token FROM lease")
    async with open_database(store.location, term=(term := terms.Term(token, float("inf")))) as database:
        await database.write(add_person)
        store.sql("UPDATE lease SET token = token + 1")
        assert term.lasts
        with pytest.raises(StoreUnavailable, match="no longer the active one"):
            await database.write(add_person)
    assert store.sql("SELECT count(*) FROM people") == [(1,)]


async def test_nothing_is_migrated_without_the_lease(store):
    with pytest.raises(StoreUnavailable, match=terms.TAKEN):
        async with open_database(store.location, term=terms.Term(store.take("east").term.token - 1, float("inf"))):
            pass
    assert store.sql("SELECT to_regclass('alembic_version')") == [(None,)]


async def test_after_a_freeze_no_result_reaches_its_caller(store, monkeypatch):
    term, now = store.take("east").term, terms.elapsed_s

    def freeze(_):
        monkeypatch.setattr(terms, "elapsed_s", lambda: now() + limits.LEASE_S)

    async with open_database(store.location, term=term) as database:
        for attempt in (database.read(freeze), database.write(add_person), database.confirm()):
            with pytest.raises(StoreUnavailable, match="could not renew"):
                await attempt
        monkeypatch.setattr(terms, "elapsed_s", now)
        assert not term.lasts
    assert store.sql("SELECT count(*) FROM people") == [(0,)]


async def test_a_hung_loop_keeps_the_lease_until_another_stands_by_and_then_frees_it_at_once(store, monkeypatch):
    monkeypatch.setattr(limits, "LEASE_RENEWAL_S", 0.02)

    async def block(term):
        monkeypatch.setattr(limits, "HUNG_S", 0)
        until(lambda: not store.sql(SESSION % "halfpi standby"))
        for _ in range(3):
            before = store.sql("SELECT expires_at FROM lease")
            until(lambda before=before: store.sql("SELECT expires_at FROM lease") > before)
        assert term.lasts
        store.lease("west").look()
        until(lambda: store.sql("SELECT expires_at = 'epoch' FROM lease") == [(True,)])
        assert not term.lasts
        await asyncio.Future()

    assert "did nothing for" in await store.compete(work=block)


@pytest.mark.parametrize("hangs", [False, True])
async def test_a_later_term_is_a_comeback_unless_the_one_before_hung(store, tmp_path, monkeypatch, hangs):
    from halfpi_mind.server.standby import Candidate

    monkeypatch.setattr(limits, "LEASE_RENEWAL_S", 0.02)
    (tmp_path / "lock").touch()
    stop, comebacks = asyncio.Event(), []

    async def be_active(term):
        comebacks.append(term.is_comeback)
        if len(comebacks) == 2:
            return stop.set()
        with monkeypatch.context() as patch:
            if hangs:
                patch.setattr(limits, "HUNG_S", 0)
                store.lease("west").look()
            else:
                store.sql("UPDATE lease SET token = token + 1")
            until(lambda: not term.lasts)
        return await asyncio.Future()

    candidate = Candidate(store.location, tmp_path, store.identity, Address("127.0.0.1", 1))
    await candidate.take_turns(be_active, lambda _: None, stop)
    assert comebacks == [False, not hangs]


def test_a_command_has_the_store_alone_or_not_at_all(store):
    mind = store.take("east")
    with pytest.raises(HalfPiError, match="in use by east"), held_alone(store.location):
        pass
    mind.release()
    with held_alone(store.location):
        assert store.take("east") is None
    assert store.take("east")


def test_a_command_that_was_held_up_past_its_lease_changes_nothing(store):
    with held_alone(store.location) as fence, rewriting(store.location) as connection:
        fence(connection)
        store.sql("UPDATE lease SET token = token + 1")
        with pytest.raises(HalfPiError, match="A Mind took over"):
            fence(connection)


def test_a_session_from_any_earlier_term_loses_the_writers_lock_and_no_other_is_touched(store):
    import psycopg

    from halfpi_mind.store.postgresql.connecting import BEGIN_WRITING, connect

    store.take("east").release()
    store.sql("CREATE SCHEMA other AUTHORIZATION halfpi")
    with closing(connect(store.location, "halfpi #7")) as old, connect(store.location, "halfpi #8") as neighbour:
        old.execute(BEGIN_WRITING)
        neighbour.execute(f"SET search_path = other; {BEGIN_WRITING}")
        store.take("west")
        until(lambda: not store.sql(SESSION % "halfpi #7"))
        with pytest.raises(psycopg.OperationalError):
            old.execute("COMMIT")
        neighbour.execute("COMMIT")


async def test_a_database_s_own_defaults_do_not_trouble_the_lease(store):
    for setting in (
        "datestyle = German",
        "timezone = 'Asia/Tokyo'",
        "default_transaction_isolation = serializable",
    ):
        store.sql(f"ALTER DATABASE {store.location.url.rpartition('/')[2]} SET {setting}")
    assert await store.compete() == "active"


async def test_an_empty_database_does_not_take_the_place_of_a_store_that_was_never_moved(store, tmp_path):
    async def create(term):
        async with open_database(store.location, term=term):
            pass

    (tmp_path / "one").mkdir()
    (tmp_path / "one" / "mind.db").touch()
    with pytest.raises(HalfPiError, match="is empty, and this Mind's store is still"):
        await store.compete()
    assert await store.compete(folder="two", work=create) == await store.compete() == "active"


async def test_a_write_to_a_closed_store_is_refused_and_not_left_waiting(tmp_path):
    async with open_database(Location.of(None, tmp_path)) as database:
        pass
    with pytest.raises(StoreUnavailable):
        await asyncio.wait_for(database.write(add_person), PATIENCE_S)


async def test_another_key_is_refused_even_by_a_store_that_has_had_no_holder(store):
    async def seal(term):
        async with open_database(store.location, chain.Chain.of(store.identity).extend, term) as database:
            await database.write(lambda transaction: chain.record(transaction, "test"))

    for work, then in ((None, "SELECT 1"), (seal, "DROP TABLE lease")):
        assert await store.compete(work=work) == "active"
        store.sql(then)
        with pytest.raises(HalfPiError, match="another key"):
            await store.compete(Identity.generate(), "two")
    assert await store.compete(folder="two") == "active"


async def test_another_schema_is_refused_before_the_lease_is_taken(store):
    east = store.take("east")
    assert await store.compete() == "The lease is held by east."
    for revision, complaint in (("9999", "a newer Half-Pi"), ("0000", "is newer than east")):
        store.sql(f"UPDATE lease SET revision = '{revision}'")
        with pytest.raises(HalfPiError, match=complaint):
            await store.compete()
    east.release()
    store.sql("CREATE TABLE alembic_version AS SELECT '9999' AS version_num; GRANT ALL ON alembic_version TO halfpi")
    with pytest.raises(HalfPiError, match="a newer Half-Pi"):
        await store.compete()
    assert store.sql("SELECT token FROM lease") == [(east.term.token,)]
