"""The HTTP API: one module, and one entry here, for each feature."""

from fastapi import APIRouter

from halfpi_face._web.api import (
    approvals,
    audit,
    catalogues,
    conversations,
    devices,
    documents,
    items,
    meetings,
    memory,
    notifications,
    pack_keys,
    pack_runs,
    packs,
    projects,
    runs,
    search,
    spending,
    streams,
    timeline,
    turns,
)

router = APIRouter()
for _feature in (
    turns,
    conversations,
    approvals,
    runs,
    streams,
    projects,
    packs,
    pack_runs,
    pack_keys,
    catalogues,
    memory,
    meetings,
    items,
    documents,
    devices,
    notifications,
    search,
    spending,
    timeline,
    audit,
):
    router.include_router(_feature.router)
