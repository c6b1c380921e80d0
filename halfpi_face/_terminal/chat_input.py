"""The plain chat's lines, from a keyboard or a pipe."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from halfpi_core import HalfPiError, private_folder
from halfpi_face._limits import HISTORY_LINES, STDIN_BYTES
from halfpi_face._terminal.piped import as_text


def piped_lines() -> Iterator[str]:
    while sys.stdin is not None and (data := sys.stdin.buffer.readline(STDIN_BYTES + 1)):
        if len(data) > STDIN_BYTES:
            raise HalfPiError(f"A line of the input is longer than {STDIN_BYTES:,} bytes.")
        if line := as_text(data).strip():
            yield line


def typed_lines() -> Iterator[str]:
    if reconfigure := getattr(sys.stdin, "reconfigure", None):
        reconfigure(errors="surrogateescape")
    with _line_editing():
        while True:
            try:
                if line := input("\n> ").strip():
                    yield line
            except KeyboardInterrupt:
                print("\n(Ctrl-D or /quit leaves.)")
            except EOFError:
                print()
                return


@contextmanager
def _line_editing() -> Iterator[None]:
    """Editing keys, and a history that is kept in the Face's folder, where this Python has them."""
    try:
        import readline
    except ImportError:
        yield
        return
    history = private_folder("face") / "history"
    if "libedit" not in (readline.__doc__ or ""):
        readline.parse_and_bind("set enable-bracketed-paste on")  # pasted lines are one request
    readline.set_history_length(HISTORY_LINES)
    with suppress(OSError):
        readline.read_history_file(history)
    try:
        yield
    finally:
        with suppress(OSError):
            history.touch(0o600)
            readline.write_history_file(history)
