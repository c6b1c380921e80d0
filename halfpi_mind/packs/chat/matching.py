"""Which intents a message matches."""

import asyncio
import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from halfpi_mind.packs.chat import limits

_SCRIPT = (sys.executable, "-ISXutf8", "-Wignore", str(Path(__file__).with_name("_match.py")))


async def verdicts(patterns: Sequence[str], texts: Sequence[str]) -> list[str]:
    """`yes`, `no` or `slow` for each pattern that there was time for. Cancelling kills the child. Raises `OSError`."""
    task = json.dumps([patterns, [text[: limits.MATCHED_CHARS] for text in texts], limits.PATTERN_S]).encode()
    pipe, found = asyncio.subprocess.PIPE, []
    child = await asyncio.create_subprocess_exec(*_SCRIPT, stdin=pipe, stdout=pipe, cwd="/", env={})
    assert child.stdin and child.stdout
    try:
        child.stdin.write(task)
        child.stdin.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(limits.MATCHING_S):
                async for line in child.stdout:
                    found.append(line.decode().strip())
                await child.wait()
    finally:
        if child.returncode is None:
            with suppress(ProcessLookupError):
                child.kill()
            await child.wait()
    return found
