"""The bounds of Mind's web tools. Those of one request are in `halfpi_core.fetching`."""

FETCHES_AT_ONCE = 8
EXTRACTIONS_AT_ONCE = 2
PART_CHARS = 16_000
KEPT_PAGES = 8
KEPT_PAGE_S = 600.0

QUERY_CHARS = 400
RESULTS = 8
TITLE_CHARS = 200
SNIPPET_CHARS = 400
QUOTE_CHARS = 300
"""Of what a server says about an error."""
