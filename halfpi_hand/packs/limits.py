"""The bounds on packs on a Hand. docs/limits.md lists them."""

_MIB = 1024 * 1024

PACKS = 1000
FETCH_CHECK_S = 0.2
RESULT_BYTES = 4 * _MIB
DATA_BYTES = 1 * _MIB
DATA_DEPTH = 64
FINAL_TEXT_CHARS = 200_000
IMAGES = 2
IMAGE_BYTES = 5 * _MIB
MASKED_SECRETS = 256
"""For each pack, the newest first. Replaced values count, since a file or a running tool may still have them."""
OUTPUT_RUNS = 1000
OUTPUT_BYTES = 10 * 1024 * _MIB
"""These two are for each pack. The newest run's files stay whatever their size."""
HELD_IDS = 20_000
RELEASE_RETRY_S = 1.0
PRODUCED_ENTRIES = 10_000
"""How many of an output folder's entries are looked at for its list."""
PRODUCED_DEPTH = 32
PRODUCED_LISTING_BYTES = 2 * _MIB
PRODUCED_PIECE_BYTES = 3 * _MIB
"""In base64, it fills an outcome's `data`."""
