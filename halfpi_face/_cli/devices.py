"""Commands for this device's pairing, and for the other devices."""

import asyncio
from typing import Annotated

import typer

from gateway_core import unanswered
from gateway_core.wire import Kind, Role
from halfpi_core.announcing import Urls, Withdraw, address_from, print_announcement
from halfpi_core.console import print_devices, print_invitation, print_json
from halfpi_face._cli.options import Json, RequestId, report, with_face
from halfpi_face._client import connecting
from halfpi_face._client.face import Face
from halfpi_face._terminal.records import print_hands

commands = typer.Typer()


@commands.command()
def join(
    ticket: Annotated[str, typer.Argument(help="From `invite face NAME` on Mind.")],
    replace: Annotated[bool, typer.Option("--replace", help="Give up a pairing with another Mind.")] = False,
    as_json: Json = False,
) -> None:
    """Pair this device with a Mind."""
    asyncio.run(connecting.join(ticket, replace=replace))
    whoami(as_json)
    if not as_json:
        print('Run `halfpi` to chat, or `halfpi ask "…"`.')


@commands.command()
def whoami(as_json: Json = False) -> None:
    """Show this device's name and public signing key."""
    pairing = connecting.load_pairing()
    key = pairing.identity.signing_key
    report(
        {"name": pairing.name, "role": pairing.role, "url": pairing.address, "signing_key": key},
        f"This is {pairing.name} ({pairing.role}), paired with the Mind at {pairing.address}.\nSigning key: {key}",
        as_json=as_json,
    )


@commands.command()
def set_url(
    url: Annotated[str, typer.Argument(help="ws://… or wss://…, or URL,URL")],
    fixed: Annotated[bool, typer.Option("--fixed", help="Follow no address that Mind announces.")] = False,
    as_json: Json = False,
) -> None:
    """Reach the same Mind at another address."""
    from halfpi_face._mcp.pairing import move_given

    url = (move_given(url, fixed=fixed) or connecting.move(url, fixed=fixed)).url
    report({"url": url}, f"This Face now reaches Mind at {url}.", as_json=as_json)


@commands.command()
@with_face
async def hands(face: Face, as_json: Json = False) -> None:
    """List the Hands, and what each offers."""
    (print_json if as_json else print_hands)(await face.hands())


@commands.command()
@with_face
async def devices(face: Face, as_json: Json = False) -> None:
    """List every paired Hand and Face."""
    (print_json if as_json else print_devices)(await face.devices())


@commands.command()
@with_face
async def invite(
    face: Face,
    kind: Annotated[Kind, typer.Argument(help="A Hand does work; a Face asks for it.")],
    name: Annotated[str, typer.Argument(help="What to call the new device.")],
    url: Annotated[str | None, typer.Option(help="Where it reaches Mind: URL[,URL]. Default: public_url.")] = None,
    role: Annotated[Role, typer.Option(help="What a Face may do.")] = Role.OPERATOR,
    replace: Annotated[bool, typer.Option("--replace", help="Move the name to a new machine.")] = False,
    request_id: RequestId = None,
    as_json: Json = False,
) -> None:
    """Print the line that pairs a new device."""
    invitation = await face.invite(kind, name, role=role, url=url, replace=replace, request_id=request_id)
    print_invitation(invitation, as_json=as_json)


@commands.command()
@with_face
async def revoke(
    face: Face,
    name: Annotated[str, typer.Argument(help="From `halfpi devices`.")],
    request_id: RequestId = None,
    as_json: Json = False,
) -> None:
    """Remove a device, and drop its link."""
    await face.revoke(name, request_id=request_id)
    report({"revoked": name}, f"Revoked {name}.", as_json=as_json)


@commands.command()
@with_face
async def announce(
    face: Face, urls: Urls = None, withdraw: Withdraw = False, request_id: RequestId = None, as_json: Json = False
) -> None:
    """Tell every device of a new address for Mind, or show who has heard."""
    url = address_from(urls, withdraw)
    announcement = await (face.announcement() if url is None else face.announce(url, request_id=request_id))
    print_announcement(announcement, await unanswered(connecting.load_pairing(), url or ""), as_json=as_json)
