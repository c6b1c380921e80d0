"""/openapi.json: what FastAPI finds in the routes, with the failures and the streams that it cannot see there."""

from functools import cache
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic.json_schema import models_json_schema

from gateway_core.wire import Delta, Event
from halfpi_face._web.failures import Failure

_ABOUT = """\
Ask Half-Pi for things, follow the work, and approve it.

Post a ticket from `halfpi invite face NAME` to `/api/join`, and send the token that you get as \
`Authorization: Bearer`. Give each change an `Idempotency-Key`, and repeat it with that key until it is answered. \
Ignore fields and event types that you don't know. Every failure has the body `Failure`."""

_TAGS = {
    "Pairing": "A ticket becomes a script's token or a browser's session.",
    "Turns": "A turn is one request and all that follows from it. It ends in a result card.",
    "Conversations": "A conversation is a series of turns, with the settings that stick to it.",
    "Approvals": "Calls that wait for a person, and the rules that stand in for one.",
    "Runs": "A run is one tool call on a Hand. A background task is a run that nobody waits for.",
    "Streams": "Server-sent events. Reconnect with `Last-Event-ID` to miss nothing and repeat nothing.",
    "Projects": "A project names a workspace on one or more Hands, with instructions and a verify command.",
    "Packs": "Automations that run by hand, on a schedule, a webhook or an event, with rights that a person grants.",
    "Memory": "What a person has confirmed, and what is proposed. Only an operator confirms.",
    "Meetings": "Notes and transcripts, and the decisions, action items and risks that a model reads from them.",
    "Documents": "A project's files, cut into passages. They are sources, and not confirmed facts.",
    "Devices": "The Hands that do the work, and the Faces that ask for it.",
    "Notifications": "Where Mind tells a person who is away. For operators.",
    "Search": "Documents and past conversations, by their words and their meaning.",
    "Models": "The models, and what they have cost.",
    "Timeline": "What happened in a project, and why a file is as it is.",
    "Audit": "Who did what, in a chain that shows tampering.",
}
_FAILURES = {
    "400": "`invalid`: the request cannot be used. The message names the field.",
    "401": "`unauthenticated`: the token or cookie is missing, damaged or revoked.",
    "403": "`forbidden`: the device's role, or the request's origin, does not allow this.",
    "408": "`limit`: the body came too slowly.",
    "413": "`limit`: the body is too large.",
    "415": "`invalid`: the body is not `application/json`.",
    "421": "`forbidden`: the web Face does not answer to this `Host`.",
    "429": "`limit`: a quota is used up, or too much is under way.",
    "500": "`internal`: the web Face failed.",
    "501": "`unsupported`: Mind is too old for this.",
    "502": "`internal`: Mind failed.",
    "503": "`unavailable`: Mind, or a Hand that is needed, is out of reach. A change may or may not have been made.",
    "404": "`not_found`: something that the request names does not exist.",
    "409": "`conflict`: the present state forbids this, or the key was used for another request. "
    "`cannot_sign`: the call is in doubt.",
}
_OF_BODIES = ("408", "413", "415")
_SCHEMAS = "#/components/schemas/"
_STREAMS = {
    "follow_conversation": {"message": "Event", "delta": "Delta", "failure": "Failure"},
    "follow_output": {"message": "LogPage", "end": "RunInfo", "failure": "Failure"},
}


def describe(app: FastAPI) -> None:
    app.openapi = cache(lambda: _document(app))  # type: ignore[method-assign]


def _document(app: FastAPI) -> dict[str, Any]:
    tags = [{"name": name, "description": about} for name, about in _TAGS.items()]
    document = get_openapi(title=app.title, version=app.version, description=_ABOUT, routes=app.routes, tags=tags)
    unseen = [(model, "serialization") for model in (Failure, Event, Delta)]
    _, further = models_json_schema(unseen, ref_template=_SCHEMAS + "{model}")  # type: ignore[arg-type]
    schemas = further["$defs"] | document["components"]["schemas"]
    unused = ("HTTPValidationError", "ValidationError")
    document["components"]["schemas"] = {name: schemas[name] for name in sorted(schemas) if name not in unused}
    content = {"application/json": {"schema": {"$ref": _SCHEMAS + "Failure"}}}
    failures = {status: {"description": about, "content": content} for status, about in sorted(_FAILURES.items())}
    document["components"]["responses"] = failures
    for operations in document["paths"].values():
        for method, operation in operations.items():
            _complete(operation, reads=method == "get")
    return document


def _complete(operation: dict[str, Any], *, reads: bool) -> None:
    responses = {status: about for status, about in operation["responses"].items() if status.startswith("2")}
    for status, response in responses.items():
        response["description"] = "Done." if status == "204" else "The answer."
    if events := _STREAMS.get(operation["operationId"]):
        stream = {"schema": {"oneOf": [_event(name, schema) for name, schema in events.items()]}}
        responses["200"] = {
            "description": "A stream of these events.",
            "content": {"text/event-stream": stream},
        }
    statuses = sorted(status for status in _FAILURES if not (reads and status in _OF_BODIES))
    operation["responses"] = responses | {status: {"$ref": f"#/components/responses/{status}"} for status in statuses}
    for parameter in operation.get("parameters", ()):  # outside JSON there is no null, only leaving out
        schema = parameter["schema"]
        if {"type": "null"} in (choices := schema.get("anyOf", ())):
            del schema["anyOf"]
            schema.update(choices[0])


def _event(name: str, schema: str) -> dict[str, Any]:
    data = {"type": "string", "contentMediaType": "application/json", "contentSchema": {"$ref": _SCHEMAS + schema}}
    required = ["data", "id"] if name == "message" else ["data", "event"]
    properties = {"event": {"const": name}, "id": {"type": "string"}, "data": data}
    return {"type": "object", "required": required, "properties": properties}
