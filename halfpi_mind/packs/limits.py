"""What bounds packs on Mind."""

PACKS = 500
SKIPS_KEPT = 100
"""For each pack."""
SKIP_REASON_CHARS = 1000
BUNDLES_CACHED = 16
MANIFESTS_CACHED = 2048
