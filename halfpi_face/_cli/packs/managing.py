"""Commands that manage packs."""

import typer

commands = typer.Typer()
