"""Every page. A new one is a module with a `router`, and a line here."""

from fastapi import APIRouter

from halfpi_face._web.pages import (
    approvals,
    audit,
    conversation,
    devices,
    documents,
    home,
    installing,
    meetings,
    memory,
    notifications,
    packs,
    pairing,
    projects,
    review,
    runs,
    search,
    timeline,
    turns,
    usage,
)

router = APIRouter()
router.include_router(home.router)
router.include_router(conversation.router)
router.include_router(turns.router)
router.include_router(runs.router)
router.include_router(approvals.router)
router.include_router(projects.router)
router.include_router(packs.router)
router.include_router(timeline.router)
router.include_router(memory.router)
router.include_router(review.router)
router.include_router(meetings.router)
router.include_router(documents.router)
router.include_router(devices.router)
router.include_router(search.router)
router.include_router(usage.router)
router.include_router(audit.router)
router.include_router(notifications.router)
router.include_router(pairing.router)
router.include_router(installing.router)
