"""The bounds of an import. docs/limits.md states them."""

FILE_BYTES = 16 * 1024 * 1024
NOTES_CHARS = 500_000
"""In a file that is not an export."""
MEMORIES = 20_000
TEXT_CHARS = 2000
"""What Mind takes in one memory. A longer item is taken apart where it has a list of its own."""
NESTING = 40
"""Of lists in notes, where each counts twice."""
WRAPPED_LINE_CHARS = range(55, 131)
"""The widths at which people wrap a paragraph."""
NAMED_FAILURES = 20
