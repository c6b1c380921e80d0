"""A project's documents."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gateway_core.wire._base import ONE_LINE, Record
from gateway_core.wire._requests import Command, _Name
from gateway_core.wire._transfer import RemotePath

_Path = Annotated[str, StringConstraints(min_length=1, max_length=4096, pattern=r"^[^\x00-\x1f]*$")]
_Remark = Annotated[str, StringConstraints(max_length=2000, pattern=ONE_LINE)]
_Offset = Annotated[int, Field(ge=0, lt=2**31)]


class PassagePlace(Record):
    """Where in its document a passage is. Pages, lines and paragraphs count from 1."""

    heading: str = ""
    page: int | None = None
    first_line: int | None = None
    last_line: int | None = None
    paragraph: int | None = None
    start_s: float | None = None
    speaker: str = ""

    def __str__(self) -> str:
        first, last = self.first_line, self.last_line or self.first_line
        lines = f"line {first}" if first == last else f"lines {first}-{last}"
        minutes, seconds = divmod(int(self.start_s or 0), 60)
        time = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        spots = {
            time: self.start_s is not None,
            f"page {self.page}": self.page,
            lines: first,
            f"paragraph {self.paragraph}": self.paragraph,
        }
        spot = next((words for words, known in spots.items() if known), "")
        return ", ".join(filter(None, (self.heading, spot, self.speaker)))


class PassageInfo(Record):
    """A stretch of a document. It is a source, and not a confirmed fact."""

    id: str
    document: str
    name: str
    """That of its document."""
    project: str
    place: PassagePlace = PassagePlace()
    text: str = ""
    status: Literal["current", "changed", "removed"] = "current"
    """Only a current passage has a text and a place."""

    @property
    def citation(self) -> str:
        where = {"current": str(self.place), "changed": "changed since", "removed": "removed since"}[self.status]
        return f"{self.name} ({where})" if where else self.name


class DocumentInfo(Record):
    id: str
    project: str
    name: str
    kind: str
    """`file` or `meeting`."""
    format: str
    size: int
    passages: int
    added_by: str
    added_at: datetime
    indexed_at: datetime
    device: str | None = None
    """The Hand or Face that has the file."""
    path: str | None = None
    followed: bool = False
    """It is on a Hand, so Mind re-reads it by itself."""
    problem: str = ""
    """Why the file could not be re-read. The text is then that of `indexed_at`."""
    removed: bool = False


class DocumentPage(Record):
    document: DocumentInfo
    start: int
    """How many of its passages come before these."""
    passages: tuple[PassageInfo, ...]
    sought: PassageInfo | None = None
    """The passage that was asked for, also if it is gone."""


class OriginalPiece(Record):
    data: str = Field(repr=False)
    """In base64."""
    sha256: str
    """Of the whole."""
    more: bool


class FoundFile(Record):
    path: _Path
    stamp: _Remark = ""
    """Differs once the file has changed."""
    problem: _Remark = ""


class FileListing(Record):
    """The documents at a path: a file, or all below a folder."""

    path: _Path
    files: Annotated[tuple[FoundFile, ...], Field(max_length=5_000)] = ()
    ignored: Annotated[int, Field(ge=0)] = 0
    """How many entries are hidden, vendored, off limits, or of other kinds."""
    missing: bool = False
    problem: _Remark = ""
    """Why it could not be listed."""


class FileResult(Record):
    name: str
    status: Literal["added", "updated", "unchanged", "removed", "skipped"]
    reason: str = ""
    document: str | None = None
    """Of a skipped file, the one that keeps its last good text."""
    indexed_at: datetime | None = None


class DocumentSource(Record):
    """A file or a folder that was added to a project, and from which its documents are renewed."""

    id: str
    project: str
    device: str
    workspace: str | None
    path: str
    followed: bool
    """It is on a Hand, so Mind re-reads it by itself."""
    waiting: int = 0
    """How many of its files are yet to be read."""
    problem: str = ""
    skipped: tuple[FileResult, ...] = ()


class WantedFile(Record):
    path: str
    name: str
    indexed_at: datetime | None = None
    """That of its document, if it has one."""


class SourcePlan(Record):
    """What a listing has settled, and which files must be read. A path of which nothing can be taken gets no source."""

    source: str | None = None
    wanted: tuple[WantedFile, ...] = ()
    results: tuple[FileResult, ...] = ()
    ignored: int = 0


class ListDocuments(Command[list[DocumentInfo]]):
    op = "documents"
    project: _Name | None = None
    search: _Remark = ""
    """A part of the name."""
    limit: Annotated[int, Field(ge=1, le=10_000)] = 10_000


class ListSources(Command[list[DocumentSource]]):
    op = "document_sources"
    project: _Name | None = None


class ReadDocument(Command[DocumentPage]):
    op = "document"
    document: _Name
    """Its id, or that of a passage, which is then among those given."""
    start: _Offset = 0
    limit: Annotated[int, Field(ge=1, le=1000)] = 200


class ReadOriginal(Command[OriginalPiece]):
    op = "original"
    document: _Name
    piece: _Offset = 0


class OfferFiles(Command[SourcePlan]):
    """What is at a path on this Face. Each wanted file is then uploaded."""

    op = "offer_files"
    changes = True
    project: _Name
    listing: FileListing
    adding: bool = False
    """The path may be a new source, and what was removed from it comes back."""


class ScanHand(Command[SourcePlan]):
    """Mind lists a path on a Hand. It fetches the wanted files by itself, and `FetchDocument` waits for one."""

    op = "scan_hand"
    changes = True
    project: _Name
    place: RemotePath
    adding: bool = False


class FetchDocument(Command[FileResult]):
    op = "fetch_document"
    changes = True
    source: _Name
    path: _Path


class UploadDocument(Command[FileResult | None]):
    """A file, or a piece of one. Only the last piece has an answer."""

    op = "upload_document"
    changes = True
    project: _Name
    path: _Path
    source: _Name | None = None
    """Without one, `path` is only a name, and replaces an earlier upload of that name."""
    data: Annotated[str, StringConstraints(max_length=12 * 1024 * 1024)] = Field(default="", repr=False)
    """In base64."""
    upload: _Name | None = None
    """The same for all pieces of a file."""
    offset: _Offset = 0
    more: bool = False
    problem: _Remark = ""
    """Why the Face could not read it after all."""


class RemoveDocuments(Command[list[FileResult]]):
    op = "remove_documents"
    changes = True
    id: _Name
    """Of a document or a source."""
