"""Files that a Hand watches for a pack."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gateway_core.wire._base import Id, Message, Record
from gateway_core.wire._hand import Digest, _Label

_Path = Annotated[str, StringConstraints(max_length=1000)]


class FileWatch(Record):
    id: Id
    """Another workspace or other patterns come under another id."""
    pack: _Label
    digest: Digest
    """Of the pack's bundle, for the Hand's policy."""
    workspace: _Label
    patterns: Annotated[tuple[_Path, ...], Field(max_length=200)]
    """As in .gitignore, in any letter case."""
    age_s: Annotated[float, Field(ge=0, le=1e10)] = 0
    """How long Mind has wanted it. To a Hand that meets it now, files written in that time are new."""


class WatchFiles(Message):
    """All that Mind wants watched while this link lasts. The Hand forgets any other watch."""

    type: Literal["watch_files"] = "watch_files"
    watches: Annotated[tuple[FileWatch, ...], Field(max_length=1000)]


class WatchState(Message):
    """Sent when a watch is in force on a link, and whenever its problem changes."""

    type: Literal["watch_state"] = "watch_state"
    watch: Id
    problem: Annotated[str, StringConstraints(max_length=2000)] = ""
    """Why nothing is being watched, and what to do."""


class NoticedFile(Record):
    path: _Path
    change: Literal["added", "modified", "deleted"]


class NoticedFiles(Record):
    """Changes with the same authors."""

    turns: Annotated[tuple[Id, ...], Field(max_length=200)] = ()
    """Those whose runs made them. With none, something outside Half-Pi had a part in each."""
    files: Annotated[tuple[NoticedFile, ...], Field(max_length=200)]
    more: Annotated[int, Field(ge=0, lt=2**31)] = 0


class FilesChanged(Message):
    """A watch's next changes. It sends no others until these are noted, and may repeat them on each link."""

    type: Literal["files_changed"] = "files_changed"
    watch: Id
    batch: Id
    groups: Annotated[tuple[NoticedFiles, ...], Field(max_length=10)]


class FilesNoted(Message):
    """Mind has committed a batch, and is ready for the next."""

    type: Literal["files_noted"] = "files_noted"
    watch: Id
    batch: Id
