"""Every size, count and time that bounds a Hand."""

_KIB = 1024
_MIB = 1024 * _KIB

# Runs
CONCURRENT_COMMANDS = 128
START_ATTEMPTS = 3
"""Of handing a command to a keeper, when none claims it and none says why."""
PENDING_RUNS = 1024
"""Runs being looked up, refused or reported. At this many, the Hand reads no more from Mind until one is done."""
QUEUE_CHECK_S = 0.2
QUEUE_HANDOVER_S = 2.0
"""How long the next delegation leaves for Mind to send the verify command of the one before."""
QUEUE_PLACE_KEPT_S = 30.0
"""After a restart, how long a delegation that Mind has not sent again holds up those behind it."""
LINGER_S = 0.2
"""For children such as `> >(tee log)` to finish by themselves after the shell has exited."""
KILL_AFTER_S = 2.0
"""From TERM to KILL."""
UNKILLABLE_AFTER_S = 10.0
"""From KILL to giving up on a process, which may be another user's or stuck in the kernel."""
KEEPER_CHECK_S = 1.0
"""How often to look at a silent keeper: macOS does not always signal a FIFO's end."""
SPOOL_CHECK_S = 1.0
"""How often a keeper looks whether its folder has been deleted."""
SPARE_KEEPER_S = 3.0
"""How long a keeper whose run has ended waits for another."""
STOP_WAIT_S = 15.0
"""How long `stop` waits for the daemon, and then for the keepers, before it kills them."""
DRAIN_S = 3.0
"""How long SIGTERM waits for the calls that no keeper holds."""
STOPPING_S = 12.0
"""From a signal until the daemon is ended by force."""
LAST_REPORTS_S = 1.0
"""How long a stopping daemon waits for Mind to acknowledge the runs that it ended."""

# Output
READ_BYTES = 256 * _KIB
LIVE_INTERVAL_S = 0.05
PAGE_BYTES = 32 * _KIB
"""The most in one page of a log, and in one message of live output."""
LOG_QUERIES = 256
LOG_SEGMENT_BYTES = 2 * _MIB
LOG_HEAD_SEGMENTS = 2
LOG_TAIL_SEGMENTS = 6
LOG_NEEDS_FREE_BYTES = 8 * _MIB
"""With less free space, only the two ends of the output are kept, so that logs never eat the reserve."""
LOGS_TOTAL_BYTES = 512 * _MIB
LOGS_KEPT = 10_000
LOG_RETENTION_S = 7 * 86_400

# The journal
JOURNAL_RETENTION_S = 90 * 86_400
JOURNAL_OUTPUT_BYTES = 64 * _MIB
"""Of acknowledged outcomes. Past it the oldest lose their output, and keep their place in the log."""
JOURNAL_DETAILED_RUNS = 200_000
SUBJECT_CHARS = 4000
LOGGED_ARGUMENT_CHARS = 500
UNRECORDED_OUTCOMES = 256
"""Kept in memory while the journal cannot be written."""
PRUNE_INTERVAL_S = 600.0
PRUNE_AFTER_BYTES = 32 * _MIB
"""This much new output brings the next pruning forward."""

# The reserve
RESERVE_PIECES = 64
RESERVE_PIECE_BYTES = 256 * _KIB
RESERVE_RELEASE_PIECES = 8
RELEASE_BELOW_BYTES = 1 * _MIB
RESTORE_ABOVE_BYTES = 4 * _MIB

# Policy
POLICY_CHECK_S = 2.0
ADVERT_CHECK_S = 0.25
ADVERTISED_DEAD_GRANTS = 10_000
WORKSPACES = 100
EXTRA_PATHS = 100
LISTED_PACKS = 1000
LISTED_COMMANDS = 1000
LISTED_COMMAND_CHARS = 4096
PATH_CHARS = 4096
DESCRIPTION_CHARS = 2000

# Masking
GUESSED_SECRET_MIN_CHARS = 8
NAMED_SECRET_MIN_CHARS = 4
TOKEN_BYTES = 8 * _KIB
PEM_GAP_BYTES = 200
"""The most that may lie between a private key's header and its body, or between two of its lines."""

CHECKUP_S = 60
"""How long `doctor --all` tries the sandbox, and then the MCP servers and agents."""
