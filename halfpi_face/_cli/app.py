"""Puts the commands together, and holds the two that end in a chat."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from gateway_core import VERSION
from gateway_core.wire import Access
from halfpi_face._cli.options import Conversation, Hand, ModeOption, Project, Workspace
from halfpi_face._client.connecting import load_pairing
from halfpi_face._terminal.signals import ended_by_signals

Plain = Annotated[bool, typer.Option("--plain", help="A line-by-line chat instead of the full-screen UI.")]

MODULES = {
    "demo": ("demo",),
    "turns": ("ask", "delegate", "show", "cancel", "steer", "compact", "events"),
    "conversations": ("conversations",),
    "models": ("models", "usage"),
    "changes": ("diff", "undo"),
    "approvals": ("approvals", "approve", "deny", "rules"),
    "executing": ("exec",),
    "cp": ("cp",),
    "runs": ("logs", "runs"),
    "projects": ("project",),
    "documents": ("docs",),
    "meetings": ("meeting",),
    "items": ("actions", "risks"),
    "memory": ("memory",),
    "packs": ("pack",),
    "notify": ("notify",),
    "search": ("search",),
    "timeline": ("timeline", "why"),
    "audit": ("audit",),
    "devices": ("join", "whoami", "set-url", "hands", "devices", "invite", "revoke", "announce"),
    "doctor": ("doctor",),
    "mcp": ("mcp",),
    "pins": ("pins",),
    "web": ("web", "install-service"),
}
"""Each module beside this one that has `commands`, with their names."""


def chat(
    context: typer.Context,
    conversation: Conversation = None,
    hand: Hand = None,
    workspace: Workspace = None,
    project: Project = None,
    mode: ModeOption = None,
    plain: Plain = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """One assistant for all of your machines.

    Start with `halfpi up`. With no command, this opens the terminal UI on the Mind that this device is paired with.
    """
    if version:
        print(f"halfpi {VERSION}")
        raise typer.Exit
    if (command := context.invoked_subcommand) is None:
        from halfpi_face._terminal.chat import Chat
        from halfpi_face._tui.launch import converse

        load_pairing()
        with ended_by_signals():
            raise typer.Exit(converse(Chat(conversation, hand, workspace, mode, project=project), plain=plain))
    if conversation or hand or workspace or project or mode or plain:
        context.fail(f"Options go after the command: halfpi {command} --option …")


def up(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The folder to work in.")] = Path(),
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where Mind listens. Default: 127.0.0.1:15708.")
    ] = None,
    web_listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where the web Face listens. Default: 127.0.0.1:15709.")
    ] = None,
    no_web: Annotated[bool, typer.Option("--no-web", help="Do not start the web Face.")] = False,
    max_access: Annotated[Access | None, typer.Option(help="The most that a new Hand allows.")] = None,
    conversation: Conversation = None,
    mode: ModeOption = None,
    plain: Plain = False,
) -> None:
    """Start Mind, a Hand and the web Face on this machine, and chat.

    It needs no configuration, reuses what is already there, and stops what it started when you leave.
    """
    from halfpi_face._terminal.chat import Chat
    from halfpi_face._up.local import run_locally
    from halfpi_face._up.web import LocalWeb

    talk, pages = Chat(conversation, mode=mode), None if no_web else LocalWeb(web_listen)
    raise typer.Exit(run_locally(folder, talk, pages, listen=listen, max_access=max_access, plain=plain))


def application(command: str = "") -> typer.Typer:
    """Every command; or, given the name of one, only as many as must be imported to run it."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(chat)
    app.command()(up)
    if command not in ("up", "--version"):
        for module in [module for module, names in MODULES.items() if command in names] or MODULES:
            app.add_typer(import_module(f"halfpi_face._cli.{module}").commands)
    return app
