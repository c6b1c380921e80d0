"""Erasing a memory's text. The caller then flushes the write-ahead log."""

from collections.abc import Sequence

from sqlalchemy import select

from halfpi_mind.audit import chain as audit
from halfpi_mind.memory import lifecycle, records
from halfpi_mind.memory.calls import PROPOSE, WITHHELD, reworded
from halfpi_mind.memory.records import Memory
from halfpi_mind.memory.states import Cause, State
from halfpi_mind.models.interface import Reply
from halfpi_mind.search import index
from halfpi_mind.store import contents
from halfpi_mind.store.schema import contents as contents_table
from halfpi_mind.store.schema import memories, messages, proposal_calls, runs
from halfpi_mind.store.transaction import Transaction

_m = memories.c
_ENDED = (State.REJECTED, State.SUPERSEDED, State.EXPIRED)


def forget(tx: Transaction, memory: Memory, *, by: str) -> None:
    """Erase it, its earlier wordings, and ended memories of its scope with the same text."""
    if memory.state is State.FORGOTTEN:
        return
    copies = records.where(tx, _m.fingerprint == memory.fingerprint, _m.project == memory.project, _m.state.in_(_ENDED))
    doomed = {each.id: each for each in copies} | {memory.id: memory}
    earlier = memory
    while earlier.edit_of:
        earlier = Memory.referred_to(tx, earlier.edit_of)
        doomed[earlier.id] = earlier
    _erase(tx, [each for each in doomed.values() if each.state is not State.FORGOTTEN], by)


def conversation_deleted(tx: Transaction, conversation: str, *, by: str) -> None:
    """What nobody confirmed goes with its conversation. What a person confirmed stays."""
    unconfirmed = _m.state.in_((State.PROPOSED, State.REJECTED))
    _erase(tx, records.where(tx, _m.conversation == conversation, _m.document.is_(None), unconfirmed), by)


def _erase(tx: Transaction, doomed: Sequence[Memory], by: str) -> None:
    for memory in doomed:
        lifecycle.move(tx, memory, Cause.FORGOTTEN, by, text="", salt="", fingerprint="", pinned=False)
        _erase_calls(tx, memory)
    index.remove(tx, "memory", [memory.id for memory in doomed])


def _erase_calls(tx: Transaction, memory: Memory) -> None:
    """The model's calls that proposed it, in their runs and in its replies."""
    for run in tx.all(select(runs).join(proposal_calls).where(proposal_calls.c.memory == memory.id)):
        if tx.get(contents_table, run.args) is None:  # its conversation was deleted
            continue
        contents.blank(tx, run.args)
        tx.update(runs, run.id, {"fingerprint": ""})
        about = {"conversation": run.conversation, "turn": run.turn, "run": run.id, "tool": PROPOSE}
        audit.record(tx, "run.erased", memory=memory.id, erased=run.args, **about)
        its = messages.c.conversation == run.conversation, messages.c.turn == run.turn, messages.c.kind == "reply"
        for row in tx.all(select(contents_table).join(messages, messages.c.content == contents_table.c.id).where(*its)):
            reply = Reply.model_validate_json(row.body or "{}")
            if any(call.name == PROPOSE and call.id == run.call for call in reply.calls):
                body = reworded(reply, {run.call: WITHHELD}).model_dump_json(exclude_defaults=True)
                tx.update(contents_table, row.id, {"body": body})
