"""What bounds the clip pack."""

VIDEO_S = 12 * 3600
SIDE_PIXELS = 8192
FRAME_RATE = 60
"""Of an output. Faster video loses frames."""
SHORTEST_S = 0.2
TOLERANCE_S = 0.25
"""How far an output's length may be from what was asked for."""
JOINED_PARTS = 50
FILES_PER_RUN = 200
NAME_CHARS = 50
TITLE_CHARS = 200
PROBLEM_CHARS = 1000

SUBTITLE_BYTES = 10 * 1024 * 1024
SUBTITLE_LINES = 200_000
CUE_CHARS = 5000
PAGE_BYTES = 12_000

VIDEOS_PER_RUN = 3
FOLDER_ENTRIES = 50_000
LISTED_VIDEOS = 100
SETTLE_S = 60
"""A schedule leaves a file that changed as lately as this, since it may still be arriving."""
