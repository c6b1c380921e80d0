"""Connections to PostgreSQL, set up alike whatever the server's and the role's defaults are."""

import os
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, Engine, NullPool, create_engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from halfpi_core import HalfPiError
from halfpi_mind import limits
from halfpi_mind.store.location import Location
from halfpi_mind.store.postgresql import hosts
from halfpi_mind.store.postgresql.failures import reason
from halfpi_mind.store.postgresql.values import ADAPTERS
from halfpi_mind.store.term import Sockets, Term

BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
WRITERS_LOCK = "hashtext('halfpi'), hashtext(current_schema())"
BEGIN_WRITING = f"BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; SELECT pg_advisory_xact_lock({WRITERS_LOCK})"
"""As in SQLite, one transaction writes at a time, whichever process it is from."""

_SETTINGS = """
SET statement_timeout = 0; SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0;
SET extra_float_digits = 3; SET standard_conforming_strings = on; SET jit = off; SET client_min_messages = error;
SET datestyle = ISO; SET timezone = 'UTC'; SET default_transaction_isolation = 'read committed';
SELECT set_config(name, '0', false) FROM unnest(ARRAY['idle_session_timeout', 'transaction_timeout']) AS name
    WHERE current_setting(name, true) IS NOT NULL;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
_DEFAULTS = {
    "keepalives_idle": limits.POSTGRESQL_SILENCE_S // 2,
    "keepalives_interval": 1,
    "keepalives_count": limits.POSTGRESQL_SILENCE_S // 2,
    "tcp_user_timeout": limits.POSTGRESQL_SILENCE_S * 1000,
}


def connect(location: Location, name: str, owner: Term | Sockets | None = None) -> psycopg.Connection[Any]:
    """`name` shows in pg_stat_activity, and `owner` can cut the connection."""
    connection = psycopg.connect(**_parameters(location, name, owner))
    hosts.note(location, connection.info)
    if owner:
        owner.adopt(connection)
    connection.execute(_SETTINGS)
    return connection


def engine_for(location: Location, begin: str, name: str = "halfpi", term: Term | None = None) -> Engine:
    """It keeps no connection. Each transaction starts with `begin`, and then with the term's fence."""
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: connect(location, name, term),
        poolclass=NullPool,
        pool_reset_on_return=None,  # closing rolls back, and the pool would log an error for a connection that was cut
        hide_parameters=True,
        use_native_hstore=False,
    )
    _configure(engine, begin)
    if term:
        event.listen(engine, "begin", lambda _: term.require(), insert=True)
        event.listen(engine, "begin", term.fence)
    return engine


def reading_pool(location: Location, term: Term | None = None) -> AsyncEngine:
    async def connect() -> psycopg.AsyncConnection[Any]:
        connection = await psycopg.AsyncConnection.connect(**_parameters(location, "halfpi reader", term))
        hosts.note(location, connection.info)
        if term:
            term.adopt(connection)
        await connection.execute(_SETTINGS)
        return connection

    engine = create_async_engine(
        "postgresql+psycopg://",
        async_creator=connect,
        pool_size=limits.READ_CONNECTIONS,
        max_overflow=0,
        pool_timeout=None,
        hide_parameters=True,
        use_native_hstore=False,
    )
    _configure(engine.sync_engine, BEGIN_READING)
    return engine


def _parameters(location: Location, name: str, owner: Term | Sockets | None) -> dict[str, Any]:
    if isinstance(owner, Term):
        owner.require()
        name += f" #{owner.token}"  # by which its successor finds the session, and ends it
    try:
        given = conninfo_to_dict(location.url or "")
    except (psycopg.Error, UnicodeError):  # whose words would quote part of the URL
        advice = "Check the names of its options, and write & in a password as %26."
        raise HalfPiError(f"The URL of {location} is not one that PostgreSQL's client takes.", advice) from None
    patience = {} if "PGCONNECT_TIMEOUT" in os.environ else {"connect_timeout": limits.POSTGRESQL_CONNECT_S}
    if several := hosts.in_order(location, given):
        given = {"target_session_attrs": "read-write", **given, **several}
    # With `autocommit` the driver begins nothing, so that `begin` can. It still commits and rolls back.
    ours = {"application_name": name, "client_encoding": "UTF8", "autocommit": True, "context": ADAPTERS}
    return {**_DEFAULTS, **patience, **given, **ours}


def _configure(engine: Engine, begin: str) -> None:
    @event.listens_for(engine, "begin")
    def begin_at_once(connection: Connection) -> None:
        connection.exec_driver_sql(begin)

    @event.listens_for(engine, "handle_error")
    def drop_details(context: ExceptionContext) -> None:
        """They quote whole rows, which must not reach a log."""
        if isinstance(error := context.original_exception, psycopg.Error):
            error.args = (reason(error),)
            if context.sqlalchemy_exception:
                context.sqlalchemy_exception.args = error.args
