"""The numbers of Mind's checks."""

STORE_S = 5
MODEL_S = 60
MODEL_REPLY_TOKENS = 256
INTEGRITY_S = 15
