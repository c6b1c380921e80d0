"""What a pack's grant says about one call of its run. The gate asks this."""

from dataclasses import dataclass
from typing import Self

from halfpi_core import FrozenCall
from halfpi_core.packs import scope_of
from halfpi_core.tools import PACK_PROGRAMS, PACK_TOOL
from halfpi_mind.approvals import rules
from halfpi_mind.approvals.rules import Rule
from halfpi_mind.devices.records import Device
from halfpi_mind.packs.carrying import overweight
from halfpi_mind.packs.records import Pack, PackRun
from halfpi_mind.store.transaction import Reader
from halfpi_mind.turns.records import Turn


@dataclass(frozen=True)
class Standing:
    granted_by: str | None = None
    """The Face that granted this very tool or command, at this level. That stands in for the mode's question."""
    signed: Rule | None = None
    """The signed grant that covers the call, on a Hand that wants one."""
    refusal: str | None = None

    @classmethod
    def of(cls, reader: Reader, turn: Turn, hand: Device, call: FrozenCall) -> Self:
        if turn.pack_run is None:
            return cls()
        run = PackRun.referred_to(reader, turn.pack_run)
        pack, wants_signatures = Pack.referred_to(reader, run.pack), bool(hand.offer and hand.offer.approvers)
        grants = rules.of_pack(reader, hand, run.digest) if wants_signatures else []
        if wants_signatures and not grants and call.tool in PACK_PROGRAMS:
            return cls(refusal=f"Mind refused: {' '.join(unsigned(pack.name, hand))}")
        if call.tool == PACK_TOOL and (reason := overweight(reader, run)):
            return cls(refusal=f"Mind refused: {reason}")
        rights = scope_of(run.manifest(reader), run.digest, call.workspace or "").pack
        return cls(
            granted_by=pack.granted_by if rights and rights.names(call) else None,
            signed=next((grant for grant in grants if grant.covers(hand, call, turn.id, run.digest)), None),
        )


def unsigned(pack: str, hand: Device) -> tuple[str, str]:
    """The cause and the fix."""
    cause = f"{hand.name} wants signatures, and has no live grant for this version of {pack}."
    return cause, f"Run `halfpi pack grant {pack}` on a Face that it trusts."
