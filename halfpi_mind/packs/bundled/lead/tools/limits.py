"""Every bound of the lead pack."""

CRITERIA = 12
WEIGHT = 100
DIRECTORIES = 20
EXCLUDE_FILE_BYTES = 20 * 1024 * 1024

COMPANIES = 25
TRIES_PER_COMPANY = 3
"""A run visits at most this many sites for each company that it is to judge."""
ADDED_AT_ONCE = 100
CALL_S = 240
"""After this, a call starts on no further site or directory page."""

LIST_PAGES = 50
"""Of one directory, by its `next` links."""
ENTRY_PAGES = 100
"""Fetched in one run, of all directories."""

DELAY_S = 30
"""A site that asks for more between requests is left alone."""
REDIRECTS = 5
ROBOTS_CHARS = 512 * 1024

LINKS = 5000
PAGE_CHARS = 100_000
SHOWN_CHARS = 2000
"""Of one page."""
LINE_CHARS = 500
FACT_CHARS = 300
CONTACTS = 3

QUOTE_MIN_BYTES = 8
"""In UTF-8, so that three Chinese characters are enough."""
QUOTE_CHARS = 400
REASON_CHARS = 400

MEMORY_S = 180 * 86400
"""How long anything but a lead is remembered: a rejection, a redirect, or the links of a directory's entry."""
