"""Every size, count and duration that bounds the gateway."""

from dataclasses import dataclass

MAX_FRAME_BYTES = 65_535
"""Noise's own limit, and so the largest WebSocket message."""
MAX_MESSAGE_BYTES = 16 * 1024 * 1024
MAX_HELLO_BYTES = 4096
MAX_NESTING_LEVELS = 200
"""Of arrays and objects in a message. It is the JSON parser's own limit."""

LANE_BYTES = 256 * 1024
"""Senders wait while this much is queued in their lane."""
BUSY_BYTES = 128 * 1024
"""Offers are dropped while this much is queued."""
BURST_FRAMES = 4
"""Sent before other tasks get a turn. asyncio complains of a fifth write to a socket that has broken."""
INBOX_BYTES = 1024 * 1024
"""A link stops reading while this much waits to be received."""
QUEUE_ENTRY_BYTES = 256
"""What a queued message counts for besides its length, so that tiny ones are bounded in number too."""

CHUNK_BYTES = MAX_FRAME_BYTES - 25
"""What a frame holds besides its tag, its kind and a chunk's query."""
PULL_BYTES = 16 * CHUNK_BYTES

MAX_STRANGERS = 2048
"""Connections that have not been admitted yet. One more evicts the oldest."""
MAX_LINKS_PER_FACE = 256

NEXT_ADDRESS_S = 0.25
"""How long one of a host's addresses is dialled before the next is tried as well."""

OLDER_TERM_S = 60
"""How long a device keeps refusing a Mind whose term is older than one that it has seen."""

MAX_URLS = 8
"""In one list of Mind's URLs."""
MAX_URL_CHARS = 2000
"""Of a URL, and of a list of them."""
MAX_TICKET_CHARS = 20_000
MAX_KEY_FILE_BYTES = 64 * 1024


@dataclass(frozen=True)
class Timing:
    """The gateway's durations. Both ends of a link must agree roughly on the first two."""

    heartbeat_s: float = 5
    silence_s: float = 15
    """A link that has heard nothing for this long is dead."""
    handshake_s: float = 10
    """From dialling, or being dialled, until the `Hello` is answered."""
    next_url_s: float = 0.25
    """How long one of Mind's URLs is dialled before the next is tried as well."""
    welcome_s: float = 2
    """The same, once it has proved Mind's key."""
    again_s: float = 0.5
    """The pause before a URL that failed is tried again, while another keeps the device waiting."""
    close_s: float = 1
    """How long a closing link tries to deliver what is queued."""
    grace_s: float = 1
    """How long the Hub lets `serve` outlive its link before cancelling it."""
    first_redial_s: float = 0.1
    dropped_redial_s: float = 0.8
    """The longest pause within `silence_s` of a link that was up, however briefly."""
    max_redial_s: float = 3
    steady_s: float = 5
    """A link that lasted this long ended the outage before it."""


DEFAULT_TIMING = Timing()
