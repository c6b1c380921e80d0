"""A project's documents."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import Field, StrictBool, StringConstraints

from gateway_core.wire import ONE_LINE, DocumentInfo, DocumentPage, DocumentSource, FileResult, RemotePath
from halfpi_face._documents.records import DocumentReport
from halfpi_face._web.access import Actor, Reader, RequestId
from halfpi_face._web.api.downloads import DOWNLOAD, attachment
from halfpi_face._web.api.routing import feature
from halfpi_face._web.api.shapes import Id, Name, Shape

router = feature("Documents")
_Path = Annotated[str, StringConstraints(min_length=1, max_length=1000, pattern=ONE_LINE)]
_Project = Annotated[Name | None, Query(description="Only this project's.")]


class Upload(Shape):
    project: Name
    name: _Path
    """Such as `specs/plan.pdf`. Its end gives the format. It replaces an earlier upload of that name."""
    data: Annotated[str, StringConstraints(max_length=12 * 1024 * 1024)] = Field(repr=False)
    """The file, or a piece of up to 9 MiB, in base64."""
    upload: Name | None = None
    """Any name that is the same for all pieces of a file."""
    offset: Annotated[int, Field(ge=0, lt=2**31, strict=True)] = 0
    """Where in the file this piece starts, in bytes."""
    more: StrictBool = False
    """Another piece follows."""


class Uploaded(Shape):
    file: FileResult | None
    """Null until the last piece."""


class NewSource(Shape):
    project: Name
    hand: Name
    workspace: Name | None = None
    """By default, the project's on that Hand."""
    path: _Path
    """A file or a folder in the workspace."""
    wait: StrictBool = True
    """Answer only once every file is read."""


@router.get("/documents", summary="List documents")
async def list_documents(
    face: Reader,
    project: _Project = None,
    search: Annotated[str, Query(max_length=200, pattern=ONE_LINE, description="A part of the name.")] = "",
    limit: Annotated[int, Query(ge=1, le=10_000, description="The most entries to give.")] = 10_000,
) -> list[DocumentInfo]:
    """By name. They are sources, and not confirmed facts."""
    return await face.documents(project=project, search=search, limit=limit)


@router.post("/documents", summary="Upload a document")
async def upload_document(face: Actor, request_id: RequestId, body: Upload) -> Uploaded:
    """A bad file gets the status `skipped` and a reason. On a conflict, send a file's pieces again from the first."""
    return Uploaded(file=await face.upload_piece(**dict(body), request_id=request_id))


@router.get("/documents/{id}", summary="Read a document")
async def read_document(
    face: Reader,
    id: Id,
    start: Annotated[int, Query(ge=0, lt=2**31, description="How many passages to leave out.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1000, description="The most passages to give.")] = 200,
) -> DocumentPage:
    """With a passage's id, this gives the passages around it, and `sought` says whether it still exists."""
    return await face.document(id, start=start, limit=limit)


@router.get("/documents/{id}/original", summary="Download a document's file", **DOWNLOAD)
async def download_original(face: Reader, id: Id) -> Response:
    """Always as an attachment, which no browser shows or runs."""
    document = (await face.document(id, limit=1)).document
    return Response(await face.original(document.id), headers=attachment(document.name))


@router.delete("/documents/{id}", summary="Remove a document", status_code=204)
async def remove_document(face: Actor, request_id: RequestId, id: Id) -> None:
    """This erases its text, its original and its index entries."""
    await face.remove_documents(id, request_id=request_id)


@router.get("/document-sources", summary="List the files and folders that were added")
async def list_sources(face: Reader, project: _Project = None) -> list[DocumentSource]:
    """Each with how many of its files wait to be read, and which were skipped."""
    return await face.document_sources(project=project)


@router.post("/document-sources", summary="Add documents from a Hand")
async def add_source(face: Actor, request_id: RequestId, body: NewSource) -> DocumentReport:
    """Mind reads them through the Hand's gate, and again when they change. Repeating this re-reads what has changed."""
    place = RemotePath(hand=body.hand, workspace=body.workspace, path=body.path)
    return await face.add_documents(place, project=body.project, wait=body.wait)


@router.delete("/document-sources/{id}", summary="Remove a file or folder, with its documents", status_code=204)
async def remove_source(face: Actor, request_id: RequestId, id: Id) -> None:
    """The files stay where they are."""
    await face.remove_documents(id, request_id=request_id)
