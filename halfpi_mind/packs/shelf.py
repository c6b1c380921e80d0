"""The packs that ship with Mind. They are listed, and stay paused until somebody grants their rights."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from halfpi_core.packs import Bundle, Overrides, PackError, read_bundle
from halfpi_mind.packs import bundles, lifecycle, records
from halfpi_mind.packs.records import Pack
from halfpi_mind.store.transaction import Transaction, new_id

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shelf:
    by_name: Mapping[str, Bundle]

    @classmethod
    def read(cls) -> Self:
        folder = Path(os.environ.get("HALFPI_BUNDLED_PACKS") or Path(__file__).with_name("bundled"))
        found = {}
        for path in sorted(folder.glob("[!._]*/")):
            try:
                bundle = read_bundle(path)
                found[bundle.manifest.name] = bundle
            except PackError as error:
                log.warning("The bundled pack in %s is left out: %s", path, error)
        return cls(found)

    def has_newer(self, pack: Pack) -> bool:
        return pack.bundled and pack.name in self.by_name and self.by_name[pack.name].digest != pack.digest

    def stock(self, tx: Transaction) -> None:
        """List what is missing, and drop unused versions. A granted pack keeps its content until it is updated."""
        bundles.prune(tx, but=[bundle.digest for bundle in self.by_name.values()])
        for pack in records.listed(tx):
            if pack.bundled and pack.granted_at is None and pack.name not in self.by_name:
                lifecycle.remove(tx, pack, by=None)
        for name, bundle in self.by_name.items():
            bundles.put(tx, bundle)
            if (listed := records.named(tx, name)) is None:
                Pack(
                    id=new_id("pack"),
                    name=name,
                    digest=bundle.digest,
                    bundled=True,
                    paused=True,
                    armed_at=tx.now,
                    created_at=tx.now,
                ).insert(tx)
            elif listed.granted_at is None and self.has_newer(listed):
                overrides = Overrides.model_validate_json(listed.overrides).fitting(bundle.manifest)
                listed.update(tx, digest=bundle.digest, overrides=overrides.model_dump_json(exclude_defaults=True))
