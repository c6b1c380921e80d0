"""A Face's methods for documents."""

from __future__ import annotations

import base64
import hashlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from gateway_core import wire
from gateway_core.wire import RemotePath
from halfpi_face._client.connection import Connection
from halfpi_face._client.sending import send
from halfpi_face._errors import Refused

if TYPE_CHECKING:
    from halfpi_face._documents.records import DocumentProgress, DocumentReport

_OnProgress = Callable[["DocumentProgress"], None] | None


class DocumentMethods(Connection):
    async def add_documents(
        self,
        *paths: str | os.PathLike[str] | RemotePath,
        project: str,
        workspace: str | None = None,
        wait: bool = True,
        on_progress: _OnProgress = None,
    ) -> DocumentReport:
        """Add files or folders. A string `HAND:PATH` is on a Hand, and a `Path` is always on this machine.

        A bad file or path is reported as skipped. Cancelling keeps the files that were taken, and repeating the call
        does the rest. What is on a Hand, Mind finishes by itself: `wait=False` leaves it all to Mind.
        """
        from halfpi_face._documents.adding import Adding, place_of

        places, adding = [place_of(path, workspace) for path in paths], Adding(self._caller, self._folder, on_progress)
        await self.documents(project=project, limit=1)  # an unknown project is no fault of one path
        for place in places:
            if isinstance(place, RemotePath):
                await adding.from_hand(project, place, adding=True, wait=wait)
            else:
                await adding.from_here(project, place, adding=True)
        return adding.report()

    async def sync_documents(self, *, project: str | None = None, on_progress: _OnProgress = None) -> DocumentReport:
        """Re-read what has changed on this machine and on the Hands, and try skipped files again."""
        from halfpi_face._documents.adding import Adding

        adding = Adding(self._caller, self._folder, on_progress)
        for source in await self.document_sources(project=project):
            if source.followed:
                place = RemotePath(hand=source.device, workspace=source.workspace, path=source.path)
                await adding.from_hand(source.project, place, adding=False)
            elif source.device == self.name and self._folder:
                await adding.from_here(source.project, source.path, adding=False)
        return adding.report()

    async def upload_document(
        self, name: str, data: bytes, *, project: str, request_id: str | None = None
    ) -> wire.FileResult:
        """The end of `name` gives the format. It replaces an earlier upload of that name."""
        from halfpi_face._documents.adding import upload

        return await upload(self._caller, data, request_id, project=project, path=name)

    async def upload_piece(
        self, name: str, data: str, *, request_id: str | None = None, **fields: object
    ) -> wire.FileResult | None:
        """Pass on a piece in base64, with `project`, `upload`, `offset` and `more` as in the protocol."""
        return await send(self._caller, wire.UploadDocument, request_id, path=name, data=data, **fields)

    async def documents(
        self, *, project: str | None = None, search: str = "", limit: int = 10_000
    ) -> list[wire.DocumentInfo]:
        """By name, of which `search` is a part."""
        return await send(self._caller, wire.ListDocuments, project=project, search=search, limit=limit)

    async def document_sources(self, *, project: str | None = None) -> list[wire.DocumentSource]:
        """The files and folders that were added, each with what was skipped in it."""
        return await send(self._caller, wire.ListSources, project=project)

    async def document(self, id: str, *, start: int = 0, limit: int = 200) -> wire.DocumentPage:
        """Some of its passages. With a passage's id, those around it, or else what became of it."""
        return await send(self._caller, wire.ReadDocument, document=id, start=start, limit=limit)

    async def original(self, document: str) -> bytes:
        """The file as it was last read."""
        pieces = [await send(self._caller, wire.ReadOriginal, document=document)]
        while pieces[-1].more:
            pieces.append(await send(self._caller, wire.ReadOriginal, document=document, piece=len(pieces)))
        data = b"".join(base64.b64decode(piece.data) for piece in pieces)
        if hashlib.sha256(data).hexdigest() != pieces[0].sha256:
            raise Refused("The document was renewed during the download.", "Ask again.", "conflict")
        return data

    async def remove_documents(self, id: str, *, request_id: str | None = None) -> list[wire.FileResult]:
        """Erase a document, or a source with its documents. The files themselves stay where they are."""
        return await send(self._caller, wire.RemoveDocuments, request_id, id=id)
