"""What a command inherits from its keeper, and a `host` command can change there, as with `renice -p $PPID`."""

import os
import resource
import sys

import psutil

_LIMITS = [number for name, number in vars(resource).items() if name.startswith("RLIMIT_")]
_FILES = ("/proc/self/oom_score_adj", "/proc/self/cgroup")


def inheritance() -> list[object] | None:
    """Good only for comparing. None if it cannot be told."""
    if sys.platform != "linux":
        return None
    try:
        scheduling = os.getpriority(os.PRIO_PROCESS, 0), os.sched_getscheduler(0), os.sched_getaffinity(0)
        return [scheduling, psutil.Process().ionice(), *map(resource.getrlimit, _LIMITS), *map(_read, _FILES)]
    except (OSError, psutil.Error):
        return None


def _read(path: str) -> bytes:
    file = os.open(path, os.O_RDONLY)
    try:
        return os.read(file, 4096)
    finally:
        os.close(file)
