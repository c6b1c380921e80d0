"""Small files that only their user can read, and that a crash leaves either whole or as they were."""

import errno
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from gateway_core._errors import KeyFileError
from gateway_core._limits import MAX_KEY_FILE_BYTES

T = TypeVar("T")
_FORMAT = 1


def write_private(path: Path, data: bytes) -> None:
    """Create or replace a file with mode 0600, atomically. It is durable on return. Raises OSError."""
    with _staged(path, data) as staged:
        staged.replace(path)


def save_key_file(path: Path, fields: Mapping[str, str], *, replace: bool) -> None:
    """Write a versioned file durably. Without `replace`, a file that is there already stays."""
    data = json.dumps({"version": _FORMAT, **fields}, indent=2).encode() + b"\n"
    try:
        _make_folder(path.parent)
        if replace:
            write_private(path, data)
        else:
            with _staged(path, data) as staged, suppress(FileExistsError):
                os.link(staged, path)
    except OSError as error:
        advice = "Check that the folder is yours and that the disk has room."
        raise KeyFileError(f"Cannot write {path}: {error.strerror}.", advice) from None


def load_key_file(path: Path, build: Callable[[Mapping[str, str]], T], if_damaged: str) -> T:
    """Read a versioned file. `build` rejects its text fields with KeyError or ValueError."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_KEY_FILE_BYTES)
    except OSError as error:
        advice = "Check that it exists and belongs to this user."
        raise KeyFileError(f"Cannot read {path}: {error.strerror}.", advice) from None
    with suppress(KeyError, ValueError, RecursionError):
        match json.loads(data):
            case {"version": int(version)} if version > _FORMAT:
                raise KeyFileError(f"{path} was written by a newer Half-Pi.", "Upgrade Half-Pi on this machine.")
            case {"version": int(version), **fields} if version == _FORMAT:
                return build({str(name): value for name, value in fields.items() if isinstance(value, str)})
    raise KeyFileError(f"{path} is damaged.", if_damaged)


@contextmanager
def _staged(path: Path, data: bytes) -> Iterator[Path]:
    """A synced file beside `path`, for the caller to move or link into place."""
    descriptor, name = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)
    sync_folder(path.parent)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path | int) -> None:
    """Make the names in a folder durable, where its file system can. It is given by its path or a descriptor."""
    if os.name != "posix":  # Windows cannot open a folder
        return
    with ExitStack() as opened:
        if not isinstance(folder, int):
            folder = os.open(folder, os.O_RDONLY)
            opened.callback(os.close, folder)
        try:
            os.fsync(folder)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems cannot
                raise
