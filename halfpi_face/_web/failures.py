"""From an error to its answer: JSON for the API, and a page for a person."""

from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response

from gateway_core import DeviceRevoked, TicketRefused
from gateway_core.wire import complaint
from halfpi_core.packs import PackError
from halfpi_face._errors import CannotSign, ConnectionFailed, FaceError, InvalidArgument, Refused
from halfpi_face._web.errors import Rejected, unauthenticated
from halfpi_face._web.pages.failure import failure_page

_STATUS = {
    "invalid": 400,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "limit": 429,
    "unsupported": 501,
    "unavailable": 503,
}


class Problem(BaseModel):
    code: str
    message: str
    advice: str


class Failure(BaseModel):
    """The body of every answer that is not a success."""

    error: Problem


def handle_failures(app: FastAPI) -> None:
    for kind in (FaceError, PackError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _answer)


def rejection_of(error: Exception) -> Rejected:
    match error:
        case Rejected():
            return error
        case Refused():
            return Rejected(_STATUS.get(error.code, 502), error.code, str(error), error.advice)
        case ConnectionFailed(__cause__=DeviceRevoked()):
            return unauthenticated(str(error))
        case ConnectionFailed(__cause__=TicketRefused()):
            return Rejected(403, "forbidden", str(error), "Get a new one with `halfpi web pair NAME`.")
        case ConnectionFailed():
            return Rejected(503, "unavailable", str(error), error.advice, {"Retry-After": "2"})
        case InvalidArgument() | PackError():
            return Rejected(400, "invalid", str(error), error.advice)
        case FaceError():
            return Rejected(
                409, "cannot_sign" if isinstance(error, CannotSign) else "conflict", str(error), error.advice
            )
        case RequestValidationError():
            return Rejected(400, "invalid", _explained(error), "/openapi.json describes what is expected.")
        case HTTPException():
            code = "not_found" if error.status_code == HTTPStatus.NOT_FOUND else "invalid"
            return Rejected(error.status_code, code, f"{str(error.detail).rstrip('.')}.", headers=error.headers)
    return Rejected(500, "internal", "The web Face failed unexpectedly.", "Its log says more.")


def failure_of(rejection: Rejected) -> Failure:
    message, advice = (text.encode(errors="backslashreplace").decode() for text in (str(rejection), rejection.advice))
    return Failure(error=Problem(code=rejection.code, message=message, advice=advice))


def bare_response(request: Request, rejection: Rejected) -> Response:
    """One that needs no template and no stylesheet, for a request that may not have those either."""
    failure = failure_of(rejection)
    if not _is_api(request):
        text = f"{failure.error.message}\n{failure.error.advice}\n"
        return PlainTextResponse(text, rejection.status, rejection.headers)
    return JSONResponse(failure.model_dump(), rejection.status, rejection.headers)


async def _answer(request: Request, error: Exception) -> Response:
    rejection = rejection_of(error)
    if _is_api(request):
        return bare_response(request, rejection)
    if rejection.status == HTTPStatus.UNAUTHORIZED:
        return RedirectResponse("/pair", HTTPStatus.SEE_OTHER)
    page = failure_page(request, rejection.status, str(rejection), rejection.advice)
    page.headers.update(rejection.headers)
    return page


def _is_api(request: Request) -> bool:
    return bool(f"{request.scope['path']}/".startswith("/api/"))


def _explained(error: RequestValidationError) -> str:
    """It quotes no value, which may be a ticket or megabytes of an image."""
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return "The body is not valid JSON."
    where = ".".join(str(step)[:80] for step in first["loc"][1:] or first["loc"])
    return f"Cannot use `{where}`: {complaint(first).rstrip('.')}."
