"""Mind's fixed limits. Those that its owner can change are in `config`."""

HTTP_CONNECTIONS = 512
HTTP_CONNECTION_S = 10

TICKET_LIFETIME_S = 3600
TICKET_KEPT_S = 86_400
"""How long past its expiry a ticket is remembered, to explain a refusal and to finish a join whose answer was lost."""
OPEN_TICKETS = 2000
DEVICE_NAME_CHARS = 64

REQUEST_ID_CHARS = 200
REQUESTS_PER_LINK = 4096
PAGE_EVENTS = 500
PAGE_CHARS = 2_000_000
FEED_DELTAS = 4096
FEED_CHARS = 256 * 1024

OPEN_TURNS_PER_CONVERSATION = 200
CALLS_PER_REPLY = 128
CALL_ARGUMENT_BYTES = 4 * 1024 * 1024
MODEL_CALLS_AT_ONCE = 128
CACHED_HISTORIES = 64
CRASHES_PER_STEP = 6
"""Mind may die this often during one model call before that call's turn is failed."""
CRASHES_BEFORE_ISOLATION = 2

COMPACT_AT_SHARE = 0.85
KEEP_SHARE = 0.25
"""Of a request's room: the history is summarised past the first, and its newest part is kept up to the second."""
SUMMARY_TOKENS = 4000
SUMMARISED_RESULT_TOKENS = 600
SUMMARISED_CALL_TOKENS = 200
SMALLEST_SUMMARY_REQUEST_TOKENS = 2500
EXPECTED_REPLY_TOKENS = 200
UNBILLED_REPLY_CHARS = 4000
"""The estimate of a call in flight is raised each time that its reply has grown by this much."""
IMAGE_TOKENS = 2000
IMAGES_PER_REQUEST = 16
IMAGE_BYTES_PER_REQUEST = 16 * 1024 * 1024
SAME_FAILURES_WARNED = 3
SAME_FAILURES = 5
UNREAD_STEERING = 50
BRIEFING_WAIT_S = 3
FOLDER_WAIT_S = 5
TITLE_CHARS = 100

STEPS_PER_DELEGATION = 5000
NEWS_FOR_AGENT = 10
AGENT_PROJECT_MEMORIES = 200
AGENT_PROJECT_MEMORY_CHARS = 16_000
AGENT_PERSONAL_MEMORY_CHARS = 4_000
AGENT_MEMORY_HITS = 8
AGENT_QUERY_CHARS = 1_000
"""How much of a task is searched for in memory."""
AGENT_SUMMARY_CHARS = 9_000
AGENT_SUMMARY_MESSAGES = 60
AGENT_EXCERPT_CHARS = 900
AGENT_TOKENS = 10**12
"""The most of each kind that a delegation's usage is believed to be."""
NOTES_WAIT_S = 20
NOTES_PAUSE_S = 0.2
NOTES_ATTEMPTS = 10

RULES_PER_HAND = 1000
PROJECTS = 500
DIFF_BYTES_PER_TURN = 4 * 1024 * 1024

SUBJECT_CHARS = 200
SHOWN_OUTPUT_CHARS = 4000
SHOWN_REMARK_CHARS = 2000
HANDS_IN_CONTEXT = 20
OWN_OUTPUT_CHARS = 100_000
TOOL_CATALOGUE_CHARS = 24_000
"""Past this, list_hands gives MCP tools without their schemas."""
AWAIT_RUN_S = 3600
CANCEL_WAIT_S = 15

ADVERT_WAIT_S = 20
REPORTS_AT_ONCE = 128
LOG_WAIT_S = 20
LOG_ANSWER_S = 15
REDIAL_ALLOWANCE_S = 30
"""How long a Hand gets to dial in, after Mind starts or a link drops, before work stops waiting for it."""

LEASE_S = 6
LEASE_RENEWAL_S = 1
LEASE_POLL_S = 0.5
LEASE_ANSWER_S = 5
"""How long a standby waits for the database before it connects afresh."""
HUNG_S = 7
"""A Mind whose event loop has not turned for this long gives up its lease, if another stands by."""
DEPOSED_WAIT_S = 5
LOCKED_RUN_RETRY_S = 0.5

COMMIT_BATCH = 64
STORE_RETRY_S = 2
READ_CONNECTIONS = 4
WAL_KEPT_BYTES = 16 * 1024 * 1024
"""What a write-ahead log that a burst has swollen is cut back to."""
RESERVE_BYTES = 8 * 1024 * 1024
RESERVE_STEP_BYTES = 1024 * 1024
STUCK_RETRY_S = 60

COPY_ROWS = 100
"""Held at once while a store is copied."""
POSTGRESQL_CONNECT_S = 5
POSTGRESQL_SILENCE_S = 10
"""A server whose host has not answered for this long counts as gone."""
POSTGRESQL_REDIAL_S = 0.2
POSTGRESQL_OUTAGE_S = 30
"""Writes wait this long for a connection, if the lease lasts. Then they are refused at once, until there is one."""
POSTGRESQL_ATTEMPTS = 4
"""Connections that one commit may break."""
POSTGRESQL_IDLE_WRITER_S = 8
"""The server ends a write transaction that sends nothing for this long, as that of a frozen Mind."""

ANNOUNCE_WAIT_S = 2
"""How long `announce` waits for the devices that are online to answer."""

CLOSING_S = 6
"""How long a stop may take beyond `limits.drain_s`."""
SCRAPE_S = 5
"""How long a scrape of the metrics waits for its request, and for the store."""
