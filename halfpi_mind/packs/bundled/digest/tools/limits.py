"""What bounds a digest."""

LINES = 40
"""Of each section. The rest are counted."""
TEXT_CHARS = 140
OPENING_CHARS = 400
