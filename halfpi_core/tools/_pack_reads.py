"""What Mind asks a Hand about packs: whether it has what they need, and for the files that a run made."""

from typing import Annotated

from pydantic import Field

from gateway_core.wire import Id
from halfpi_core import _limits as limits
from halfpi_core._runtime import Arguments
from halfpi_core.tools._names import PathText

NEEDS_TOOL = "pack_needs"
FILES_TOOL = "pack_files"

_Names = Annotated[tuple[Annotated[str, Field(max_length=1000)], ...], Field(max_length=limits.PROBED_NAMES)]


class NeedsArguments(Arguments):
    """The output is JSON: for each of these lists, one of booleans that say which are there."""

    programs: _Names = ()
    modules: _Names = ()
    variables: _Names = ()


class FilesArguments(Arguments):
    """With no `path`, the data is the listing of `run`. With one, it is a piece, and the output a `PackFilePiece`."""

    run: Id | None = None
    """The pack run whose output folder is meant. None is the workspace."""
    path: PathText | None = None
    offset: int = Field(0, ge=0)
    stamp: str | None = None
    """From the first piece. Without it, the whole file is hashed."""
    after: str | None = None
    """What a changed file's `after` was. A file that is another by now is not given."""
