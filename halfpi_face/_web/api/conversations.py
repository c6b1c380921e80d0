"""Conversations: finding, changing, steering and exporting them."""

from typing import Annotated
from urllib.parse import quote

from fastapi import Query, Response

from gateway_core.wire import ONE_LINE, ConversationInfo, Mode
from halfpi_face._web.access import Actor, Reader, RequestId
from halfpi_face._web.api.routing import feature
from halfpi_face._web.api.shapes import Limit, Name, NameOrId, Remark, Shape, Started, Text

router = feature("Conversations")

_Search = Annotated[
    str, Query(max_length=200, pattern=ONE_LINE, description="Text in a name, a request or a reply, in any case.")
]


class ConversationChanges(Shape):
    """A field that is left out, or null, stays as it is."""

    name: Name | None = None
    hand: Name | None = None
    workspace: Name | None = None
    project: Name | None = None
    mode: Mode | None = None
    model: Name | None = None
    agent: Name | None = None
    """A coding agent on the Hand, or `mind` for Mind's own model."""


class Changed(Shape):
    conversation: str
    """The conversation's id."""


class Steering(Shape):
    text: Text
    timezone: Name | None = None


class Compaction(Shape):
    focus: Remark = ""
    """What the summary must keep."""


class _Markdown(Response):
    media_type = "text/markdown"


@router.get("/conversations", summary="List conversations")
async def list_conversations(face: Reader, search: _Search = "", limit: Limit = 100) -> list[ConversationInfo]:
    """The most recently used first."""
    return await face.conversations(search=search, limit=limit)


@router.get("/conversations/{id}", summary="Get a conversation")
async def get_conversation(face: Reader, id: NameOrId) -> ConversationInfo:
    return await face.conversation(id)


@router.patch("/conversations/{id}", summary="Rename a conversation, or change its settings")
async def change_conversation(face: Actor, request_id: RequestId, id: NameOrId, body: ConversationChanges) -> Changed:
    """The settings hold from its next turn. An unknown name is created."""
    changed = await face.change_conversation(id, **dict(body), request_id=request_id)
    return Changed(conversation=changed.id)


@router.delete("/conversations/{id}", summary="Delete a conversation", status_code=204)
async def delete_conversation(face: Actor, request_id: RequestId, id: NameOrId) -> None:
    """It must have no unfinished work. The Hands keep their logs and checkpoints."""
    await face.delete_conversation(id, request_id=request_id)


@router.post("/conversations/{id}/steer", summary="Send a message into the running turn")
async def steer_conversation(face: Actor, request_id: RequestId, id: NameOrId, body: Steering) -> Started:
    """The model reads it after its current calls. With no turn running, this starts one."""
    return Started.of(await face.steer(id, body.text, timezone=body.timezone, request_id=request_id))


@router.post("/conversations/{id}/compact", summary="Summarise a conversation's history")
async def compact_conversation(
    face: Actor, request_id: RequestId, id: NameOrId, body: Compaction | None = None
) -> Started:
    """The model does it, in a turn of its own."""
    return Started.of(await face.compact(id, **dict(body or ()), request_id=request_id))


@router.post("/conversations/{id}/looking", summary="Say that a person is looking", status_code=204)
async def look_at_conversation(face: Actor, id: NameOrId) -> None:
    """This holds back the conversation's notifications. Repeat it every 15 s for as long as it is true."""
    await face.looking(id)


@router.get("/conversations/{id}/export", summary="Export a conversation as Markdown", response_class=_Markdown)
async def export_conversation(face: Reader, id: NameOrId) -> _Markdown:
    """All that people, models and commands wrote is quoted as code."""
    info = await face.conversation(id)
    attachment = 'attachment; filename="{}.md"'.format(quote(info.id, safe=""))
    return _Markdown(await face.export(info.id), headers={"Content-Disposition": attachment})
