"""The page of notification targets."""

from fastapi import APIRouter, Request, Response

from gateway_core.wire import Role
from halfpi_face._web.access import Reader
from halfpi_face._web.pages.page import page
from halfpi_face._web.pages.rendering import Context

router = APIRouter()
_KINDS = {
    "approval": "An approval is waiting",
    "ended": "Work has ended",
    "budget": "A budget ran out",
    "pack": "A pack has news",
}


@router.get("/notifications")
async def notifications(request: Request, face: Reader) -> Response:
    async def load() -> Context:
        return {"targets": await face.notification_targets() if face.role is Role.OPERATOR else [], "kinds": _KINDS}

    return await page(request, face, "notifications.html", load)
