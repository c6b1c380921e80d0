"""Makes PostgreSQL hold, compare and return values as SQLite does, so that no query has to know which it runs on."""

from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap, Dumper, Loader
from sqlalchemy import Column, Integer, Text
from sqlalchemy.ext.compiler import compiles


@compiles(Integer, "postgresql")
def _with_64_bits(*_: Any, type_expression: object = None, **__: Any) -> str:
    return "BIGINT" if isinstance(type_expression, Column) else "INTEGER"


@compiles(Text, "postgresql")
def _by_code_point(*_: Any, type_expression: object = None, **__: Any) -> str:
    """Under "C", order is by code point and only ASCII has case, whatever the database's locale."""
    return 'TEXT COLLATE "C"' if isinstance(type_expression, Column) else "TEXT"


class _TextDumper(Dumper):
    """PostgreSQL's text cannot hold the byte 0. It is stored as 1 1, and 1 as 1 2, which keeps the order."""

    def dump(self, obj: str) -> bytes:
        return obj.encode().replace(b"\x01", b"\x01\x02").replace(b"\x00", b"\x01\x01")


class _TextLoader(Loader):
    def load(self, data: Buffer) -> str:
        text = str(data, "utf-8")
        return text.replace("\x01\x01", "\x00").replace("\x01\x02", "\x01") if "\x01" in text else text


class _NumberLoader(Loader):
    """A sum of integers is `numeric`, which would become a Decimal."""

    def load(self, data: Buffer) -> int | float:
        digits = bytes(data)
        return int(digits) if digits.lstrip(b"-").isdigit() else float(digits)


ADAPTERS = AdaptersMap(psycopg.adapters)
ADAPTERS.register_dumper(str, _TextDumper)
ADAPTERS.register_loader("text", _TextLoader)
ADAPTERS.register_loader("varchar", _TextLoader)
ADAPTERS.register_loader("numeric", _NumberLoader)
