"""Mind's records, as people read them."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from textwrap import indent

from gateway_core.wire import Event, HandInfo, RunInfo
from halfpi_core.console import print_table, printable

_REFUSERS = {"mind": "Mind", "user": "the user", "hand": "the Hand"}


def local_time(moment: datetime) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M:%S")


def place(hand: str | None, workspace: str | None) -> str:
    return f"{hand}:{workspace}" if hand and workspace else hand or ""


def worktree_line(name: str | None) -> str | None:
    return name and f"{name}, on the branch halfpi/{name}"


def call_line(tool: str | None, subject: str | None, hand: str | None) -> str:
    return printable(f"{tool}{f' on {hand}' if hand else ''}{f': {subject}' if subject else ''}", one_line=True)


def outcome(run: RunInfo | Event) -> str:
    """A run's status, with who refused it or its exit status."""
    if run.refused_by:
        return f"refused by {_REFUSERS[run.refused_by]}"
    return str(run.status).replace("_", " ") + (f" (exit {run.exit_code})" if run.exit_code else "")


def run_state(run: RunInfo) -> str:
    return outcome(run) + (f", last heard of {local_time(run.last_heard_at)}" if run.last_heard_at else "")


def print_hands(hands: Sequence[HandInfo]) -> None:
    def state(hand: HandInfo) -> str:
        since = f" since {local_time(hand.last_heard_at)}" if hand.last_heard_at else ""
        return "online" if hand.online else f"offline{since}"

    def row(hand: HandInfo) -> tuple[str | None, ...]:
        workspaces = ", ".join(workspace.name for workspace in hand.workspaces)
        agents = ", ".join(agent.name + " (not ready)" * bool(agent.problem) for agent in hand.agents)
        return hand.name, state(hand), hand.version, hand.max_access, workspaces, agents, hand.os, hand.description

    empty = "No Hands yet. Add one with `halfpi invite hand NAME`."
    print_table(
        ("NAME", "STATE", "VERSION", "MAX ACCESS", "WORKSPACES", "AGENTS", "OS", "DESCRIPTION"),
        [*map(row, hands)],
        empty,
    )
    for hand in hands:
        for agent in hand.agents:
            if agent.problem:
                print(printable(f"{agent.name} on {hand.name}: {agent.problem}", one_line=True))


def print_event(event: Event) -> None:
    fields = event.model_dump(exclude_none=True, exclude={"seq", "at", "type"})
    details = "  ".join(f"{name}={value}" for name, value in fields.items() if value != "")
    print(printable(f"{event.seq:>4}  {local_time(event.at)}  {event.type:<18}  {details}", one_line=True), flush=True)


def print_run(run: RunInfo) -> None:
    print_fields(
        ("Run", f"{run.id}{' (background)' if run.background else ''}"),
        ("Call", call_line(run.tool, run.subject, place(run.hand, run.workspace))),
        ("Access", run.access),
        ("State", run_state(run)),
        ("Remark", run.remark),
        ("Notes", "\n".join(run.notes)),
        ("Created", local_time(run.created_at)),
        ("Ended", local_time(run.ended_at) if run.ended_at else None),
        ("Step of", run.parent and f"{run.parent}, as its agent reports it"),
        ("Turn", run.turn),
    )


def print_fields(*fields: tuple[str, str | None]) -> None:
    for text in field_texts(*fields):
        print(text)


def field_texts(*fields: tuple[str, str | None]) -> Iterator[str]:
    width = max(len(label) for label, _ in fields) + 2
    for label, value in fields:
        if value:
            yield label.ljust(width) + indent(printable(value), " " * width, lambda _: True)[width:]
