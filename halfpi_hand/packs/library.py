"""Lets a pack's Python find Half-Pi's libraries when the Hand runs from a checkout.

Python must list a folder to import from it. Under Landlock it can read the packages, but not list the checkout.
"""

import sysconfig
from contextlib import suppress
from pathlib import Path

import gateway_core
import halfpi_core
from halfpi_core import ToolFailed


def link_library(folder: Path) -> list[str]:
    """The folders to add to PYTHONPATH: that one, filled with links, or none. Raises `ToolFailed`."""
    packages = [Path(package.__path__[0]).resolve() for package in (gateway_core, halfpi_core)]
    if all(package.parent == Path(sysconfig.get_path("purelib")).resolve() for package in packages):
        return []
    try:
        folder.mkdir(exist_ok=True)
        for package in packages:
            if (link := folder / package.name).resolve() != package:
                link.unlink(missing_ok=True)
                with suppress(FileExistsError):
                    link.symlink_to(package)
    except OSError as error:
        raise ToolFailed(f"The pack's folder could not be prepared on the Hand: {error.strerror}.") from None
    return [str(folder)]
