"""What raises events on Mind. Each is called in the transaction that records the fact."""

import json

from gateway_core.wire import PackRunStatus
from halfpi_core.packs import EventType
from halfpi_core.tools import MEMORY_TOOL
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.packs.events import Event, listeners, raise_event
from halfpi_mind.packs.records import Pack, PackRun
from halfpi_mind.runs.records import Run
from halfpi_mind.store import contents
from halfpi_mind.store.transaction import Transaction


def pack_run_ended(tx: Transaction, run: PackRun) -> None:
    """It must come before the run's output is erased. A cancelled run raises nothing, nor does one with no news."""
    name, private = Pack.referred_to(tx, run.pack).name, not run.manifest(tx).audit.log_outputs
    if run.state is PackRunStatus.COMPLETED and run.notify is not False:
        raise_event(tx, Event(EventType.PACK_COMPLETED, name, run.output, run, private))
    elif run.state is PackRunStatus.FAILED:
        raise_event(tx, Event(EventType.PACK_FAILED, name, run.error, run, private))


def run_ended(desk: Desk, run: Run) -> None:
    """Only a run that was sent to a Hand counts, and not a coding agent's step or Mind's own upkeep."""
    if run.own or run.journal is None or run.parent or run.tool == MEMORY_TOOL:
        return
    hand, status = desk.name_of(run.hand) or "", run.state.status
    subject = f"{hand}:{run.tool}:{status}"
    names = hand, run.tool, f"{hand}:{run.tool}", subject
    if not listeners(desk.tx, EventType.RUN_FINISHED, names):
        return
    pack_run = desk.turn(run.turn).pack_run
    cause = PackRun.referred_to(desk.tx, pack_run) if pack_run else None
    logs = cause.manifest(desk.tx).audit if cause and not cause.expired else None
    private = cause is not None and not (logs and logs.log_inputs and logs.log_outputs)
    data = run.model_dump(include={"id", "turn", "workspace", "tool", "exit_code"}) | {
        "hand": hand,
        "status": status,
        "subject": contents.shown(desk.tx, run.args).subject,
        "output": contents.shown(desk.tx, run.outcome).output,
    }
    event = Event(EventType.RUN_FINISHED, subject, json.dumps(data, ensure_ascii=False), cause, private)
    raise_event(desk.tx, event, names)


def hand_connected(tx: Transaction, name: str) -> None:
    raise_event(tx, Event(EventType.HAND_CONNECTED, name, json.dumps({"hand": name}, ensure_ascii=False)))
