"""What bounds packs in chat. docs/limits.md states these."""

MATCHED_CHARS = 4000
"""The start of a message that intents are tried on."""
PATTERN_S = 0.1
"""Of processor time."""
MATCHING_S = 5.0
OFFERS = 3
"""In one turn."""
OFFER_CHARS = 2000
RESULT_WAIT_S = 600.0
RESULT_LOOK_S = 0.1

DRAFT_PROMPT_CHARS = 4000
DRAFT_COMMANDS = 20
FIRINGS_SHOWN = 3
