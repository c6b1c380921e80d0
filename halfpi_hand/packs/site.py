"""The folders of one call of a pack's program. A note in its spool folder lets a later daemon find them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from halfpi_hand.keeper.spool import Spool
from halfpi_hand.packs.folders import PackFolder

_NOTE = "pack"


@dataclass(frozen=True)
class Site:
    folder: PackFolder
    pack_run: str
    spool: Spool
    own_tool: bool
    """Otherwise it is a shell command."""

    @classmethod
    def noted_in(cls, spool: Spool, root: Path) -> Self | None:
        try:
            note = json.loads((spool.folder / _NOTE).read_bytes())
        except (OSError, ValueError):
            return None
        return cls(PackFolder(root / note["folder"]), note["run"], spool, note["own_tool"])

    def note(self) -> None:
        fields = {"version": 1, "folder": self.folder.path.name, "run": self.pack_run, "own_tool": self.own_tool}
        (self.spool.folder / _NOTE).write_text(json.dumps(fields))

    @property
    def scratch(self) -> Path:
        return self.folder.scratch / self.pack_run

    @property
    def output(self) -> Path:
        return self.folder.outputs / self.pack_run

    @property
    def result(self) -> Path:
        return self.folder.results / self.spool.folder.name / "result.json"

    @property
    def writable(self) -> tuple[Path, ...]:
        return self.folder.state, self.scratch, self.output, self.result.parent
