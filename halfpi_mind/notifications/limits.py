"""The fixed limits of notifications. Those that Mind's owner can change are in `settings`."""

TARGETS = 16
WAITING_PER_TARGET = 500
"""Past this, the oldest is given up."""
FINISHED_PER_TARGET = 500
LISTED_PER_TARGET = 10
FAILURE_LISTED_S = 7 * 86_400

GATHER_S = 1
"""How long a notification waits for others that could share its message."""
MESSAGES_PER_WINDOW = 6
WINDOW_S = 60
"""For each target, failed attempts included. What comes faster is put into one message."""
PARTS_PER_MESSAGE = 5
FIRST_RETRY_S = 2
LONGEST_RETRY_S = 900

SOCKET_S = 10
SEND_S = 30
"""For the whole of one attempt."""
CONFIRMED_S = 1
"""Mind's word that it is still the active one counts only if it comes this soon after the question."""

LINE_CHARS = 300
SHORTER_LINE_CHARS = (200, 140, 100, 60)
"""Tried in turn, for a service that takes less than a message has."""
TITLE_MARKUP_CHARS = 20
"""What Apprise may put around a title that it moves into the body."""
NTFY_BYTES, NTFY_JSON_BYTES = 4000, 7000
"""By default, ntfy takes 4 KiB in a message and 8 KiB in a request."""
REASON_CHARS = 400
LONG_S = 86_400
"""The most that `long_s` can be, and so how long it is remembered that somebody looked."""
