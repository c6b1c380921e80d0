"""Starting an offered pack from a turn, as the person who asked."""

import asyncio
import json
from contextlib import suppress
from typing import Annotated

from pydantic import BeforeValidator
from pydantic.json_schema import SkipJsonSchema

from gateway_core.wire import Access, JsonObject, Outcome, PackRunInfo, PackRunStatus, PackTrigger, RunPack, RunStatus
from halfpi_core import Arguments
from halfpi_core.packs import Rights, check_inputs
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.errors import Conflict, Forbidden
from halfpi_mind.faces.requests import Asker
from halfpi_mind.limits import OWN_OUTPUT_CHARS
from halfpi_mind.packs import admission, records
from halfpi_mind.packs.chat import limits
from halfpi_mind.packs.records import Pack, PackRun
from halfpi_mind.store.contents import Shown
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader
from halfpi_mind.turns.records import Turn

RUN_PACK = "run_pack"
DESCRIPTION = "Start a pack that Half-Pi offered."


def _parsed(value: object) -> object:
    """Models often give a free-form object's JSON as text."""
    with suppress(ValueError, RecursionError):
        return json.loads(value or "{}") if isinstance(value, str) else value
    return value


class Offered(Arguments):
    pack: str
    inputs: Annotated[JsonObject | None, BeforeValidator(_parsed)] = None
    level: SkipJsonSchema[Access] = Access.READ
    """What the pack does unasked, so that a turn's mode holds for it too. Mind fills it in."""


def completed(reader: Reader, turn: Turn, call: Offered) -> Offered:
    """Raises a `Refusal` or `PackError`, so that nobody is asked about a start that is sure to fail."""
    manifest = _offered(reader, turn, call.pack).manifest(reader)
    check_inputs(manifest, call.inputs or {})
    return call.model_copy(update={"pack": manifest.name, "level": Rights.of(manifest).access})


def start(desk: Desk, run_id: str, call: Offered) -> str:
    """The pack run's id, which is the same if this is done again. Raises a `Refusal`."""
    run, key = desk.run(run_id), f"chat:{run_id}"
    turn = desk.turn(run.turn)
    pack, person = _offered(desk.tx, turn, call.pack), desk.device(turn.asked_by)
    if run.state.ended or person.revoked_at is not None:
        raise Forbidden("The request for it no longer stands.")
    if Rights.of(pack.manifest(desk.tx)).access.exceeds(call.level):
        raise Conflict(f"{pack.name} has been given more rights since this call was made. Make it again.")
    asker = Asker(person.id, person.name, person.role, RunPack(pack=pack.name), None)
    wanted = admission.Start(PackTrigger.CHAT, key=key, asker=asker, inputs=call.inputs or {}, detail=turn.id)
    started = admission.admit(desk.tx, pack, wanted)
    if started.created_at == desk.now:
        text = f"Started the pack {pack.name} for {person.name}. See `halfpi show {started.turn}`."
        desk.emit("note", desk.put(Shown(text=text)), turn=turn.id)
    return started.id


async def result(database: Database, pack_run: str) -> Outcome:
    """Once it has ended or waits for a person. Cancelling the wait leaves it running."""

    def look(reader: Reader) -> PackRunInfo:
        return PackRun.referred_to(reader, pack_run).info(reader)

    mark = await database.pulse.past(None)
    seen = await database.read(look)
    with suppress(TimeoutError):
        async with asyncio.timeout(limits.RESULT_WAIT_S):
            while seen.status in (PackRunStatus.PENDING, PackRunStatus.RUNNING):
                mark = await database.pulse.past(mark)
                seen = await database.read(look)
                await asyncio.sleep(limits.RESULT_LOOK_S)
    remark = {
        PackRunStatus.COMPLETED: "The pack completed.",
        PackRunStatus.FAILED: f"The pack failed. {(seen.error or '')[:2000]}",
        PackRunStatus.CANCELLED: "The pack's run was cancelled.",
        PackRunStatus.NEEDS_APPROVAL: "The pack waits for the user's approval; `halfpi approvals` shows it.",
    }.get(seen.status, "The pack is still under way, and goes on by itself.")
    if "outputs" in seen.erased:
        remark += " It has log_outputs = false, so its output and error are not given to a chat."
    status = RunStatus.FAILED if seen.status in (PackRunStatus.FAILED, PackRunStatus.CANCELLED) else RunStatus.SUCCEEDED
    return Outcome(status=status, output=(seen.output or "")[:OWN_OUTPUT_CHARS], remark=f"{remark} Turn: {seen.turn}.")


def _offered(reader: Reader, turn: Turn, name: str) -> Pack:
    pack = records.named(reader, name) if name.isprintable() else None
    if pack is None or pack.id not in turn.offered.split():
        raise Forbidden(
            f"No pack {name[:80]!r} was offered in this turn. The user can start one with `halfpi pack run`."
        )
    return pack
