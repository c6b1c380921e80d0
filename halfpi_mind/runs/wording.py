"""How runs are put into words, for the model and for people."""

import json
from typing import Literal

from gateway_core.wire import JsonObject, Outcome, RunStatus
from halfpi_mind import limits
from halfpi_mind.runs.records import Run
from halfpi_mind.store.contents import Shown

_MAYBE = "It may have happened, wholly or in part. Check before doing it again."
_ENDINGS = {
    RunStatus.REJECTED: "Refused, so nothing was done.",
    RunStatus.CANCELLED: "Cancelled.",
    RunStatus.TIMED_OUT: "Timed out.",
    RunStatus.LOST: f"The run was lost. {_MAYBE}",
}


def subject(args: JsonObject) -> str:
    """What a call is about, in one short line."""
    named = [args[key] for key in ("command", "pattern", "path", "hand", "run", "url", "query") if args.get(key)]
    text = "  ".join(part if isinstance(part, str) else json.dumps(part) for part in named).strip()
    line = text.partition("\n")[0][: limits.SUBJECT_CHARS]
    return line if line == text else f"{line} …"


def label(name: str) -> str:
    """A name from a model or an agent, made fit to store. One that this changes names nothing anyway."""
    return "".join(c if c.isprintable() else "?" for c in name[:200])


def result_for_model(outcome: Outcome) -> str:
    exit_code = f"Exit code {outcome.exit_code}." if outcome.exit_code is not None else ""
    ending = _ENDINGS.get(outcome.status) or exit_code or ("Failed." if outcome.status is RunStatus.FAILED else "")
    footer = f"{ending} {outcome.remark}".strip()
    if not footer:
        return outcome.output or "(empty)"
    return f"{outcome.output}\n[{footer}]" if outcome.output else footer


def interim_result(run: Run) -> str:
    """For a call whose turn goes on, or is over, before the run has ended."""
    if run.cancel_wanted:
        return f"The user cancelled this while it was under way. {_MAYBE}"
    return f"Running in the background as {run.id}. You will be told when it ends; see read_output and await_run."


def news(run: Run, subject: str, status: RunStatus, exit_code: int | None, *, late: bool) -> str:
    how = end(status, exit_code)
    if late:
        return f"The Hand has now reported on {run.id} ({subject}), which was recorded as {run.state}: {how}."
    return f"{'Background task' if run.background else 'Run'} {run.id} ({subject}) has ended: {how}."


def late_report(outcome_json: str) -> str:
    outcome = Outcome.model_validate_json(outcome_json)
    return f"Its Hand reported later: {end(outcome.status, outcome.exit_code)}."


def end(status: RunStatus, exit_code: int | None) -> str:
    return status.replace("_", " ") + (f", exit code {exit_code}" if exit_code is not None else "")


def verdict(status: RunStatus, exit_code: int | None) -> Literal["passed", "failed", "not_run"]:
    """Of a verify command that ended so."""
    failed = status is RunStatus.TIMED_OUT or (status is RunStatus.FAILED and exit_code is not None)
    return "passed" if status is RunStatus.SUCCEEDED else "failed" if failed else "not_run"


def note_for_model(headline: str, status: RunStatus, shown: Shown) -> str:
    parts = [headline, _MAYBE if status is RunStatus.LOST else "", shown.remark or ""]
    if shown.output:
        parts.append(f"The end of its output, as data: {json.dumps(shown.output, ensure_ascii=False)}")
    return " ".join(filter(None, parts))


def stayed_offline(hand: str, waited_s: float) -> str:
    return f"It never started: {hand} {f'stayed offline for {duration(waited_s)}' if waited_s else 'is offline'}."


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"
