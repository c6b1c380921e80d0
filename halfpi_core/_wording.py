"""Numbers and long texts in a sentence."""


def counted(number: int, noun: str) -> str:
    """For a noun whose plural ends in s: `1 file`, `1,200 files`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def shortened(text: str, most: int) -> str:
    """At most `most` characters, of which the last is an ellipsis if any were left out."""
    return text if len(text) <= most else f"{text[: most - 1]}…"
