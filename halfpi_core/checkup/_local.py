"""The checks that any part's folder gets."""

import os
import shlex
import shutil
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from gateway_core.wire import Check
from halfpi_core.checkup import _limits as limits
from halfpi_core.checkup._subject import Subject
from halfpi_core.service import Installed, Service
from halfpi_core.supervision import SERVICE_FILE, Part


def check_permissions(subject: Subject, folder: Path) -> Iterator[Check]:
    """Of a part's folder, of the keys in it, and of the home, where the folder could be swapped."""
    if sys.platform == "win32":
        yield subject.skipped("permissions", "They are not checked on Windows.")
        return
    keys = [*folder.glob("*.key"), *(folder / name for name in ("pairing.json", SERVICE_FILE))]
    problems = []
    for path, forbidden in ((folder.parent, 0o022), (folder, 0o077), *((key, 0o077) for key in keys if key.exists())):
        status, quoted = path.stat(), shlex.quote(str(path))
        if status.st_uid not in (os.getuid(), 0 if path == folder.parent else None):
            fix = f"Run this as its owner, or `sudo chown -R {os.getuid()} {quoted}`."
            problems.append(subject.failed("permissions", f"{path} belongs to the user {status.st_uid}.", fix))
        elif status.st_mode & forbidden:
            cause = f"{path} is open to other users ({stat.filemode(status.st_mode)})."
            problems.append(subject.failed("permissions", cause, f"Run `chmod go= {quoted}`."))
    yield from problems or [subject.ok("permissions", f"Only you can read {folder}.")]


def check_disk(subject: Subject, folder: Path) -> Iterator[Check]:
    free = shutil.disk_usage(folder).free
    detail = f"{free / (1 << 30):.1f} GiB are free." if free >= 1 << 30 else f"{free >> 20} MiB are free."
    if free >= limits.DISK_LOW_BYTES:
        yield subject.ok("disk", detail)
    else:
        verdict = subject.failed if free < limits.DISK_FULL_BYTES else subject.warning
        yield verdict("disk", detail, f"Free some space on the disk that holds {folder}.")


def check_process(subject: Subject, part: Part, pid: int | None) -> Iterator[Check]:
    """Whether it runs, and whether its service, if it has one, can start it again."""
    service = Service.of_this_home(part)
    installed, again = Installed.find(service), f"Run `{part.program} install-service` again."
    job = installed and installed.job(service)
    if pid:
        yield subject.ok("process", f"It is running (process {pid}).")
    elif job:
        yield subject.failed("process", "It is not running.", f"See `{job.log_line}`, then run `{job.restart_line}`.")
    else:
        fix = f"Start it with `{part.program} {part.command}`, `{part.program} install-service` or `halfpi up`."
        yield subject.failed("process", "It is not running.", fix)
    if not (installed and job):
        return
    if not job.path.exists():
        yield subject.failed("service", f"{job.path} is missing.", again)
    elif not Path(installed.python).exists():
        yield subject.failed("service", f"It starts {installed.python}, which is gone.", again)
    elif Path(installed.python).parent != Path(sys.executable).parent:
        yield subject.warning("service", f"It starts another copy of Half-Pi, with {installed.python}.", again)
    elif shortfall := job.shortfall():
        yield subject.warning("service", str(shortfall), shortfall.advice)
    else:
        yield subject.ok("service", str(job.path))


def saved_variables(part: Part) -> dict[str, str] | None:
    """What its service gets besides its unit's variables. None if it has no service."""
    installed = Installed.find(Service.of_this_home(part))
    return installed.variables if installed else None
