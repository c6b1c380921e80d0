"""The pack's bounds. docs/limits.md lists them."""

START_S = 120
LOAD_S = 30
ELEMENT_S = 10
FRAME_S = 1
ACTION_S = 60
"""For all of one action, apart from its downloads. A page that takes longer is taken to hang."""
DOWNLOAD_S = 300
QUIET_S, SETTLE_S = 0.3, 3
"""After an action, the page's requests must have rested for the first, which is awaited for the second at most."""
CONNECT_S = 15
POLL_S = 0.03

PART_CHARS = 10_000
PAGE_CHARS = 2_000_000
LINE_CHARS = 300
NOTES = 10
LISTED = 50
TABS = 8
FILES = 200
DOWNLOAD_BYTES = 500 * 1024 * 1024
"""For all the downloads of a run."""
NAME_BYTES = 120
TABLE_CELLS = 200_000
SCREENSHOT_PIXELS = 4000
