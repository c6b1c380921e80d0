"""Commands that run a pack, and show what its runs have kept."""

import asyncio
from typing import Annotated

import typer
from pydantic import JsonValue

from gateway_core.wire import PackRunInfo
from halfpi_core.console import print_json, printable
from halfpi_face._cli.options import Json, RequestId, report, with_face
from halfpi_face._cli.packs.options import PackName
from halfpi_face._client.connecting import connect
from halfpi_face._client.face import Face
from halfpi_face._client.following import Turn
from halfpi_face._errors import InvalidArgument
from halfpi_face._terminal.screen import Screen
from halfpi_face._terminal.watching import exit_status, watch

commands = typer.Typer()


@commands.command()
def run(
    pack: PackName,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", "-i", metavar="KEY=VALUE", help="`pack show` lists them. Repeat a key for a list."),
    ] = None,
    detach: Annotated[bool, typer.Option("--detach", help="Print the run's id, and don't wait.")] = False,
    request_id: RequestId = None,
    as_json: Json = False,
) -> None:
    """Run a pack now, and watch it.

    Ctrl-C cancels the run. Exits 0 only if it completed.
    """
    given, screen, admitted = _parsed(inputs or []), Screen(answers=not as_json), list[PackRunInfo]()

    async def start(face: Face) -> Turn:
        admitted.append(await face.run_pack(pack, given, request_id=request_id))
        return face.turn_of(admitted[0])

    async def follow() -> None:
        async with connect(on_link=screen.link_changed) as face:
            if detach:
                await start(face)
                report(admitted[0], admitted[0].id, as_json=as_json)
                return
            card, interrupted = await watch(face, start(face), screen)
            if as_json and card:
                print_json(await face.pack_run(admitted[0].id))
            raise typer.Exit(exit_status(card, interrupted))

    asyncio.run(follow())


@commands.command()
@with_face
async def state(
    face: Face,
    pack: PackName,
    key: Annotated[str | None, typer.Argument(metavar="[KEY]", help="Only this one.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the key, or all of them.")] = False,
    request_id: RequestId = None,
    as_json: Json = False,
) -> None:
    """Show or clear the keys and values that a pack keeps between runs."""
    if clear:
        count = await face.clear_pack_state(pack, key, request_id=request_id)
        report({"removed": count}, f"Removed {count} key{'s' * (count != 1)}.", as_json=as_json)
        return
    kept = await face.pack_state(pack)
    if key is not None and key not in kept:
        raise InvalidArgument(f"{pack} keeps nothing under {key[:200]!r}.", "Leave the key out to see all.")
    if key is not None:
        report({key: kept[key]}, kept[key], as_json=as_json)
    elif as_json:
        print_json(kept)
    else:
        lines = (f"{name}: {value}".replace("\n", "\n  ") for name, value in kept.items())
        print(printable("\n".join(lines) or f"{pack} keeps nothing yet."))


def _parsed(pairs: list[str]) -> dict[str, JsonValue]:
    given: dict[str, list[JsonValue]] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise InvalidArgument(f"{pair[:80]!r} is no input.", "Write it as --input KEY=VALUE.")
        given.setdefault(key.strip(), []).append(value)
    return {key: values if len(values) > 1 else values[0] for key, values in given.items()}
