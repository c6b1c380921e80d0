"""The run's files. A site chooses their names, so each is made harmless."""

import re
import unicodedata
from itertools import count
from pathlib import Path

from halfpi_core.packkit import Failure

from . import limits

_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def safe_name(suggested: str) -> str:
    """Letters of any script stay. It is never a path, a hidden file, an option or a device of Windows."""
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", suggested))[-1]
    name = "".join(each if unicodedata.category(each)[0] in "LMN" or each in ".-" else "_" for each in last)
    name = re.sub("_+", "_", name).strip("._-") or "download"
    suffix = Path(name).suffix if len(Path(name).suffix) <= 10 else ""
    stem = name.removesuffix(suffix).encode()[: limits.NAME_BYTES - len(suffix.encode())].decode(errors="ignore")
    return f"{'_' * bool(_DEVICE.match(name))}{stem}{suffix}"


def new_path(folder: Path, suggested: str) -> Path:
    """One that no file has, in any letter case."""
    taken = {path.name.casefold() for path in folder.iterdir()}
    if len(taken) >= limits.FILES:
        raise Failure(f"A run keeps at most {limits.FILES} files.", "Finish with those.")
    first = folder / safe_name(suggested)
    paths = (first.with_stem(f"{first.stem}-{number}") if number > 1 else first for number in count(1))
    return next(path for path in paths if path.name.casefold() not in taken)


def described(path: Path) -> str:
    return f"{path.name} ({path.stat().st_size:,} bytes)"
