"""What bounds the collector."""

SOURCES = 100
AT_ONCE = 6
READING_S = 60
"""To parse one source and compare it."""
CHECKING_S = 720
"""After this, the other sources are left for the next run, which starts with them."""
LONGEST_WAIT_S = 86_400
"""That `Retry-After` can ask for."""
ITEMS_PER_SOURCE = 5000
ITEMS_KEPT = 10_000
"""For each source. Those that it has not listed for the longest go first."""
TITLE_CHARS = 300
URL_CHARS = 2000
ITEM_CHARS = 4000
DOCUMENT_CHARS = 200_000
DOCUMENT_LINES = 5000
"""Past these three, a change is still noticed, but not shown."""
JSON_DEPTH = 50
TELLING_CHARS = 80
"""A text this long is taken to belong to one item only."""

FAILURES_BEFORE_ALERT = 3
FRESH_S = 600
"""An event does not have a source fetched again within this time."""
UNDELIVERED = 20_000
"""With so much news waiting, nothing more is fetched until it has been delivered."""

REPORT_CHARS = 40_000
LISTED_PER_SOURCE = 25
LISTED_CHANGES = 5
KEPT_CHANGES = 100
EXCERPT_CHARS = 200
CONTEXT_WORDS = 4
SUMMARY_CHARS = 600
