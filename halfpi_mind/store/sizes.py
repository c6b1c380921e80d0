"""Measuring the store, on either database."""

from typing import Any

from sqlalchemy import BigInteger, text
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from halfpi_mind.store.transaction import Reader

_SQLITE = text(
    "SELECT page_count * page_size AS size, freelist_count * page_size AS free "
    "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)
_POSTGRESQL = text(
    "SELECT coalesce(sum(pg_total_relation_size(oid)), 0) AS size, NULL AS free FROM pg_class "
    "WHERE relkind = 'r' AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())"
)


class byte_length(FunctionElement[int]):
    """Of a text or binary column. It is 0 for null."""

    type = BigInteger()
    inherit_cache = True


@compiles(byte_length)
def _in_standard_sql(element: byte_length, compiler: SQLCompiler, **options: Any) -> str:
    return f"coalesce(octet_length({compiler.process(element.clauses, **options)}), 0)"


@compiles(byte_length, "sqlite")
def _in_sqlite(element: byte_length, compiler: SQLCompiler, **options: Any) -> str:
    return f"coalesce(length(CAST({compiler.process(element.clauses, **options)} AS BLOB)), 0)"


def store_size(reader: Reader) -> tuple[int, int | None]:
    """Its bytes, and how many of those are free for reuse, where the database says."""
    (row,) = reader.all(_SQLITE if reader.connection.dialect.name == "sqlite" else _POSTGRESQL)
    return int(row.size), row.free
