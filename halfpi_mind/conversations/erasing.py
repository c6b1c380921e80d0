"""Erasing what was written in a conversation. Sequence numbers, request ids, spending and audit entries stay."""

from sqlalchemy import select

from halfpi_mind.conversations.desk import Desk
from halfpi_mind.memory import givens
from halfpi_mind.search import messages as indexed
from halfpi_mind.store.schema import (
    changes,
    contents,
    delegations,
    inbox,
    known_urls,
    messages,
    rules,
    runs,
    turn_outputs,
    turns,
)


def erase_content(desk: Desk) -> None:
    """Of a conversation with no open turn. A run that its Hand still holds keeps its arguments."""
    conversation, tx, held = desk.conversation, desk.tx, [run for run in desk.runs if run.open]
    ended = runs.c.conversation == conversation.id, runs.c.id.not_in([run.id for run in held])
    its_turns = turns.c.conversation == conversation.id
    tx.execute(delegations.update().where(delegations.c.id.in_(select(runs.c.id).where(*ended))).values(thread=None))
    tx.execute(runs.update().where(*ended).values(fingerprint="", grant=None, signature=None))
    tx.execute(turns.update().where(its_turns).values(failures="{}"))
    tx.execute(rules.delete().where(rules.c.turn.in_(select(turns.c.id).where(its_turns))))
    tx.execute(
        turn_outputs.update().where(turn_outputs.c.id.in_(select(turns.c.id).where(its_turns))).values(size=None)
    )
    spared = [content for run in held for content in (run.args, run.answers) if content]
    tx.execute(contents.delete().where(contents.c.conversation == conversation.id, contents.c.id.not_in(spared)))
    for table in (messages, inbox, known_urls):
        tx.execute(table.delete().where(table.c.conversation == conversation.id))
    givens.erase_instructions(tx, conversation.id)
    indexed.erase(tx, conversation.id)
    tx.on_commit.append(lambda: desk.on_erased(conversation.id))
    conversation.unread, conversation.context_digest, conversation.briefing_digest = 0, "", ""


def erase_changes(desk: Desk) -> None:
    """Which files its runs changed. They can then no longer be undone."""
    its_runs = select(runs.c.id).where(runs.c.conversation == desk.conversation.id)
    desk.tx.execute(changes.delete().where(changes.c.run.in_(its_runs)))
