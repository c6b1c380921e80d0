"""What the three commands share: text that is safe to print, and the one place that prints errors."""

import gc
import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from pydantic_core import to_jsonable_python

from gateway_core import GatewayError, is_loopback, wire
from halfpi_core._errors import HalfPiError
from halfpi_core._qr import qr_rows
from halfpi_core._web import pairing_link

__all__ = [
    "link_notes",
    "print_devices",
    "print_invitation",
    "print_json",
    "print_link",
    "print_table",
    "printable",
    "qr_rows",
    "run_command",
    "warn",
]

_YOUNG_OBJECTS = 20_000
"""Between collections. Importing makes many objects and no garbage."""
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f"  # controls
    "\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"  # direction and separators
    "\ud800-\udfff\U000e0000-\U000e007f]"  # surrogates, and tags: an invisible copy of ASCII
)


def printable(text: str, *, one_line: bool = False) -> str:
    """The text with control and direction-changing characters spelled out, so that it cannot drive a terminal."""
    shown = _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return shown.replace("\n", "\\n").replace("\t", "\\t") if one_line else shown


def print_json(value: object) -> None:
    """One line of JSON, in which the characters that could drive a terminal are escaped."""
    text = json.dumps(to_jsonable_python(value), ensure_ascii=not (sys.stdout.encoding or "").lower().startswith("utf"))
    print(_UNSAFE.sub(lambda match: json.dumps(match[0])[1:-1], text), flush=True)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]], empty: str) -> None:
    """Aligned columns, one row a line; or, with no rows, the sentence `empty`."""
    from rich.cells import cell_len

    if not rows:
        print(empty)
        return
    lines = [["" if cell is None else printable(str(cell), one_line=True) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(c + " " * (width - cell_len(c)) for c, width in zip(line, widths, strict=True)).rstrip())


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_devices(devices: Sequence["wire.DeviceInfo"]) -> None:
    rows = [
        (d.name, d.kind, d.role if d.kind == "face" else "", "online" if d.online else "offline", d.version)
        for d in devices
    ]
    print_table(("NAME", "KIND", "ROLE", "STATE", "VERSION"), rows, "No devices yet. Add one with `invite`.")


def print_invitation(invitation: "wire.Invitation", *, as_json: bool) -> None:
    link = pairing_link(invitation.web_url, invitation.ticket) if invitation.web_url else None
    if as_json:
        print_json(invitation.model_dump(mode="json") | ({"link": link} if link else {}))
    else:
        minutes = round(invitation.expires_in_s / 60)
        if link:
            print_link(link, invitation.expires_in_s)
            print(printable(f"\nOr, for a terminal on {invitation.name}, paste this line:\n"))
        else:
            print(printable(f"On {invitation.name}, paste this line. It works once, within {minutes} minutes:\n"))
        print(printable(f"  {invitation.command}\n"))
        print(printable("\n".join(invitation.install)))
    for warning in invitation.warnings:
        warn(f"Warning: {warning}")


def link_notes(link: str, expires_in_s: float) -> list[str]:
    """What to say beside a pairing link."""
    notes = [f"Open this link in a browser. It works once, within {round(expires_in_s / 60)} minutes."]
    if is_loopback(link):
        notes.append("It opens only on the web Face's machine. A phone needs HTTPS: see docs/phone.md.")
    return notes


def print_link(link: str, expires_in_s: float) -> None:
    """A pairing link, under its QR code where a terminal can show that."""
    if sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and sys.stdout.encoding.lower().startswith("utf"):
        rows = qr_rows(link)
        if len(rows[0]) <= shutil.get_terminal_size().columns:
            print("\n".join(f"\x1b[38;5;16;48;5;231m{row}\x1b[0m" for row in rows), end="\n\n")
        else:
            print(f"For a QR code, widen this window to {len(rows[0])} columns and try again.\n")
    print(*link_notes(link, expires_in_s), f"\n  {printable(link, one_line=True)}", sep="\n")


def run_command(command: Callable[[], object]) -> NoReturn:
    """Run a command-line program. An error becomes its cause and the next step on stderr, and a non-zero exit."""
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or it looks through every installed package
    gc.set_threshold(_YOUNG_OBJECTS)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller; this also keeps a socket from taking its number
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        try:
            command()
        finally:
            gc.freeze()  # or the interpreter spends a tenth of a short command's time on taking its classes apart
            sys.stdout.flush()  # here, where a failure can still be handled
    except (Exception, KeyboardInterrupt) as error:
        if (status := _report(error)) is None:
            raise
        sys.exit(status)
    sys.exit(0)


def _report(error: BaseException) -> int | None:
    """Print an error and give the exit status; or None for a bug, which keeps its traceback."""
    if isinstance(error, BaseExceptionGroup):
        statuses = [_report(inner) for inner in error.exceptions]
        return None if None in statuses else statuses[0]
    if isinstance(error, KeyboardInterrupt):
        return 130
    if isinstance(error, BrokenPipeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        return 141
    if isinstance(error, HalfPiError | GatewayError | OSError):
        warn(f"Error: {error}\n{getattr(error, 'advice', '')}".strip())
        return 1
    return None
