"""The report, for people and as JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from gateway_core import VERSION
from gateway_core.wire import Check, Record
from halfpi_core._wording import counted
from halfpi_core.console import print_json, printable, warn

NoModel = Annotated[bool, typer.Option("--no-model", help="Ask no model, and so spend no tokens.")]


class Report(Record):
    ok: bool
    version: str
    tokens: int
    checks: tuple[Check, ...]
    mind_key: str | None = None
    """Of the Mind that was asked about itself, if one was."""


def announce_spending() -> None:
    warn("Checking. Each of Mind's models gets one short request, which spends a few tokens; --no-model sends none.")


def finish(checks: Sequence[Check], *, as_json: bool, mind_key: str | None = None) -> NoReturn:
    """Print the report, and exit with 1 if a check failed."""
    counts = Counter(check.status for check in checks)
    tokens = sum(check.usage.input_tokens + check.usage.output_tokens for check in checks if check.usage)
    if as_json:
        print_json(
            Report(ok=not counts["failed"], version=VERSION, tokens=tokens, checks=tuple(checks), mind_key=mind_key)
        )
    else:
        for subject in dict.fromkeys(check.subject for check in checks):
            print(printable(subject, one_line=True))
            _print_checks([check for check in checks if check.subject == subject])
        spent = f"It spent {tokens:,} tokens, which `halfpi usage` counts." if tokens else "It spent no tokens."
        warnings = counted(counts["warning"], "warning")
        print(f"\nHalf-Pi {VERSION}: {counts['ok']} ok, {warnings}, {counts['failed']} failed. {spent}")
    raise typer.Exit(1 if counts["failed"] else 0)


def _print_checks(checks: Sequence[Check]) -> None:
    width = max(len("permissions"), *(len(check.name) for check in checks))
    for check in checks:
        status = check.status.upper() if check.status == "failed" else check.status
        first, *more = check.detail.split("\n")
        print(printable(f"  {status:8} {check.name:{width}}  {first}", one_line=True))
        for line in (*more, *([f"Fix: {check.fix}"] if check.fix else [])):
            print(printable(f"  {'':8} {'':{width}}  {line}", one_line=True))
