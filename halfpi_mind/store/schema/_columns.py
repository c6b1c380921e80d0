"""The metadata that the tables share, and short ways to declare their columns."""

from typing import Any

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, MetaData, Text, text
from sqlalchemy.types import TypeEngine

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
    }
)


def _portable(kind: type[TypeEngine[Any]]) -> TypeEngine[Any]:
    """SQLite's integers have 64 bits."""
    return Integer().with_variant(BigInteger(), "postgresql") if kind is Integer else kind()


def key(name: str = "id", kind: type[TypeEngine[Any]] = Text, to: str | None = None) -> Column[Any]:
    return Column(name, _portable(kind), *([ForeignKey(to)] if to else []), primary_key=True)


def column(name: str, kind: type[TypeEngine[Any]] = Text, *, null: bool = False, unique: bool = False) -> Column[Any]:
    return Column(name, _portable(kind), nullable=null, unique=unique)


def link(name: str, table: str, *, null: bool = False) -> Column[Any]:
    return Column(name, Text, ForeignKey(f"{table}.id"), nullable=null)


def sparse(name: str, *columns: str, having: str) -> Index:
    """An index of only the rows with a value in the column `having`."""
    condition = text(f"{having} IS NOT NULL")
    return Index(name, *columns, sqlite_where=condition, postgresql_where=condition)
