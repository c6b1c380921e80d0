"""Every bound on what goes to a model provider and comes back."""

CONTEXT_WINDOW_MIN_TOKENS = 4096

KEY_FILE_MAX_BYTES = 16 * 1024
KEY_MIN_CHARS = 8
"""Anything shorter is a placeholder for a local server, and masking it would only garble other text."""

CONNECT_TIMEOUT_S = 8.0
RESPONSE_HEAD_MAX_BYTES = 100 * 1024
UNREAD_PIECES = 8
"""Of a response, as the socket gave them. Then the server must wait."""
INFLATED_PIECE_BYTES = 64 * 1024
IDLE_CONNECTION_S = 30.0
IDLE_CONNECTIONS_MAX = 64
BODY_END_WAIT_S = 1.0
"""For the end of an HTTP body whose reply is already whole, so that its connection can be used again."""
ERROR_BODY_WAIT_S = 5.0

FIRST_BACKOFF_S = 0.25
BACKOFF_MAX_S = 8.0
FRUITLESS_S_PER_RETRY = 3.0
"""Times `retries`: how long waiting and failing without any output may go on, apart from `Retry-After`."""
RETRY_AFTER_MAX_S = 120.0

REQUEST_IMAGES_MAX = 20
"""Past this many, Anthropic takes only small ones."""
REQUEST_IMAGES_MAX_BYTES = 16 * 1024 * 1024
"""In base64. Gemini takes a request of up to 20 MB."""
IMAGE_VERDICTS_MAX = 10_000

ERROR_BODY_MAX_BYTES = 64 * 1024
ERROR_MAX_CHARS = 1000
EVENT_MAX_BYTES = 8 * 1024 * 1024
STREAM_MAX_BYTES = 256 * 1024 * 1024
REPLY_MAX_CHARS = 2_000_000
"""Text, reasoning and arguments together."""
REPLY_MAX_CALLS = 256
REPLY_MAX_BLOCKS = 4096
CALL_LABEL_MAX_CHARS = 128
"""A call's id or its tool's name."""
JSON_MAX_DEPTH = 48
USAGE_MAX_TOKENS = 1_000_000_000
REJECTED_SIGNATURES_MAX = 10_000
