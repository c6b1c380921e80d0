"""What bounds packs on Mind."""

PACKS = 500
SKIPS_KEPT = 100
"""For each pack."""
SKIP_REASON_CHARS = 1000
BUNDLES_CACHED = 16
MANIFESTS_CACHED = 2048
GRANT_WARNING_S = 7 * 86_400
"""How long before a signed grant expires a person is told."""

# Needs
NEEDS_PER_PROBE = 500
PROBE_S = 5
NEEDS_FRESH_S = 10
"""A Hand is asked again sooner only if its last answer keeps a pack from running."""

# History
HISTORY_PAGE_CHARS = 2_000_000
LISTED_CHARS = 2000
"""Of a run's output or error, in a list."""
LISTED_FILES = 2000
FILE_S = 120
"""For one piece of a file. The first includes hashing it all."""
NOTIFIED_LINES = 20
HANDOVER_S = 60
HANDOVERS = 200
QUOTED_INPUT_CHARS = 4
"""A shorter input is not looked for in an error."""
ERASE_LATER_S = 600
ERASED_AT_ONCE = 20
FLUSH_EVERY_S = 1
LONGEST_SWEEP_SLEEP_S = 60
"""A timer does not count the time for which the host was suspended."""
TOOL_INPUT_BYTES = 8 * 1024 * 1024
"""Of a tool's stdin. With its arguments and secrets it must fit one message."""
