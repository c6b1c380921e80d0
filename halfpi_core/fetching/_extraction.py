"""Getting the readable text out of a page's HTML, in bounded time."""

import asyncio
import os
import sys
from contextlib import suppress

from halfpi_core._errors import ToolFailed
from halfpi_core.fetching import _limits as limits
from halfpi_core.fetching._urls import Url


async def extract(page: str, url: Url) -> str:
    """In a child, since a thread cannot be stopped, and a page can be made to take any time or to crash a parser."""
    environment = {"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))}
    pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    for options in ((), ("--whole",)):
        command = (sys.executable, "-P", "-m", "halfpi_core.fetching._readable", *options)
        child = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=nowhere, env=environment)
        try:
            async with asyncio.timeout(limits.EXTRACTION_TIME_S):
                output, _ = await child.communicate(f"{url}\n{page}".encode(errors="replace"))
            if child.returncode == 0:
                return output.decode()
        except TimeoutError:
            continue
        finally:
            if child.returncode is None:
                with suppress(ProcessLookupError):
                    child.kill()
            await child.wait()
    raise ToolFailed("The page's HTML is too tangled to read.")
