"""Typed rows."""

from functools import cache
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Row, Table

from halfpi_mind.store.transaction import Reader, Transaction


class Stored(BaseModel):
    """A row of `table`, whose fields are its columns. It is valid only within the transaction that read it."""

    model_config = ConfigDict(extra="forbid")

    table: ClassVar[Table]
    id: str

    @classmethod
    def of(cls, row: Row[Any]) -> Self:
        return cls.model_validate(dict(zip(_names(cls.table), row, strict=False)))

    @classmethod
    def get(cls, reader: Reader, id: str) -> Self | None:
        row = reader.get(cls.table, id)
        return cls.of(row) if row else None

    @classmethod
    def referred_to(cls, reader: Reader, id: str) -> Self:
        """The row behind a foreign key."""
        if (found := cls.get(reader, id)) is None:
            raise LookupError(f"{cls.table.name} has no {id}")
        return found

    def insert(self, transaction: Transaction) -> Self:
        transaction.insert(self.table, **self.__dict__)
        return self

    def update(self, transaction: Transaction, **values: object) -> None:
        """Change the row and this copy of it. A row with a `state` must still be in the one that was read."""
        where = ("state", self.__dict__["state"]) if "state" in self.__dict__ else None
        transaction.update(self.table, self.id, values, where=where)
        self.__dict__.update(values)


@cache
def _names(table: Table) -> list[str]:
    return table.c.keys()
