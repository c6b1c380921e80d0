"""Every size and duration that bounds retention."""

SMALLEST_BYTES = 500
"""Anything smaller stays, since the note in its place would save next to nothing."""
LONGEST_ARGUMENT_CHARS = 1000
KEPT_START_CHARS = 200
"""Of a longer argument."""
FRESH_S = 3600
"""Output this young never goes for lack of room."""

FIRST_SWEEP_S = 5
SWEEP_EVERY_S = 3600
REST_PER_SECOND_S = 3
"""After each batch, for each second that it took."""

TURNS_SCANNED = 2000
TURNS_AT_ONCE = 50
BATCH_BYTES = 512 * 1024
"""Of one transaction, unless a single part is larger."""
BATCH_PARTS = 32
