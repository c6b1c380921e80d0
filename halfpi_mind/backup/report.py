"""What a restore did, and what its owner should look at."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from gateway_core.wire import RuleInfo
from halfpi_core.console import print_table, printable
from halfpi_mind.backup.halting import Halted
from halfpi_mind.backup.sequel import Sequel


@dataclass(frozen=True)
class Admitted:
    name: str
    kind: str
    role: str | None


@dataclass
class Report:
    made_at: datetime
    database: str
    halted: Halted
    since: Sequel | None
    """None if what happened after the backup is unknown."""
    devices: list[Admitted]
    rules: list[RuleInfo]
    warnings: list[str] = field(default_factory=list)
    kept: str | None = None
    """The folder with what was there before."""


_Facts = Iterator[tuple[str, int | list[str]]]
_UNKNOWN = """\
Nothing is known here of what happened after the backup. Revoked devices, removed rules, forgotten memories and old
webhook secrets are back. Later request ids and webhook deliveries would be taken as new, and later spending does not
count against the budget. Devices that joined later must pair again."""


def show(report: Report) -> None:
    print(printable(f"Restored the backup of {report.made_at.astimezone():%Y-%m-%d %H:%M %Z} into {report.database}."))
    if report.kept:
        print(printable(f"What was there is kept in {report.kept}."))
    _section("So that nothing is done twice:", _halted(report.halted))
    if report.since:
        _section("From the store that it replaced:", _since(report.since))
    else:
        print(f"\n{_UNKNOWN}")
    print("\nThese devices can connect. Once Mind runs, `halfpi-mind revoke NAME` removes one.")
    print_table(("NAME", "KIND", "ROLE"), [(each.name, each.kind, each.role) for each in report.devices], "None.")
    if report.rules:
        print("\nThese rules allow calls without asking. `halfpi rules remove ID` removes one.")
        print_table(("ID", "HAND", "KIND", "FOR"), [(r.id, r.hand, r.kind, r.subject) for r in report.rules], "")
    print("\nStart Mind with `halfpi-mind serve`, or with its service.")


def _section(heading: str, facts: _Facts) -> None:
    lines = [f"  {what}: {', '.join(it) if isinstance(it, list) else f'{it:,}'}" for what, it in facts if it]
    if lines:
        print(printable("\n".join(["", heading, *lines])))


def _halted(halted: Halted) -> _Facts:
    yield "Unfinished turns, now ended", halted.turns
    yield "Unfinished runs, now lost", halted.runs
    yield "Approvals withdrawn", halted.approvals
    yield "Tickets void", halted.tickets
    yield "Notifications not sent", halted.notifications
    yield "Waiting events and deliveries dropped", halted.events
    yield "Packs paused, until `halfpi pack enable NAME`", halted.packs


def _since(since: Sequel) -> _Facts:
    yield "Devices that stay revoked", since.revoked
    yield "Devices that joined later, and must pair again", since.joined
    yield "Rules that stay removed", since.rules
    yield "Memories that stay forgotten", since.memories
    yield "Notification targets that stay removed", since.targets
    yield "Deleted conversations that are back", since.conversations
    yield "Later request ids, which are refused", since.requests
    yield "Later webhook deliveries, which count as repeats", since.deliveries
    yield "Later model calls, which count as spent", since.model_calls
