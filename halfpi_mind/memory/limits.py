"""The bounds of memory. docs/limits.md states them."""

TEXT_CHARS = 2000
MEMORIES = 100_000
"""Confirmed ones."""
PENDING = 2000
PENDING_PER_PROPOSER = 200
"""Of an agent's Face, or of the model in one Face's turns."""
PROPOSALS_PER_TURN = 10
PINNED_TOKENS = 2000
"""Of the personal pins together with any one project's."""
PINNED_SHARE = 0.25
"""Of the room in a context window. Past it, the newest pins are left to `recall`."""
RECALLED = 5
QUERY_CHARS = 2000
SIMILAR = 3
GIVEN_ON_CARD = 200
LONGEST_SLEEP_S = 600
"""While something is yet to expire, since the clock may jump."""
