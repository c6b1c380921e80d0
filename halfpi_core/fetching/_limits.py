"""Every bound on fetching a page."""

URL_CHARS = 8000
"""Once percent-encoded."""
HOST_CHARS = 254
URLS_PER_TEXT = 2000
"""How many of one message's or one result's URLs can be fetched unasked."""

REQUEST_TIME_S = 30.0
"""From the first lookup to the last byte, redirects included."""
CONNECT_TIME_S = 5.0
"""For each address that is tried."""
ADDRESSES_PER_FAMILY = 2
REDIRECTS = 10
BODY_BYTES = 5 * 1024 * 1024
"""Before decompression, and also after it."""
PROXY_ANSWER_BYTES = 16 * 1024
CHARSET_SCAN_BYTES = 8192

EXTRACTION_TIME_S = 20
MAIN_TEXT_MIN_CHARS = 500
MAIN_TEXT_MIN_SHARE = 0.1
"""Below either, what was taken for a page's main text is distrusted, and all of its text is used."""
TEXT_CHARS = 2_000_000
LINKS = 5000

QUOTE_CHARS = 300
"""Of what a library says about an error."""
