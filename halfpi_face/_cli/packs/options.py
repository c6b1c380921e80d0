"""What several `pack` commands take."""

from typing import Annotated

import typer

PackName = Annotated[str, typer.Argument(metavar="PACK", help="From `halfpi pack list`.")]
"""Tab completes it if the parameter is called `pack`."""
