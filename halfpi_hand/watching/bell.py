"""The system's notifications, as a sign that it is time to look."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from halfpi_hand.watching import limits

log = logging.getLogger(__name__)


class Bell:
    """Each folder is named to the system by itself, since a recursive watch follows links and enters every folder."""

    def __init__(self, pack: str) -> None:
        self.rung = asyncio.Event()
        self._pack = pack
        self._folders: dict[Path, int] = {}
        self._stop = threading.Event()
        self._armed, self._again_at, self._warned = False, 0.0, False

    @property
    def patience_s(self) -> float:
        """How long to go without a look."""
        return limits.CHECK_S if self._armed else limits.POLL_S

    def cover(self, root: Path, stamps: dict[str, int]) -> None:
        """Listen to just these folders. It rings once it does, since something may have changed meanwhile."""
        folders = {root / path: stamp for path, stamp in stamps.items()}
        if (self._armed and folders == self._folders) or time.monotonic() < self._again_at:
            return
        self.close()
        self._folders, self._stop = folders, threading.Event()
        if len(folders) > limits.NOTIFYING_FOLDERS:
            self._give_up(f"there are over {limits.NOTIFYING_FOLDERS:,} folders")
        else:
            self._armed = True
            arguments = asyncio.get_running_loop(), list(folders), self._stop
            threading.Thread(target=self._listen, args=arguments, name="watch").start()

    def close(self) -> None:
        """Its thread ends within a step."""
        self._stop.set()
        self._armed = False

    def _listen(self, loop: asyncio.AbstractEventLoop, folders: list[Path], stop: threading.Event) -> None:
        def tell(news: Callable[[], None]) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(lambda: None if stop.is_set() else news())

        armed = False
        try:
            for changed in _notifications(folders, stop):
                if changed or not armed:
                    tell(self.rung.set)
                armed = True
        except Exception as error:
            passing = isinstance(error, FileNotFoundError) or (armed and "decode" in str(error))
            cause = "" if passing else str(error)  # a folder has just gone, or a file's name is not UTF-8
            tell(lambda: self._give_up(cause))

    def _give_up(self, cause: str) -> None:
        self._armed, self._again_at = False, time.monotonic() + (limits.REARM_S if cause else limits.POLL_S)
        self.rung.set()
        if cause and not self._warned:
            self._warned = True
            log.warning(
                "The files of pack %s are looked at every %.0f s, without notifications: %s. On Linux, the limits are"
                " the sysctls fs.inotify.max_user_watches and fs.inotify.max_user_instances.",
                *(self._pack, limits.POLL_S, cause),
            )


def _notifications(folders: list[Path], stop: threading.Event) -> Iterator[bool]:
    import watchfiles

    logging.getLogger("watchfiles").setLevel(logging.WARNING)
    steps = watchfiles.watch(
        *folders,
        watch_filter=None,
        debounce=limits.STEP_MS,
        step=limits.STEP_MS,
        stop_event=stop,
        rust_timeout=limits.STEP_MS,
        yield_on_timeout=True,
        force_polling=False,
        recursive=False,
        ignore_permission_denied=False,  # or it would hide that the system is at its limit
    )
    return map(bool, steps)
