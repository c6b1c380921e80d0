"""Commands that install, change and remove packs."""

from typing import Annotated

import typer

from gateway_core.wire import JsonObject, PackDetail
from halfpi_face._cli.options import Json, RequestId, on_mind, report, with_face
from halfpi_face._cli.packs.consent import Yes, ask_for_all, ask_for_more
from halfpi_face._cli.packs.options import PackName
from halfpi_face._cli.packs.overrides import with_overrides
from halfpi_face._client.face import Face
from halfpi_face._errors import InvalidArgument

commands = typer.Typer()
_SOURCE = "A manifest, its folder, a name from `pack search`, or a git URL, which may end in #REF[:FOLDER] or #:FOLDER."


@commands.command()
@with_overrides
def install(
    source: Annotated[str, typer.Argument(metavar="PATH|NAME|GIT_URL", help=_SOURCE)],
    overrides: JsonObject,
    yes: Yes = False,
    request_id: RequestId = None,
    as_json: Json = False,
) -> None:
    """Show a pack's rights, grant them to this content, and enable it.

    A pack of the same name is replaced, and keeps its settings, state and history.
    """
    change = on_mind(lambda face: face.review_pack(source=source, overrides=overrides))
    ask_for_all(change.review, yes=yes, as_json=as_json)
    _report("Installed", on_mind(lambda face: face.install_pack(change, request_id=request_id)), as_json)


@commands.command()
@with_overrides
def update(
    pack: PackName,
    overrides: JsonObject,
    source: Annotated[
        str | None, typer.Argument(metavar="[PATH|GIT_URL]", help="Default: where it was installed from.")
    ] = None,
    yes: Yes = False,
    request_id: RequestId = None,
    as_json: Json = False,
) -> None:
    """Take a pack's newest content. It asks again if that wants more rights."""
    if source is None:
        change = on_mind(lambda face: face.review_pack_update(pack, overrides=overrides))
    else:
        change = on_mind(lambda face: face.review_pack(pack, source=source, overrides=overrides))
    ask_for_more(change.review, yes=yes, as_json=as_json)
    verb = "Updated to" if change.review.changed_files or overrides else "Already up to date:"
    _report(verb, on_mind(lambda face: face.update_pack(change, request_id=request_id)), as_json)


@commands.command()
@with_overrides
def configure(
    pack: PackName, overrides: JsonObject, yes: Yes = False, request_id: RequestId = None, as_json: Json = False
) -> None:
    """Change a pack's settings, place, model, mode, schedule or notifications. Updates keep these."""
    if not overrides:
        raise InvalidArgument("Say what to change.", f"`halfpi pack show {pack}` has its settings; -h has the options.")
    change = on_mind(lambda face: face.review_pack(pack, overrides=overrides))
    ask_for_more(change.review, yes=yes, as_json=as_json)
    _report("Configured", on_mind(lambda face: face.configure_pack(change, request_id=request_id)), as_json)


@commands.command()
def enable(pack: PackName, yes: Yes = False, request_id: RequestId = None, as_json: Json = False) -> None:
    """Show a pack's rights, grant them, and let it run."""
    change = on_mind(lambda face: face.review_pack(pack))
    ask_for_all(change.review, yes=yes, as_json=as_json)
    _report("Enabled", on_mind(lambda face: face.enable_pack(change, request_id=request_id)), as_json)


@commands.command()
@with_face
async def pause(face: Face, pack: PackName, request_id: RequestId = None, as_json: Json = False) -> None:
    """Start no more runs. Those under way go on."""
    paused = await face.pause_pack(pack, request_id=request_id)
    report(paused, f"Paused {paused.name}. `halfpi pack enable {paused.name}` lets it run again.", as_json=as_json)


@commands.command()
@with_face
async def remove(
    face: Face,
    pack: PackName,
    cancel: Annotated[bool, typer.Option("--cancel", help="Cancel its runs that are under way.")] = False,
    request_id: RequestId = None,
    as_json: Json = False,
) -> None:
    """Remove a pack, with its settings, state and secrets. A bundled one is listed again, paused."""
    await face.remove_pack(pack, cancel=cancel, request_id=request_id)
    report({"removed": pack}, f"Removed {pack}.", as_json=as_json)


def _report(verb: str, pack: PackDetail, as_json: bool) -> None:
    lines = [f"{verb} {pack.name} {pack.version}".strip() + f". Status: {pack.status}."]
    lines += [f"  {problem.cause} {problem.fix}" for problem in pack.problems]
    lines += pack.signatures
    if pack.next_run_at:
        lines.append(f"Next run: {pack.next_run_at:%a %Y-%m-%d %H:%M} ({pack.timezone}).")
    report(pack, "\n".join(lines), as_json=as_json)
