"""The files that a run may read, and its record of those that it has made."""

import os
import re
import shutil
import unicodedata
from itertools import count, islice
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from halfpi_core.packkit import Call, Failure

from . import limits
from .videos import Video, examine

_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".flv", ".ogv", ".wmv"}


class Made(BaseModel):
    names: list[str]
    """The main file, and those that go with it."""
    sources: list[str]
    account: str
    span: tuple[float, float] | None = None
    """Of a highlight."""

    @property
    def line(self) -> str:
        return f"{self.names[0]}: {self.account}" + (f" With {' and '.join(self.names[1:])}." if self.names[1:] else "")


class Job(BaseModel):
    """What a run's tools tell each other. A run makes one call at a time."""

    wanted: list[str] = []
    """The videos to cut highlights from."""
    taken: dict[str, str] = {}
    """The marks of the folder's videos that this run deals with, by name."""
    remarks: list[str] = []
    """For the report, in Markdown."""
    probed: dict[str, str] = {}
    made: list[Made] = []

    @classmethod
    def of(cls, call: Call) -> Self:
        path = call.scratch / "job.json"
        return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()

    def save(self, call: Call) -> None:
        write_whole(call.scratch / "job.json", self.model_dump_json())


def write_whole(path: Path, text: str) -> None:
    with (draft := path.with_suffix(".new")).open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def inside(name: str) -> Path:
    """Refuses what is outside the workspace, by a link too."""
    if re.match(r"\w+://", name):
        raise Failure(f"{name} is an address.", "Save the file in the workspace, and name it there.")
    path = Path(os.path.normpath(Path.cwd() / name))
    if not (path.is_relative_to(Path.cwd()) and Path(os.path.realpath(path)).is_relative_to(Path.cwd())):
        raise Failure(f"{name} is outside the workspace.", "Copy it into the workspace.")
    return path


def name_of(path: Path) -> str:
    return str(path.relative_to(Path.cwd()))


def find_file(name: str) -> Path:
    if not os.path.isfile(path := inside(name)):  # noqa: PTH113 - Path.is_file raises for an overlong name
        raise Failure(f"There is no file {name}.", "Give its path from the top of the workspace.")
    return path


def find_video(call: Call, name: str) -> Video:
    if any(name == made.names[0] for made in Job.of(call).made):
        return examine(call.output / name.removeprefix("output/"), name)
    path = find_file(name)
    return examine(path, name_of(path))


def entries(folder: Path) -> list[Path]:
    """Its files, without hidden ones and those whose names are not one line of text."""
    try:
        with os.scandir(folder) as listing:
            found = list(islice(listing, limits.FOLDER_ENTRIES + 1))
    except OSError as error:
        raise Failure(f"A folder cannot be listed: {error}.", "Check its permissions.") from None
    if len(found) > limits.FOLDER_ENTRIES:
        raise Failure(f"{folder.name} has over {limits.FOLDER_ENTRIES:,} entries.", "Use a smaller folder.")
    return sorted(Path(e.path) for e in found if e.is_file() and not re.search("^[.]|[\0-\x1f\ud800-\udfff]", e.name))


def is_video(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def deliver(call: Call, drafts: list[Path], title: str, made: Made) -> Made:
    """Move checked files to the run's output, under a name of their own, and record them."""
    job = Job.of(call)
    if sum(len(each.names) for each in job.made) + len(drafts) > limits.FILES_PER_RUN:
        raise Failure(f"A run makes at most {limits.FILES_PER_RUN} files.", "Call finish.")
    letters = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in title.lower()[: limits.NAME_CHARS])
    stem, used = "-".join(letters.split()) or "clip", {path.stem for path in call.output.iterdir()}
    stem = next(each for n in count(1) if (each := stem if n == 1 else f"{stem}-{n}") not in used)
    for draft in drafts:
        shutil.move(draft, call.output / f"{stem}{draft.suffix}")
        made.names.append(f"output/{stem}{draft.suffix}")
    job.made.append(made)
    job.save(call)
    return made
