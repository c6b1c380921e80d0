"""A copy at a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from halfpi_core import counted
from halfpi_core.console import printable, warn
from halfpi_face._copy.records import Copied, CopyState


@contextmanager
def progress() -> Iterator[Callable[[CopyState], None]]:
    """Says why a copy waits, and draws a bar if stderr is a terminal."""
    said = ""

    def explain(state: CopyState) -> None:
        nonlocal said
        if state.waiting and state.waiting != said:
            warn(state.waiting)
        said = state.waiting

    if not sys.stderr.isatty():
        yield explain
        return

    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

    columns = ("{task.description}", BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        reading, copying = bar.add_task("Reading", total=None), bar.add_task("Copying", total=None, visible=False)

        def draw(state: CopyState) -> None:
            explain(state)
            begun = state.stage == "copying"
            bar.update(reading, visible=not begun)
            bar.update(copying, visible=begun)
            bar.update(copying if begun else reading, completed=state.done, total=state.total or None)

        yield draw


def sentence(copied: Copied) -> str:
    counts = ((copied.files, "file"), (copied.folders, "folder"), (copied.links, "link"), (copied.size, "byte"))
    *entries, size = (counted(n, noun) for n, noun in counts if n or noun == "byte")
    path = "the workspace" if copied.path == "." else printable(copied.path, one_line=True)
    return f"Copied {', '.join(entries)} ({size}) to {path}. SHA-256 {copied.sha256[:12]}… checked; turn {copied.turn}."
