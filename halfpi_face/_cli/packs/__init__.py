"""The `pack` commands. Each module has a `commands` of its own."""

import typer

from halfpi_face._cli.packs import managing

commands = typer.Typer()
pack = typer.Typer(help="Automations that run by hand, on a schedule, a webhook or an event.", no_args_is_help=True)

pack.add_typer(managing.commands)

commands.add_typer(pack, name="pack")
