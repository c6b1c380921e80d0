"""What bounds the fetching of packs."""

GIT_S = 300
"""For each git command."""
GIT_DOWNLOAD_BYTES = 256 * 1024 * 1024
GIT_FILES = 20_000
GIT_FILES_BYTES = 256 * 1024 * 1024
"""These two are of the folder that is taken from the commit."""
GIT_POLL_S = 0.2
GIT_ERROR_CHARS = 600
ADDRESS_CHARS = 2000
METRIC_CHARS = 100
