"""Turns: asking, the result card, the diff, cancelling and undoing."""

import base64
from typing import Annotated

from fastapi import Request
from pydantic import Field, StrictBool, StringConstraints

from gateway_core.wire import Card, FileDiff, Image, Mode
from halfpi_face._client.images import image_from
from halfpi_face._errors import InvalidArgument, Refused
from halfpi_face._limits import IMAGES
from halfpi_face._web.access import Actor, Reader, RequestId
from halfpi_face._web.api import limits
from halfpi_face._web.api.routing import feature
from halfpi_face._web.api.shapes import Id, Name, Shape, Started, Text
from halfpi_face._web.api.waiting import Wait, ended_or_as_it_stands

router = feature("Turns")


class Upload(Shape):
    """A PNG, JPEG, GIF or WebP image of up to 3.75 MiB."""

    data: Annotated[str, StringConstraints(max_length=limits.IMAGE_CHARS)]
    """The file, in base64. Line breaks are ignored."""
    media_type: Annotated[str, StringConstraints(max_length=200)] | None = None
    """Not needed: the content decides."""

    def checked(self, number: int) -> Image:
        try:
            data = base64.b64decode("".join(self.data.split()), validate=True)
        except ValueError:
            raise InvalidArgument(f"images.{number}.data is not base64.", "Leave out any `data:` prefix.") from None
        return image_from(data, f"images.{number}")


class NewTurn(Shape):
    text: Text = Field(examples=["Run the tests, and fix what fails."])
    conversation: Name | None = None
    """A name or id. An unknown name is created, and none means a new conversation."""
    hand: Name | None = None
    """This and the settings below stick to the conversation."""
    workspace: Name | None = None
    project: Name | None = None
    mode: Mode | None = None
    model: Name | None = None
    agent: Name | None = None
    """A coding agent on the Hand, or `mind` for Mind's own model."""
    worktree: StrictBool = False
    """Give the conversation a git worktree and a branch of its own."""
    images: Annotated[tuple[Upload, ...], Field(max_length=IMAGES)] = ()
    timezone: Name | None = None
    """Yours, such as Europe/Berlin, for a pack that the turn drafts. The default is the web Face's."""


class Undoing(Shape):
    uncertain: StrictBool = False
    """Also take back the changes that overlapped another run."""


@router.post("/turns", summary="Start a turn")
async def start_turn(face: Actor, request_id: RequestId, body: NewTurn) -> Started:
    """It is queued behind the conversation's current turn, if there is one."""
    images = [upload.checked(number) for number, upload in enumerate(body.images)]
    return Started.of(await face.ask(**body.model_dump(exclude={"images"}), images=images, request_id=request_id))


@router.get("/turns/{id}", summary="Get a turn's result card")
async def get_turn(face: Reader, request: Request, id: Id, wait: Wait = 0) -> Card:
    return await ended_or_as_it_stands(request, wait, lambda waiting: face.card(id, wait=waiting))


@router.get("/turns/{id}/diff", summary="Get a turn's changes to files")
async def get_diff(face: Reader, id: Id) -> list[FileDiff]:
    """Run by run. The Hands need not be online."""
    return await face.diff(id)


@router.post("/turns/{id}/cancel", summary="Cancel a turn", status_code=204)
async def cancel_turn(face: Actor, request_id: RequestId, id: Id) -> None:
    """The answer comes once this is recorded. The card says when the work has stopped."""
    if id.startswith("run_"):
        raise Refused(f"There is no turn {id!r}.", "Cancel a run under /api/runs.", "not_found")
    await face.cancel(id, request_id=request_id)


@router.post("/turns/{id}/undo", summary="Undo a turn's changes")
async def undo_turn(face: Actor, request_id: RequestId, id: Id, body: Undoing | None = None) -> Started:
    """The undo is a turn of its own. It keeps, and names, the files that have changed since."""
    return Started.of(await face.undo(id, **dict(body or ()), request_id=request_id))
