"""Conversations, their history and their turns."""

from sqlalchemy import BigInteger, Boolean, Double, Index, Integer, Table, text

from halfpi_mind.store.schema._columns import column, key, link, metadata, sparse

conversations = Table(
    "conversations",
    metadata,
    key(),
    column("name", null=True, unique=True),
    column("mode"),
    link("started_by", "devices", null=True),
    column("granted_mode", null=True),
    link("hand", "devices", null=True),
    column("workspace", null=True),
    link("project", "projects", null=True),
    column("seq", BigInteger),
    column("length", BigInteger),
    column("unread", Integer),
    column("context_digest"),
    column("briefing_digest"),
    column("compacted", BigInteger),
    column("context_tokens", BigInteger),
    column("model", null=True),
    column("agent", null=True),
    column("worktree", null=True),
    column("title", null=True),
    column("deleted_at", Double, null=True),
    column("created_at", Double),
    column("updated_at", Double),
    Index("conversations_by_use", "updated_at"),
)

contents = Table(
    "contents",
    metadata,
    key(),
    link("conversation", "conversations"),
    column("salt"),
    column("shown"),
    column("body", null=True),
    Index("contents_by_conversation", "conversation"),
)

events = Table(
    "events",
    metadata,
    key("conversation", to="conversations.id"),
    key("seq", BigInteger),
    column("type"),
    column("at", Double),
    column("facts"),
    column("content", null=True),
)

messages = Table(
    "messages",
    metadata,
    key("conversation", to="conversations.id"),
    key("position", BigInteger),
    link("turn", "turns"),
    column("kind"),
    column("content"),
    column("call", null=True),
)

inbox = Table(
    "inbox",
    metadata,
    key("conversation", to="conversations.id"),
    key("position", Integer),
    column("kind"),
    column("content"),
)

_FROM_ACTION = text("action IS NOT NULL")
turns = Table(
    "turns",
    metadata,
    key(),
    link("conversation", "conversations"),
    column("seq", BigInteger),
    column("kind"),
    column("state"),
    column("open", Boolean),
    link("asked_by", "devices"),
    column("mode"),
    link("hand", "devices", null=True),
    column("workspace", null=True),
    link("project", "projects", null=True),
    column("undoes", null=True),
    column("meeting", null=True),
    column("action", null=True),
    column("pack_run", null=True),
    column("verification", null=True),
    column("verify_command", null=True),
    column("diff_bytes", Integer),
    column("request"),
    column("answer", null=True),
    column("error", null=True),
    column("steps", Integer),
    column("attempts", Integer),
    column("model", null=True),
    column("chosen_model", null=True),
    column("agent", null=True),
    column("timezone", null=True),
    column("offered"),
    column("failures"),
    column("created_at", Double),
    column("ended_at", Double, null=True),
    Index("turns_open", "open", "conversation", "seq"),
    Index("turns_by_conversation", "conversation", "seq"),
    Index("turns_by_age", "created_at"),
    sparse("turns_by_project", "project", "created_at", having="project"),
    sparse("undos_by_turn", "undoes", "created_at", having="undoes"),
    sparse("undos_by_project", "project", "created_at", having="undoes"),
    sparse("undos_by_age", "created_at", having="undoes"),
    sparse("verified_by_age", "ended_at", having="verification"),
    sparse("verified_by_project", "project", "ended_at", having="verification"),
    Index("turns_by_action", "action", sqlite_where=_FROM_ACTION, postgresql_where=_FROM_ACTION),
)

turn_outputs = Table(
    "turn_outputs",
    metadata,
    key(to="turns.id"),
    column("ended_at", Double),
    column("size", BigInteger, null=True),
    sparse("turn_outputs_by_age", "ended_at", "size", having="size"),
)
"""How much of a finished turn could expire. `size` is null once nothing is left to."""

spending = Table(
    "spending",
    metadata,
    key(),
    column("day"),
    link("conversation", "conversations", null=True),
    link("turn", "turns", null=True),
    column("model"),
    column("estimated", Boolean),
    *(column(f"{name}_tokens", BigInteger) for name in ("input", "output", "cache_read", "cache_write")),
    column("cost_usd", Double, null=True),
    *(Index(f"spending_by_{name}", name) for name in ("day", "turn", "conversation")),
)

known_urls = Table("known_urls", metadata, key("conversation", to="conversations.id"), key("digest"))
