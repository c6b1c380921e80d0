"""What bounds the catalogues on Mind."""

CATALOGUES = 50
STOCK_BYTES = 1024**3
STOCK_PACKS = 10_000
"""These two are of all catalogues together."""
UNLISTED_S = 3600
"""How long an uploaded pack waits for its catalogue."""
DESCRIPTION_CHARS = 500
TAGS = 10
WORD_CHARS = 60
"""These three cut a listing. The last is for its version, type, author and each tag."""
