"""Commands that show packs."""

import typer

from halfpi_core.console import print_json, print_table, printable
from halfpi_face._cli.options import Json, with_face
from halfpi_face._cli.packs.options import PackName
from halfpi_face._client.face import Face
from halfpi_face._packs.metrics import metrics_of
from halfpi_face._terminal.pack_detail import detail_lines, last_run, when

commands = typer.Typer()


@commands.command("list")
@with_face
async def list_packs(face: Face, as_json: Json = False) -> None:
    """List the packs, with what each one lacks. This is the default."""
    packs = await face.packs()
    if as_json:
        print_json(packs)
        return
    rows = [
        (p.name, p.version, p.status, p.device, last_run(p), when(p.next_run_at), ", ".join(p.triggers)) for p in packs
    ]
    empty = "No packs yet. Write one with `halfpi pack new NAME`, or add one with `halfpi pack install PATH|GIT_URL`."
    print_table(("NAME", "VERSION", "STATUS", "DEVICE", "LAST RUN", "NEXT RUN", "STARTS"), rows, empty)
    lines = [f"{p.name}: {each.cause} {each.fix}" for p in packs for each in p.problems if each.status is p.status]
    for line in [""] * bool(lines) + lines:
        print(printable(line.rstrip(), one_line=True))


@commands.command()
@with_face
async def show(face: Face, pack: PackName, as_json: Json = False) -> None:
    """Show a pack's status, rights, settings and inputs."""
    detail = await face.pack(pack)
    if as_json:
        print_json(detail)
        return
    for line in detail_lines(detail, await metrics_of(face, detail)):
        print(printable(line, one_line=True))
