"""The transactions that let output go."""

from collections.abc import Sequence

from halfpi_mind.audit import chain as audit
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.packs.history import keeping
from halfpi_mind.retention.parts import Part, Sort, unread_notes
from halfpi_mind.retention.stubs import stub
from halfpi_mind.store import contents
from halfpi_mind.store.schema import contents as contents_table
from halfpi_mind.store.schema import pack_runs, turn_outputs

_AUDITED = (Sort.OUTPUT, Sort.VERIFICATION, Sort.ARGUMENTS, Sort.IMAGES)


def expire(desk: Desk, parts: Sequence[Part], emptied: Sequence[str]) -> None:
    """Put stubs in these parts' places. The turns in `emptied` have no others left.

    The audit trail gets the digest of each stub that one of its entries refers to, so a stub cannot be altered either.
    """
    tx = desk.tx
    if emptied:
        tx.execute(turn_outputs.update().where(turn_outputs.c.id.in_(emptied)).values(size=None))
        tx.execute(pack_runs.update().where(pack_runs.c.turn.in_(emptied)).values(data=None))
        parts = [*parts, *(unread_notes(tx, desk.conversation.id) if desk.conversation.unread else ())]
    digests: dict[str, str] = {}
    for part in parts:
        if (row := tx.get(contents_table, part.content)) is None:  # erased since it was measured
            continue
        was = contents.parse(row.shown), row.body
        if row.salt and (now := stub(part.sort, *was)) != was:
            digest = contents.rewrite(tx, part.content, *now)
            digests |= {part.content: digest} if part.sort in _AUDITED else {}
    if digests:
        audit.record(tx, "output.expired", conversation=desk.conversation.id, digests=digests)
    tx.on_commit.append(lambda: desk.on_erased(desk.conversation.id))
    tx.topics.add(keeping.TOPIC)
