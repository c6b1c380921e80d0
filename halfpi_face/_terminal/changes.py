"""A turn's changes: as a patch, and being taken back."""

import os
import stat
import sys
from collections.abc import Sequence

from gateway_core.wire import FileDiff, TurnStatus
from halfpi_core.console import print_json, printable, warn
from halfpi_face._client.face import Face
from halfpi_face._terminal.calls import exact
from halfpi_face._terminal.patches import applicable
from halfpi_face._terminal.records import place
from halfpi_face._terminal.screen import Screen, Style, styled
from halfpi_face._terminal.watching import exit_status, watch

_UNDONE = {"added": "brought back", "modified": "restored", "deleted": "removed"}
_STYLES = {"+": Style.GREEN, "-": Style.RED, "@": Style.YELLOW, " ": Style.PLAIN}


def print_patch(diffs: Sequence[FileDiff], *, raw: bool = False) -> None:
    """At a terminal, coloured and with everything invisible spelled out. Anywhere else, exact.

    A pipe may end at a terminal, so unless `raw` a file's diff that could drive one goes there as a comment.
    """
    if not diffs:
        warn("No changes to files are recorded.")
    places: dict[str, dict[str, list[FileDiff]]] = {}
    for file in diffs:
        places.setdefault(place(file.hand, file.workspace), {}).setdefault(file.path, []).append(file)
    for where, files in places.items():
        if len(places) > 1:
            _write(f"# {exact(where)}\n")
        for path, history in files.items():
            if trouble := _print_file(history, raw=raw):
                warn(exact(f"The diff of {path} ({history[-1].change}, on {where}) {trouble}"))


def _print_file(history: list[FileDiff], *, raw: bool) -> str | None:
    """Returns what is amiss with it, if anything."""
    from halfpi_core.tools import MASK

    rows = [exact(row) for file in history if file.diff for row in file.diff.removesuffix("\n").split("\n")]
    trouble = None if all(file.diff for file in history) else "was past a quota, so not all of it was kept."
    trouble = "has expired." if any(file.expired for file in history) else trouble
    if sys.stdout.isatty():
        for row in rows:
            print(styled(row, _STYLES.get(row[:1], Style.BOLD), sys.stdout), flush=True)
        return trouble
    patch = applicable(history)
    if patch and (raw or _to_file() or _harmless(patch)):
        _write(patch)
        return "has a secret masked, so it does not give the real file." if MASK in patch else None
    _write("".join(f"# {row}\n" for row in rows))
    if patch is None:
        return trouble or "is binary or incomplete, so it is only a comment in this patch."
    return "has control characters, so it is only a comment here. --raw gives it exactly." if patch else trouble


async def undo_turn(
    face: Face,
    turn: str,
    screen: Screen,
    *,
    uncertain: bool = False,
    request_id: str | None = None,
    as_json: bool = False,
) -> int:
    """Undo it, wait, say what became of each file, and return the exit status."""
    card, interrupted = await watch(face, face.undo(turn, uncertain=uncertain, request_id=request_id), screen)
    if card and as_json:
        print_json(card)
    elif card:
        for run in card.runs:
            print(printable(f"On {place(run.hand, run.workspace)}: {run.remark or run.status}"))
            for file in card.changed_files + card.changed_folders:
                if (file.hand, file.workspace) == (run.hand, run.workspace):
                    print(exact(f"  {_UNDONE[file.change]} {file.path}"))
        if card.changed_files or card.changed_folders:
            print(printable(f"To redo it: halfpi undo {card.turn}"))
        elif card.status == TurnStatus.SUCCEEDED:
            print("No file was changed.")
    return exit_status(card, interrupted)


def _harmless(diff: str) -> bool:
    text = diff.replace("\r\n", "\n")
    return printable(text) == text


def _to_file() -> bool:
    return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)


def _write(text: str) -> None:
    """As UTF-8 whatever the locale, and with line endings as they are."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()
