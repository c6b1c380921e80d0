"""Commands for notifications."""

import getpass
import sys
from datetime import datetime
from typing import Annotated

import typer

from gateway_core.wire import NotificationKind, TargetInfo
from halfpi_core import HalfPiError, counted, decode_text
from halfpi_core.console import print_json, print_table, printable, warn
from halfpi_face._cli.options import Json, RequestId, report, stands_alone, with_face
from halfpi_face._client.connecting import load_pairing
from halfpi_face._client.face import Face
from halfpi_face._limits import URL_INPUT_BYTES

commands = typer.Typer()
notify = typer.Typer()
_NONE_YET = "No notification targets yet. Add one with `halfpi notify add`."


@notify.callback(invoke_without_command=True)
def list_unless_told_otherwise(context: typer.Context, as_json: Json = False) -> None:
    """Be told of approvals, ended work, budgets and packs while you are away."""
    if stands_alone(context):
        list_targets(as_json)


@notify.command("list")
@with_face
async def list_targets(face: Face, as_json: Json = False) -> None:
    """List the targets, and what has not reached them. This is the default."""
    targets = await face.notification_targets()
    (print_json if as_json else _print_targets)(targets)
    for target in targets[:1]:
        _print_warnings(target)


@notify.command(context_settings={"allow_extra_args": True})  # or the refusal would quote a URL
def add(
    context: typer.Context,
    url: Annotated[
        str | None,
        typer.Argument(metavar="URL", help="Leave it out to be asked, or pipe it in: it is a secret."),
    ] = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Default: the URL's scheme.")] = None,
    on: Annotated[
        list[NotificationKind] | None,
        typer.Option(metavar="KIND", help="Only approval, ended, budget or pack; repeatable."),
    ] = None,
    details: Annotated[bool, typer.Option("--details", help="Also send requests, arguments and output.")] = False,
    request_id: RequestId = None,
    as_json: Json = False,
) -> None:
    """Add a target by its Apprise URL.

    Such as ntfys://HOST/TOPIC, tgram://BOT_TOKEN/CHAT_ID, slack://A/B/C, feishu://TOKEN or
    mailtos://USER:PASSWORD@DOMAIN.
    """
    if context.args:
        raise HalfPiError("Give one URL, in quotes.", "A name goes after --name.")
    load_pairing()  # before anybody types
    given = (_read_url() if url in (None, "-") else url or "").strip()
    if not given:
        raise HalfPiError("No URL was given.", "`halfpi notify add --help` has examples.")

    @with_face
    async def save(face: Face) -> None:
        target = await face.add_notification_target(
            given, name=name, kinds=on or (), details=details, request_id=request_id
        )
        sentence = f"Added {target.name} ({target.service}). Try it with `halfpi notify test {target.name}`."
        report(target, sentence, as_json=as_json)
        _print_warnings(target)

    save()


@notify.command()
@with_face
async def remove(
    face: Face,
    name: Annotated[str, typer.Argument(metavar="NAME", help="From `halfpi notify`.")],
    request_id: RequestId = None,
    as_json: Json = False,
) -> None:
    """Remove a target, and erase its URL."""
    await face.remove_notification_target(name, request_id=request_id)
    report({"removed": name}, f"Removed {name}.", as_json=as_json)


@notify.command()
@with_face
async def test(
    face: Face,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Default: every target.")] = None,
    request_id: RequestId = None,
    as_json: Json = False,
) -> None:
    """Send a test message. Exits 0 only if every target took it."""
    if not (results := await face.test_notifications(name, request_id=request_id)):
        raise HalfPiError(_NONE_YET)
    lines = (f"{each.name}: {'sent.' if each.sent else f'failed. {each.reason}'}" for each in results)
    report(results, "\n".join(lines), as_json=as_json)
    raise typer.Exit(0 if all(each.sent for each in results) else 1)


def _read_url() -> str:
    if sys.stdin.isatty():
        try:
            return getpass.getpass("Apprise URL (not shown): ")
        except EOFError:
            return ""
    if len(data := sys.stdin.buffer.read(URL_INPUT_BYTES + 1)) > URL_INPUT_BYTES:
        raise HalfPiError(f"The input is larger than {URL_INPUT_BYTES:,} bytes.", "Pipe in one URL.")
    return decode_text(data)


def _print_targets(targets: list[TargetInfo]) -> None:
    rows = [
        (
            t.name,
            t.service,
            ", ".join(t.kinds),
            "yes" if t.details else "no",
            _when(t.last_sent_at),
            t.waiting,
            t.failed,
        )
        for t in targets
    ]
    print_table(("NAME", "SERVICE", "KINDS", "DETAILS", "LAST SENT", "WAITING", "FAILED"), rows, _NONE_YET)
    for target in (target for target in targets if target.undelivered):
        print(printable(f"\nNot delivered to {target.name}:"))
        for each in target.undelivered:
            tried = f", {counted(each.attempts, 'attempt')}" if each.attempts else ""
            print(printable(f"  {_when(each.created_at)}  {each.title} ({each.status}{tried}). {each.reason}"))


def _print_warnings(target: TargetInfo) -> None:
    for warning in target.warnings:
        warn(f"Warning: {warning}")


def _when(time: datetime | None) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}" if time else "never"


commands.add_typer(notify, name="notify")
