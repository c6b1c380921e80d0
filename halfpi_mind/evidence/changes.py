"""The files that runs changed, with their diffs. Mind keeps them, so they can be read with the Hand gone."""

import json
import unicodedata
from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import Row, bindparam, select

from gateway_core.wire import CardFile, ChangedFile, FileDiff
from halfpi_mind import limits
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.runs.records import Run
from halfpi_mind.store.contents import Shown
from halfpi_mind.store.schema import changes, devices, runs
from halfpi_mind.store.schema import contents as contents_table
from halfpi_mind.store.transaction import Reader

_OF_TURN = (
    select(changes, devices.c.name, runs.c.hand, runs.c.workspace, runs.c.diffs, runs.c.ended_at)
    .join_from(changes, runs)
    .join(devices, devices.c.id == runs.c.hand)
    .where(runs.c.turn == bindparam("turn"))
    .order_by(runs.c.seq, changes.c.position)
)
_FORGET = changes.delete().where(changes.c.run == bindparam("id"))


def store(desk: Desk, run: Run, changed: Sequence[ChangedFile]) -> None:
    if not changed:
        return
    if run.diffs:
        desk.tx.execute(_FORGET, id=run.id)  # a late report knows better
    turn, diffs = desk.turn(run.turn), []
    room = limits.DIFF_BYTES_PER_TURN - turn.diff_bytes
    for file in changed:
        diff = desk.redact(file.diff)
        diffs.append(diff if len(diff.encode()) <= room else "")
        room -= len(diffs[-1].encode())
    turn.update(desk.tx, diff_bytes=limits.DIFF_BYTES_PER_TURN - room)
    run.update(desk.tx, diffs=desk.put(Shown(), json.dumps(diffs, ensure_ascii=False)))
    rows = [
        file.model_dump(exclude={"diff"}) | {"run": run.id, "position": at, "path": path, "lookup": lookup_of(path)}
        for at, (file, path) in enumerate((file, desk.redact(file.path)) for file in changed)
    ]
    desk.tx.insert_all(changes, rows)


def lookup_of(path: str) -> str:
    """The same for every way to compose a name's characters."""
    return unicodedata.normalize("NFC", path)


def of_turn(reader: Reader, turn: str, *, with_folders: bool = False) -> Sequence[Row[Any]]:
    """Each change of each run, in order."""
    return [row for row in reader.all(_OF_TURN, turn=turn) if with_folders or not row.path.endswith("/")]


def files_and_folders(rows: Sequence[Row[Any]]) -> tuple[tuple[CardFile, ...], tuple[CardFile, ...]]:
    """The net changes to files, and to the folders that have none of those files in them."""
    changed = net(rows)
    files = tuple(file for file in changed if not file.path.endswith("/"))
    parents = {(file.hand, file.workspace, file.path[: file.path.rfind("/") + 1]) for file in files}
    implied = {(*place, path[: at + 1]) for *place, path in parents for at, char in enumerate(path) if char == "/"}
    folders = (it for it in changed if it.path.endswith("/") and (it.hand, it.workspace, it.path) not in implied)
    return files, tuple(folders)


def net(rows: Sequence[Row[Any]]) -> tuple[CardFile, ...]:
    """What those changes add up to, for each file."""
    by_file: dict[tuple[str, str | None, str], list[Row[Any]]] = {}
    for row in rows:
        by_file.setdefault((row.hand, row.workspace, row.path), []).append(row)
    return tuple(
        CardFile(
            hand=steps[0].name,
            workspace=workspace,
            path=path,
            change=change,
            uncertain=any(step.uncertain for step in steps),
            warning=next((step.warning for step in reversed(steps) if step.warning), ""),
        )
        for (_, workspace, path), steps in by_file.items()
        if (change := _sum(steps))
    )


def diffs(reader: Reader, turn: str) -> list[FileDiff]:
    rows = of_turn(reader, turn)
    kept = (reader.get(contents_table, id) for id in {row.diffs for row in rows})  # not if a pack doesn't log them
    stored = {content.id: json.loads(content.body) for content in kept if content}  # None once they have expired
    return [
        FileDiff(
            run=row.run,
            hand=row.name,
            workspace=row.workspace,
            path=row.path,
            change=row.change,
            diff=stored[row.diffs][row.position] if stored.get(row.diffs) else "",
            expired=stored.get(row.diffs, ()) is None,
        )
        for row in rows
    ]


def _sum(steps: list[Row[Any]]) -> Literal["added", "modified", "deleted"] | None:
    first, last = steps[0], steps[-1]
    if first.change == "added":
        return None if last.change == "deleted" else "added"
    if last.change == "deleted":
        return "deleted"
    return None if len(steps) > 1 and first.before and first.before == last.after else "modified"
