"""From a request to its handler, through the checks that every command passes."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from gateway_core import VERSION
from gateway_core.wire import Command, Failure, Request, Response, Role, Welcome, explain
from halfpi_mind import limits
from halfpi_mind.errors import Conflict, Forbidden, Invalid, Refusal, Unsupported
from halfpi_mind.faces.requests import Asker

log = logging.getLogger(__name__)
C = TypeVar("C", bound=Command[Any])

_ALLOWED = {
    Role.OBSERVER: {Role.OBSERVER, Role.AGENT, Role.OPERATOR},
    Role.AGENT: {Role.AGENT, Role.OPERATOR},
    Role.OPERATOR: {Role.OPERATOR},
}
_MAYBE_DONE = "Mind was restored from a backup after this was first sent. Check whether it was done, then try again."
_OUTDATED = "Mind was restored from a backup meanwhile, and unfinished work has ended. Look again at what it holds."


@dataclass(frozen=True)
class _Route:
    command: type[Command[Any]]
    handler: Callable[[Any, Asker], Awaitable[object]]
    least: Role


class Router:
    def __init__(self) -> None:
        self._routes: dict[str, _Route] = {}

    def add(self, command: type[C], handler: Callable[[C, Asker], Awaitable[object]], least: Role) -> None:
        """Serve a command to Faces that have at least that role."""
        self._routes[command.op] = _Route(command, handler, least)

    async def answer(self, request: Request, face: Welcome) -> Response:
        try:
            route = self._route(request, face)
            command = _parse(route.command, request, face.epoch)
            role = face.reads_as or face.role  # a reading key has got this far only with an observer's command
            answer = await route.handler(command, Asker(face.device, face.name, role, command, request.request_id))
            return Response(call=request.call, result=to_jsonable_python(answer))
        except Refusal as refusal:
            return refuse(request, refusal)
        except Exception as error:
            log.exception("The command %r from %s broke", request.op, face.name, extra={"device": face.device})
            return refuse(request, Refusal(f"Mind failed unexpectedly ({type(error).__name__}). Its log says more."))

    def _route(self, request: Request, face: Welcome) -> _Route:
        if (route := self._routes.get(request.op)) is None:
            raise Unsupported(f"Mind {VERSION} has no command {request.op[:80]!r}. Upgrade Mind.")
        if face.reading and route.command.changes:
            raise Forbidden(f"This is the reading key of {face.name}, which changes nothing.")
        if face.role not in _ALLOWED[route.least]:
            raise Forbidden(f"{face.name} has the role {face.role}, which may not do this. Use an operator's Face.")
        return route


def refuse(request: Request, refusal: Refusal) -> Response:
    return Response(call=request.call, error=Failure(code=refusal.code, message=str(refusal)))


def _parse(kind: type[C], request: Request, epoch: str) -> C:
    if request.epoch not in (None, epoch):
        raise Conflict(_MAYBE_DONE if kind.changes else _OUTDATED)
    id = request.request_id or ""
    if kind.changes and not (0 < len(id) <= limits.REQUEST_ID_CHARS and id.isprintable()):
        raise Invalid(f"A request id must be 1 to {limits.REQUEST_ID_CHARS} printable characters.")
    if unknown := sorted(request.args.keys() - kind.model_fields.keys()):
        raise Unsupported(f"Mind {VERSION} does not know the option {unknown[0][:80]!r} of {kind.op}. Upgrade Mind.")
    try:
        return kind.model_validate(request.args)
    except ValidationError as error:
        raise Invalid(f"Invalid {kind.op}: {explain(error)}.") from None
