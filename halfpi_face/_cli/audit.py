"""The command that filters and exports Mind's audit log."""

import csv
import json
import sys
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from gateway_core.wire import AuditEntry
from halfpi_core import HalfPiError, seconds_in
from halfpi_core.console import print_json, print_table
from halfpi_core.packkit import csv_cell
from halfpi_face._cli.options import Json, with_face
from halfpi_face._client.face import Face
from halfpi_face._limits import AUDIT_DETAIL_CHARS
from halfpi_face._terminal.calls import exact
from halfpi_face._terminal.records import local_time

commands = typer.Typer()
When = Annotated[
    str | None, typer.Option(metavar="WHEN", help="So long ago (30m, 2h, 7d), or a date and maybe a time.")
]


@commands.command()
@with_face
async def audit(
    face: Face,
    kind: Annotated[str | None, typer.Option("--type", metavar="TYPE", help="Such as run.ended, or just run.")] = None,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Only what this device did.")] = None,
    hand: Annotated[str | None, typer.Option(metavar="NAME", help="Only on this Hand.")] = None,
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="Only this tool, such as exec_command.")] = None,
    conversation: Annotated[str | None, typer.Option(metavar="NAME", help="Only in this conversation.")] = None,
    turn: Annotated[str | None, typer.Option(metavar="ID", help="Only in this turn.")] = None,
    run: Annotated[str | None, typer.Option(metavar="ID", help="Only about this run.")] = None,
    since: When = None,
    until: When = None,
    after: Annotated[int, typer.Option(min=0, metavar="SEQ", help="Start after this entry.")] = 0,
    last: Annotated[int | None, typer.Option(min=1, max=1000, metavar="N", help="Only the last N.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    as_json: Json = False,
) -> None:
    """Show who asked, who approved, what ran where, and how it ended."""
    if as_csv and as_json:
        raise HalfPiError("Choose one of --csv and --json.")
    names = {"type": kind, "by": by, "hand": hand, "tool": tool, "conversation": conversation, "turn": turn, "run": run}
    found = face.audit(after=after, last=last, since=moment(since), until=moment(until), **names)
    (print_json if as_json else _print_csv if as_csv else _print_table)([entry async for entry in found])


def moment(text: str | None) -> datetime | None:
    """A time with no offset is this machine's."""
    if text is None:
        return None
    try:
        if (ago := seconds_in(text)) is not None:
            return datetime.now(UTC) - timedelta(seconds=ago)
        return datetime.fromisoformat(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        advice = "Give how long ago, as in 30m, 2h or 7d, or a date, as in 2026-03-01 or '2026-03-01 14:30'."
        raise HalfPiError(f"{text!r} is not a time.", advice) from None


def _print_csv(entries: Sequence[AuditEntry]) -> None:
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(AuditEntry.model_fields)
    writer.writerows(map(csv_cell, entry.model_dump(mode="json").values()) for entry in entries)


def _print_table(entries: Sequence[AuditEntry]) -> None:
    rows = [(e.seq, local_time(e.at), e.type, e.by, e.hand, e.tool, e.run or e.turn, _details(e)) for e in entries]
    print_table(("SEQ", "TIME", "TYPE", "BY", "HAND", "TOOL", "RUN OR TURN", "DETAILS"), rows, "No entries match.")


def _details(entry: AuditEntry) -> str:
    facts = [f"{name}={entry.facts[name]}" for name in ("status", "access", "exit_code") if entry.facts.get(name)]
    parts = entry.content or {}
    values = [parts["args"]] if "args" in parts else parts.values()
    content = [value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in values]
    text = " ".join(facts + content) or " ".join(f"{name}={value}" for name, value in entry.facts.items())
    return exact(text[:AUDIT_DETAIL_CHARS]) + ("…" if len(text) > AUDIT_DETAIL_CHARS else "")
