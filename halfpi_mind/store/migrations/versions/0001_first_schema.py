"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _sparse(name: str, table: str, columns: list[str], having: str) -> None:
    condition = sa.text(f"{having} IS NOT NULL")
    op.create_index(name, table, columns, sqlite_where=condition, postgresql_where=condition)


def _tables_of_one_database() -> None:
    terms = [f"search_terms_{kind}" for kind in ("memory", "passage", "message")]
    if op.get_bind().dialect.name == "sqlite":
        for name in terms:
            op.execute(f"CREATE VIRTUAL TABLE {name} USING fts5(terms, tokenize=\"ascii tokenchars '+#'\")")
        return
    for name in terms:
        op.execute(f"CREATE TABLE {name} (entry bigint PRIMARY KEY, length integer NOT NULL, terms tsvector NOT NULL)")
        op.execute(f"CREATE INDEX {name}_by_term ON {name} USING gin (terms)")
    op.execute("ALTER TABLE search_entries ALTER number TYPE bigint")
    op.execute("ALTER SEQUENCE search_entries_number_seq AS bigint")
    op.execute(
        "CREATE TABLE commit_receipts (writer text PRIMARY KEY, number bigint NOT NULL, at timestamptz NOT NULL)"
    )


def _index_paths_of_any_length() -> None:
    """An entry of PostgreSQL's B-tree holds 2,704 bytes, and a path can be longer."""
    for statement in (
        "DROP INDEX changes_by_path",
        "CREATE INDEX changes_by_path ON changes USING spgist (lookup)",
        "DROP INDEX documents_by_file",
        "CREATE INDEX documents_by_file ON documents (project, device)",
        "CREATE INDEX documents_by_path ON documents USING hash (path)",
    ):
        op.execute(statement)
    for table, key, owner, column in (
        ("source_files", "source || ' ' || path", "source", "path"),
        ("pack_subscriptions", "type || ' ' || pack || ' ' || pattern", "type", "pack"),
    ):
        op.execute(f"ALTER TABLE {table} DROP CONSTRAINT pk_{table}, ADD EXCLUDE USING hash (({key}) WITH =)")
        op.execute(f"ALTER TABLE {table} REPLICA IDENTITY FULL")
        op.execute(f"CREATE INDEX {table}_by_{owner} ON {table} ({owner})")
        op.execute(f"CREATE INDEX {table}_by_{column} ON {table} USING hash ({column})")


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("seq", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("by", sa.Text(), nullable=True),
        sa.Column("hand", sa.Text(), nullable=True),
        sa.Column("tool", sa.Text(), nullable=True),
        sa.Column("conversation", sa.Text(), nullable=True),
        sa.Column("turn", sa.Text(), nullable=True),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("facts", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=True),
        sa.Column("content_digest", sa.Text(), nullable=True),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("seq", name="pk_audit"),
    )
    op.create_table(
        "people",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_people"),
    )
    op.create_table(
        "stores",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("epoch", sa.Text(), nullable=False),
        sa.Column("audit_seq", sa.BigInteger(), nullable=False),
        sa.Column("audit_head", sa.Text(), nullable=False),
        sa.Column("audit_seal", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_stores"),
    )
    op.create_table(
        "devices",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("public_key", sa.Text(), nullable=False),
        sa.Column("reading_key", sa.Text(), nullable=True),
        sa.Column("signing_key", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("advert", sa.Text(), nullable=True),
        sa.Column("joined_at", sa.Double(), nullable=False),
        sa.Column("last_heard_at", sa.Double(), nullable=True),
        sa.Column("revoked_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["person"], ["people.id"], name="fk_devices_person"),
        sa.PrimaryKeyConstraint("id", name="pk_devices"),
        sa.UniqueConstraint("public_key", name="uq_devices_public_key"),
        sa.UniqueConstraint("reading_key", name="uq_devices_reading_key"),
    )
    op.create_index(
        "devices_by_name",
        "devices",
        ["name"],
        unique=True,
        sqlite_where=sa.text("revoked_at IS NULL"),
        postgresql_where=sa.text("revoked_at IS NULL"),
    )
    op.create_table(
        "projects",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("instructions", sa.Text(), nullable=False),
        sa.Column("mode", sa.Text(), nullable=True),
        sa.Column("verify", sa.Text(), nullable=True),
        sa.Column("verify_access", sa.Text(), nullable=False),
        sa.Column("verify_timeout_s", sa.Double(), nullable=True),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("memory_file", sa.Boolean(), nullable=False),
        sa.Column("saved_by", sa.Text(), nullable=False),
        sa.Column("removed_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["saved_by"], ["devices.id"], name="fk_projects_saved_by"),
        sa.PrimaryKeyConstraint("id", name="pk_projects"),
    )
    op.create_index(
        "projects_by_name",
        "projects",
        ["name"],
        unique=True,
        sqlite_where=sa.text("removed_at IS NULL"),
        postgresql_where=sa.text("removed_at IS NULL"),
    )
    op.create_table(
        "requests",
        sa.Column("device", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["device"], ["devices.id"], name="fk_requests_device"),
        sa.PrimaryKeyConstraint("device", "id", name="pk_requests"),
    )
    op.create_table(
        "tickets",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("secret_hash", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("replaces", sa.Text(), nullable=True),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("used_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["created_by"], ["devices.id"], name="fk_tickets_created_by"),
        sa.ForeignKeyConstraint(["replaces"], ["devices.id"], name="fk_tickets_replaces"),
        sa.ForeignKeyConstraint(["used_by"], ["devices.id"], name="fk_tickets_used_by"),
        sa.PrimaryKeyConstraint("id", name="pk_tickets"),
        sa.UniqueConstraint("secret_hash", name="uq_tickets_secret_hash"),
    )
    op.create_table(
        "conversations",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("started_by", sa.Text(), nullable=True),
        sa.Column("granted_mode", sa.Text(), nullable=True),
        sa.Column("hand", sa.Text(), nullable=True),
        sa.Column("workspace", sa.Text(), nullable=True),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("length", sa.BigInteger(), nullable=False),
        sa.Column("unread", sa.Integer(), nullable=False),
        sa.Column("context_digest", sa.Text(), nullable=False),
        sa.Column("briefing_digest", sa.Text(), nullable=False),
        sa.Column("compacted", sa.BigInteger(), nullable=False),
        sa.Column("context_tokens", sa.BigInteger(), nullable=False),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("worktree", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("deleted_at", sa.Double(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["hand"], ["devices.id"], name="fk_conversations_hand"),
        sa.ForeignKeyConstraint(["project"], ["projects.id"], name="fk_conversations_project"),
        sa.ForeignKeyConstraint(["started_by"], ["devices.id"], name="fk_conversations_started_by"),
        sa.PrimaryKeyConstraint("id", name="pk_conversations"),
        sa.UniqueConstraint("name", name="uq_conversations_name"),
    )
    op.create_index("conversations_by_use", "conversations", ["updated_at"], unique=False)
    op.create_table(
        "project_places",
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("hand", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["hand"], ["devices.id"], name="fk_project_places_hand"),
        sa.ForeignKeyConstraint(["project"], ["projects.id"], name="fk_project_places_project"),
        sa.PrimaryKeyConstraint("project", "position", name="pk_project_places"),
    )
    op.create_table(
        "contents",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("salt", sa.Text(), nullable=False),
        sa.Column("shown", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["conversation"], ["conversations.id"], name="fk_contents_conversation"),
        sa.PrimaryKeyConstraint("id", name="pk_contents"),
    )
    op.create_index("contents_by_conversation", "contents", ["conversation"], unique=False)
    op.create_table(
        "events",
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("facts", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["conversation"], ["conversations.id"], name="fk_events_conversation"),
        sa.PrimaryKeyConstraint("conversation", "seq", name="pk_events"),
    )
    op.create_table(
        "inbox",
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["conversation"], ["conversations.id"], name="fk_inbox_conversation"),
        sa.PrimaryKeyConstraint("conversation", "position", name="pk_inbox"),
    )
    op.create_table(
        "documents",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("format", sa.Text(), nullable=False),
        sa.Column("device", sa.Text(), nullable=True),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("passages", sa.Integer(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.Column("added_by", sa.Text(), nullable=False),
        sa.Column("added_at", sa.Double(), nullable=False),
        sa.Column("indexed_at", sa.Double(), nullable=False),
        sa.Column("removed_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["added_by"], ["devices.id"], name="fk_documents_added_by"),
        sa.ForeignKeyConstraint(["device"], ["devices.id"], name="fk_documents_device"),
        sa.ForeignKeyConstraint(["project"], ["projects.id"], name="fk_documents_project"),
        sa.PrimaryKeyConstraint("id", name="pk_documents"),
    )
    op.create_index("documents_by_file", "documents", ["project", "device", "path"], unique=False)
    op.create_table(
        "passages",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("heading", sa.Text(), nullable=False),
        sa.Column("page", sa.Integer(), nullable=True),
        sa.Column("first_line", sa.Integer(), nullable=True),
        sa.Column("last_line", sa.Integer(), nullable=True),
        sa.Column("paragraph", sa.Integer(), nullable=True),
        sa.Column("start_s", sa.Double(), nullable=True),
        sa.Column("speaker", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["document"], ["documents.id"], name="fk_passages_document"),
        sa.PrimaryKeyConstraint("id", name="pk_passages"),
    )
    op.create_index("passages_by_document", "passages", ["document", "position"], unique=False)
    op.create_table(
        "originals",
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["document"], ["documents.id"], name="fk_originals_document"),
        sa.PrimaryKeyConstraint("document", "position", name="pk_originals"),
    )
    op.create_table(
        "document_sources",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("device", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("listing", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.Column("added_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["added_by"], ["devices.id"], name="fk_document_sources_added_by"),
        sa.ForeignKeyConstraint(["device"], ["devices.id"], name="fk_document_sources_device"),
        sa.ForeignKeyConstraint(["project"], ["projects.id"], name="fk_document_sources_project"),
        sa.PrimaryKeyConstraint("id", name="pk_document_sources"),
    )
    op.create_table(
        "source_files",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.Column("waiting", sa.Boolean(), nullable=False),
        sa.Column("left_out", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["source"], ["document_sources.id"], name="fk_source_files_source"),
        sa.PrimaryKeyConstraint("source", "path", name="pk_source_files"),
    )
    op.create_table(
        "known_urls",
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["conversation"], ["conversations.id"], name="fk_known_urls_conversation"),
        sa.PrimaryKeyConstraint("conversation", "digest", name="pk_known_urls"),
    )
    op.create_table(
        "turns",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("open", sa.Boolean(), nullable=False),
        sa.Column("asked_by", sa.Text(), nullable=False),
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("hand", sa.Text(), nullable=True),
        sa.Column("workspace", sa.Text(), nullable=True),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("undoes", sa.Text(), nullable=True),
        sa.Column("meeting", sa.Text(), nullable=True),
        sa.Column("action", sa.Text(), nullable=True),
        sa.Column("pack_run", sa.Text(), nullable=True),
        sa.Column("verification", sa.Text(), nullable=True),
        sa.Column("verify_command", sa.Text(), nullable=True),
        sa.Column("diff_bytes", sa.Integer(), nullable=False),
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("steps", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("chosen_model", sa.Text(), nullable=True),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("timezone", sa.Text(), nullable=True),
        sa.Column("offered", sa.Text(), nullable=False),
        sa.Column("failures", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("ended_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["asked_by"], ["devices.id"], name="fk_turns_asked_by"),
        sa.ForeignKeyConstraint(["conversation"], ["conversations.id"], name="fk_turns_conversation"),
        sa.ForeignKeyConstraint(["hand"], ["devices.id"], name="fk_turns_hand"),
        sa.ForeignKeyConstraint(["project"], ["projects.id"], name="fk_turns_project"),
        sa.PrimaryKeyConstraint("id", name="pk_turns"),
    )
    op.create_index("turns_by_conversation", "turns", ["conversation", "seq"], unique=False)
    op.create_index("turns_by_age", "turns", ["created_at"], unique=False)
    _sparse("turns_by_project", "turns", ["project", "created_at"], "project")
    _sparse("undos_by_turn", "turns", ["undoes", "created_at"], "undoes")
    _sparse("undos_by_project", "turns", ["project", "created_at"], "undoes")
    _sparse("undos_by_age", "turns", ["created_at"], "undoes")
    _sparse("verified_by_age", "turns", ["ended_at"], "verification")
    _sparse("verified_by_project", "turns", ["project", "ended_at"], "verification")
    op.create_index("turns_open", "turns", ["open", "conversation", "seq"], unique=False)
    op.create_index(
        "turns_by_action",
        "turns",
        ["action"],
        sqlite_where=sa.text("action IS NOT NULL"),
        postgresql_where=sa.text("action IS NOT NULL"),
    )
    op.create_table(
        "meetings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("date", sa.Text(), nullable=False),
        sa.Column("participants", sa.Text(), nullable=False),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("turn", sa.Text(), nullable=False),
        sa.Column("passages_read", sa.Integer(), nullable=False),
        sa.Column("dropped", sa.Integer(), nullable=False),
        sa.Column("added_by", sa.Text(), nullable=False),
        sa.Column("added_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["added_by"], ["devices.id"], name="fk_meetings_added_by"),
        sa.ForeignKeyConstraint(["project"], ["projects.id"], name="fk_meetings_project"),
        sa.ForeignKeyConstraint(["turn"], ["turns.id"], name="fk_meetings_turn"),
        sa.PrimaryKeyConstraint("id", name="pk_meetings"),
        sa.UniqueConstraint("document", name="uq_meetings_document"),
    )
    op.create_index("meetings_by_project", "meetings", ["project", "date"], unique=False)
    op.create_table(
        "meeting_items",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("meeting", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("memory", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=True),
        sa.Column("owner", sa.Text(), nullable=True),
        sa.Column("due", sa.Text(), nullable=True),
        sa.Column("passage", sa.Text(), nullable=False),
        sa.Column("quote", sa.Text(), nullable=False),
        sa.Column("quote_start", sa.Integer(), nullable=False),
        sa.Column("quote_end", sa.Integer(), nullable=False),
        sa.Column("decided_by", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("decided_at", sa.Double(), nullable=True),
        sa.Column("done_by", sa.Text(), nullable=True),
        sa.Column("done_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["decided_by"], ["devices.id"], name="fk_meeting_items_decided_by"),
        sa.ForeignKeyConstraint(["done_by"], ["devices.id"], name="fk_meeting_items_done_by"),
        sa.ForeignKeyConstraint(["meeting"], ["meetings.id"], name="fk_meeting_items_meeting"),
        sa.PrimaryKeyConstraint("id", name="pk_meeting_items"),
    )
    op.create_index("meeting_items_by_meeting", "meeting_items", ["meeting", "quote_start"], unique=False)
    op.create_index("meeting_items_by_memory", "meeting_items", ["memory"], unique=False)
    op.create_index("meeting_items_by_state", "meeting_items", ["state"], unique=False)
    op.create_table(
        "messages",
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("turn", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("call", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["conversation"], ["conversations.id"], name="fk_messages_conversation"),
        sa.ForeignKeyConstraint(["turn"], ["turns.id"], name="fk_messages_turn"),
        sa.PrimaryKeyConstraint("conversation", "position", name="pk_messages"),
    )
    op.create_table(
        "rules",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("hand", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=True),
        sa.Column("turn", sa.Text(), nullable=True),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("tool", sa.Text(), nullable=True),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("grant", sa.Text(), nullable=True),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=True),
        sa.Column("warned", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["created_by"], ["devices.id"], name="fk_rules_created_by"),
        sa.ForeignKeyConstraint(["hand"], ["devices.id"], name="fk_rules_hand"),
        sa.ForeignKeyConstraint(["project"], ["projects.id"], name="fk_rules_project"),
        sa.ForeignKeyConstraint(["turn"], ["turns.id"], name="fk_rules_turn"),
        sa.PrimaryKeyConstraint("id", name="pk_rules"),
    )
    op.create_index("rules_by_call", "rules", ["hand", "digest"], unique=False)
    op.create_table(
        "runs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("turn", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("call", sa.Text(), nullable=True),
        sa.Column("own", sa.Boolean(), nullable=False),
        sa.Column("hand", sa.Text(), nullable=True),
        sa.Column("workspace", sa.Text(), nullable=True),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("args", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("approved_by", sa.Text(), nullable=True),
        sa.Column("rule", sa.Text(), nullable=True),
        sa.Column("rule_kind", sa.Text(), nullable=True),
        sa.Column("signed_for", sa.Text(), nullable=True),
        sa.Column("signature", sa.Text(), nullable=True),
        sa.Column("grant", sa.Text(), nullable=True),
        sa.Column("access", sa.Text(), nullable=True),
        sa.Column("background", sa.Boolean(), nullable=False),
        sa.Column("timeout_s", sa.Double(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("open", sa.Boolean(), nullable=False),
        sa.Column("answered", sa.Boolean(), nullable=False),
        sa.Column("journal", sa.Text(), nullable=True),
        sa.Column("started", sa.Boolean(), nullable=False),
        sa.Column("cancel_wanted", sa.Boolean(), nullable=False),
        sa.Column("refused_by", sa.Text(), nullable=True),
        sa.Column("exit_code", sa.Integer(), nullable=True),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("late_outcome", sa.Text(), nullable=True),
        sa.Column("diffs", sa.Text(), nullable=True),
        sa.Column("parent", sa.Text(), nullable=True),
        sa.Column("step", sa.Text(), nullable=True),
        sa.Column("answers", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("waiting_since", sa.Double(), nullable=True),
        sa.Column("queued_behind", sa.Text(), nullable=True),
        sa.Column("sent_at", sa.Double(), nullable=True),
        sa.Column("ended_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["conversation"], ["conversations.id"], name="fk_runs_conversation"),
        sa.ForeignKeyConstraint(["hand"], ["devices.id"], name="fk_runs_hand"),
        sa.ForeignKeyConstraint(["turn"], ["turns.id"], name="fk_runs_turn"),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
    )
    _sparse("changing_by_age", "runs", ["ended_at"], "diffs")
    _sparse("changing_by_project", "runs", ["project", "ended_at"], "diffs")
    op.create_index("runs_by_age", "runs", ["created_at"], unique=False)
    op.create_index("runs_by_conversation", "runs", ["conversation", "seq"], unique=False)
    op.create_index("runs_by_turn", "runs", ["turn", "seq"], unique=False)
    op.create_index("runs_open", "runs", ["open", "conversation", "seq"], unique=False)
    op.create_table(
        "spending",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=True),
        sa.Column("turn", sa.Text(), nullable=True),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("estimated", sa.Boolean(), nullable=False),
        sa.Column("input_tokens", sa.BigInteger(), nullable=False),
        sa.Column("output_tokens", sa.BigInteger(), nullable=False),
        sa.Column("cache_read_tokens", sa.BigInteger(), nullable=False),
        sa.Column("cache_write_tokens", sa.BigInteger(), nullable=False),
        sa.Column("cost_usd", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["conversation"], ["conversations.id"], name="fk_spending_conversation"),
        sa.ForeignKeyConstraint(["turn"], ["turns.id"], name="fk_spending_turn"),
        sa.PrimaryKeyConstraint("id", name="pk_spending"),
    )
    op.create_index("spending_by_conversation", "spending", ["conversation"], unique=False)
    op.create_index("spending_by_day", "spending", ["day"], unique=False)
    op.create_index("spending_by_turn", "spending", ["turn"], unique=False)
    op.create_table(
        "approvals",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("decided_by", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("ended_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["conversation"], ["conversations.id"], name="fk_approvals_conversation"),
        sa.ForeignKeyConstraint(["decided_by"], ["devices.id"], name="fk_approvals_decided_by"),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="fk_approvals_run"),
        sa.PrimaryKeyConstraint("id", name="pk_approvals"),
        sa.UniqueConstraint("run", name="uq_approvals_run"),
    )
    _sparse("approvals_by_age", "approvals", ["ended_at"], "ended_at")
    _sparse("approvals_by_project", "approvals", ["project", "ended_at"], "ended_at")
    op.create_index("approvals_by_state", "approvals", ["state", "conversation"], unique=False)
    op.create_table(
        "memories",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("salt", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("roles", sa.Text(), nullable=False),
        sa.Column("packs", sa.Text(), nullable=True),
        sa.Column("expires_at", sa.Double(), nullable=True),
        sa.Column("conversation", sa.Text(), nullable=True),
        sa.Column("turn", sa.Text(), nullable=True),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("document", sa.Text(), nullable=True),
        sa.Column("passage", sa.Text(), nullable=True),
        sa.Column("proposed_by", sa.Text(), nullable=False),
        sa.Column("proposed_at", sa.Double(), nullable=False),
        sa.Column("confirmed_by", sa.Text(), nullable=True),
        sa.Column("confirmed_at", sa.Double(), nullable=True),
        sa.Column("ended_by", sa.Text(), nullable=True),
        sa.Column("ended_at", sa.Double(), nullable=True),
        sa.Column("replaced_by", sa.Text(), nullable=True),
        sa.Column("edit_of", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["project"], ["projects.id"], name="fk_memories_project"),
        sa.ForeignKeyConstraint(["proposed_by"], ["devices.id"], name="fk_memories_proposed_by"),
        sa.ForeignKeyConstraint(["confirmed_by"], ["devices.id"], name="fk_memories_confirmed_by"),
        sa.ForeignKeyConstraint(["ended_by"], ["devices.id"], name="fk_memories_ended_by"),
        sa.PrimaryKeyConstraint("id", name="pk_memories"),
    )
    _sparse("memories_by_confirmed_at", "memories", ["confirmed_at", "project"], "confirmed_at")
    _sparse("memories_by_ended_at", "memories", ["ended_at", "project"], "ended_at")
    op.create_index("memories_by_expiry", "memories", ["state", "expires_at"], unique=False)
    op.create_index("memories_by_pin", "memories", ["pinned", "state"], unique=False)
    op.create_index("memories_by_fingerprint", "memories", ["fingerprint"], unique=False)
    op.create_index("memories_by_proposed_at", "memories", ["proposed_at"], unique=False)
    op.create_index("memories_by_replaced_by", "memories", ["replaced_by"], unique=False)
    op.create_index("memories_by_turn", "memories", ["turn"], unique=False)
    op.create_table(
        "proposal_calls",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("memory", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="fk_proposal_calls_run"),
        sa.ForeignKeyConstraint(["memory"], ["memories.id"], name="fk_proposal_calls_memory"),
        sa.PrimaryKeyConstraint("run", name="pk_proposal_calls"),
    )
    op.create_index("proposal_calls_by_memory", "proposal_calls", ["memory"], unique=False)
    op.create_table(
        "givens",
        sa.Column("turn", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["turn"], ["turns.id"], name="fk_givens_turn"),
        sa.PrimaryKeyConstraint("turn", "kind", "id", name="pk_givens"),
    )
    op.create_index("givens_by_id", "givens", ["id"], unique=False)
    op.create_table(
        "delegations",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("supervised", sa.Boolean(), nullable=False),
        sa.Column("cursor", sa.BigInteger(), nullable=False),
        sa.Column("steps", sa.Integer(), nullable=False),
        sa.Column("thread", sa.Text(), nullable=True),
        sa.Column("spending", sa.Text(), nullable=True),
        sa.Column("briefing", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["runs.id"], name="fk_delegations_id"),
        sa.PrimaryKeyConstraint("id", name="pk_delegations"),
    )
    op.create_table(
        "memory_files",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("hand", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("written", sa.BigInteger(), nullable=False),
        sa.Column("present", sa.Boolean(), nullable=False),
        sa.Column("asked_by", sa.Text(), nullable=True),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("attempt", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.id"], name="fk_memory_files_project"),
        sa.ForeignKeyConstraint(["hand"], ["devices.id"], name="fk_memory_files_hand"),
        sa.ForeignKeyConstraint(["asked_by"], ["devices.id"], name="fk_memory_files_asked_by"),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="fk_memory_files_run"),
        sa.PrimaryKeyConstraint("id", name="pk_memory_files"),
    )
    op.create_table(
        "changes",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("change", sa.Text(), nullable=False),
        sa.Column("before", sa.Text(), nullable=True),
        sa.Column("after", sa.Text(), nullable=True),
        sa.Column("uncertain", sa.Boolean(), nullable=False),
        sa.Column("warning", sa.Text(), nullable=False),
        sa.Column("lookup", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="fk_changes_run"),
        sa.PrimaryKeyConstraint("run", "position", name="pk_changes"),
    )
    op.create_index("changes_by_path", "changes", ["lookup", "run"], unique=False)
    op.create_table(
        "search_entries",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("turn", sa.Text(), nullable=True),
        sa.Column("tokeniser", sa.Text(), nullable=False),
        sa.Column("embedded", sa.Boolean(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("number", name="pk_search_entries"),
        sqlite_autoincrement=True,
    )
    op.create_index("search_entries_by_id", "search_entries", ["kind", "id"], unique=True)
    op.create_index("search_entries_by_turn", "search_entries", ["turn"], unique=False)
    op.create_index("search_entries_by_vector", "search_entries", ["embedded", "kind"], unique=False)
    _tables_of_one_database()
    op.create_table(
        "search_vectors",
        sa.Column("entry", sa.Integer(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["entry"], ["search_entries.number"], name="fk_search_vectors_entry"),
        sa.PrimaryKeyConstraint("entry", name="pk_search_vectors"),
    )
    op.create_table(
        "search_cursors",
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["conversation"], ["conversations.id"], name="fk_search_cursors_conversation"),
        sa.PrimaryKeyConstraint("conversation", name="pk_search_cursors"),
    )
    op.create_table(
        "search_marks",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_search_marks"),
    )
    op.create_table(
        "notification_targets",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("kinds", sa.Text(), nullable=False),
        sa.Column("details", sa.Boolean(), nullable=False),
        sa.Column("last_sent_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_notification_targets"),
        sa.UniqueConstraint("name", name="uq_notification_targets_name"),
    )
    op.create_table(
        "notifications",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("about", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=True),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("command", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["conversation"], ["conversations.id"], name="fk_notifications_conversation"),
        sa.ForeignKeyConstraint(["target"], ["notification_targets.id"], name="fk_notifications_target"),
        sa.PrimaryKeyConstraint("id", name="pk_notifications"),
    )
    op.create_index("notifications_by_cause", "notifications", ["about", "target"], unique=True)
    op.create_index("notifications_by_state", "notifications", ["state", "target"], unique=False)
    op.create_table(
        "catalogues",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("skipped", sa.Text(), nullable=False),
        sa.Column("refreshed_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_catalogues"),
        sa.UniqueConstraint("name", name="uq_catalogues_name"),
    )
    op.create_table(
        "catalogue_stock",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("listing", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("stocked_at", sa.Double(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_catalogue_stock"),
    )
    op.create_table(
        "catalogue_entries",
        sa.Column("catalogue", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["catalogue"], ["catalogues.id"], name="fk_catalogue_entries_catalogue"),
        sa.ForeignKeyConstraint(["digest"], ["catalogue_stock.id"], name="fk_catalogue_entries_digest"),
        sa.PrimaryKeyConstraint("catalogue", "digest", name="pk_catalogue_entries"),
    )
    op.create_table(
        "pack_bundles",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_pack_bundles"),
    )
    op.create_table(
        "packs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("overrides", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("bundled", sa.Boolean(), nullable=False),
        sa.Column("hand", sa.Text(), nullable=True),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("granted_by", sa.Text(), nullable=True),
        sa.Column("granted_at", sa.Double(), nullable=True),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("pause_reason", sa.Text(), nullable=False),
        sa.Column("armed_at", sa.Double(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("removed_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["granted_by"], ["devices.id"], name="fk_packs_granted_by"),
        sa.ForeignKeyConstraint(["hand"], ["devices.id"], name="fk_packs_hand"),
        sa.ForeignKeyConstraint(["project"], ["projects.id"], name="fk_packs_project"),
        sa.PrimaryKeyConstraint("id", name="pk_packs"),
    )
    op.create_index(
        "packs_by_name",
        "packs",
        ["name"],
        unique=True,
        sqlite_where=sa.text("removed_at IS NULL"),
        postgresql_where=sa.text("removed_at IS NULL"),
    )
    op.create_table(
        "pack_runs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("pack", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("turn", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("trigger", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("overrides", sa.Text(), nullable=False),
        sa.Column("chain", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("origin", sa.Text(), nullable=True),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("started_by", sa.Text(), nullable=True),
        sa.Column("approved_by", sa.Text(), nullable=True),
        sa.Column("inputs", sa.Text(), nullable=True),
        sa.Column("data", sa.Text(), nullable=True),
        sa.Column("output", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("notify", sa.Boolean(), nullable=True),
        sa.Column("approval_wait_s", sa.Double(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=True),
        sa.Column("ended_at", sa.Double(), nullable=True),
        sa.Column("erased", sa.Text(), nullable=False),
        sa.Column("expired", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=True),
        sa.Column("erase_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["conversation"], ["conversations.id"], name="fk_pack_runs_conversation"),
        sa.ForeignKeyConstraint(["pack"], ["packs.id"], name="fk_pack_runs_pack"),
        sa.PrimaryKeyConstraint("id", name="pk_pack_runs"),
        sa.UniqueConstraint("turn", name="uq_pack_runs_turn"),
    )
    op.create_index("pack_runs_by_age", "pack_runs", ["pack", "created_at"], unique=False)
    op.create_index("pack_runs_by_key", "pack_runs", ["pack", "key"], unique=True)
    op.create_index("pack_runs_by_state", "pack_runs", ["state", "pack"], unique=False)
    op.create_index(
        "pack_runs_by_origin",
        "pack_runs",
        ["origin"],
        unique=False,
        sqlite_where=sa.text("origin IS NOT NULL"),
        postgresql_where=sa.text("origin IS NOT NULL"),
    )
    op.create_table(
        "pack_schedules",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("armed_at", sa.Double(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("cursor", sa.Double(), nullable=False),
        sa.Column("rewound_from", sa.Double(), nullable=True),
        sa.Column("due_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["id"], ["packs.id"], name="fk_pack_schedules_id"),
        sa.PrimaryKeyConstraint("id", name="pk_pack_schedules"),
    )
    op.create_table(
        "pack_subscriptions",
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("pack", sa.Text(), nullable=False),
        sa.Column("pattern", sa.Text(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["pack"], ["packs.id"], name="fk_pack_subscriptions_pack"),
        sa.PrimaryKeyConstraint("type", "pack", "pattern", name="pk_pack_subscriptions"),
    )
    op.create_table(
        "pack_events",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("pack", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("trigger", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("data", sa.Text(), nullable=True),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("chain", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=True),
        sa.Column("delivery", sa.Text(), nullable=True),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["pack"], ["packs.id"], name="fk_pack_events_pack"),
        sa.PrimaryKeyConstraint("id", name="pk_pack_events"),
    )
    op.create_index("pack_events_by_pack", "pack_events", ["pack", "position"], unique=False)
    op.create_table(
        "pack_hooks",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("salt", sa.Text(), nullable=False),
        sa.Column("same_bodies", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["packs.id"], name="fk_pack_hooks_id"),
        sa.PrimaryKeyConstraint("id", name="pk_pack_hooks"),
    )
    op.create_table(
        "pack_deliveries",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("pack", sa.Text(), nullable=False),
        sa.Column("body_digest", sa.Text(), nullable=False),
        sa.Column("echoed", sa.Boolean(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["pack"], ["packs.id"], name="fk_pack_deliveries_pack"),
        sa.PrimaryKeyConstraint("id", name="pk_pack_deliveries"),
    )
    op.create_index("pack_deliveries_by_body", "pack_deliveries", ["pack", "body_digest"], unique=False)
    op.create_index("pack_deliveries_by_time", "pack_deliveries", ["pack", "received_at"], unique=False)
    op.create_table(
        "pack_secrets",
        sa.Column("pack", sa.Text(), nullable=False),
        sa.Column("hand", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sealed", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["hand"], ["devices.id"], name="fk_pack_secrets_hand"),
        sa.ForeignKeyConstraint(["pack"], ["packs.id"], name="fk_pack_secrets_pack"),
        sa.PrimaryKeyConstraint("pack", "hand", "name", name="pk_pack_secrets"),
    )
    op.create_index("pack_runs_by_conversation", "pack_runs", ["conversation"], unique=False)
    _sparse("pack_runs_by_expires_at", "pack_runs", ["expires_at"], "expires_at")
    _sparse("pack_runs_by_erase_at", "pack_runs", ["erase_at"], "erase_at")
    op.create_table(
        "hand_findings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("found", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["devices.id"], name="fk_hand_findings_id"),
        sa.PrimaryKeyConstraint("id", name="pk_hand_findings"),
    )
    op.create_table(
        "model_names",
        sa.Column("id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_model_names"),
    )
    op.create_table(
        "pack_progress",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("doing", sa.Text(), nullable=False),
        sa.Column("found_offline", sa.Boolean(), nullable=False),
        sa.Column("reminded", sa.Boolean(), nullable=False),
        sa.Column("steps", sa.Integer(), nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.Column("worked_s", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["pack_runs.id"], name="fk_pack_progress_id"),
        sa.PrimaryKeyConstraint("id", name="pk_pack_progress"),
    )
    op.create_table(
        "pack_state",
        sa.Column("pack", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["pack"], ["packs.id"], name="fk_pack_state_pack"),
        sa.PrimaryKeyConstraint("pack", "run", "key", name="pk_pack_state"),
    )
    op.create_table(
        "pack_watches",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("pack", sa.Text(), nullable=False),
        sa.Column("hand", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("patterns", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.Column("batch", sa.Text(), nullable=False),
        sa.Column("waiting", sa.Text(), nullable=True),
        sa.Column("streak", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["hand"], ["devices.id"], name="fk_pack_watches_hand"),
        sa.ForeignKeyConstraint(["pack"], ["packs.id"], name="fk_pack_watches_pack"),
        sa.PrimaryKeyConstraint("id", name="pk_pack_watches"),
    )
    op.create_index("pack_watches_by_pack", "pack_watches", ["pack"], unique=True)
    op.create_table(
        "announcements",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("made_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_announcements"),
    )
    op.create_table(
        "hearings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("keeping", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["devices.id"], name="fk_hearings_id"),
        sa.PrimaryKeyConstraint("id", name="pk_hearings"),
    )
    op.create_table(
        "turn_outputs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("ended_at", sa.Double(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["id"], ["turns.id"], name="fk_turn_outputs_id"),
        sa.PrimaryKeyConstraint("id", name="pk_turn_outputs"),
    )
    op.create_index(
        "turn_outputs_by_age",
        "turn_outputs",
        ["ended_at", "size"],
        unique=False,
        sqlite_where=sa.text("size IS NOT NULL"),
        postgresql_where=sa.text("size IS NOT NULL"),
    )
    op.create_table(
        "pack_skips",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("pack", sa.Text(), nullable=False),
        sa.Column("trigger", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["pack"], ["packs.id"], name="fk_pack_skips_pack"),
        sa.PrimaryKeyConstraint("id", name="pk_pack_skips"),
    )
    op.create_index("pack_skips_by_age", "pack_skips", ["pack", "at"], unique=False)
    if op.get_bind().dialect.name == "postgresql":
        _index_paths_of_any_length()
