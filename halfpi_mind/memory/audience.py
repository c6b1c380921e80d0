"""Who may read a memory. Whatever hands memory to a model, an agent or a file asks here."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import ColumnElement, and_, bindparam, false, select

from gateway_core.wire import Role
from halfpi_mind.memory.states import State
from halfpi_mind.packs.records import PackRun
from halfpi_mind.store.schema import devices, memories, turns
from halfpi_mind.store.transaction import Reader

if TYPE_CHECKING:
    from halfpi_mind.memory.records import Memory

_m = memories.c
_OF_TURN = (
    select(devices.c.role, turns.c.project, turns.c.pack_run)
    .join_from(turns, devices, devices.c.id == turns.c.asked_by)
    .where(turns.c.id == bindparam("turn"))
)


@dataclass(frozen=True)
class Audience:
    role: Role
    project: str | None
    """Its id. With None, only personal memory is in scope."""
    pack: str | None = None
    reads: bool = True
    """False for a pack without `memory.read`."""

    @classmethod
    def of_turn(cls, reader: Reader, turn: str) -> "Audience":
        (row,) = reader.all(_OF_TURN, turn=turn)
        if row.pack_run is None:
            return cls(Role(row.role), row.project)
        if (run := PackRun.get(reader, row.pack_run)) is None:  # its retention has ended
            return cls(Role(row.role), row.project, reads=False)
        manifest = run.manifest(reader)
        return cls(Role(row.role), row.project, manifest.name, reads=manifest.permits("recall"))

    def condition(self, now: float) -> ColumnElement[bool]:
        """On the table `memories`. It agrees with `may_read`."""
        scope = _m.project.is_(None) | (_m.project == self.project) if self.project else _m.project.is_(None)
        conditions = [in_force(now), scope if self.reads else false()]
        if self.role is not Role.OPERATOR:
            conditions.append(_m.roles.contains(f" {self.role} "))
        if self.pack is not None:
            conditions.append(_m.packs.is_(None) | _m.packs.contains(f" {self.pack.lower()} ", autoescape=True))
        return and_(*conditions)

    def may_read(self, memory: "Memory", now: float) -> bool:
        return self.reads and memory.status(now) is State.CONFIRMED and self.covers(memory)

    def covers(self, memory: "Memory") -> bool:
        """Whether its scope and its readers take in this audience, whatever its state."""
        return (
            memory.project in (None, self.project)
            and (self.role is Role.OPERATOR or self.role in memory.roles.split())
            and (self.pack is None or memory.packs is None or self.pack.lower() in memory.packs.split())
        )


def in_force(now: float) -> ColumnElement[bool]:
    """Confirmed, and not yet due to expire."""
    return (_m.state == State.CONFIRMED) & (_m.expires_at.is_(None) | (_m.expires_at > now))
