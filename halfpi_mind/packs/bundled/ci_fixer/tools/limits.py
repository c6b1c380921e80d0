"""The pack's fixed numbers. docs/limits.md lists them."""

FETCH_S = 600
TAIL_BYTES = 1500
NAMES_SHOWN = 20
LABEL_CHARS = 100
