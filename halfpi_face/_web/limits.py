"""Every size, count and time that bounds the web Face's server."""

from gateway_core import MAX_MESSAGE_BYTES

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 15709

# Connections and requests
CONNECTIONS = 2000
"""One more evicts the one that has waited longest to send a request."""
HEAD_BYTES = 64 * 1024
HEAD_S = 20.0
"""How long a connection may take to send a request's headers."""
SMALL_BODY_BYTES = 64 * 1024
"""More than this is read only from a device that Mind has admitted."""
BODY_BYTES = MAX_MESSAGE_BYTES + 4 * 1024 * 1024
"""The most that one request to Mind carries, images included, with room for JSON's escapes."""
SMALL_BODY_S = 30.0
BODY_S = 600.0
DRAIN_S = 3
"""How long a stop waits for the changes under way."""
STOPPING_S = 9
"""From a signal until the process is ended by force."""
STOP_S = 1
"""How long a stopping server waits before it cuts the connections that are left."""
KEY_CHARS = 1000
"""In an `Idempotency-Key`."""
PLAIN_KEY_CHARS = 200
"""In a request id on Mind."""

# Credentials
CREDENTIAL_CHARS = 4000
SECRET_MIN_CHARS, SECRET_MAX_CHARS = 22, 256
"""The least is 128 bits in base64."""
SECRET_DISTINCT_CHARS = 8
COOKIE_S = 400 * 86_400
"""The longest that browsers keep one."""
COOKIE_RENEWAL_S = 86_400
PAIRING_FAILURES = 30
"""From one address within the window. Text that is not even a ticket is counted apart."""
PAIRING_WINDOW_S = 60
ADDRESSES = 10_000
"""How many addresses' failures are remembered."""

# Links to Mind
LINKS = 500
"""One more closes the one that has been idle longest."""
LINK_IDLE_S = 300.0
REQUESTS_PER_KEY = 64
"""Under way at once, streams included."""
PATIENCE_S = 3.0
"""How long a request waits for a Mind that has gone away."""
DIAL_S = 5.0
REDIAL_S = 1.0
KNOWN_KEYS = 10_000
"""How many keys that Mind has admitted are remembered. These never wait behind strangers."""
STRANGER_DIALS = 16
STRANGER_DIALS_PER_ADDRESS = 2
STRANGERS_WAITING_PER_ADDRESS = 200
STRANGER_REST_S = 0.1
"""How long a failed attempt keeps its place."""
