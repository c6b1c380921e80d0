"""The bounds on a pack. docs/pack-manifest.md lists them."""

BUNDLE_BYTES = 4 * 1024 * 1024
BUNDLE_FILES = 500
FOLDER_ENTRIES = 20_000
"""Looked at while reading a pack's folder, the skipped ones included."""
PATH_DEPTH = 12
PATH_BYTES = 240

NAME_CHARS = 64
LINE_CHARS = 1000
TEXT_CHARS = 20_000
PROMPT_CHARS = 200_000
LIST_ITEMS = 200
NESTING = 16
WARNINGS = 50
INPUT_BYTES = 256 * 1024
"""Of a run's inputs, a call's arguments or a pack's settings, as JSON."""

DEFAULT_TIMEOUT_S = 3600
DEFAULT_TOOL_TIMEOUT_S = 600
DEFAULT_TOKENS = 500_000
DURATION_S = 7 * 24 * 3600
CONCURRENT_RUNS = 100
COUNT = 2**31 - 1
SHORTEST_INTERVAL_S = 60
LONGEST_INTERVAL_S = 366 * 24 * 3600
RETENTION_DAYS = 36_500
