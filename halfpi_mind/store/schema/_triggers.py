"""What starts a pack by itself: schedules, webhooks and events."""

from sqlalchemy import BigInteger, Boolean, Double, Index, Integer, Table

from halfpi_mind.store.schema._columns import column, key, link, metadata

pack_schedules = Table(
    "pack_schedules",
    metadata,
    key(to="packs.id"),
    column("armed_at", Double),
    column("priority", Integer),
    column("cursor", Double),
    column("rewound_from", Double, null=True),
    column("due_at", Double, null=True),
)

pack_subscriptions = Table(
    "pack_subscriptions",
    metadata,
    key("type"),
    key("pack", to="packs.id"),
    key("pattern"),
    column("priority", Integer),
)

pack_events = Table(
    "pack_events",
    metadata,
    key(),
    link("pack", "packs"),
    column("position", BigInteger),
    column("priority", Integer),
    column("trigger"),
    column("detail"),
    column("data", null=True),
    column("private", Boolean),
    column("chain"),
    column("origin", null=True),
    column("delivery", null=True),
    column("fingerprint"),
    column("created_at", Double),
    Index("pack_events_by_pack", "pack", "position"),
)

pack_hooks = Table(
    "pack_hooks",
    metadata,
    key(to="packs.id"),
    column("salt"),
    column("same_bodies", Boolean),
)

pack_deliveries = Table(
    "pack_deliveries",
    metadata,
    key(),
    link("pack", "packs"),
    column("body_digest"),
    column("echoed", Boolean),
    column("received_at", Double),
    Index("pack_deliveries_by_body", "pack", "body_digest"),
    Index("pack_deliveries_by_time", "pack", "received_at"),
)
