"""The verify command: an ordinary run at the end of a turn that changed files. Only it can say `passed`."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row

from gateway_core.wire import CardFile, RunInfo, RunStatus, Verification
from halfpi_core import verify_call
from halfpi_mind.conversations import history
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.evidence import changes
from halfpi_mind.hands import worktrees
from halfpi_mind.projects import records
from halfpi_mind.runs import intake, wording
from halfpi_mind.runs.gate import Gate
from halfpi_mind.runs.records import Run
from halfpi_mind.runs.states import State
from halfpi_mind.store import contents
from halfpi_mind.store.contents import Shown
from halfpi_mind.turns.records import Turn


def start(desk: Desk, turn: Turn) -> bool:
    """Add the verify run, if one is due: in the turn's own place if that changed, else in the first that did."""
    project = records.active(desk.tx, turn.project)
    if project is None or project.verify is None:
        return False
    changed = {(change.hand, change.workspace) for change in changes.of_turn(desk.tx, turn.id)}
    places = project.places(desk.tx)
    if turn.hand in places and places[turn.hand].workspace == worktrees.parent_of(turn.workspace):
        places[turn.hand] = places[turn.hand].model_copy(update={"workspace": turn.workspace})
    places = {hand: place for hand, place in places.items() if (hand, place.workspace) in changed}
    if not places:
        return False
    hand = desk.device(turn.hand if turn.hand in places else next(iter(places)))
    place = places[hand.id]
    args = verify_call(project.verify, place.path, project.verify_access, project.verify_timeout_s)
    intent = intake.Intent("exec_command", args, hand=hand, workspace=place.workspace, subject=project.verify)
    author = project.saved_by if desk.device(project.saved_by).revoked_at is None else None
    gate = Gate(desk, turn, hand, typed_by=author, verifying=True)
    run = intake.record(desk, turn, intent, intake.admit_for_hand(intent, gate), gate)
    turn.update(desk.tx, verification=run.id, verify_command=desk.put(Shown(text=project.verify)))
    return True


def tell_model(desk: Desk, run: Run) -> None:
    """Its next turn should not go on believing that all was well."""
    if run.state is not State.SUCCEEDED:
        headline = f"The project's verify command did not pass: {wording.end(run.state.status, run.exit_code)}."
        note = wording.note_for_model(headline, run.state.status, contents.shown(desk.tx, run.outcome))
        history.leave_note(desk, desk.put(Shown(text=headline), note))


def verdict(command: str | None, run: RunInfo, output: str, changed: tuple[CardFile, ...]) -> Verification:
    plain = run.status is RunStatus.SUCCEEDED or run.exit_code is not None
    return Verification(
        status=wording.verdict(run.status, run.exit_code),
        command=command,
        exit_code=run.exit_code,
        run=run.id,
        remark=run.remark if plain else f"{wording.end(run.status, None).capitalize()}. {run.remark}".strip(),
        logs_tail=output,
        changed_files=changed,
    )


def qualified(verification: Verification, run: Run, changed: Sequence[Row[Any]]) -> Verification:
    """A pass, with a word on the turn's changes that the command cannot have seen."""
    if verification.status != "passed":
        return verification
    remarks, here = [verification.remark], (run.hand, run.workspace)
    files = [change for change in changed if not change.path.endswith("/")]
    if elsewhere := {f"{it.name}:{it.workspace}" for it in files if (it.hand, it.workspace) != here}:
        remarks.append(f"It did not check the changes in {', '.join(sorted(elsewhere))}.")
    if any(change.ended_at > run.created_at for change in files):
        remarks.append("It may have missed the changes of a background run that ended later.")
    return verification.model_copy(update={"remark": " ".join(remarks).strip()})
