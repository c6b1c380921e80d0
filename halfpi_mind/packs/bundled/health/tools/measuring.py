"""The tool `measure`: one Hand's readings."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from halfpi_core.packkit import Call, Result

from . import limits, sight
from .backups import backup_age
from .readings import Reading
from .settings import Settings, settings_for

_SYSTEM_DISK = "/etc"
"""Stands for `/`, which may be the sandbox's own."""


def measure(call: Call) -> Result:
    readings = list(_readings(settings_for(call.settings, call.run["device"])))
    text = "\n".join(f"{reading.name}: {reading.text}" for reading in readings)
    return Result(text or "Every check is skipped.", data=[asdict(reading) for reading in readings])


def _readings(settings: Settings) -> Iterator[Reading]:
    yield from (reading for reading in disks(settings) if settings.wants(reading.name.partition(" ")[0]))
    if settings.wants("memory"):
        memory = psutil.virtual_memory()
        yield _share("memory", memory.percent, f"{_size(memory.available)} free", settings.memory_percent, spiky=True)
    if settings.wants("load"):
        cores, load, limit = os.cpu_count() or 1, os.getloadavg()[1], settings.load_per_core
        text = f"{load:.2f} on {cores} core{'s' * (cores != 1)} (limit {limit * cores:g})"
        yield Reading("load", text, load / cores, limit, limit * limits.RECOVERY_LOAD_SHARE, spiky=True)
    if settings.wants("service") and settings.services:
        yield from services(settings.services)
    if settings.wants("backup"):
        yield from (backup_age(pattern, settings.backup_hours) for pattern in dict.fromkeys(settings.backups))


def disks(settings: Settings) -> Iterator[Reading]:
    """Percentages are df's: what is reserved for root does not count, and they are rounded up."""
    seen = set()
    for given in sorted(dict.fromkeys(settings.disks), key=lambda given: given == "."):
        path = sight.located(_SYSTEM_DISK if given == "/" else given)
        name = "of the workspace" if given == "." else given
        if not sight.is_real(path):
            advice = "An empty folder on that disk does too, if you name it in disks."
            yield Reading(f"disk {name}", f"{sight.out_of_sight(path)} {advice}")
            continue
        try:
            device, usage = path.stat().st_dev, os.statvfs(path)
        except OSError as error:
            yield Reading(f"disk {name}", f"{path}: {error.strerror}. Mount it, or take it out of disks.")
            continue
        if given == "." and device in seen:
            continue
        seen.add(device)
        used, free = usage.f_blocks - usage.f_bfree, usage.f_bavail
        if not used + free:
            yield Reading(f"disk {name}", f"Its file system gives no size. Take {given} out of disks.")
            continue
        left = f"{_size(free * usage.f_frsize)} free"
        yield _share(f"disk {name}", 100 * used / (used + free), left, settings.disk_percent)
        if usage.f_files:  # btrfs and FAT have no fixed number
            share = 100 * (usage.f_files - usage.f_ffree) / usage.f_files
            yield _share(f"inodes {name}", share, f"{usage.f_ffree:,} free", settings.inode_percent)


def services(names: list[str]) -> Iterator[Reading]:
    """By their processes, since no sandbox lets a program ask systemd."""
    blind = None
    if not sight.sees_processes():
        blind = "The sandbox hides other processes. Set inspect = true in hand.toml."
    elif 1 not in psutil.pids():
        blind = "The system hides other users' processes (hidepid). Add the Hand's user to the gid of /proc."
    running = set() if blind else set(_running())
    for name in dict.fromkeys(names):
        if blind:
            yield Reading(f"service {name}", blind)
        else:
            yield Reading(f"service {name}", "running" if name in running else "not running", name not in running)


def _running() -> Iterator[str]:
    """Each live process's name, program and systemd units."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.status() == psutil.STATUS_ZOMBIE:
                continue
            yield process.name()
            yield from (Path(program).name for program in process.cmdline()[:1])
            yield from units_in(Path(f"/proc/{process.pid}/cgroup").read_text(errors="replace"))


def units_in(cgroups: str) -> set[str]:
    return {part for line in cgroups.splitlines() for part in line.split("/") if part.endswith(".service")}


def _share(name: str, percent: float, left: str, limit: float, *, spiky: bool = False) -> Reading:
    recovery = max(limit - limits.RECOVERY_POINTS, limit / 2)
    whole = math.ceil(percent)
    return Reading(name, f"{whole}% used, {left} (limit {limit:g}%)", whole, limit, recovery, spiky)


def _size(count: int) -> str:
    return f"{count / 2**30:,.1f} GiB" if count >= 2**30 else f"{count / 2**20:.0f} MiB"
