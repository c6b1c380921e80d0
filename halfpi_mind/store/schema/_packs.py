"""Packs, their files and their runs."""

from sqlalchemy import BigInteger, Boolean, Double, Index, Integer, LargeBinary, Table, text

from halfpi_mind.store.schema._columns import column, key, link, metadata, sparse

pack_bundles = Table("pack_bundles", metadata, key(), column("data", LargeBinary), column("created_at", Double))

_KEPT = text("removed_at IS NULL")
packs = Table(
    "packs",
    metadata,
    key(),
    *(column(name) for name in ("name", "digest", "overrides", "source", "timezone")),
    column("bundled", Boolean),
    link("hand", "devices", null=True),
    link("project", "projects", null=True),
    link("granted_by", "devices", null=True),
    column("granted_at", Double, null=True),
    column("paused", Boolean),
    column("pause_reason"),
    column("armed_at", Double),
    column("failures", Integer),
    column("created_at", Double),
    column("removed_at", Double, null=True),
    Index("packs_by_name", "name", unique=True, sqlite_where=_KEPT, postgresql_where=_KEPT),
)

pack_runs = Table(
    "pack_runs",
    metadata,
    key(),
    link("pack", "packs"),
    link("conversation", "conversations"),
    column("turn", unique=True),
    *(column(name) for name in ("state", "trigger", "detail", "digest", "overrides", "chain")),
    column("key", null=True),
    column("origin", null=True),
    column("private", Boolean),
    *(column(name, null=True) for name in ("started_by", "approved_by", "inputs", "data", "output", "error")),
    column("notify", Boolean, null=True),
    column("approval_wait_s", Double),
    column("created_at", Double),
    column("started_at", Double, null=True),
    column("ended_at", Double, null=True),
    column("erased"),
    column("expired", Boolean),
    column("expires_at", Double, null=True),
    column("erase_at", Double, null=True),
    *(sparse(f"pack_runs_by_{name}", name, having=name) for name in ("expires_at", "erase_at")),
    Index("pack_runs_by_conversation", "conversation"),
    Index("pack_runs_by_age", "pack", "created_at"),
    Index("pack_runs_by_state", "state", "pack"),
    sparse("pack_runs_by_origin", "origin", having="origin"),
    Index("pack_runs_by_key", "pack", "key", unique=True),
)

pack_skips = Table(
    "pack_skips",
    metadata,
    key(),
    link("pack", "packs"),
    *(column(name) for name in ("trigger", "reason")),
    column("count", BigInteger),
    column("at", Double),
    Index("pack_skips_by_age", "pack", "at"),
)

pack_secrets = Table(
    "pack_secrets", metadata, key("pack", to="packs.id"), key("hand", to="devices.id"), key("name"), column("sealed")
)
hand_findings = Table("hand_findings", metadata, key(to="devices.id"), column("found"))
model_names = Table("model_names", metadata, key())

pack_progress = Table(
    "pack_progress",
    metadata,
    key(to="pack_runs.id"),
    *(column(name) for name in ("stage", "doing")),
    *(column(name, Boolean) for name in ("found_offline", "reminded")),
    column("steps", Integer),
    *(column(name, Double) for name in ("since", "worked_s")),
)

pack_state = Table("pack_state", metadata, key("pack", to="packs.id"), key("run"), key("key"), column("value"))

pack_watches = Table(
    "pack_watches",
    metadata,
    key(),
    link("pack", "packs"),
    link("hand", "devices"),
    *(column(name) for name in ("workspace", "patterns", "digest")),
    column("since", Double),
    *(column(name) for name in ("problem", "batch")),
    column("waiting", null=True),
    column("streak", Integer),
    Index("pack_watches_by_pack", "pack", unique=True),
)
