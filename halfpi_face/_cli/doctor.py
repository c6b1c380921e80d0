"""`doctor`."""

import typer

from halfpi_core import home
from halfpi_core.checkup import NoModel, finish
from halfpi_face._cli.options import Json
from halfpi_face._doctor.examining import examine

commands = typer.Typer()


@commands.command()
def doctor(no_model: NoModel = False, as_json: Json = False) -> None:
    """Check config, model, links, versions and sandbox, and name each fix.

    It checks the parts on this machine, and asks Mind about itself and every Hand. Exits 1 if a check fails.
    """
    finish(examine(home(), try_models=not no_model), as_json=as_json)
