"""The phrases. Each says what a record shows, and no more."""

from gateway_core.wire import (
    Authority,
    TimelineEntry,
    Verification,
    WhyAction,
    WhyChange,
    WhyMemory,
    WhyPlace,
    WhyTurn,
    WhyUndo,
)
from halfpi_core import counted

UNRECORDED = "Edits made outside Half-Pi leave none, and deleting a conversation erases its own."
UNCERTAIN = "Uncertain: something else may have made this change."

_NOUNS = {"action": "Action item", "decision": "Decision", "memory": "Memory", "risk": "Risk"}
_HIDDEN = {"erased": "(erased)", "withheld": "(this Face may not read it)"}
_VERDICTS = {"passed": "Verification passed", "failed": "Verification failed", "not_run": "Verification did not run"}
_RULES = {"call": " for this very call", "prefix": " for such commands", "turn": " for the rest of the turn"}
_TIES = {
    (True, "own"): "Decided in that meeting, and given to the turn as context",
    (True, "earlier"): "Decided in that meeting, and given to an earlier turn as context",
    (True, None): "Also decided in that meeting",
    (False, "own"): "Memory given to the turn as context",
    (False, "earlier"): "Memory given to an earlier turn as context",
}
"""By whether it is a decision of the action item's meeting, and which turn was given it."""
_THROUGH = {
    "command": "A command",
    "agent": "A coding agent",
    "copy": "A copy",
    "verify": "The verify command",
    "undo": "The undo",
}


def deed(entry: TimelineEntry) -> str:
    """What happened, and who did it."""
    by, status = f" by {entry.by}" if entry.by else "", (entry.status or "").replace("_", " ")
    match entry.kind:
        case "meeting":
            return f"Meeting added{by}"
        case "turn" if entry.pack:
            return f"Pack {entry.pack} started{by or f' by its {entry.trigger}'}"
        case "turn":
            return (
                f"Asked{by}" + f", for {entry.agent}" * bool(entry.agent) + ", from an action item" * bool(entry.item)
            )
        case "undo":
            return f"Undo asked{by}"
        case "approval":
            return f"{status.capitalize()}{by}" if entry.by else f"Approval {status}"
        case "change":
            noun = "folder" if entry.files and entry.files[0].path.endswith("/") else "file"
            many = counted(entry.file_count, noun) if entry.file_count else "files"
            return f"{'Restored' if entry.undoes else 'Changed'} {many} on {entry.hand}"
        case "verification":
            return f"{_VERDICTS.get(entry.status or '', status)} on {entry.hand}"
    return f"{_NOUNS.get(entry.kind, entry.kind)} {status}{by}"


def gist(record: TimelineEntry | WhyAction | WhyMemory) -> str:
    return _HIDDEN[record.hidden] if record.hidden else record.text


def aside(entry: TimelineEntry) -> str:
    parts = (
        entry.date and f"held on {entry.date}",
        entry.participants and f"with {', '.join(entry.participants)}",
        entry.owner and f"owner: {entry.owner}",
        entry.status_now and f"since {entry.status_now}",
    )
    return ", ".join(part for part in parts if part)


def place(found: WhyPlace) -> str:
    workspace = found.workspace.partition("/")[0]
    worktree = f", worktree {found.worktree}" if found.worktree else ""
    return f"on {found.hand}{' (since removed)' * found.hand_removed}, workspace {workspace}{worktree}"


def through(change: WhyChange) -> str:
    return _THROUGH.get(change.through) or f"The tool {change.tool}"


def allowed(authority: Authority, mode: str) -> str:
    signed = ", with a signature" * authority.signed
    return {
        "person": f"Approved by {authority.by}{signed}",
        "typed": f"Typed by {authority.by}",
        "rule": f"Allowed by a rule{_RULES.get(authority.rule_kind or '', '')}, made by {authority.by}{signed}",
        "project": f"Allowed as the project's verify command, saved by {authority.by}",
        "pack": f"Allowed by the pack's rights, granted by {authority.by}{signed}",
        "mode": f"Allowed by {mode} mode; nobody was asked",
    }.get(authority.kind, authority.kind)


def verdict(check: Verification) -> str:
    if check.run is None:
        return "Not verified"
    return _VERDICTS[check.status] + (f" (exit {check.exit_code})" if check.exit_code else "")


def undo(each: WhyUndo, turn: WhyTurn) -> str:
    if not each.restored:
        return f"An undo by {each.by} did not take this back"
    if each.reverted:
        return f"Undone by {each.by}, but that was undone in turn"
    return f"{'Undone' if turn.undone == 'yes' else 'Partly undone'} by {each.by}"


def link(turn: WhyTurn) -> str:
    """How the turn is tied to its action item."""
    if turn.action and turn.action.turn == turn.turn:
        return "Started from this action item"
    return "No recorded link: an earlier turn of its conversation was started from this action item"


def standing(memory: WhyMemory) -> str:
    by = f"confirmed by {memory.confirmed_by}" if memory.confirmed_by else "confirmed"
    return by if memory.status == "confirmed" else f"{by}, since {memory.status}"


def memories(turn: WhyTurn) -> list[tuple[str, list[WhyMemory]]]:
    """Each once, under a heading that says how it is tied to the turn."""
    decisions = {each.id: each for each in (turn.action.decisions if turn.action else ())}
    given = {each.id: "own" if each.turn == turn.turn else "earlier" for each in turn.memories}
    groups: dict[str, list[WhyMemory]] = {heading: [] for heading in _TIES.values()}
    for id, memory in ({each.id: each for each in turn.memories} | decisions).items():
        groups[_TIES[id in decisions, given.get(id)]].append(memory)
    return [(heading, members) for heading, members in groups.items() if members]


def left_out(turn: WhyTurn) -> str:
    decisions = turn.action.decision_count - len(turn.action.decisions) if turn.action else 0
    counts = {
        "earlier runs": turn.change_count - len(turn.changes),
        "decisions": decisions,
        "memories": turn.memory_count - len(turn.memories),
    }
    parts = [f"{noun} ({count:,})" for noun, count in counts.items() if count]
    return f"Not shown: more {', '.join(parts)}." if parts else ""
