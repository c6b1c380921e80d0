"""Whether a PostgreSQL store is this Mind's to serve. Mind asks before it takes the lease, and so does `doctor`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gateway_core import Identity
from halfpi_core import HalfPiError
from halfpi_mind.audit.chain import Chain
from halfpi_mind.server import files
from halfpi_mind.store.location import Location
from halfpi_mind.store.migrate import HEAD
from halfpi_mind.store.postgresql.lease import Holder


class Unfit(HalfPiError):
    """This Mind must never be the active one on that store."""


@dataclass(frozen=True)
class Vetting:
    location: Location
    folder: Path
    identity: Identity
    peek: Callable[[str], tuple[Any, ...] | None]

    def check(self, holder: Holder | None, *, is_active: bool) -> None:
        self._check_key(holder.mind_key if holder else "")
        self._check_schema(holder if is_active else None)

    def _check_key(self, last_key: str) -> None:
        """A store that was moved or restored has had no holder yet, but its audit trail is sealed with the key."""
        if last_key == self.identity.public_key:
            return
        head, seal = self.peek("SELECT audit_head, audit_seal FROM stores") or ("", "")
        if seal != Chain.of(self.identity).seal(head) if seal else last_key:
            raise Unfit(
                f"{self.location} belongs to a Mind with another key, and its devices accept no other.",
                f"Copy {files.MIND_KEY} and {files.OWNER_KEY} from that Mind's folder to {self.folder}, "
                "or give this Mind a database of its own.",
            )

    def _check_schema(self, active: Holder | None) -> None:
        (stored,) = self.peek("SELECT version_num FROM alembic_version") or ("",)
        if (newest := max(stored, active.revision if active else "")) > HEAD:
            cause = f"{self.location} is in the hands of a newer Half-Pi (schema {newest}; this one has {HEAD})."
            raise Unfit(cause, "Upgrade this installation.")
        if not (stored or active) and (file := self.folder / files.DATABASE).exists():
            raise Unfit(
                f"{self.location} is empty, and this Mind's store is still {file}.",
                "Carry it over with `halfpi-mind move-to URL`. To start afresh instead, move that file away.",
            )
        if active and active.revision < HEAD:
            raise Unfit(
                f"This Half-Pi (schema {HEAD}) is newer than {active.name}, which has schema {active.revision}.",
                "Stop every Mind on this store, then start this one, which upgrades it. Upgrade the others after that.",
            )
