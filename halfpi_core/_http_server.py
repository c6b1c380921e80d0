"""uvicorn inside a process that has more to do."""

from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn


class HttpServer(uvicorn.Server):
    """It leaves the signals alone, since the process decides when to stop. Set `should_exit` then."""

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield
