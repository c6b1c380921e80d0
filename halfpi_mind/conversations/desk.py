"""One conversation, opened for one transaction."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from halfpi_mind.audit import chain
from halfpi_mind.config import Limits
from halfpi_mind.conversations.records import Conversation
from halfpi_mind.devices.records import Device
from halfpi_mind.hands.presence import Presence
from halfpi_mind.notifications.outbox import Outbox
from halfpi_mind.packs.history.handover import Handover
from halfpi_mind.runs.records import Run, open_runs
from halfpi_mind.store import contents
from halfpi_mind.store.contents import Shown
from halfpi_mind.store.schema import conversations, events
from halfpi_mind.store.transaction import Transaction
from halfpi_mind.turns.records import Turn, open_turns


@dataclass(frozen=True)
class Surroundings:
    """All that a conversation's next step depends on, besides its rows."""

    limits: Limits
    presence: Presence
    redact: Callable[[str], str]
    """Takes the providers' keys out of a text."""
    outbox: Outbox = field(default_factory=Outbox)
    handover: Handover = field(default_factory=Handover)
    on_erased: Callable[[str], None] = lambda _: None
    """Drops what is cached of a conversation's text."""


class Desk:
    """The conversation's row and its unfinished turns and runs, in order. Changes to them all go through here."""

    def __init__(self, transaction: Transaction, id: str, surroundings: Surroundings) -> None:
        self.tx = transaction
        self.now = transaction.now
        self.limits, self.presence, self.redact = surroundings.limits, surroundings.presence, surroundings.redact
        self.outbox, self.handover = surroundings.outbox, surroundings.handover
        self.on_erased = surroundings.on_erased
        stored = Conversation.get(transaction, id)
        self.exists = stored is not None
        self.conversation = stored or Conversation(id=id, created_at=self.now, updated_at=self.now)
        self.turns: list[Turn] = open_turns(transaction, id) if stored else []
        self.runs: list[Run] = open_runs(transaction, id) if stored else []
        self.opened: dict[str, object] = {}
        """Further rows that a feature has read for this transaction, by the id of their turn."""
        self._as_read = dict(vars(self.conversation))
        self._devices: dict[str, Device] = {}
        self._events: list[dict[str, object]] = []

    def create(self) -> None:
        self.conversation.insert(self.tx)
        self.exists, self._as_read = True, dict(vars(self.conversation))

    def turn(self, id: str) -> Turn:
        return next((turn for turn in self.turns if turn.id == id), None) or Turn.referred_to(self.tx, id)

    def run(self, id: str) -> Run:
        return next((run for run in self.runs if run.id == id), None) or Run.referred_to(self.tx, id)

    def device(self, id: str) -> Device:
        if id not in self._devices:
            self._devices[id] = Device.referred_to(self.tx, id)
        return self._devices[id]

    def name_of(self, device: str | None) -> str | None:
        return self.device(device).name if device else None

    def audit(self, type: str, about: Turn | Run, content: str | None = None, /, **facts: object) -> None:
        if isinstance(about, Run):
            facts |= {"run": about.id, "turn": about.turn, "tool": about.tool, "hand": self.name_of(about.hand)}
        chain.record(self.tx, type, content, **{"conversation": about.conversation, "turn": about.id} | facts)

    def put(self, shown: Shown, body: str | None = None) -> str:
        """Store content, and return its id."""
        return contents.put(self.tx, self.conversation.id, shown, body)

    @property
    def next_seq(self) -> int:
        return self.conversation.seq + 1

    @property
    def has_news(self) -> bool:
        return bool(self._events)

    def emit(self, type: str, content: str | None = None, **facts: str | int | None) -> None:
        """Append an event. Its facts are ids, names and states; anything else belongs in its content."""
        self.conversation.seq += 1
        self._events.append(
            {
                "conversation": self.conversation.id,
                "seq": self.conversation.seq,
                "type": type,
                "at": self.now,
                "facts": json.dumps({name: fact for name, fact in facts.items() if fact is not None}),
                "content": content,
            }
        )

    def close(self) -> None:
        if self._events:
            self.tx.insert_all(events, self._events)
            self.conversation.updated_at = self.now
        changed = {name: value for name, value in vars(self.conversation).items() if value != self._as_read[name]}
        if changed:
            self.tx.update(conversations, self.conversation.id, changed, where=("seq", self._as_read["seq"]))
