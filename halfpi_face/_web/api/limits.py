"""The sizes and times of the HTTP API."""

WAIT_S = 600
"""The longest that a request may wait for a turn or a run to end."""
KEEP_ALIVE_S = 15
"""How often a stream sends a comment. Proxies commonly drop a connection after 60 s of silence."""
STALLED_S = 60.0
"""How long a stream waits for a client that has stopped reading."""
LISTED = 1000
IMAGE_CHARS = 7 * 1024 * 1024
"""In base64. It is above the limit for an image, so that the refusal of one just past that can name its size."""
AUDIT_CHARS = 4_000_000
"""Past this, an answer takes no further entry of the audit trail."""
PACK_FILES = 500
PACK_FILE_CHARS = 8 * 1024 * 1024
"""In base64, and above the limit for a whole pack."""
SECRET_CHARS = 100_000
SCHEDULES = 20
FIRINGS = 100
"""These two are of one preview."""
