"""`halfpi-mind storage`."""

from typing import Annotated

import typer

from halfpi_core import HalfPiError, counted, private_folder
from halfpi_core.console import print_json, print_table
from halfpi_mind.installing import borrow_login
from halfpi_mind.server import files

_Amount = float | None


def storage(
    output_days: Annotated[_Amount, typer.Option(metavar="N", help="Try this in place of mind.toml's.")] = None,
    output_mb: Annotated[_Amount, typer.Option(metavar="N", help="Likewise.")] = None,
    conversation_days: Annotated[_Amount, typer.Option(metavar="N", help="Likewise.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value.")] = False,
) -> None:
    """Show what takes the space in the store, and what retention would let go. This changes nothing."""
    from sqlalchemy.exc import DatabaseError

    from halfpi_mind.config import load_mind_config
    from halfpi_mind.retention.survey import survey
    from halfpi_mind.store.database import inspecting
    from halfpi_mind.store.location import Location
    from halfpi_mind.store.migrate import existing_revision

    folder = private_folder("mind")
    borrow_login(folder)
    config = load_mind_config(folder)
    given = {"output_days": output_days, "output_mb": output_mb, "conversation_days": conversation_days}
    tried = {name: value for name, value in given.items() if value is not None}
    if bad := [name for name, value in tried.items() if not value > 0]:
        raise HalfPiError(f"--{bad[0].replace('_', '-')} must be more than 0.", "For no limit, give inf.")
    settings, location = config.retention.model_copy(update=tried), Location.of(config.database, folder)
    files.refuse_missing(location)
    try:
        with inspecting(location) as reader:
            existing_revision(reader.connection, location)
            found = survey(reader, settings)
    except DatabaseError as error:
        raise HalfPiError(f"Cannot read {location}: {error.orig}.", "Start Mind once, which upgrades it.") from None
    if as_json:
        print_json(found)
        return
    free = f", of which {_mb(found.reusable_bytes)} is free for reuse" if found.reusable_bytes else ""
    print(f"The store takes {_mb(found.store_bytes)}{free}. Without indexes, it holds:\n")
    groups = ((found.expiring, "expires"), (found.kept, "kept"))
    rows = [(name, _mb(size).rjust(10), fate) for sizes, fate in groups for name, size in sizes.items()]
    print_table(("WHAT", "SIZE".rjust(10), ""), rows, "")
    print(f"\nWith {', '.join(f'{name} = {value:g}' for name, value in settings)}, a sweep would now")
    print(f"  let go of about {_mb(found.due_bytes)} of output, from {counted(found.due_turns, 'turn')}")
    print(f"  delete {counted(found.due_conversations, 'conversation')}")


def _mb(size: int) -> str:
    return f"{size / 1_000_000:,.1f} MB"
