"""Every size and time that the terminal UI holds itself to."""

# History
PAGE_EVENTS = 200
"""How many events are read on opening a conversation, and on each scroll past the oldest one loaded."""
KEPT_ENTRIES = 1000
"""How many messages, calls and cards stay in memory while the view is at the end."""
BROWSED_ENTRIES = 50_000
"""How many stay while it is scrolled up."""
DRAWN_ENTRIES = 200
"""How many keep their wrapped rows."""

# Drawing
FRAME_S = 0.04
SPIN_S = 0.12
MARKDOWN_CHARS = 200_000
"""A longer reply is shown as plain text."""
HIGHLIGHT_CHARS = 30_000
"""A longer code block is shown without colours."""
TABLE_CELLS = 2000
"""A larger table is shown as rows of text."""
LIVE_ROWS = 6
ENDED_ROWS = 3
"""How much output a folded command shows while it runs, and afterwards."""
TYPED_ROWS = 30
"""The same, for a command that a person typed."""
REQUEST_ROWS = 12
"""How much of a folded request shows."""
CARD_DIFF_LINES = 400
PANEL_LINES = 100
"""The most of a call that its approval shows until the rest is asked for."""
PAGER_LINES = 20_000
LOG_BYTES = 256 * 1024
"""How much of the end of a log is shown."""
PENDING_ROWS = 3
MENU_ROWS = 7

# Keys
ALONE_S = 0.4
"""How long the keyboard must rest after an approval's key, for that not to be the start of a word."""
STALL_S = 0.15
"""A pause whose end is noticed this late proves nothing, and is lengthened."""
HINT_S = 3.0
"""How long a passing remark stays, and so how soon a second Ctrl-C leaves."""
PASTE_LINES = 12
PASTE_CHARS = 2000
"""A larger paste stands in the prompt as a short label."""
HISTORY_ENTRY_CHARS = 20_000
"""A longer request is remembered only until the UI is left."""
IMAGES = 8

# Mind
RETRY_S = 2.0
"""How soon to read again after a failure."""
SETTLE_S = 0.1
"""How long to gather events, or typed letters, before asking Mind what follows from them."""
REFRESH_S = 1.5
"""How often an open list of packs or their runs is read again."""
LISTED_PACK_RUNS = 100
PREVIEWED_FIRINGS = 5
LISTED_CONVERSATIONS = 200
LISTED_TASKS = 100
TIMELINE_ENTRIES = 200
WHY_TURNS = 20

LISTED_MEMORIES = 200
"""Of the proposals, and of the rest. Search finds the older ones."""
READ_S = 0.3
"""How long a memory is on the screen before a key can confirm or reject it."""
