"""The files, mode and place that a person last gave each pack on this Face.

A later change gets the rest from Mind, and must not sign for files or a mode that Mind has slipped in.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from gateway_core import write_private
from gateway_core.wire import JsonObject

_SIGNED = ("mode", "device", "workspace", "project")


@dataclass(frozen=True)
class Voucher:
    digest: str
    overrides: JsonObject
    source: str = field(default="", compare=False)
    """Where the person said that the files are."""

    @classmethod
    def of(cls, digest: str, overrides: JsonObject, source: str = "") -> Self:
        return cls(digest, {name: overrides[name] for name in _SIGNED if overrides.get(name) is not None}, source)


@dataclass(frozen=True)
class PackVouchers:
    """Its methods block. With no folder, nothing is remembered."""

    folder: Path | None

    def read(self, pack: str) -> Voucher | None:
        if self.folder:
            with suppress(OSError, ValueError):
                match json.loads((self.folder / _file(pack)).read_bytes()):
                    case {"version": 1, "digest": str(digest), "overrides": dict(overrides), "source": str(source)}:
                        return Voucher(digest, overrides, source)
        return None

    def write(self, pack: str, voucher: Voucher) -> None:
        if self.folder:
            with suppress(OSError):  # a later change then needs `pack grant`
                self.folder.mkdir(mode=0o700, exist_ok=True)
                write_private(self.folder / _file(pack), json.dumps({"version": 1, **vars(voucher)}).encode())


def _file(pack: str) -> str:
    return hashlib.sha256(pack.encode()).hexdigest()
