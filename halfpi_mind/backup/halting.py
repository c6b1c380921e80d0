"""Ending all that a backup shows as still to do. Mind went on after it, so any of that may have been done."""

from dataclasses import dataclass

from sqlalchemy import func, select

from gateway_core.wire import TurnStatus
from halfpi_mind.approvals.states import State as Answer
from halfpi_mind.config import Limits
from halfpi_mind.conversations.desk import Desk, Surroundings
from halfpi_mind.conversations.records import with_unfinished_work
from halfpi_mind.hands.presence import Presence
from halfpi_mind.notifications import records as outbox
from halfpi_mind.packs import lifecycle as packs
from halfpi_mind.packs import limits as pack_limits
from halfpi_mind.packs import records as pack_records
from halfpi_mind.packs.history import keeping
from halfpi_mind.runs import lifecycle as runs
from halfpi_mind.runs.records import Run
from halfpi_mind.runs.states import Cause
from halfpi_mind.store.schema import (
    announcements,
    approvals,
    hearings,
    memory_files,
    notifications,
    pack_events,
    pack_watches,
    rules,
    tickets,
)
from halfpi_mind.store.transaction import Transaction
from halfpi_mind.turns import lifecycle as turns

_TURN = (
    "Mind was restored from a backup in which this turn had not ended. It may have gone on after the backup, "
    "so check what it did before you ask again."
)
_RUN = "Mind was restored from a backup. `halfpi-hand log` on its device says whether it ran."
_PACK = "Mind was restored from a backup. Check what the pack has done since, then enable it."
_NOTIFICATION = "Mind was restored from a backup, and may have sent it already."


@dataclass
class Halted:
    packs: list[str]
    """The names of those that it paused."""
    approvals: int
    tickets: int
    events: int
    """With webhook deliveries."""
    notifications: int
    turns: int = 0
    runs: int = 0


def halt(tx: Transaction) -> Halted:
    unsent = outbox.waiting(tx)
    for notification in unsent:
        notification.finish(tx, outbox.State.FAILED, _NOTIFICATION)
    halted = Halted(
        packs=_pause_packs(tx),  # before any run ends, which would be an event for them
        approvals=tx.all(select(func.count()).where(approvals.c.state == Answer.PENDING))[0][0],
        tickets=tx.execute(tickets.delete().where(tickets.c.used_by.is_(None))),
        events=tx.execute(pack_events.delete()),
        notifications=len(unsent),
    )
    surroundings = Surroundings(Limits(), Presence(), str)
    for conversation in with_unfinished_work(tx):
        desk = Desk(tx, conversation, surroundings)
        _end_work(desk, halted)
        keeping.settle(desk)
        desk.close()
    for table in (hearings, announcements):  # or devices would be sent to an address that Mind may since have left
        tx.execute(table.delete())
    # A Memory Pack may hold a later state. Replacing it with what Mind now knows is safe to repeat.
    tx.execute(memory_files.update().values(written=0, asked_by=None))
    tx.execute(rules.update().where(rules.c.expires_at <= tx.now + pack_limits.GRANT_WARNING_S).values(warned=True))
    tx.execute(notifications.delete().where(notifications.c.state == outbox.State.WAITING))  # of these very endings
    return halted


def _pause_packs(tx: Transaction) -> list[str]:
    """Enabling one arms its schedule and its watch from that moment, so nothing is caught up on."""
    enabled = [pack for pack in pack_records.listed(tx) if not pack.paused]
    for pack in enabled:
        packs.pause(tx, pack, by=None, reason=_PACK)
    tx.execute(pack_watches.delete())
    return [pack.name for pack in enabled]


def _end_work(desk: Desk, halted: Halted) -> None:
    for run in reversed(desk.runs):  # an agent's steps before their delegation, which would call them never started
        if not run.state.ended:
            _lose(desk, run)
            halted.runs += 1
    for turn in desk.turns:
        halted.turns += 1
        if turn.state is TurnStatus.CANCELLING:
            turns.finish_cancelling(desk, turn)
        else:
            turns.fail(desk, turn, _TURN)


def _lose(desk: Desk, run: Run) -> None:
    """What its Hand still reports is kept as a note. Only a person's background task is left running there."""
    if run.hand and run.journal is None and not run.parent and (offer := desk.device(run.hand).offer):
        run.update(desk.tx, journal=offer.journal)
    if run.hand and not run.parent and (not run.background or desk.turn(run.turn).pack_run):
        run.update(desk.tx, cancel_wanted=True)
    runs.end(desk, run, Cause.RESTORED, _RUN)
