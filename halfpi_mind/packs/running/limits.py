"""What bounds one pack run, besides its manifest."""

DETAIL_CHARS = 500
CLOCK_NOTED_EVERY_S = 10
"""So much of a run's working time, at most, is forgotten when Mind is killed."""
DATA_SHARE = 0.4
"""Of the model's context window: what the trigger's data and the prepare steps' texts may take together."""
DATA_TOKENS = 50_000
APPROVAL_DATA_CHARS = 2000
FAILURE_CHARS = 4000
PREPARED_IMAGES = 4

STATE_KEYS = 1000
STATE_KEY_CHARS = 200
STATE_VALUE_CHARS = 50_000
STATE_CHARS = 1_000_000

TIMELINE_ENTRIES = 200
"""Of each sort."""
TIMELINE_TEXT_CHARS = 300
TIMELINE_DEFAULT_S = 86_400
