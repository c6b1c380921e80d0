"""Every size and time that the pages hold themselves to."""

# Streams
PING_S = 10
"""How often a quiet stream shows that it is alive. `static/live.js` gives up on one after three times as long."""
SETTLE_S = 0.25
"""How long changes are gathered before a page is loaded again."""
FRAME_S = 0.08
"""The shortest time between two updates of a transcript."""
REST_FACTOR = 4
"""A stream rests at least this many times as long as its last update took to render."""
PROBE_S = 3.0
"""How often a stream looks whether the link to Mind is still up."""

# Conversations
LISTED_CONVERSATIONS = 50
MOST_LISTED_CONVERSATIONS = 1000
SEARCH_CHARS = 200
PAGE_EVENTS = 200
"""How many events a conversation opens with, and how many more each step back adds."""
SHOWN_EVENTS = 10_000
"""How far back the page goes. The export has everything."""
KEPT_ENTRIES = 5000
CARDS_AT_ONCE = 16
BACKLOG_ITEMS = 1000
"""How many events and deltas wait for a slow browser. Then no more are read, and Mind drops deltas."""

# Markdown
MARKDOWN_CHARS = 100_000
MARKDOWN_MARKS = 20_000
"""A reply with more characters, or with more of those that mean something in Markdown, is shown as plain text."""
MARKDOWN_DEPTH = 24
MARKDOWN_S = 1.0
"""So is one that is nested deeper, where a list counts twice, or that takes longer to parse."""
HIGHLIGHT_CHARS = 20_000
HIGHLIGHT_LINE_CHARS = 400
HIGHLIGHT_S = 0.25
"""Code is shown without colours past these: a block's size, its longest line, and the time for a whole reply."""

# Diffs
DIFF_FILE_LINES = 500
DIFF_PAGE_LINES = 3000
"""How many lines are shown of one file, and of all. A link leads to the rest of each."""
DIFF_OPEN_LINES = 400
"""The files after so many lines start folded."""
DIFF_LINE_WORDS = 120
"""Changed words are not marked in a longer line. Spaces and signs count as words."""
APPROVAL_LINES = 60
APPROVAL_CHARS = 6000
"""How much of a file's content an approval shows in a list. Its own page shows all, and a command is always whole."""
STYLED_LINES = 5000
"""A longer change is shown as one plain text."""

# Lists
LISTED_RUNS = 100
TURN_RUNS = 200
"""How many of a turn's runs its page lists, from the end."""
USAGE_DAYS = 30
AUDIT_ENTRIES = 50
AUDIT_VALUE_CHARS = 4000
"""How much of one value an entry shows. `halfpi audit --json` has all of it."""
REQUEST_CHARS = 600
SUBJECT_CHARS = 200
"""Of a command or path, in the name of a decision that waits to be sent."""

# The timeline
TIMELINE_ENTRIES = 100
WHY_TURNS = 10
# Memory
LISTED_MEMORIES = 100
FOUND_MEMORIES = 50
REVIEWED_AT_ONCE = 25
"""Of proposed memories, and of meetings' items. Each that is settled lets the next one in."""
LISTED_MEETINGS = 200
LISTED_ITEMS = 200

# Packs
LISTED_PACK_RUNS = 10
LISTED_OFFERS = 100
"""Of the catalogues' packs. A search finds the rest."""
