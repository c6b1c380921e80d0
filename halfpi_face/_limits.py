"""Every size and time that a Face holds itself to."""

# The client
CONNECT_S = 5.0
"""How long the first connection to Mind may take."""
PATIENCE_S = 60.0
"""How long a command waits for a Mind that has gone away. Commands that wait for something never give up."""
PINS = 10_000
PINS_BUSY_S = 30.0
"""How long to wait for another process that is using the pinned keys."""

# Input
TEXT_CHARS = 1_000_000
STDIN_BYTES = 4 * TEXT_CHARS
STDIN_SILENCE_S = 5.0
"""How long a script's pipe may stay silent before it is taken for one that was merely inherited."""
TYPING_PAUSE_S = 0.7
"""How long the keyboard must rest before an approval is shown to someone who was typing."""
IMAGES = 8
IMAGE_FILE_BYTES = 5 * 1024 * 1024 * 3 // 4
"""What becomes 5 MiB in base64, the most that the protocol carries."""
HISTORY_LINES = 1000
INSTRUCTIONS_FILE_BYTES = 100_000
URL_INPUT_BYTES = 16 * 1024
LOOK_BACK_TURNS = 50
"""How many of a conversation's turns `/diff` and `/undo` search for one that changed files."""

# Output
NOTICE_AFTER_S = 1.5
"""How long a wait lasts before it is explained."""
LIVE_OUTPUT_CHARS = 200_000
"""How much of one command's output is shown as it comes."""
PACK_RESULT_LINES = 6
"""Of the result of a pack's tool. It is meant for the model, or comes again as the run's output."""
OUTPUT_CHARS = 20_000
"""How much of the end of a call's output a transcript keeps. Its log has the rest."""
BACKLOG_ITEMS = 1000
"""How many deltas are held back while a question is open."""
PREVIEW_LINES = 60
PREVIEW_CHARS = 6000
"""How much of a file's content an approval shows until the rest is asked for. Commands are always shown whole."""
AUDIT_DETAIL_CHARS = 160
"""How much of an entry the table shows. The exports have all of it."""
GIST_CHARS = 100
"""Of a memory, on a card."""
SUMMARY_FILES = 30
"""How many changed files are named after a turn. `show` names them all."""
DIFF_LINES = 2000
"""Past this, an edit is shown as all of the old text and all of the new."""
TAIL_WINDOW_BYTES = 16 * 1024
"""How much of a log `--tail` looks at first."""

# Looking
ATTENTION_S = 60.0
"""How long after their last key somebody still counts as looking at a terminal."""
LOOK_EVERY_S = 15.0
LOOK_FOR_S = 20.0
LOOK_ANSWER_S = 2.0

# `halfpi up`
START_S = 120.0
STOP_S = 20.0
POLL_S = 0.05
TEND_S = 1.0
"""How often, during a turn, to see whether our Mind has crashed."""
SPARE_WEB_PORTS = 20
"""How many ports after the web Face's usual one are tried in order, before any free one."""
QUIET_START_S = 2.0
"""How often to look for a starting Mind that logs nothing."""
DAEMON_LOG_BYTES = 5 * 1024 * 1024
"""A longer log is set aside when its daemon next starts."""
ERROR_TAIL_BYTES = 4000

ANSWER_CHARS = 2000
"""In an answer to a coding agent's question."""
QUERY_CHARS = 2_000
