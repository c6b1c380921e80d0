"""What bounds the pack. docs/limits.md repeats these."""

POST_WEIGHT = 280
LINK_WEIGHT = 23
POST_CHARS = 4000
"""Before weighing, which long links make smaller."""
THREAD_POSTS = 25

REQUEST_S = 30.0
ANSWER_BYTES = 4 << 20
SETTLE_S = 600
"""A post that is not among the account's own so long after its request ended was never published."""
CLOCK_SLACK_S = 3600
"""The search for a post begins so long before its request, since X's clock is not ours."""
UNFINISHED_S = 3 * 86_400
"""How long an unfinished thread is offered again."""
DEFAULT_WAIT_S = 900
"""After a 429 that names no time."""
LONGEST_WAIT_S = 25 * 3600

PAGE_POSTS = 100
PAGES = 10
FIRST_MENTIONS = 20
REPORTED_MENTIONS = 200
QUOTED_CHARS = 600
MEASURED_POSTS = 10
