"""Putting a download on this machine: whole or not at all, and only where it was meant to go."""

import os
import secrets
from collections.abc import AsyncIterable
from pathlib import Path, PurePath

from halfpi_face._errors import CopyFailed


def below(folder: Path, name: str) -> Path:
    """`name` is another machine's, with `/` between its parts."""
    parts = name.split("/")
    if any(part in ("", ".", "..") or PurePath(part).name != part for part in parts):
        raise CopyFailed("That name cannot be used for a file here.")
    return folder.joinpath(*parts)


async def save(pieces: AsyncIterable[bytes], path: Path, *, replace: bool) -> None:
    if not replace and os.path.lexists(path):
        raise CopyFailed(f"{path} is there already.", "Add --force to replace it, or choose a folder with --to.")
    staged = path.with_name(f".halfpi-{secrets.token_hex(8)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with staged.open("xb") as file:
                async for piece in pieces:
                    file.write(piece)
                file.flush()
                os.fsync(file.fileno())
            staged.replace(path)
        finally:
            staged.unlink(missing_ok=True)
    except OSError as error:
        raise CopyFailed(f"Cannot write {path}: {error.strerror}.") from None
