"""Whatever a page downloads becomes one of the run's files, within the limits."""

import asyncio
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from playwright.async_api import Download, Error

from halfpi_core.packkit import Failure

from . import files, limits
from .journal import Journal


class Downloads:
    def __init__(self, arriving: Path, output: Path, journal: Journal, masked: Callable[[str], str]) -> None:
        self._arriving, self._output, self._journal, self._masked = arriving, output, journal, masked
        self._tasks: set[asyncio.Task[None]] = set()
        self._kept_bytes = 0
        self.begun = self.kept = 0

    def begin(self, download: Download) -> None:
        self.begun += 1
        self._tasks.add(task := asyncio.create_task(self._keep(download)))
        task.add_done_callback(self._tasks.discard)

    async def finished(self) -> None:
        """Wait for those that have begun."""
        await asyncio.gather(*self._tasks)

    async def _keep(self, download: Download) -> None:
        name = self._masked(download.suggested_filename)
        try:
            source = await self._whole(download)
            path = Path(shutil.move(source, files.new_path(self._output, name)))
        except (Failure, Error, OSError) as error:
            self._journal.note(f"The download {files.safe_name(name)} was not kept. {error}")
            with suppress(Error):
                await download.cancel()
                await download.delete()
        else:
            self.kept += 1
            self._kept_bytes += path.stat().st_size
            self._journal.note(f"Kept the file {files.described(path)}.", always=True)

    async def _whole(self, download: Download) -> Path:
        ended, deadline = asyncio.create_task(download.failure()), time.monotonic() + limits.DOWNLOAD_S
        try:
            while True:
                await asyncio.wait([ended], timeout=limits.POLL_S)
                if self._kept_bytes + self._arrived_bytes() > limits.DOWNLOAD_BYTES:
                    raise Failure(f"A run downloads at most {limits.DOWNLOAD_BYTES:,} bytes.")
                if ended.done():
                    break
                if time.monotonic() > deadline:
                    raise Failure(f"It took over {limits.DOWNLOAD_S} s.")
        finally:
            ended.cancel()
        if ended.result():
            raise Failure("The site did not give the whole file.")
        return await download.path()

    def _arrived_bytes(self) -> int:
        total = 0
        for path in self._arriving.glob("*"):
            with suppress(FileNotFoundError):
                total += path.stat().st_size
        return total
