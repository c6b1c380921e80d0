"""The tables. A change here needs a migration beside it, and a test compares the two.

Times are seconds since 1970 on Mind's clock. Whatever a person, a model or a device wrote is in `contents` and
only referred to from elsewhere, so that it can be erased without breaking a sequence.
"""

from halfpi_mind.store.schema._audit import audit
from halfpi_mind.store.schema._catalogues import catalogue_entries, catalogue_stock, catalogues
from halfpi_mind.store.schema._columns import metadata
from halfpi_mind.store.schema._conversations import (
    contents,
    conversations,
    events,
    inbox,
    known_urls,
    messages,
    spending,
    turn_outputs,
    turns,
)
from halfpi_mind.store.schema._devices import announcements, devices, hearings, people, requests, stores, tickets
from halfpi_mind.store.schema._documents import (
    document_sources,
    documents,
    meeting_items,
    meetings,
    originals,
    passages,
    source_files,
)
from halfpi_mind.store.schema._memory import givens, memories, proposal_calls
from halfpi_mind.store.schema._notifications import notification_targets, notifications
from halfpi_mind.store.schema._packs import (
    hand_findings,
    model_names,
    pack_bundles,
    pack_progress,
    pack_runs,
    pack_secrets,
    pack_skips,
    pack_state,
    pack_watches,
    packs,
)
from halfpi_mind.store.schema._projects import memory_files, project_places, projects
from halfpi_mind.store.schema._runs import approvals, changes, delegations, rules, runs
from halfpi_mind.store.schema._search import search_cursors, search_entries, search_marks, search_vectors
from halfpi_mind.store.schema._triggers import (
    pack_deliveries,
    pack_events,
    pack_hooks,
    pack_schedules,
    pack_subscriptions,
)

__all__ = [
    "announcements",
    "approvals",
    "audit",
    "catalogue_entries",
    "catalogue_stock",
    "catalogues",
    "changes",
    "contents",
    "conversations",
    "delegations",
    "devices",
    "document_sources",
    "documents",
    "events",
    "givens",
    "hand_findings",
    "hearings",
    "inbox",
    "known_urls",
    "meeting_items",
    "meetings",
    "memories",
    "memory_files",
    "messages",
    "metadata",
    "model_names",
    "notification_targets",
    "notifications",
    "originals",
    "pack_bundles",
    "pack_deliveries",
    "pack_events",
    "pack_hooks",
    "pack_progress",
    "pack_runs",
    "pack_schedules",
    "pack_secrets",
    "pack_skips",
    "pack_state",
    "pack_subscriptions",
    "pack_watches",
    "packs",
    "passages",
    "people",
    "project_places",
    "projects",
    "proposal_calls",
    "requests",
    "rules",
    "runs",
    "search_cursors",
    "search_entries",
    "search_marks",
    "search_vectors",
    "source_files",
    "spending",
    "stores",
    "tickets",
    "turn_outputs",
    "turns",
]
