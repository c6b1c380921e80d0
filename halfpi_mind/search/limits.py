"""The bounds of search. docs/limits.md lists those that a user can meet."""

TERM_CHARS = 64
"""A longer word is indexed and sought by its beginning."""
QUERY_CHARS = 2_000
QUERY_TERMS = 128
LOOSE_CHARACTERS = 3
"""In a Chinese question with so few telling characters, each may be a word. More would match anything."""
CANDIDATES = 50
"""How many hits each method brings to the fusion, at least."""
FUSION_K = 60
"""The usual constant of reciprocal rank fusion."""

SCRUB_AT_ONCE_ENTRIES = 2_000
"""Up to this many passages, removed words leave the index in the same commit. Beyond it they leave moments later."""
BATCH_ENTRIES = 200
"""Rows for one statement, or for one commit in the background."""
BATCH_CHARS = 50_000
"""Of conversations, for one commit. Turns wait behind it."""

GATHER_S = 20
"""How long conversations may go unindexed while nobody searches, so that many turns share one commit."""
CATCH_UP_S = 2
"""How long a search waits for the newest messages to be indexed."""
MESSAGE_CHARS = 200_000
PIECE_CHARS = 1_000
"""A long message is indexed in pieces of about this size."""
EXCERPT_CHARS = 240
TOOL_HITS = 5
"""Of each kind."""

SIMILAR_WORDS = 1 / 3
"""The share of the shorter text's terms that a similar one has too."""
SIMILAR_MEANING = 0.4
"""How far a similar text is along the way from `min_similarity` to 1."""

EMBEDDED_CHARS = 4_000
"""The model sees the beginning of a longer text."""
LOCAL_BATCH = 8
"""Few, because a query waits behind them."""
ENDPOINT_BATCH = 32
BATCH_S = 120
LOAD_S = 3_600
"""For a local model to be downloaded and loaded."""
IDLE_S = 1_800
"""After this long unused, the local model's process ends and the vectors leave Mind's memory."""
SETTLE_S = 0.5
"""Between a commit and the look for texts without a vector."""
RETRY_S = (1, 300)
"""The first and the longest wait after a failure."""
REST_S = 30
"""After a failure, searches go straight to words for this long."""
BACKGROUND_SHARE = 0.5
"""Of the daily budget. Past it indexing waits, so that it cannot leave turns with nothing."""
DIMENSIONS = 8_192
ANSWER_BYTES = 16 * 2**20
PROBLEM_CHARS = 500
KEPT_QUERIES = 256
SHELF_ROWS = 2_000
"""Vectors for one read."""
SHELF_BLOCKS = 256
FEW_WAITING = 20
"""Texts that were just added and have no vector are not worth a remark."""
