"""The store itself, and who may reach it."""

from sqlalchemy import BigInteger, Double, Index, Table, text

from halfpi_mind.store.schema._columns import column, key, link, metadata

stores = Table(
    "stores",
    metadata,
    key(),
    column("epoch"),
    column("audit_seq", BigInteger),
    column("audit_head"),
    column("audit_seal"),
)

people = Table("people", metadata, key(), column("created_at", Double))

_ACTIVE = text("revoked_at IS NULL")
devices = Table(
    "devices",
    metadata,
    key(),
    link("person", "people"),
    column("name"),
    column("kind"),
    column("role"),
    column("public_key", unique=True),
    column("reading_key", null=True, unique=True),
    column("signing_key"),
    column("version"),
    column("advert", null=True),
    column("joined_at", Double),
    column("last_heard_at", Double, null=True),
    column("revoked_at", Double, null=True),
    Index("devices_by_name", "name", unique=True, sqlite_where=_ACTIVE, postgresql_where=_ACTIVE),
)

tickets = Table(
    "tickets",
    metadata,
    key(),
    column("secret_hash", unique=True),
    column("kind"),
    column("name"),
    column("role"),
    link("replaces", "devices", null=True),
    link("created_by", "devices"),
    column("expires_at", Double),
    link("used_by", "devices", null=True),
)

announcements = Table("announcements", metadata, key(), column("url"), column("made_by"), column("created_at", Double))
"""Only the latest."""
hearings = Table("hearings", metadata, key(to="devices.id"), column("keeping"))

requests = Table(
    "requests",
    metadata,
    key("device", to="devices.id"),
    key(),
    column("digest"),
    column("answer"),
    column("created_at", Double),
)
