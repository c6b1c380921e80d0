"""Putting a bundle that Mind sent on this Hand's disk."""

import base64
from contextlib import suppress
from pathlib import Path

from gateway_core.wire import PackContext
from halfpi_core import ToolFailed, ToolRefused
from halfpi_core.packs import Bundle, PackError
from halfpi_hand.sandbox.jail.base import remove_tree


def verified(data: str, pack: PackContext) -> Bundle:
    """Raises `ToolRefused` unless it is the very bundle that the call names."""
    try:
        bundle = Bundle.from_bytes(base64.b64decode(data))
    except (PackError, ValueError) as error:
        advice = "If Half-Pi's versions differ between your devices, upgrade the older ones."
        raise ToolRefused(f"This Hand cannot read the pack's files: {error}", advice) from None
    if (bundle.digest, bundle.manifest.name) != (pack.digest, pack.name):
        raise ToolRefused("The files that Mind sent are not those of the pack that the call names.")
    return bundle


def unpack(bundle: Bundle, folder: Path) -> None:
    """Make the folder hold exactly these files. If it already does, running tools are not disturbed. Blocks."""
    with suppress(OSError):
        found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if not path.is_dir()}
        if found.keys() == bundle.files.keys() and all(found[p].read_bytes() == bundle.files[p] for p in found):
            return
    remove_tree(str(folder))
    try:
        for name, content in bundle.files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o500 if content.startswith((b"#!", b"\x7fELF")) else 0o400)
    except OSError as error:
        remove_tree(str(folder))
        raise ToolFailed(f"The pack's files could not be stored on the Hand: {error.strerror}.") from None
