"""Every bound on configuration files and tools."""

CONFIG_BYTES = 1024 * 1024
CONFIG_NUMBER_DIGITS = 300
CONFIG_PROBLEMS_SHOWN = 8

ENCODING_SAMPLE_BYTES = 16 * 1024
"""How much of a file its encoding is judged by."""
ENCODING_SCAN_BYTES = 16 * 1024 * 1024
"""How far into a file that starts as ASCII we look for such a sample."""
CHUNK_BYTES = 256 * 1024

REMARK_CHARS = 8192
OUTPUT_LINES = 2000
OUTPUT_BYTES = 50 * 1024
EXCERPT_BYTES = OUTPUT_BYTES // 2
MASK_CONTEXT_CHARS = 16 * 1024
"""How much the masker sees on each side of a cut: the longest secret that a cut cannot hide from it."""

PATH_CHARS = 4096
"""Also the longest pattern."""
PATH_NAMES = 128
NAME_BYTES = 255
GLOB_ALTERNATIVES = 64
EDIT_BYTES = 16 * 1024 * 1024
"""The largest file that can be edited, and the most that can be written at once."""
EDIT_DIFF_LINES = 500
"""Up to this many, the lines that an edit repeats are found wherever they moved; past it, by their position."""
READ_TIME_S = 120.0
IMAGE_BYTES = 5 * 1024 * 1024 // 4 * 3
"""In base64 that is 5 MiB, which every provider takes."""
IMAGE_SIDE_PIXELS = 8000
JPEG_SEGMENTS = 4096
"""Before the one that gives the size."""

LIST_ENTRIES = 1000
WALK_DEPTH = 100
FOLDER_ENTRIES = 100_000
IGNORE_FILE_BYTES = 128 * 1024
SEARCH_TIME_S = 30.0
GREP_MATCHES = 200
GREP_LINE_CHARS = 300
GREP_BATCH_BYTES = 2 * 1024 * 1024
"""Also about the longest line that is searched in one piece."""
GREP_OVERLAP_CHARS = 4096

COMMAND_BYTES = 128 * 1024 - 1
"""Linux's limit on one argument, less its NUL."""
FOREGROUND_TIMEOUT_S = 600.0
BACKGROUND_TIMEOUT_S = 24 * 3600.0
MAX_TIMEOUT_S = 7 * 24 * 3600.0
DELEGATION_TIMEOUT_S = 24 * 3600.0
TASK_CHARS = 1_000_000

INSTRUCTIONS_CHARS = 32 * 1024
"""Of all the AGENTS.md files in one briefing."""
SKILLS_LISTED = 100
SKILLS_CHARS = 16 * 1024
"""Of the whole list. Descriptions are shortened to fit."""
SKILL_NAME_CHARS = 64
SKILL_DESCRIPTION_CHARS = 1024
SKILL_HEAD_CHARS = 16 * 1024
"""How far into a SKILL.md its front matter must end."""
SKILL_DEPTH = 3
"""Of folders under one that holds skills."""
SKILL_FOLDERS = 1000
"""How many are looked into for one briefing."""

# Reading a repository
GIT_FILE_BYTES = 256 * 1024
"""Of a config or an ignore file."""
GIT_LINKED_CONTROLS = 100

# Servers
OPEN_FILES = 16_384

DOCUMENT_PIECE_BYTES = 3 * 1024 * 1024
"""In base64, it fills an outcome's `data`."""

# A pack's secrets
SECRET_MIN_CHARS = 4
SECRET_BYTES = 16 * 1024
PROBED_NAMES = 1000
"""Of programs, of modules and of variables, in one question about packs' needs."""

LOG_TEXT_CHARS = 2000
"""Of a record's message, and of each of its fields."""
LOG_FRAMES = 12
HURRIED_STOP_S = 1.5
"""How long a daemon has left after a second signal."""
