"""The one thing that the language model adds to a report."""

import re

from halfpi_core.console import printable
from halfpi_core.packkit import Failure

from . import limits
from .options import listed

_FIGURE = re.compile(r"\d+(?:[.,]\d+)*%?")


def with_comment(text: str, comment: str) -> str:
    """The comment becomes one quoted paragraph of plain text, so it cannot pass for a part of the report."""
    comment = printable(" ".join(comment.split()))
    if len(comment) > limits.COMMENT_CHARS:
        raise Failure("The comment is too long.", f"Call finish again with under {limits.COMMENT_CHARS} characters.")
    if invented := sorted(set(_FIGURE.findall(comment)) - set(_FIGURE.findall(text))):
        raise Failure(f"The report does not have {listed(invented)}.", "Call finish again, with no figures.")
    inert = re.sub(r"([\\*\[\]<>#|])", r"\\\1", comment)
    return f"{text}\n\n> The language model's comment, which is opinion: {inert}" if comment else text
