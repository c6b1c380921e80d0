"""The options that several commands take, and how a command reaches Mind."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from typing import TYPE_CHECKING, Annotated, Any, Concatenate, ParamSpec, TypeVar

import typer

from gateway_core.wire import Mode
from halfpi_core.console import print_json, printable
from halfpi_face._client.connecting import connect
from halfpi_face._terminal.screen import Screen

if TYPE_CHECKING:
    from halfpi_face._client.face import Face

P = ParamSpec("P")
T = TypeVar("T")

Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on stdout.")]
RequestId = Annotated[
    str | None, typer.Option(metavar="ID", help="Makes it safe to repeat: the same id gives the same answer.")
]
Conversation = Annotated[
    str | None, typer.Option("--conversation", "-c", metavar="NAME", help="A name or an id. A new name is created.")
]
Hand = Annotated[str | None, typer.Option(metavar="NAME", help="The device to work on. It sticks to the conversation.")]
Workspace = Annotated[str | None, typer.Option(metavar="NAME", help="One of the Hand's workspaces.")]
Project = Annotated[
    str | None, typer.Option(metavar="NAME", help="From `halfpi project`. It sticks to the conversation.")
]
ModeOption = Annotated[
    Mode | None,
    typer.Option(
        help="strict only reads; normal asks before any change; auto also writes in the workspace unasked; "
        "yolo never asks. It sticks to the conversation."
    ),
]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="From `halfpi models`. It sticks to the conversation.")]
Agent = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="A coding agent from `halfpi hands`, or `mind` for Mind's own model. It sticks to the conversation.",
    ),
]
ConversationName = Annotated[
    str, typer.Argument(metavar="CONVERSATION", help="A name or an id, from `halfpi conversations`.")
]
TurnId = Annotated[str, typer.Argument(metavar="TURN", help="As `ask` prints it, or from `halfpi events`.")]
HandName = Annotated[str, typer.Argument(metavar="HAND", help="From `halfpi hands`.")]
Limit = Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="List at most this many.")]


def with_face(command: Callable[Concatenate["Face", P], Coroutine[Any, Any, None]]) -> Callable[P, None]:
    """Make a command of a coroutine, whose first parameter is given this home's connected Face."""

    async def connected(*args: P.args, **kwargs: P.kwargs) -> None:
        async with connect(on_link=Screen().link_changed) as face:
            await command(face, *args, **kwargs)

    @functools.wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        asyncio.run(connected(*args, **kwargs))

    _, *parameters = inspect.signature(command).parameters.values()
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run


def on_mind(call: Callable[["Face"], Awaitable[T]]) -> T:
    """Each step has its own link, so that none is held while a person reads."""

    async def connected() -> T:
        async with connect(on_link=Screen().link_changed) as face:
            return await call(face)

    return asyncio.run(connected())


def report(value: object, sentence: str, *, as_json: bool) -> None:
    """Say what a command did."""
    if as_json:
        print_json(value)
    else:
        print(printable(sentence))


def stands_alone(context: typer.Context) -> bool:
    """Whether a group was given no subcommand. With one, the group's own options are refused and not ignored."""
    if (command := context.invoked_subcommand) is None:
        return True
    if any(context.params[option.name] != option.default for option in context.command.params if option.name):
        context.fail(f"Options go after the command: {context.command_path} {command} --option …")
    return False
