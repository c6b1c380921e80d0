"""Storing what a model found in a meeting, as proposals. What an earlier part or reading found is not stored again."""

from collections.abc import Sequence

from gateway_core.wire import ItemKind
from halfpi_core import counted
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.jobs import Think
from halfpi_mind.documents.records import Document
from halfpi_mind.errors import OverLimit
from halfpi_mind.meetings import limits
from halfpi_mind.meetings.proposals import Proposal
from halfpi_mind.meetings.records import Item, Meeting, State, items_of
from halfpi_mind.memory import lifecycle as memories
from halfpi_mind.memory.records import Source
from halfpi_mind.memory.text import fingerprint
from halfpi_mind.store.contents import Shown
from halfpi_mind.store.transaction import new_id
from halfpi_mind.turns import lifecycle as turns
from halfpi_mind.turns.records import Turn

_NOUNS = {ItemKind.DECISION: "decision", ItemKind.ACTION: "action item", ItemKind.RISK: "risk"}


def end_part(desk: Desk, job: Think, model: str, found: Sequence[Proposal], dropped: int, end: int) -> None:
    """The items and the progress are one commit, so a part that a crash interrupts is simply read again."""
    if (kept := keep(desk, job, found)) is None:
        return
    turn, meeting = kept
    meeting.update(desk.tx, passages_read=end, dropped=meeting.dropped + dropped)
    turn.update(desk.tx, steps=turn.steps + 1, attempts=0, model=model)
    if end >= Document.referred_to(desk.tx, meeting.document).passages:
        answer = desk.put(Shown(text=_summary(desk, turn, meeting)))
        turn.update(desk.tx, answer=answer)
        desk.emit("reply", answer, turn=turn.id)
        turns.finish(desk, turn)


def keep(desk: Desk, job: Think, found: Sequence[Proposal]) -> tuple[Turn, Meeting] | None:
    """None if the turn has ended, which it also does when there is no room for more items."""
    if (turn := job.turn_if_waiting(desk)) is None:
        return None
    meeting = Meeting.referred_to(desk.tx, turn.meeting or "")
    earlier = items_of(desk.tx, meeting.id)
    known = {(item.kind, item.memory or fingerprint(item.text or "")) for item in earlier}
    try:
        for proposal in found:
            if not any(proposal.rests_on(item.kind, item.quote_start, item.quote_end) for item in earlier):
                _propose(desk, turn, meeting, proposal, known)
    except OverLimit as error:
        turns.fail(desk, turn, str(error))
        return None
    return turn, meeting


def _propose(desk: Desk, turn: Turn, meeting: Meeting, proposal: Proposal, known: set[tuple[ItemKind, str]]) -> None:
    if len(known) >= limits.ITEMS_PER_MEETING:
        raise OverLimit(f"A meeting may have {limits.ITEMS_PER_MEETING} items. Add the rest as another meeting.")
    text, quote, memory = desk.redact(proposal.text), proposal.quote, None
    if proposal.kind is ItemKind.DECISION:
        source = Source(turn.conversation, turn.id, document=meeting.document, passage=quote.passage)
        memory = memories.propose(desk.tx, text, project=meeting.project, source=source, by=turn.asked_by).id
    if (key := (proposal.kind, memory or fingerprint(text))) in known:
        return
    known.add(key)
    item = Item(
        id=new_id("item"),
        meeting=meeting.id,
        kind=proposal.kind,
        memory=memory,
        state=None if memory else State.PROPOSED,
        text=None if memory else text,
        owner=proposal.owner and desk.redact(proposal.owner),
        due=proposal.due.isoformat() if proposal.due else None,
        passage=quote.passage,
        quote=quote.text,
        quote_start=quote.start,
        quote_end=quote.end,
        created_at=desk.now,
    ).insert(desk.tx)
    desk.audit("item.proposed", turn, item=item.id, kind=item.kind, meeting=meeting.id, memory=memory)


def _summary(desk: Desk, turn: Turn, meeting: Meeting) -> str:
    new = [item.kind for item in items_of(desk.tx, meeting.id) if item.created_at >= turn.created_at]
    counts = [counted(n, noun) for kind, noun in _NOUNS.items() if (n := new.count(kind))]
    found = f"Found {', '.join(counts)}." if counts else "Found no new decision, action item or risk."
    dropped = f" Dropped {meeting.dropped} that had no real quotation or made no sense." * bool(meeting.dropped)
    return found + dropped
