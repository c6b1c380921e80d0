"""The result card. All of it but the answer's text comes from records, not from the model."""

from sqlalchemy import bindparam, exists, select

from gateway_core.wire import Card, Verification
from halfpi_core.tools import PACK_PROGRAMS
from halfpi_mind import limits
from halfpi_mind.evidence import changes
from halfpi_mind.hands import worktrees
from halfpi_mind.hands.presence import Presence
from halfpi_mind.meetings.records import origin_of
from halfpi_mind.memory import cards as memory
from halfpi_mind.memory.reading import Viewer
from halfpi_mind.projects.verification import qualified, verdict
from halfpi_mind.runs import listing
from halfpi_mind.runs.records import Run
from halfpi_mind.spending import ledger
from halfpi_mind.store import contents
from halfpi_mind.store.schema import contents as contents_table
from halfpi_mind.store.schema import conversations, givens, memories, projects, proposal_calls, runs, turns
from halfpi_mind.store.transaction import Reader
from halfpi_mind.turns.records import Turn

_answer, _error = contents_table.alias("answer"), contents_table.alias("error")
_WORDS = (
    select(
        conversations.c.name,
        projects.c.name.label("project"),
        _answer.c.shown.label("answer"),
        _error.c.shown.label("error"),
        exists().where(givens.c.turn == turns.c.id).label("was_given"),
        exists().where(memories.c.turn == turns.c.id).label("proposed"),
        exists().where(runs.c.turn == turns.c.id, proposal_calls.c.run == runs.c.id).label("repeated"),
    )
    .join_from(turns, conversations)
    .outerjoin(projects, projects.c.id == turns.c.project)
    .outerjoin(_answer, _answer.c.id == turns.c.answer)
    .outerjoin(_error, _error.c.id == turns.c.error)
    .where(turns.c.id == bindparam("turn"))
)


def card_of(reader: Reader, presence: Presence, turn: Turn, viewer: Viewer) -> Card:
    (words,) = reader.all(_WORDS, turn=turn.id)
    every_run = listing.of_turn(reader, presence, turn.id)
    changed = changes.of_turn(reader, turn.id, with_folders=True)
    by_calls = [change for change in changed if change.run != turn.verification]
    changed_files, changed_folders = changes.files_and_folders(by_calls)
    calls = [(run, shown) for run, shown in every_run if run.id != turn.verification]
    logs = "\n".join(shown.output.rstrip("\n") for run, shown in calls if run.tool in PACK_PROGRAMS and shown.output)
    verification, spent = Verification(), ledger.totals(reader, "turn", turn.id)
    for run, shown in every_run:
        if run.id == turn.verification:
            files, _ = changes.files_and_folders([change for change in changed if change.run == run.id])
            verification = verdict(contents.shown(reader, turn.verify_command).text, run, shown.output or "", files)
            verification = qualified(verification, Run.referred_to(reader, run.id), by_calls)
    return Card(
        turn=turn.id,
        conversation=turn.conversation,
        conversation_name=words.name,
        status=turn.state,
        text=contents.parse(words.answer).text or "",
        error=contents.parse(words.error).error,
        runs=tuple(run for run, _ in calls),
        changed_files=changed_files,
        changed_folders=changed_folders,
        uncovered=tuple(dict.fromkeys(gap for _, shown in calls for gap in shown.uncovered or ())),
        verification=verification,
        logs_tail=logs[-limits.SHOWN_OUTPUT_CHARS :],
        mode=turn.mode,
        project=words.project,
        model=turn.model,
        usage=spent.usage,
        cost_usd=spent.cost_usd,
        given=memory.given(reader, turn, viewer) if words.was_given else (),
        proposals=memory.proposals(reader, turn, viewer) if words.proposed or words.repeated else (),
        undoes=turn.undoes,
        origin=origin_of(reader, turn.meeting, turn.action),
        agent=turn.agent,
        worktree=worktrees.name_in(turn.workspace),
    )
