"""What can be wrong with a pack."""

from collections.abc import Iterable
from difflib import get_close_matches

from halfpi_core._errors import HalfPiError


class PackError(HalfPiError):
    """A pack's files, or the values given to it, cannot be used."""


def quoted(value: object) -> str:
    """Someone's value for a message: short, and with control characters spelled out."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "…")


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that says what could have been meant."""
    names = {name.lower(): name for name in known}
    if near := get_close_matches(word[:100].lower(), names, 1):
        return f"Did you mean {names[near[0]]}?"
    return f"Expected one of: {', '.join(names.values())}." if names else "There are none."
