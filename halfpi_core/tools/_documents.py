"""list_documents and read_document: how Mind follows a project's documents. Their bulk is in the outcome's `data`."""

import base64
import hashlib
import os
import stat
import zlib
from dataclasses import replace

from pydantic import Field

from gateway_core import wire
from gateway_core.wire import Outcome, RunStatus
from halfpi_core import _limits as limits
from halfpi_core._encodings import decode_writing
from halfpi_core._errors import HalfPiError, ToolFailed
from halfpi_core._runtime import Arguments
from halfpi_core.tools._device import Device
from halfpi_core.tools._names import PathText
from halfpi_core.tools._threads import in_thread
from halfpi_core.tools._workspace import Place, explained, locate


class ListDocumentsArguments(Arguments):
    path: PathText
    known: str = ""
    """The output of an earlier call. If it would be the same, the listing is left out."""


class ReadDocumentArguments(Arguments):
    path: PathText
    offset: int = Field(0, ge=0)


async def list_documents(args: ListDocumentsArguments, device: Device) -> Outcome:
    """The output is a digest of the listing, and the data is its compressed JSON."""

    def listed() -> Outcome:
        place = locate(device.workspace, args.path)
        with explained(place, "list"):
            listing = _listing(place)
        digest = hashlib.sha256(listing.model_dump_json(exclude={"ignored"}).encode()).hexdigest()[:32]
        return _giving(digest, b"" if digest == args.known else zlib.compress(listing.model_dump_json().encode()))

    return await in_thread(listed)


async def read_document(args: ReadDocumentArguments, device: Device) -> Outcome:
    """The output is the whole size and the file's stamp, and the data is a piece of it."""
    return await in_thread(lambda: _read(args, device))


def _listing(place: Place) -> "wire.FileListing":
    from halfpi_core import documents

    try:
        with place.folder(max(0, len(place.parts) - 1)) as parent:
            status = os.lstat(place.parts[-1] if place.parts else ".", dir_fd=parent)
    except (FileNotFoundError, NotADirectoryError):
        return wire.FileListing(path=str(place), missing=True)
    if not stat.S_ISDIR(status.st_mode):
        return wire.FileListing(path=str(place), files=(documents.found_file(str(place), status),))
    return documents.walk(
        str(place),
        lambda below: replace(place, parts=place.parts + below).folder(len(place.parts + below)),
        lambda below, is_folder: place.fence.against_reading(place.path.joinpath(*below), folder=is_folder),
    )


def _read(args: ReadDocumentArguments, device: Device) -> Outcome:
    from halfpi_core import documents

    place = locate(device.workspace, args.path)
    with explained(place, "read"), place.open() as file:
        if objection := documents.objection(str(place), size := os.fstat(file.fileno()).st_size):
            raise ToolFailed(objection)
        if documents.format_of(str(place)) in documents.TEXT_FORMATS:
            whole = _masked(file.read(size), device)
            piece, size = whole[args.offset : args.offset + limits.DOCUMENT_PIECE_BYTES], len(whole)
        else:
            file.seek(min(args.offset, size))
            piece = file.read(limits.DOCUMENT_PIECE_BYTES)
        return _giving(f"{size} {documents.stamp_of(os.fstat(file.fileno()))}", piece)


def _masked(data: bytes, device: Device) -> bytes:
    """The same bytes, unless they hold a secret."""
    try:
        text = decode_writing(data)
    except HalfPiError:
        text = data.decode("latin-1")
    return data if (masked := device.mask(text)) == text else masked.encode("utf-8-sig")


def _giving(output: str, data: bytes) -> Outcome:
    return Outcome(status=RunStatus.SUCCEEDED, output=output, data=base64.b64encode(data).decode())
