"""Waiting on keepers."""

import os
from contextlib import suppress

from tests.gateway.stage import until


async def until_let_go(spool):
    """Until the fork server knows that this run's keeper has exited, or waits for another run."""
    news = os.open(spool.news, os.O_RDONLY | os.O_NONBLOCK)

    def has_no_writer():
        with suppress(BlockingIOError):
            return not os.read(news, 4096)
        return False

    try:
        await until(has_no_writer)
    finally:
        os.close(news)
