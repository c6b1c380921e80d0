"""Showing a pack's rights, and asking for them."""

import sys
from typing import Annotated

import typer

from gateway_core.wire import PackReview
from halfpi_core import HalfPiError
from halfpi_core.console import printable, warn
from halfpi_face._client.pack_keys import PackGrant

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Grant the rights without being asked.")]


def ask_for_all(review: PackReview, *, yes: bool, as_json: bool) -> None:
    """Without a terminal, the typed command is consent."""
    marked = {line: f"{line} (new)" if line in review.more else line for line in (*review.rights, *review.more)}
    _show(review, "asks for these rights", tuple(marked.values()), as_json)
    if not yes and sys.stdin.isatty():
        _ask(review.name)


def ask_for_more(review: PackReview, *, yes: bool, as_json: bool) -> None:
    """Only a person at a terminal, or `--yes`, widens a grant."""
    _show(review, "asks for more than it has", review.more, as_json)
    if review.more and not yes:
        if not sys.stdin.isatty():
            raise HalfPiError(f"{review.name} is unchanged.", "To grant that, run this again with --yes.")
        _ask(review.name)


def ask_to_sign(grant: PackGrant, *, yes: bool, as_json: bool) -> None:
    """What came from Mind alone is signed only by a person at a terminal, or with `--yes`."""
    lines = [f"{grant.name} ({grant.digest[:12]}) would be signed with these rights:"]
    lines += [f"  {line}" for line in grant.rights]
    _print([*lines, f"For: {', '.join(f'{hand.name}:{scope.workspace}' for hand, scope in grant.places)}"], as_json)
    if not grant.vouched:
        warn(
            "Its files, mode or place were not given on this Face, so they are on Mind's word. "
            f"`halfpi pack check PATH` on a copy that you trust should show the digest {grant.digest}."
        )
    if not yes and sys.stdin.isatty():
        _ask(grant.name)
    elif not (yes or grant.vouched):
        raise HalfPiError("Nothing was signed.", "To sign that, run this again with --yes.")


def _show(review: PackReview, heading: str, rights: tuple[str, ...], as_json: bool) -> None:
    for warning in review.warnings:
        warn(f"Warning: {printable(warning, one_line=True)}")
    lines = []
    if review.installed and review.changed_files:
        lines.append(f"Changed files: {', '.join(review.changed_files)}")
    if rights:
        lines.append(f"{review.name} {review.version}".strip() + f" ({review.digest[:12]}) {heading}:")
        lines += [f"  {line}" for line in rights]
    _print(lines, as_json)


def _print(lines: list[str], as_json: bool) -> None:
    asked_elsewhere = sys.stdin.isatty() and not sys.stdout.isatty()
    for line in lines:
        print(printable(line, one_line=True), file=sys.stderr if as_json or asked_elsewhere else sys.stdout, flush=True)


def _ask(name: str) -> None:
    print("Grant them? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.buffer.readline(100).strip().lower() not in (b"y", b"yes"):
        raise HalfPiError(f"Nothing was granted to {name}.")
