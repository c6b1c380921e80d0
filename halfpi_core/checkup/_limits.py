"""The numbers of `doctor`."""

PROBE_S = 20
MODELS_S = 75
"""Somewhat more than Mind gives its models."""
DISK_FULL_BYTES = 100 << 20
DISK_LOW_BYTES = 1 << 30
