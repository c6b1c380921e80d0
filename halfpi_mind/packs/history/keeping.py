"""Erasing what a pack does not log, and its runs once they are past its retention."""

import json
from functools import partial

from sqlalchemy import bindparam, or_

from halfpi_mind.audit import chain as audit
from halfpi_mind.conversations import erasing
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.records import ID_PREFIX
from halfpi_mind.notifications import outbox
from halfpi_mind.packs import limits
from halfpi_mind.packs.history.handover import Result
from halfpi_mind.packs.records import Pack, PackRun
from halfpi_mind.store.schema import pack_runs
from halfpi_mind.store.transaction import Reader, Transaction

TOPIC = "erasures"
"""Something was erased, so the write-ahead log should be emptied."""
_DAY_S = 86_400
_r = pack_runs.c
_OF_CONVERSATION = pack_runs.select().where(_r.conversation == bindparam("conversation"))


def ended(desk: Desk, run: PackRun) -> None:
    days = (each.manifest(desk.tx).audit.retention_days for each in (run, Pack.referred_to(desk.tx, run.pack)))
    if least := min(filter(None, days), default=None):
        run.update(desk.tx, expires_at=desk.now + least * _DAY_S)


def shorten(tx: Transaction, pack: Pack) -> None:
    """A new version's shorter retention holds for earlier runs too."""
    if days := pack.manifest(tx).audit.retention_days:
        due = _r.ended_at + days * _DAY_S
        later = or_(_r.expires_at.is_(None), _r.expires_at > due)
        tx.execute(
            pack_runs.update()
            .where(_r.pack == pack.id, _r.ended_at.is_not(None), ~_r.expired, later)
            .values(expires_at=due)
        )


def settle(desk: Desk) -> None:
    """After each step of a pack run's conversation. What is not logged goes in the commit that ends the run."""
    id = desk.conversation.id
    if id.startswith(ID_PREFIX) or not desk.has_news or (run := run_in(desk.tx, id)) is None or not run.state.ended:
        return
    if not run.erased:
        _erase_unlogged(desk, run)
    if not run.erased:
        return
    if any(turn.open or turn.id != run.turn for turn in desk.turns):  # an undo, whose card is still to be read
        run.update(desk.tx, erase_at=desk.now + limits.ERASE_LATER_S)
    else:
        _erase_messages(desk, run)


def erase_due(desk: Desk) -> None:
    if (run := run_in(desk.tx, desk.conversation.id)) is None:
        return
    expires = run.expires_at is not None and run.expires_at <= desk.now
    if any(turn.open for turn in desk.turns):
        later = desk.now + limits.ERASE_LATER_S
        run.update(desk.tx, **{"expires_at" if expires else "erase_at": later})
        return
    if expires:
        gone = dict.fromkeys(("inputs", "data", "output", "error", "expires_at"))
        run.update(desk.tx, **gone, detail="", overrides="{}", erased="inputs outputs messages", expired=True)
        erasing.erase_changes(desk)
        outbox.erase(desk.tx, run.conversation)
    _erase_messages(desk, run)


def run_in(reader: Reader, conversation: str) -> PackRun | None:
    row = reader.first(_OF_CONVERSATION, conversation=conversation)
    return PackRun.of(row) if row else None


def _erase_unlogged(desk: Desk, run: PackRun) -> None:
    """Either can be anywhere in the messages, so those go with the first."""
    logs = run.manifest(desk.tx).audit
    if logs.log_inputs and logs.log_outputs and not run.private:
        return
    if run.started_by:
        result = Result(desk.turn(run.turn).asked_by, run.output, run.error)
        desk.tx.on_commit.append(partial(desk.handover.hold, run.turn, result))
    if run.private:
        run.update(desk.tx, data=None)
    if not logs.log_inputs:
        run.update(desk.tx, inputs=None, data=None, error=run.error and _without(run.error, run.inputs))
    if not logs.log_outputs:
        run.update(desk.tx, output=None, error=None)
    run.update(desk.tx, erased=f"{'inputs ' * (not logs.log_inputs)}{'outputs ' * (not logs.log_outputs)}messages")


def _without(error: str, inputs: str | None) -> str:
    values = (
        each
        for value in json.loads(inputs or "{}").values()
        for each in (value if isinstance(value, list) else [value])
    )
    for text in sorted(map(str, values), key=len, reverse=True):
        if len(text) >= limits.QUOTED_INPUT_CHARS:
            error = error.replace(text, "[input]")
    return error


def _erase_messages(desk: Desk, run: PackRun) -> None:
    erasing.erase_content(desk)
    run.update(desk.tx, erase_at=None)
    cause = "retention" if run.expired else "not logged"
    audit.record(
        desk.tx, "conversation.erased", conversation=run.conversation, turn=run.turn, pack=run.pack, cause=cause
    )
    desk.tx.topics.add(TOPIC)
