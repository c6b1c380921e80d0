"""Every size, count and time that bounds a copy."""

_KIB = 1024
_MIB = 1024 * _KIB

ENTRIES = 250_000
LISTING_BYTES = 64 * _MIB
DEPTH = 200
NAME_BYTES = 255
PATH_BYTES = 4095
HEAD_BYTES = 1 * _KIB
NAMED_SKIPS = 20
SKIP_CHARS = 500
REASON_CHARS = 2000

READ_BYTES = 1 * _MIB
WRITE_BEHIND_BYTES = 32 * _MIB
PULLS_IN_FLIGHT = 4
SMALLEST_PULL_BYTES = 16 * _KIB
QUICK_PULL_S = 0.25
SLOW_PULL_S = 1.0
"""Pulls grow and shrink to stay between these, so that about a second's worth is under way on any link."""
ANSWERS_AT_ONCE = 32

FIRST_RETRY_S = 0.01
LAST_RETRY_S = 0.5
STALL_S = 600.0
"""How long each side waits for the other."""
ABANDONED_S = 86_400.0
"""When the partial files of a process that died are removed."""
