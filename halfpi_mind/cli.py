"""Mind's command line."""

import asyncio
import os
import sys
from typing import Annotated

import typer

from gateway_core import VERSION, Identity, unanswered
from gateway_core.wire import Announce, Invite, Kind, ListDevices, Revoke, Role, ShowAnnouncement
from halfpi_core import AlreadyRunning, HalfPiError, exclusive, home, private_folder
from halfpi_core.announcing import Urls, Withdraw, address_from, print_announcement
from halfpi_core.checkup import NoModel, announce_spending, finish
from halfpi_core.console import print_devices, print_invitation, print_json, printable
from halfpi_core.listening import listen, split_address
from halfpi_core.logs import FormatOption, LevelOption, logging_as
from halfpi_core.supervision import MIND, supervised
from halfpi_mind.admin import call_mind, owner_pairing
from halfpi_mind.backup import commands as backups
from halfpi_mind.installing import borrow_login, install_service
from halfpi_mind.retention.cli import storage
from halfpi_mind.server import files
from halfpi_mind.server.address import announced
from halfpi_mind.store.location import Location

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"halfpi-mind {VERSION}")
        raise typer.Exit


@app.callback()
def mind(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Mind: the always-on part of Half-Pi, which runs the model and keeps the record."""


@app.command()
def serve(
    address: Annotated[
        str | None,
        typer.Option("--listen", metavar="HOST:PORT", help="Default: `listen` in mind.toml, or 127.0.0.1:15708."),
    ] = None,
    log_format: FormatOption = None,
    log_level: LevelOption = None,
) -> None:
    """Run Mind in the foreground."""
    with logging_as("mind", log_format, log_level, supervised(MIND)):
        _serve(address)


def _serve(address: str | None) -> None:
    if sys.platform == "win32":
        raise HalfPiError("Mind does not run natively on Windows.", "Run it under WSL2.")
    from halfpi_mind.config import DEFAULT_PORT, load_mind_config

    os.umask(0o077)
    folder = private_folder("mind")
    config = load_mind_config(folder)
    try:
        host, port = split_address(config.listen if address is None else address, DEFAULT_PORT)
    except ValueError as error:
        raise HalfPiError(f"--listen: {error}.") from None
    with exclusive(folder / files.LOCK, "Mind"):
        files.refuse_half_restored(folder)
        files.refuse_moved(Location.of(config.database, folder))
        listener, bound = listen(host, port, "Choose another address with --listen, or with `listen` in mind.toml.")
        from halfpi_mind.server import startup

        with startup.loading():
            from halfpi_mind.server import service
        with listener:
            asyncio.run(service.serve(folder, config, listener, bound))


@app.command()
def setup(
    if_needed: Annotated[
        bool, typer.Option("--if-needed", help="Only choose a model, and only if none is configured.")
    ] = False,
) -> None:
    """Choose the model, its key and the public URL, try them, and write mind.toml."""
    from halfpi_mind.setup.wizard import run_setup

    run_setup(private_folder("mind"), if_needed=if_needed)


app.command()(install_service)


@app.command()
def status(as_json: AsJson = False) -> None:
    """Say whether Mind is running on this home, and where."""
    from halfpi_mind.config import load_mind_config
    from halfpi_mind.models.keys import Keys

    folder = private_folder("mind")
    config, running = load_mind_config(folder), announced(folder)
    model = config.default_model.name if config.default_model else None
    if as_json:
        where = {name: getattr(running, name, None) for name in ("url", "pid", "standby")}
        variables = sorted({*Keys(config.key_tables, folder).variables, *["PGPASSWORD"] * bool(config.database)})
        print_json({"running": running is not None, **where, "model": model, "key_variables": variables})
    else:
        print(f"Mind is running at {running.url} (process {running.pid})." if running else "Mind is not running.")
        if running and running.standby:
            print(printable(f"It is standing by. {running.standby}"))
        print(printable(f"Model: {model or 'none yet; run `halfpi-mind setup`'}\nFolder: {folder}"))


@app.command()
def doctor(no_model: NoModel = False, as_json: AsJson = False) -> None:
    """Check Mind's config, store and models, and its Hands, and name each fix. Exits 1 if a check fails."""
    from halfpi_mind.checkup.local import Examination

    if not no_model:
        announce_spending()
    examination = Examination(home() / "mind", owner_pairing)
    checks = examination.run(try_models=not no_model)
    finish(checks, as_json=as_json, mind_key=examination.asked.mind_key if examination.asked else None)


@app.command()
def invite(
    kind: Annotated[Kind, typer.Argument(help="A Hand does work; a Face asks for it.")],
    name: Annotated[str, typer.Argument(help="What to call the new device.")],
    url: Annotated[str | None, typer.Option(help="Where it reaches Mind: URL[,URL]. Default: `public_url`.")] = None,
    role: Annotated[Role, typer.Option(help="What a Face may do.")] = Role.OPERATOR,
    replace: Annotated[bool, typer.Option("--replace", help="Move the name to a new machine.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a single-use ticket, and print the line that joins a new device with it."""
    invitation = call_mind(Invite, kind=kind, name=name, url=url, role=role, replace=replace)
    print_invitation(invitation, as_json=as_json)


@app.command()
def devices(as_json: AsJson = False) -> None:
    """List the paired devices."""
    (print_json if as_json else print_devices)(call_mind(ListDevices))


@app.command()
def revoke(name: Annotated[str, typer.Argument(help="From `halfpi-mind devices`.")], as_json: AsJson = False) -> None:
    """End a device's access, drop its link, and void the unused tickets for its name."""
    call_mind(Revoke, name=name)
    if as_json:
        print_json({"revoked": name})
    else:
        print(printable(f"Revoked {name}."))


@app.command()
def announce(urls: Urls = None, withdraw: Withdraw = False, as_json: AsJson = False) -> None:
    """Tell every device of a new address for Mind, or show who has heard."""
    url = address_from(urls, withdraw)
    announcement = call_mind(ShowAnnouncement) if url is None else call_mind(Announce, url=url)
    print_announcement(announcement, asyncio.run(unanswered(owner_pairing(), url or "")), as_json=as_json)


@app.command("move-to")
def move_to(
    url: Annotated[str, typer.Argument(help="An empty database: postgresql://USER@HOST:5432/NAME")],
    as_json: AsJson = False,
) -> None:
    """Carry the whole store from its SQLite file to PostgreSQL, and set `database`. Stop Mind first."""
    from halfpi_mind.store import moving

    os.umask(0o077)
    borrow_login(folder := private_folder("mind"))
    try:
        moved = moving.move_to(folder, url)
    except AlreadyRunning as error:
        raise HalfPiError(str(error), "Stop it, and run this again. Nothing was changed.") from None
    if as_json:
        print_json(moved)
    else:
        lines = (
            f"The store is now in {moved.database}, and its {moved.audit_entries:,} audit entries are intact.",
            "mind.toml names it. Start Mind again; devices need no change.",
            f"The old file is {moved.kept}. Delete it once you are content: nothing is erased from it any more.",
        )
        print(printable("\n".join(lines)))


app.command()(storage)
app.command()(backups.backup)
app.command()(backups.restore)

audit = typer.Typer(help="Check the audit trail. `halfpi audit` reads it.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(audit, name="audit")


@audit.command()
def verify(
    head: Annotated[
        str | None, typer.Option(metavar="HASH", help="The last hash of an earlier check, which must still be there.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check that no entry has been altered, removed or added from outside Mind."""
    from halfpi_mind.audit import verify as checking
    from halfpi_mind.audit.chain import Chain
    from halfpi_mind.config import load_mind_file

    folder = private_folder("mind")
    borrow_login(folder)
    location = Location.of(load_mind_file(folder).database, folder)
    files.refuse_missing(location)
    intact = checking.verify(location, Chain.of(Identity.load(folder / files.MIND_KEY)), head)
    if as_json:
        print_json(intact)
    else:
        print(f"The audit trail is intact: {intact.entries:,} entries, the last with the hash {intact.head}")
