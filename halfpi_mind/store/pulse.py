"""A mark that moves whenever something that a Face shows may have changed."""

import asyncio
import secrets


class Pulse:
    def __init__(self) -> None:
        self._mark = secrets.randbits(52)  # no mark of an earlier process is current, whatever the clock has done
        self._next = asyncio.Event()

    def beat(self) -> None:
        self._mark += 1
        self._next.set()
        self._next = asyncio.Event()

    async def past(self, mark: int | None) -> int:
        """The current mark, once it is another than that one."""
        if mark == self._mark:
            await self._next.wait()
        return self._mark

    async def wait(self, mark: int, most_s: float | None) -> bool:
        """Until the mark is another than that one, or that time is up. Says whether it moved in time."""
        try:
            async with asyncio.timeout(most_s):
                await self.past(mark)
        except TimeoutError:
            return False
        return True
