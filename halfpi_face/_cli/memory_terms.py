"""The options that say what a memory's scope, readers and expiry are."""

from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from gateway_core.wire import Role
from halfpi_core import UNIT_S, HalfPiError, seconds_in
from halfpi_face._client.memory import Terms

Project = Annotated[str | None, typer.Option(metavar="NAME", help="It holds in this project alone.")]
Personal = Annotated[bool, typer.Option("--personal", help="It holds everywhere, and belongs to no project.")]
Pin = Annotated[bool, typer.Option("--pin", help="Give it to the model with every request.")]
Roles = Annotated[
    list[Role] | None,
    typer.Option("--role", help="Only these roles may read it; repeatable. An operator always may. Default: all."),
]
Packs = Annotated[
    list[str] | None,
    typer.Option("--pack", metavar="NAME", help="Only these packs may read it; repeatable. Or `all` or `none`."),
]
Holds = Annotated[
    str | None, typer.Option("--for", metavar="TIME", help="How long it holds: 12h, 30d, 2w, 1y, or `ever`.")
]
Replaces = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="A confirmed memory that it supersedes; repeatable.")
]


def terms_of(
    project: str | None,
    personal: bool,
    pin: bool,
    roles: Sequence[Role] | None,
    packs: Sequence[str] | None,
    holds: str | None,
) -> Terms:
    if project and personal:
        raise HalfPiError("Choose one of --project and --personal.")
    packs = packs or None
    if packs and len(packs) > 1 and {"all", "none"} & set(packs):
        raise HalfPiError("`--pack all` and `--pack none` go with no other --pack.")
    cleared: dict[Literal["project", "packs", "expiry"], bool] = {
        "project": personal,
        "packs": packs == ["all"],
        "expiry": holds == "ever",
    }
    return Terms(
        project=project,
        pinned=pin or None,
        roles=roles or None,
        packs=None if cleared["packs"] else [] if packs == ["none"] else packs,
        holds_s=None if holds is None or cleared["expiry"] else _seconds(holds),
        clear=[name for name, wanted in cleared.items() if wanted],
    )


def _seconds(text: str) -> float:
    if not 0 < (seconds := seconds_in(text) or 0) <= 100 * UNIT_S["y"]:
        raise HalfPiError(f"A memory cannot hold for {text!r}.", "Give up to 100 years, as in 12h, 30d, 2w or 1y.")
    return seconds
