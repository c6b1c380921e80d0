"""Every size, count and time that bounds watching."""

WATCHES = 100

# One look
ENTRIES = 200_000
FILES = 50_000
"""That match."""
DEPTH = 100

# When to look
QUIET_S = 1.0
RESTLESS_S = 30.0
"""After this long, the files that have come to rest no longer wait for the others."""
LONGEST_WAIT_S = 600.0
"""After this long, a file is reported though it is still being written."""
CHECK_S = 60.0
"""For changes of which the system says nothing, as on a network share."""
POLL_S = 5.0
"""Without notifications."""
REST_FACTOR = 4
"""Between two looks a watch rests at least this many times the processor time of one."""

# Notifications
NOTIFYING_FOLDERS = 4000
STEP_MS = 200
REARM_S = 600.0
"""How long after the system has refused them they are asked for again."""

# A batch
GROUPS = 10
LISTED_FILES = 200
LISTED_TURNS = 200
PATH_CHARS = 1000
