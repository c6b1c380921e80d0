"""Packs' secrets on this Hand. They are kept sealed, so that every later run can mask them, after a restart too."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import quote, quote_plus

from gateway_core import Identity, write_private
from gateway_core.wire import PackContext
from halfpi_core import PackSecret
from halfpi_hand.limits import NAMED_SECRET_MIN_CHARS
from halfpi_hand.packs import limits
from halfpi_hand.packs.folders import PackFolder
from halfpi_hand.policy.environment import owners_variables
from halfpi_hand.policy.model import Policy

if TYPE_CHECKING:
    from halfpi_core.packs import Manifest


@dataclass(frozen=True)
class _Known:
    sealed: dict[str, str] = field(default_factory=dict)
    """By value, the oldest first."""
    names: frozenset[str] = frozenset()
    """The variables that the pack calls secrets. The Hand's own settings may give them their values."""


class Vault:
    def __init__(self, held: list[PackFolder], identity: Callable[[], Identity]) -> None:
        self._identity = identity
        self._known = {folder: self._read(folder) for folder in held}

    def open(self, pack: PackContext, manifest: "Manifest") -> dict[str, str]:
        """The values that came with a call, by variable. One sealed for another Hand, pack or variable is left out."""
        return {secret.name: secret.value for secret, _ in self._fitting(pack, manifest)}

    def learn(self, folder: PackFolder, pack: PackContext, manifest: "Manifest") -> None:
        """From now on they are masked. Durable. Blocks, and raises `OSError`."""
        before = self._known.get(folder, _Known())
        given = {secret.value: sealed for secret, sealed in self._fitting(pack, manifest)}
        names = before.names | {secret.name for secret in manifest.secrets}
        if given.keys() <= before.sealed.keys() and names == before.names:
            return
        older = [pair for pair in before.sealed.items() if pair[0] not in given]
        known = _Known(dict([*older, *given.items()][-limits.MASKED_SECRETS :]), names)
        fields = {"version": 1, "sealed": list(known.sealed.values()), "names": sorted(names)}
        write_private(folder.secrets, json.dumps(fields).encode())
        self._known = self._known | {folder: known}

    def forget(self, folder: PackFolder) -> None:
        self._known = {other: known for other, known in self._known.items() if other != folder}

    def to_mask(self, policy: Policy) -> set[str]:
        """Also as they look in JSON and in a URL, which is how an error message tends to quote them."""
        known = self._known.values()
        own = owners_variables(policy, os.environ) if any(each.names for each in known) else {}
        values = {value for each in known for value in (*each.sealed, *(own.get(name, "") for name in each.names))}
        return {
            form
            for value in map(str.strip, values)
            if len(value) >= NAMED_SECRET_MIN_CHARS
            for form in (value, json.dumps(value)[1:-1], *_in_urls(os.fsencode(value)))
        }

    def _fitting(self, pack: PackContext, manifest: "Manifest") -> list[tuple[PackSecret, str]]:
        names = {secret.name for secret in manifest.secrets}
        opened = ((PackSecret.opened(sealed, self._identity()), sealed) for sealed in pack.secrets)
        return [(it, sealed) for it, sealed in opened if it and it.pack == manifest.name and it.name in names]

    def _read(self, folder: PackFolder) -> _Known:
        """A damaged file is written anew by the pack's next call."""
        try:
            fields = json.loads(folder.secrets.read_bytes())
            opened = ((PackSecret.opened(sealed, self._identity()), sealed) for sealed in fields["sealed"])
            return _Known({it.value: sealed for it, sealed in opened if it}, frozenset(fields["names"]))
        except (OSError, ValueError, KeyError, TypeError):
            return _Known()


def _in_urls(value: bytes) -> tuple[str, ...]:
    return quote(value), quote(value, safe=""), quote_plus(value)
