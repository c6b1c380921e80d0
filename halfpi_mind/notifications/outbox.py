"""The way in for every notification. It is stored with its cause, so neither can be there without the other."""

from dataclasses import dataclass, field

from sqlalchemy import bindparam, func, select

from gateway_core.wire import NotificationKind
from halfpi_core import shortened
from halfpi_mind.config import MindConfig
from halfpi_mind.notifications import limits, records
from halfpi_mind.notifications.attention import Attention
from halfpi_mind.notifications.records import Notification, State
from halfpi_mind.store.schema import notifications
from halfpi_mind.store.transaction import Transaction, new_id

TOPIC = "notifications"
"""Wakes the courier."""
_JOINERS = "\u200c\u200d"
"""Persian, Indic scripts and emoji are spelt with them."""
_n = notifications.c
_TOLD = select(_n.target).where(_n.about == bindparam("about"))
_COUNT = select(func.count()).where(_n.state == State.WAITING, _n.target == bindparam("target"))
_WITHDRAW = notifications.delete().where(_n.about == bindparam("what"), _n.state == State.WAITING)
_ERASE = notifications.delete().where(
    _n.conversation == bindparam("which"), _n.state.in_([State.WAITING, State.FAILED])
)


@dataclass(frozen=True)
class Notice:
    kind: NotificationKind
    about: str
    """Names the cause. No target is told of the same one twice."""
    conversation: str | None
    """Looking at it holds the notification back, and deleting it erases the notification."""
    title: str
    """In Half-Pi's own words only, since it goes into headers."""
    summary: str
    """Names and states, which every target gets."""
    details: tuple[str, ...]
    """Lines of what people, models and commands wrote, for the targets that opted in."""
    path: str
    """Of its page, under `web_url`."""
    command: str
    """What to run instead, where there is no `web_url`."""


@dataclass(frozen=True)
class Outbox:
    config: MindConfig = field(default_factory=MindConfig)
    attention: Attention = field(default_factory=Attention)


def enqueue(transaction: Transaction, notice: Notice) -> None:
    """Add a row for each target that wants this kind."""
    for target in records.targets(transaction):
        if notice.kind not in target.wanted or (target.id,) in transaction.all(_TOLD, about=notice.about):
            continue
        lines = (notice.summary, *notice.details) if target.details else (notice.summary,)
        ((ahead,),) = transaction.all(_COUNT, target=target.id)
        Notification(
            id=new_id("notif"),
            target=target.id,
            kind=notice.kind,
            about=notice.about,
            conversation=notice.conversation,
            position=ahead,
            title=notice.title,
            text="\n".join(filter(None, map(_one_line, lines))),
            path=notice.path,
            command=notice.command,
            created_at=transaction.now,
            due_at=transaction.now + limits.GATHER_S,
        ).insert(transaction)
        if ahead >= limits.WAITING_PER_TARGET:
            reason = f"Over {limits.WAITING_PER_TARGET} were waiting, and this was the oldest."
            records.waiting_for(transaction, target.id)[0].finish(transaction, State.FAILED, reason)
        records.prune(transaction, target.id)
        transaction.topics.add(TOPIC)


def withdraw(transaction: Transaction, about: str) -> None:
    """It is no longer news."""
    transaction.execute(_WITHDRAW, what=about)


def erase(transaction: Transaction, conversation: str) -> None:
    """Those that were sent or seen hold no text any more."""
    transaction.execute(_ERASE, which=conversation)


def _one_line(text: str) -> str:
    words = " ".join(text[: 10 * limits.LINE_CHARS].split())
    line = "".join(character if character.isprintable() or character in _JOINERS else "\ufffd" for character in words)
    return shortened(line, limits.LINE_CHARS)
