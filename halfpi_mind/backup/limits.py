"""The limits of a backup."""

MANIFEST_BYTES = 256 * 1024
FILES = 256
SMALL_FILE_BYTES = 4 * 1024 * 1024
"""Of each file but the store."""
NAME_BYTES = 100
"""What a tar header holds without an extension."""
CHUNK_BYTES = 1024 * 1024
SPARE_BYTES = 16 * 1024 * 1024
"""What a restore leaves free on the disk."""
ROWS_AT_ONCE = 32
"""Few, since one row may hold some megabytes of images."""
