"""The table of commands, and the short ones."""

from typing import Annotated

import typer

from gateway_core import VERSION, Pairing, set_url
from gateway_core.wire import Kind
from halfpi_core import counted, lock_holder
from halfpi_core.console import print_json, print_table, printable
from halfpi_hand.cli import agent, trust, workspace, worktree
from halfpi_hand.cli.doctor import doctor
from halfpi_hand.cli.installing import install_service
from halfpi_hand.cli.join import join
from halfpi_hand.cli.options import AsJson
from halfpi_hand.cli.run import run
from halfpi_hand.files import HandFiles
from halfpi_hand.journal.history import LoggedCall, read_history
from halfpi_hand.policy.model import GLANCES

_SUBJECT_COLUMNS = 100

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"halfpi-hand {VERSION}")
        raise typer.Exit


@app.callback()
def hand(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Let Half-Pi work on this device, within the limits that you set in hand.toml."""


app.command()(join)
app.command()(run)
app.command()(install_service)
app.command()(doctor)
app.command()(trust.trust)
app.command()(trust.untrust)
app.add_typer(trust.grants, name="grants")
app.add_typer(agent.app, name="agent")
app.add_typer(workspace.app, name="workspace")
app.add_typer(worktree.app, name="worktree")


@app.command()
def status(as_json: AsJson = False) -> None:
    """Say whether the Hand is running on this home, and with which Mind it is paired."""
    files = HandFiles.of_this_home()
    pid = lock_holder(files.lock)
    pairing = Pairing.load(files.folder, Kind.HAND) if Pairing.exists(files.folder) else None
    if as_json:
        name, url = (pairing.name, pairing.address) if pairing else (None, None)
        print_json({"running": pid is not None, "pid": pid, "name": name, "url": url})
    else:
        print(f"The Hand is running (process {pid})." if pid else "The Hand is not running.")
        paired = pairing and f"It is {pairing.name}, paired with the Mind at {pairing.address}."
        print(printable(f"{paired or 'It has not joined.'}\nFolder: {files.folder}"))


@app.command()
def stop() -> None:
    """End the daemon and every run."""
    from halfpi_hand.stopping import stop_everything

    was_running, commands = stop_everything(HandFiles.of_this_home())
    ended = f" Ended {counted(commands, 'running command')}." if commands else ""
    print(("Stopped the Hand." if was_running else "The Hand was not running.") + ended)


@app.command("set-url")
def move(
    url: Annotated[str, typer.Argument(help="ws://HOST:PORT or wss://HOST; several with commas.")],
    fixed: Annotated[bool, typer.Option("--fixed", help="Follow no address that Mind announces.")] = False,
) -> None:
    """Reach the same Mind at another address. A running Hand follows by itself."""
    pairing = set_url(HandFiles.of_this_home().folder, Kind.HAND, url, fixed=fixed)
    print(printable(f"This Hand now reaches Mind at {pairing.url}."))


@app.command()
def log(
    last: Annotated[int | None, typer.Option("--last", "-n", min=1, max=10**9, help="Only the newest N.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Also reads of AGENTS.md and for completing paths.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show this device's own record of every call, refused ones too."""
    calls = read_history(HandFiles.of_this_home().journal, last, () if every else tuple(GLANCES))
    if as_json:
        print_json(calls)
    else:
        print_table(
            ("TIME", "TOOL", "WORKSPACE", "ACCESS", "END", "ASKED", "APPROVED", "SUBJECT"),
            list(map(_row, calls)),
            "No calls yet.",
        )


def _row(call: LoggedCall) -> tuple[str | None, ...]:
    end = f"{call.status} ({call.exit_code})" if call.exit_code else call.status
    approval = f"{call.approved_by or ''} (signed)".strip() if call.signed_by else call.approved_by
    subject = call.subject or ""
    if len(subject) > _SUBJECT_COLUMNS:
        subject = f"{subject[:_SUBJECT_COLUMNS]}… (more with --json)"
    return (
        f"{call.received_at:%Y-%m-%d %H:%M:%S}",
        call.tool,
        call.workspace,
        call.access,
        end,
        call.asked_by,
        approval,
        subject,
    )
