"""A watch's row, and the changes in it that wait for a run."""

from typing import Literal

from pydantic import BaseModel

from gateway_core.wire import NoticedFiles
from halfpi_mind.packs.files import limits
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import pack_watches
from halfpi_mind.store.transaction import Reader

TOPIC = "pack_watches"
"""Beats when what a Hand should watch has changed."""
UNWATCHED = "Its files are not being watched."


class Changes(BaseModel):
    """What differs since the last run, however many batches it took."""

    files: dict[str, Literal["added", "modified", "deleted"]] = {}
    more: int = 0
    causes: list[str | None] = []
    """The pack runs that made them; None stands for anything else."""

    def add(self, group: NoticedFiles, cause: str | None) -> None:
        self.more += group.more
        self.causes = list(dict.fromkeys([*self.causes, cause]))[: limits.LISTED_FILES]
        for file in group.files:
            match self.files.get(file.path), file.change:
                case None, _ if len(self.files) >= limits.LISTED_FILES:
                    self.more += 1
                case "added", "deleted":
                    del self.files[file.path]
                case "added", _:
                    pass
                case "deleted", "added":
                    self.files[file.path] = "modified"
                case _:
                    self.files[file.path] = file.change


class Watch(Stored):
    table = pack_watches

    pack: str
    hand: str
    workspace: str
    patterns: str
    """One on each line."""
    digest: str
    since: float
    problem: str = ""
    """The Hand's last word."""
    batch: str = ""
    """The last one that was taken."""
    waiting: str | None = None
    """`Changes`, as JSON."""
    streak: int = 0


def matching(reader: Reader, **values: str) -> list[Watch]:
    query = pack_watches.select().filter_by(**values).order_by(pack_watches.c.since, pack_watches.c.id)
    return [Watch.of(row) for row in reader.all(query)]
