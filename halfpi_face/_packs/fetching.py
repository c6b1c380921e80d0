"""A pack from a file, a folder or a git repository."""

import os
from dataclasses import dataclass
from pathlib import Path

from halfpi_core.packs import Bundle, PackError, read_bundle
from halfpi_face._packs.addresses import GitAddress, is_git_address
from halfpi_face._packs.git import fetched


@dataclass(frozen=True)
class FetchedPack:
    bundle: Bundle
    source: str
    """Where to fetch it again. It holds no password."""
    warnings: tuple[str, ...] = ()


def fetch_pack(source: str | os.PathLike[str]) -> FetchedPack:
    """From a manifest, its folder, or a git URL with an optional `#REF:FOLDER`. Blocks.

    Raises `PackError` or `FaceError`.
    """
    if not (text := os.fspath(source)).strip() or "\0" in text:
        raise PackError("Give a pack's manifest, its folder or a git URL.")
    if not is_git_address(text):
        path = Path(text).absolute()
        return FetchedPack(read_bundle(Path(text)), str(path) if str(path).isprintable() else "")
    address = GitAddress.parse(text)
    with fetched(address) as files:
        try:
            bundle = read_bundle(files.path)
        except PackError as error:
            advice = error.advice if address.folder else f"{error.advice} A folder in it is named as URL#:FOLDER."
            raise PackError(str(error).replace(str(files.path), str(address)), advice.strip()) from None
    warnings = tuple(f"{name} is a link or a submodule, and is left out." for name in files.left_out[:10])
    return FetchedPack(bundle, str(address), warnings)
