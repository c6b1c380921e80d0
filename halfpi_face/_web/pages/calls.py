"""A call that waits for approval, in the parts that `parts/approval.html` lays out."""

from dataclasses import dataclass

from halfpi_face._client.approving import likely_prefix
from halfpi_face._client.signing import Approval
from halfpi_face._terminal.calls import MEANING, Row, arguments, change_of, exact, why_asked
from halfpi_face._web.pages import limits
from halfpi_face._web.pages.diffs import Line, proposed

_DEEDS = {
    "exec_command": "Run a command",
    "pack_tool": "Use a pack's tool",
    "read_file": "Read a file",
    "write_file": "Write a file",
    "edit_file": "Edit a file",
    "patch": "Patch a file",
    "web_fetch": "Fetch a page",
    "draft_pack": "Install a pack",
    "run_pack": "Run a pack",
    "undo": "Undo changes",
    "write_memory": "Update a Memory Pack",
    "delegate": "Start a coding agent",
    "ask_user": "A question",
    "unknown": "An unreadable call",
}


@dataclass(frozen=True)
class ShownCall:
    deed: str
    subject: str
    """Names the call beside a decision that waits to be sent."""
    reach: str
    """What its level allows, or why Mind asks."""
    arguments: list[tuple[str, str]]
    prefix: str
    remark: str
    lines: list[Line]
    plain: str
    """In place of `lines`, if there are too many."""
    left_out: int
    """How many lines of the change are not given, or not whole."""


def shown_call(call: Approval, *, whole: bool = False) -> ShownCall:
    rows, remark = change_of(call) or ([], "")
    kept, left_out = (rows, 0) if whole else _start_of(rows)
    plain = len(kept) > limits.STYLED_LINES
    deed = _DEEDS.get(call.tool, f"Use {call.tool}")
    target = next((str(call.args[name]) for name in ("command", "path", "url") if call.args.get(name)), "")
    target = target[: limits.SUBJECT_CHARS] + "…" * (len(target) > limits.SUBJECT_CHARS)
    return ShownCall(
        deed=deed,
        subject=exact(f"{deed} on {call.hand}" + f" · {target}" * bool(target)),
        reach=why_asked(call) or f"It {MEANING[call.access]}.",
        arguments=arguments(call),
        prefix=likely_prefix(call),
        remark=remark,
        lines=[] if plain else proposed(kept),
        plain="\n".join(f"{mark or '│'} {exact(text)}" for mark, text in kept) if plain else "",
        left_out=left_out,
    )


def _start_of(rows: list[Row]) -> tuple[list[Row], int]:
    room = limits.APPROVAL_CHARS
    for index, (mark, text) in enumerate(rows):
        if index == limits.APPROVAL_LINES:
            return rows[:index], len(rows) - index
        if len(text) > room:
            return [*rows[:index], (mark, text[:room])], len(rows) - index
        room -= len(text)
    return rows, 0
