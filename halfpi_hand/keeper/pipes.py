"""The keeper's ends of a command's stdin, stdout and stderr."""

import os
import struct
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from halfpi_hand import limits
from halfpi_hand.agents.limits import NOTES_BYTES
from halfpi_hand.keeper.log import LogWriter
from halfpi_hand.keeper.protocol import End, Request, Streams
from halfpi_hand.keeper.spool import Spool
from halfpi_hand.masking.stream import Masker
from halfpi_hand.raw.channel import Channels

_LAST_READS = 16
_FRAME = struct.Struct("!BI")
"""Before each piece of raw output: 1 for stdout or 2 for stderr, and its length."""


class Pipes:
    """Stdout and stderr share one pipe, which is masked and logged. The only input is the request's own."""

    def __init__(self, request: Request, log: LogWriter) -> None:
        self._request, self._log = request, log
        self._maskers: dict[int, Masker] = {}  # one for each pipe, or the other's output could split a secret
        self.open: list[int] = []
        """Our ends of the output pipes that have not reached their end."""
        self.theirs = self._connect()

    @property
    def progress(self) -> int:
        """It grows whenever there is something to tell the daemon."""
        return self._log.size

    def wanted(self) -> tuple[list[int], list[int]]:
        """The descriptors to wait on, for reading and for writing."""
        return self.open, []

    def serve(self, ready: Collection[int]) -> None:
        for pipe in [pipe for pipe in self.open if pipe in ready]:
            self._read(pipe)

    def finish(self) -> None:
        """Take what is left, once the command's processes are gone."""
        for pipe, masker in self._maskers.items():
            for _ in range(_LAST_READS):  # bounded, since a stranger may have been handed the pipe
                if not self._read(pipe):
                    break
            self._log.write(masker.feed(b"", final=True))

    def _connect(self) -> Streams:
        output = self._new_output()
        text = self._request.stdin
        return Streams(_nameless_file(text.encode()) if text else os.open(os.devnull, os.O_RDONLY), output, output)

    def _new_output(self) -> int:
        ours, theirs = os.pipe()
        os.set_blocking(ours, False)
        self.open.append(ours)
        self._maskers[ours] = Masker(self._request.secrets, self._request.mask)
        return theirs

    def _read(self, pipe: int) -> bytes:
        try:
            chunk = os.read(pipe, limits.READ_BYTES)
        except BlockingIOError:
            return b""
        if chunk:
            self._take(pipe, chunk)
        elif pipe in self.open:
            self.open.remove(pipe)
        return chunk

    def _take(self, pipe: int, chunk: bytes) -> None:
        self._log.write(self._maskers[pipe].feed(chunk))


class RawPipes(Pipes):
    """The output also goes, as it is, to a channel. While that is full nothing is read, so the command waits."""

    def __init__(self, request: Request, log: LogWriter) -> None:
        self._channels = Channels(Path(request.spool))
        self._unwritten, self._written = b"", 0
        self._input: int | None = None
        self._unfed, self._fed = b"", 0
        super().__init__(request, log)
        self._numbers = {pipe: number for number, pipe in enumerate(self.open, 1)}

    @property
    def progress(self) -> int:
        return self._log.size + self._written + self._fed

    def wanted(self) -> tuple[list[int], list[int]]:
        self._flush()
        self._fetch_input()
        readers = self.open if not self._unwritten and self._channels.output.has_room() else []
        return readers, [] if self._input is None or not self._unfed else [self._input]

    def serve(self, ready: Collection[int]) -> None:
        super().serve(ready)
        if self._input is not None and self._input in ready:
            try:
                count = os.write(self._input, self._unfed)
            except BlockingIOError:
                return
            except BrokenPipeError:
                self._close_input()
                return
            self._unfed, self._fed = self._unfed[count:], self._fed + count

    def finish(self) -> None:
        """The channel is closed only if it got everything, so that a reader can tell."""
        super().finish()
        self._close_input()
        self._flush()
        if not self._unwritten:
            with suppress(OSError):
                self._channels.output.close(self._written)

    def _connect(self) -> Streams:
        if self._channels.input.folder.exists():
            theirs, self._input = os.pipe()
            os.set_blocking(self._input, False)
        else:
            theirs = os.open(os.devnull, os.O_RDONLY)  # some programs search an empty pipe instead of their folder
        return Streams(theirs, self._new_output(), self._new_output())

    def _take(self, pipe: int, chunk: bytes) -> None:
        super()._take(pipe, chunk)
        self._unwritten += _FRAME.pack(self._numbers[pipe], len(chunk)) + chunk
        self._flush()

    def _flush(self) -> None:
        with suppress(OSError):  # a full disk: the next round tries again
            try:
                while self._unwritten:
                    count = self._channels.output.write(self._written, self._unwritten)
                    self._unwritten, self._written = self._unwritten[count:], self._written + count
            except FileNotFoundError:  # nobody wants it any more
                self._unwritten = b""

    def _fetch_input(self) -> None:
        if self._input is None or self._unfed:
            return
        channel = self._channels.input
        channel.release(self._fed)
        self._unfed = channel.read(self._fed, limits.READ_BYTES)
        if channel.ends_at(self._fed):
            self._close_input()

    def _close_input(self) -> None:
        if self._input is not None:
            os.close(self._input)
            self._input = None
            self._channels.input.remove()


class DriverPipes(RawPipes):
    """Stdout goes to the spool's notes, and only stderr to the log. Past the notes' limit, the driver is ended."""

    def _take(self, pipe: int, chunk: bytes) -> None:
        if self._numbers[pipe] == 2:
            Pipes._take(self, pipe, chunk)
        elif self._written < NOTES_BYTES:
            self._unwritten += chunk
            self._flush()
        else:
            Spool(Path(self._request.spool)).cancel(End.CANCELLED)

    def _flush(self) -> None:
        if not self._unwritten:
            return
        with suppress(OSError), Spool(Path(self._request.spool)).notes.open("ab", buffering=0) as file:
            while self._unwritten:  # on a full disk, the next round tries again
                count = file.write(self._unwritten)
                self._unwritten, self._written = self._unwritten[count:], self._written + count


def _nameless_file(data: bytes) -> int:
    """Unlike a pipe, it needs no feeding. On Linux it never reaches the disk."""
    from tempfile import TemporaryFile

    with os.fdopen(os.memfd_create("stdin"), "w+b") if hasattr(os, "memfd_create") else TemporaryFile() as file:
        file.write(data)
        file.flush()
        os.lseek(file.fileno(), 0, os.SEEK_SET)
        return os.dup(file.fileno())


def pipes_for(request: Request, log: LogWriter) -> Pipes:
    return (DriverPipes if request.notes else RawPipes if request.raw else Pipes)(request, log)
