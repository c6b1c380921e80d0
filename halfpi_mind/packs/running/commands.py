"""A Face's commands to start a pack and to see its state; and waking the runs that were admitted."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import select

from gateway_core.wire import (
    ClearPackState,
    PackRunInfo,
    PackRunStatus,
    PackTrigger,
    Role,
    RunPack,
    ShowPackState,
    TurnStatus,
)
from halfpi_core import crash_point
from halfpi_mind.audit import chain as audit
from halfpi_mind.errors import Forbidden, Invalid, NotFound, OverLimit
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.packs import admission, state
from halfpi_mind.packs.probing import Prober
from halfpi_mind.packs.records import find_pack, find_pack_run
from halfpi_mind.runs.wording import duration
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import pack_runs, turns
from halfpi_mind.store.transaction import Transaction

_NOT_BEGUN = (
    select(turns.c.conversation)
    .join_from(pack_runs, turns, turns.c.id == pack_runs.c.turn)
    .where(pack_runs.c.state == PackRunStatus.PENDING.value, turns.c.state == TurnStatus.QUEUED)
)


async def wake_admitted(database: Database, resume: Callable[[str], None]) -> None:
    """Until cancelled: have each new pack run's conversation take its first step."""
    pulse, mark = database.pulse_of(admission.TOPIC), None
    while True:
        mark = await pulse.past(mark)
        for row in await database.read(lambda reader: reader.all(_NOT_BEGUN)):
            crash_point("mind.pack_admitted")
            resume(row.conversation)


@dataclass(frozen=True)
class PackRunCommands:
    database: Database
    redact: Callable[[str], str]
    prober: Prober

    def register(self, router: Router) -> None:
        router.add(RunPack, self.run, Role.AGENT)
        router.add(ShowPackState, self.state, Role.OBSERVER)  # so that an operator's reading key gets here
        router.add(ClearPackState, self.clear_state, Role.OPERATOR)

    async def run(self, command: RunPack, asker: Asker) -> PackRunInfo:
        """Only the id is stored as the answer, since the inputs may have to be erased."""
        if self.redact(given := json.dumps(command.inputs, ensure_ascii=False)) != given:
            raise Invalid("An input holds the model's key, which Mind never stores. Use `halfpi pack secret`.")

        def admit(tx: Transaction) -> str:
            start = admission.Start(PackTrigger.MANUAL, asker=asker, inputs=command.inputs)
            return admission.admit(tx, find_pack(tx, command.pack), start).id

        await self.prober.refresh(command.pack)
        try:
            return await self.database.write(
                lambda tx: find_pack_run(tx, asker.once(tx, str, lambda: admit(tx))).info(tx)
            )
        except admission.Refused as refusal:
            if refusal.retry_after_s is None:
                raise
            raise OverLimit(f"{refusal} Try again in {duration(max(refusal.retry_after_s, 1))}.") from None

    async def state(self, command: ShowPackState, asker: Asker) -> dict[str, str]:
        if asker.role is not Role.OPERATOR:
            raise Forbidden("Only an operator may read a pack's state. Use an operator's Face.")
        return await self.database.read(lambda reader: state.values(reader, find_pack(reader, command.pack).id))

    async def clear_state(self, command: ClearPackState, asker: Asker) -> int:
        def clear(tx: Transaction) -> int:
            pack = find_pack(tx, command.pack)
            if not (count := state.clear(tx, pack.id, command.key)) and command.key is not None:
                raise NotFound(f"{pack.name} keeps nothing under {command.key!r}.")
            audit.record(tx, "pack.state_cleared", by=asker.name, pack=pack.id, name=pack.name, keys=count)
            return count

        return await self.database.write(lambda tx: asker.once(tx, int, lambda: clear(tx)))
