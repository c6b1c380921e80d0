"""What a device remembers about its Mind."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from gateway_core._errors import BadUrl, NotPaired
from gateway_core._files import load_key_file, save_key_file
from gateway_core._identity import Identity, is_key
from gateway_core._urls import check_urls
from gateway_core.wire import Kind, Role

JOIN_COMMAND = {Kind.HAND: "halfpi-hand join TICKET --workspace DIR", Kind.FACE: "halfpi join TICKET"}
_FILE = "pairing.json"


@dataclass(frozen=True)
class Pairing:
    """It is stored in one file with its key, so that the two are always replaced together."""

    identity: Identity
    kind: Kind
    url: str
    """One, or several with commas between them."""
    mind_key: str
    device: str
    name: str
    role: Role
    ticket_digest: str = ""
    """Recognises the ticket that made it."""

    @staticmethod
    def exists(folder: Path) -> bool:
        return os.path.lexists(folder / _FILE)

    @classmethod
    def load(cls, folder: Path, kind: Kind) -> Self:
        """Raises NotPaired, or KeyFileError."""
        advice = f"Run `halfpi-mind invite {kind} NAME` on Mind's machine, then `{JOIN_COMMAND[kind]}` here."
        if cls.exists(folder):
            pairing = load_key_file(folder / _FILE, cls._from_fields, advice)
            if pairing.kind == kind:
                return pairing
        raise NotPaired(f"This {kind.title()} has not joined a Mind: {folder} holds no pairing for it.", advice)

    def save(self, folder: Path) -> None:
        """Replace the folder's pairing, atomically and durably. Raises KeyFileError."""
        fields = {name: value for name, value in vars(self).items() if name != "identity"}
        save_key_file(folder / _FILE, fields | self.identity.to_fields(), replace=True)

    @classmethod
    def _from_fields(cls, fields: Mapping[str, str]) -> Self:
        if not is_key(fields["mind_key"]):
            raise ValueError("Mind's key is malformed.")
        try:
            url = check_urls(fields["url"])
        except BadUrl as error:
            raise ValueError(error) from None
        return cls(
            identity=Identity.from_fields(fields),
            kind=Kind(fields["kind"]),
            url=url,
            mind_key=fields["mind_key"],
            device=fields["device"],
            name=fields["name"],
            role=Role(fields["role"]),
            ticket_digest=fields.get("ticket_digest", ""),
        )


def set_url(folder: Path, kind: Kind, url: str) -> Pairing:
    """Record that Mind has moved. It is not dialled, and must still hold the same key."""
    pairing = replace(Pairing.load(folder, kind), url=check_urls(url))
    pairing.save(folder)
    return pairing
