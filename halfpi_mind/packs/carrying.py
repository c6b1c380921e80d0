"""What a call of a pack's run takes along to its Hand. It is put together at each sending, and stored nowhere."""

import json

from pydantic_core import to_json
from sqlalchemy import bindparam, select

from gateway_core.wire import Call, JsonObject, PackContext, PackRunStatus, Proof
from halfpi_core.tools import PACK_PROGRAMS, PACK_TOOL
from halfpi_mind.approvals import rules
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.packs import limits, secrets
from halfpi_mind.packs.records import PackRun
from halfpi_mind.packs.running import results
from halfpi_mind.runs.records import Run
from halfpi_mind.store.schema import pack_runs
from halfpi_mind.store.transaction import Reader, instant

_LAST_COMPLETED = (
    select(pack_runs.c.id, pack_runs.c.ended_at)
    .where(pack_runs.c.pack == bindparam("pack"), pack_runs.c.state == PackRunStatus.COMPLETED)
    .order_by(pack_runs.c.ended_at.desc())
    .limit(1)
)


def with_pack(desk: Desk, run: Run, call: Call) -> Call:
    """The verify command is the project's, so it gets nothing of the pack."""
    turn = desk.turn(run.turn)
    if turn.pack_run is None or run.hand is None or run.id == turn.verification:
        return call
    pack_run, hand = PackRun.referred_to(desk.tx, turn.pack_run), desk.device(run.hand)
    manifest = pack_run.manifest(desk.tx)
    pack = PackContext(id=pack_run.pack, name=manifest.name, digest=pack_run.digest, run=pack_run.id)
    if run.tool not in PACK_PROGRAMS:
        return call.model_copy(update={"pack": pack})
    given = _stdin(desk.tx, pack_run, hand.name, run.step) if run.tool == PACK_TOOL else {}
    sealed = secrets.sealed_for(desk.tx, pack_run.pack, hand.id, [secret.name for secret in manifest.secrets])
    pack = pack.model_copy(update={"given": given | {"settings": manifest.config}, "secrets": sealed})
    grants = [Proof.model_validate_json(it.grant) for it in rules.of_pack(desk.tx, hand, pack.digest)[:1] if it.grant]
    return call.model_copy(update={"pack": pack, "proofs": tuple(dict.fromkeys((*call.proofs, *grants)))})


def overweight(reader: Reader, pack_run: PackRun) -> str | None:
    """Why no tool of that run can be given its input any more, if that is so."""
    if len(to_json(_stdin(reader, pack_run, "", None))) <= limits.TOOL_INPUT_BYTES:
        return None
    most = limits.TOOL_INPUT_BYTES >> 20
    return f"The steps' results are over {most} MiB together, too much for a tool's input. Use $HALFPI_SCRATCH."


def _stdin(reader: Reader, pack_run: PackRun, device: str, step: str | None) -> JsonObject:
    """It leaves out what the call's own step gave on other devices, which depends on who was faster."""
    last = reader.first(_LAST_COMPLETED, pack=pack_run.pack)
    steps = results.for_tools(reader, pack_run.turn, pack_run.manifest(reader))
    return {
        "inputs": json.loads(pack_run.inputs or "{}"),
        "trigger": {"kind": pack_run.trigger.value, "detail": pack_run.detail, "data": pack_run.data},
        "steps": {id: result for id, result in steps.items() if id != step},
        "run": {
            "id": pack_run.id,
            "device": device,
            "last_completed_id": last.id if last else None,
            "last_completed_at": instant(last.ended_at).isoformat() if last else None,
        },
    }
