"""What bounds file.changed on Mind. docs/limits.md states these."""

LISTED_FILES = 200
STREAK_RUNS = 50
STREAK_GAP_S = 60
"""A pack is paused once files have started it that often with no such break."""
