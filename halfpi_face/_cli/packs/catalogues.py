"""Commands for catalogues of packs."""

from typing import Annotated

import typer

from gateway_core.wire import CatalogueInfo, Listing
from halfpi_core import HalfPiError, counted
from halfpi_core.console import print_json, print_table, printable, warn
from halfpi_face._cli.options import Json, Limit, RequestId, report, stands_alone, with_face
from halfpi_face._client.face import Face
from halfpi_face._errors import ConnectionFailed, FaceError

commands = typer.Typer()
catalogue = typer.Typer()
_NONE_YET = "No catalogues yet. Add one with `halfpi pack catalogue add GIT_URL`."


@commands.command()
@with_face
async def search(
    face: Face,
    words: Annotated[list[str] | None, typer.Argument(metavar="[WORD]...", help="Default: list them all.")] = None,
    catalogue: Annotated[str | None, typer.Option(metavar="NAME", help="Only this catalogue.")] = None,
    limit: Limit = 100,
    as_json: Json = False,
) -> None:
    """Find packs in the catalogues and among the bundled ones."""
    found = await face.search_packs(" ".join(words or ()), catalogue=catalogue, limit=limit)
    if as_json:
        print_json(found)
        return
    rows = [(each.name, each.version, each.catalogue or "(bundled)", _held(each), each.description) for each in found]
    nothing = "No pack matches." if await face.catalogues() else f"No pack matches. {_NONE_YET}"
    print_table(("NAME", "VERSION", "CATALOGUE", "INSTALLED", "DESCRIPTION"), rows, nothing)
    if len(found) == limit:
        warn(f"These are the first {limit}. Add a word, or raise --limit.")


@catalogue.callback(invoke_without_command=True)
def list_unless_told_otherwise(context: typer.Context, as_json: Json = False) -> None:
    """Git repositories of packs, to search and install from."""
    if stands_alone(context):
        list_catalogues(as_json)


@catalogue.command("list")
@with_face
async def list_catalogues(face: Face, as_json: Json = False) -> None:
    """List the catalogues. This is the default."""
    found = await face.catalogues()
    if as_json:
        print_json(found)
        return
    rows = [
        (c.name, c.packs, len(c.skipped), f"{c.refreshed_at.astimezone():%Y-%m-%d %H:%M}", c.commit[:10], c.source)
        for c in found
    ]
    print_table(("NAME", "PACKS", "SKIPPED", "FETCHED", "COMMIT", "SOURCE"), rows, _NONE_YET)


@catalogue.command()
@with_face
async def add(
    face: Face,
    url: Annotated[str, typer.Argument(metavar="GIT_URL", help="It may end in #REF, #REF:FOLDER or #:FOLDER.")],
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Default: the repository's.")] = None,
    as_json: Json = False,
) -> None:
    """Fetch a repository here, and list its packs on Mind. Nothing is installed."""
    added = await face.add_catalogue(url, name=name)
    _warn_of_skipped(added)
    report(added, f"{_summary(added)} See them with `halfpi pack search`.", as_json=as_json)


@catalogue.command()
@with_face
async def refresh(
    face: Face,
    catalogue: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: every one.")] = None,
    as_json: Json = False,
) -> None:
    """Fetch catalogues again. Installed packs stay as they are until `halfpi pack update`."""
    refreshed, failed = [], []
    for name in [catalogue] if catalogue else [each.name for each in await face.catalogues()]:
        try:
            refreshed.append(await face.refresh_catalogue(name))
            _warn_of_skipped(refreshed[-1])
        except FaceError as error:
            if catalogue or isinstance(error, ConnectionFailed):
                raise
            warn(printable(f"{name}: {error} {error.advice}", one_line=True))
            failed.append(name)
    if refreshed or as_json or not failed:
        report(refreshed, "\n".join(map(_summary, refreshed)) or _NONE_YET, as_json=as_json)
    if failed:
        raise HalfPiError(f"Not refreshed: {', '.join(failed)}.", "Mind keeps what it had of them.")


@catalogue.command()
@with_face
async def remove(
    face: Face,
    catalogue: Annotated[str, typer.Argument(metavar="NAME", help="From `halfpi pack catalogue`.")],
    request_id: RequestId = None,
    as_json: Json = False,
) -> None:
    """Remove a catalogue. The packs that were installed from it stay."""
    await face.remove_catalogue(catalogue, request_id=request_id)
    report({"removed": catalogue}, f"Removed the catalogue {catalogue}.", as_json=as_json)


def _held(listing: Listing) -> str:
    return "no" if listing.installed is None else "yes" if listing.installed == listing.digest else "differs"


def _summary(info: CatalogueInfo) -> str:
    return f"The catalogue {info.name} has {counted(info.packs, 'pack')}, at {info.commit[:10]}."


def _warn_of_skipped(info: CatalogueInfo) -> None:
    for each in info.skipped:
        warn(printable(f"Skipped {each.path}: {each.reason}", one_line=True))


commands.add_typer(catalogue, name="catalogue")
