"""The `pack` commands. Each module has a `commands` of its own."""

import typer

from halfpi_face._cli.options import Json, stands_alone
from halfpi_face._cli.packs import authoring, catalogues, history, keys, listing, managing, running, webhook

commands = typer.Typer()
pack = typer.Typer()


@pack.callback(invoke_without_command=True)
def list_unless_told_otherwise(context: typer.Context, as_json: Json = False) -> None:
    """Automations that start on request, a schedule, a webhook or an event."""
    if stands_alone(context):
        listing.list_packs(as_json)


pack.add_typer(listing.commands)
pack.add_typer(running.commands)
pack.add_typer(managing.commands)
pack.add_typer(authoring.commands)
pack.add_typer(catalogues.commands)
pack.add_typer(keys.commands)
pack.add_typer(history.commands)
pack.add_typer(webhook.commands)

commands.add_typer(pack, name="pack")
