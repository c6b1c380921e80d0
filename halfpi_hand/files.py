"""The files in a Hand's folder, besides its pairing."""

from dataclasses import dataclass
from pathlib import Path

from halfpi_core import private_folder


@dataclass(frozen=True)
class HandFiles:
    folder: Path

    @classmethod
    def of_this_home(cls) -> "HandFiles":
        return cls(private_folder("hand").resolve())

    @property
    def policy(self) -> Path:
        return self.folder / "hand.toml"

    @property
    def journal(self) -> Path:
        return self.folder / "journal.db"

    @property
    def lock(self) -> Path:
        return self.folder / "hand.lock"

    @property
    def spools(self) -> Path:
        return self.folder / "runs"

    @property
    def reserve(self) -> Path:
        return self.folder / "reserve"

    @property
    def caches(self) -> Path:
        return self.folder / "caches"

    @property
    def agents(self) -> Path:
        return self.folder / "agents"

    @property
    def checkouts(self) -> Path:
        """The spool folders of git, while it makes a worktree."""
        return self.folder / "checkouts"

    @property
    def copies(self) -> Path:
        return self.folder / "copies"

    @property
    def packs(self) -> Path:
        return self.folder / "packs"

    @property
    def watches(self) -> Path:
        return self.folder / "watches"

    @property
    def grants(self) -> Path:
        return self.folder / "grants"

    @property
    def checkpoints(self) -> Path:
        return self.folder / "checkpoints"
