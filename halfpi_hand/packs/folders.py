"""Where a Hand keeps what belongs to packs.

    packs/NAME.ID/bundles/DIGEST/    HALFPI_PACK
                  library/           links to Half-Pi's libraries, if those are in a checkout
                  state/             HALFPI_STATE
                  secrets            sealed
                  scratch/RUN/       HALFPI_SCRATCH, for that pack run
                  outputs/RUN/       HALFPI_OUTPUT
                  results/CALL/      holds HALFPI_RESULT, for that call

A pack's programs can put anything inside the last four kinds of folder, links and pipes too, but cannot replace one.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class PackFolder:
    path: Path

    @classmethod
    def of(cls, root: Path, name: str, id: str) -> Self:
        """`name` is from a manifest that this Hand has read, so no pack gets another's folder by naming its id."""
        return cls(root / f"{name}.{id}")

    @classmethod
    def all(cls, root: Path) -> list[Self]:
        return [cls(path) for path in inside(root) if "." in path.name]

    @property
    def id(self) -> str:
        return self.path.name.rpartition(".")[2]

    @property
    def bundles(self) -> Path:
        return self.path / "bundles"

    @property
    def library(self) -> Path:
        return self.path / "library"

    @property
    def state(self) -> Path:
        return self.path / "state"

    @property
    def secrets(self) -> Path:
        return self.path / "secrets"

    @property
    def scratch(self) -> Path:
        return self.path / "scratch"

    @property
    def outputs(self) -> Path:
        return self.path / "outputs"

    @property
    def results(self) -> Path:
        return self.path / "results"


def output_of(root: Path, pack_run: str) -> Path | None:
    """That pack run's HALFPI_OUTPUT, if this Hand has it. `pack_run` must be a valid `Id`."""
    return next((path for pack in PackFolder.all(root) if (path := pack.outputs / pack_run).is_dir()), None)


def inside(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder))]  # noqa: PTH208 (it must fail at once)
    except (FileNotFoundError, NotADirectoryError):
        return []
