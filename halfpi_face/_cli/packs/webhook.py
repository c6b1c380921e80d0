"""The command for a pack's webhook."""

from typing import Annotated

import typer

from halfpi_core.console import printable, warn
from halfpi_face._cli.options import Json, RequestId, report, with_face
from halfpi_face._cli.packs.options import PackName
from halfpi_face._client.face import Face

commands = typer.Typer()


@commands.command()
@with_face
async def webhook(
    face: Face,
    pack: PackName,
    rotate: Annotated[bool, typer.Option("--rotate", help="Make a new secret. The old one stops at once.")] = False,
    same_bodies: Annotated[
        bool | None,
        typer.Option(
            "--same-bodies/--no-same-bodies",
            help="Run for a body that has come before. Whoever captures a delivery can then replay it.",
            show_default=False,
        ),
    ] = None,
    request_id: RequestId = None,
    as_json: Json = False,
) -> None:
    """Show the URL and the secret of a pack's webhook."""
    hook = await face.pack_webhook(pack, rotate=rotate, same_bodies=same_bodies, request_id=request_id)
    lines = (
        f"URL:    {printable(hook.url)}",
        f"Secret: {printable(hook.secret)}",
        "Give both to GitHub, or POST with the headers X-Hub-Signature-256 and X-GitHub-Delivery.",
        f"A body that has come before {'starts another run' if hook.same_bodies else 'starts no run'}.",
    )
    report(hook, "\n".join(lines), as_json=as_json)
    for warning in hook.warnings:
        warn(warning)
