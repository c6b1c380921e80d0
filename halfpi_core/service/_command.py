"""The options and the steps of `install-service`."""

import os
import shlex
import sys
import time
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from halfpi_core._errors import HalfPiError
from halfpi_core.console import printable, warn
from halfpi_core.service import _limits as limits
from halfpi_core.service._installed import Installed, Manager
from halfpi_core.service._service import Service, Wants, private_variables
from halfpi_core.supervision import HAND, SERVICE_FILE, Part

PrintOnly = Annotated[bool, typer.Option("--print", help="Print the unit, and change nothing.")]
Uninstall = Annotated[bool, typer.Option("--uninstall", help="Stop the service and remove it. Its data stays.")]
SessionOnly = Annotated[bool, typer.Option("--session-only", help="Run only while you are logged in.")]
ManagerOption = Annotated[Manager | None, typer.Option(help="Default: launchd on macOS, else systemd.")]
AlsoVariables = Annotated[
    list[str] | None, typer.Option("--env", metavar="NAME", help="Also give it this variable of your shell.")
]

_USUAL = Manager.LAUNCHD if sys.platform == "darwin" else Manager.SYSTEMD


def manage(
    part: Part,
    wants: Callable[[], Wants],
    print_only: bool,
    uninstall: bool,
    session_only: bool,
    manager: Manager | None,
    also: Sequence[str] | None,
) -> None:
    """`wants` raises if the part could not start. Uninstalling does not ask it, so a broken part can be removed."""
    if sys.platform == "win32":
        raise HalfPiError("There is no service for Windows itself.", "Install it under WSL2, with systemd turned on.")
    service = Service.of_this_home(part)
    if uninstall:
        if print_only:
            raise HalfPiError("--print and --uninstall do not go together.", "Leave one out.")
        return _uninstall(service)
    wanted, before = wants(), Installed.find(service)
    names = sorted({*_set_in_this_shell(also or ()), *(before.also if before else ())})
    variables = private_variables((*wanted.variables, *names), before.variables if before else {})
    options = [*(wanted.options or (before.options if before else ()))]
    now = Installed(manager or _USUAL, session_only, sys.executable, names, variables, options)
    job = now.job(service)
    text = job.text(options, wanted.drain_s)
    if print_only:
        print(text, end="")
        unsaved = f" It gets {', '.join(variables)} only from a real installation." if variables else ""
        return warn(f"Nothing was changed. This would be {job.path}.{unsaved}")
    for name, otherwise in wanted.required.items():
        if name not in variables:
            raise HalfPiError(f"{name} is not set in this shell, and the service needs it.", otherwise)
    return _install(service, wanted, before, now, text)


def _set_in_this_shell(names: Sequence[str]) -> Sequence[str]:
    for name in names:
        if not (name.isidentifier() and name.isascii() and os.environ.get(name)):  # unquoted: it may hold the value
            raise HalfPiError("--env takes the name of a variable that is set in this shell.", "Export it first.")
    return names


def _install(service: Service, wanted: Wants, before: Installed | None, now: Installed, text: str) -> None:
    job, title, earlier = now.job(service), service.part.title, wanted.process()
    if before is None and earlier:
        advice = f"Stop it first: leave `halfpi up`, or run `kill {earlier}`, which ends no running work."
        raise HalfPiError(f"{title} is already running on {service.folder}, outside a service.", advice)
    if before and (old := before.job(service)).path != job.path:
        old.uninstall()
    service.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    service.folder.mkdir(mode=0o700, exist_ok=True)
    now.save(service)
    try:
        job.install(text)
    except BaseException:
        if before is None and not job.path.exists():
            (service.folder / SERVICE_FILE).unlink()
        raise
    print(printable(f"Installed {job.path}."))
    if now.variables:
        print(printable(f"It gets {', '.join(now.variables)} from {service.folder / SERVICE_FILE}, which is private."))
    if now.options and not wanted.options:
        print(printable(f"It keeps {shlex.join(now.options)}. For none, use --uninstall first."))
    if before and (lost := _lost(before, now)):
        warn(f"Warning: it no longer gets {', '.join(lost)}. If it should, install it again with that.")
    if "SSH_AUTH_SOCK" in now.variables:
        warn("Warning: SSH_AUTH_SOCK may name a socket that ends with this login. Use an agent with a fixed path.")
    if "/uv/archive-v" in sys.prefix:
        warn("Warning: this copy is in uv's cache, which gets cleaned. Use `uv tool install`, and do this again.")
    if not _comes_up(wanted.process, earlier):
        raise HalfPiError(f"{title} has not started in {limits.READY_S} s.", f"`{job.log_line}` says why.")
    print(printable(f"{title} is running.\n  Its log:     {job.log_line}\n  Restart it:  {job.restart_line}"))
    if shortfall := job.shortfall():
        raise shortfall


def _lost(before: Installed, now: Installed) -> list[str]:
    """The options, with their values, and the names of the variables, that only the earlier installation had."""
    given = {option.partition("=")[0] for option in now.options}
    options = [shlex.quote(option) for option in before.options if option.partition("=")[0] not in given]
    return [*options, *(name for name in before.variables if name not in now.variables)]


def _comes_up(process: Callable[[], int | None], earlier: int | None) -> bool:
    """A new process appears, and is still there a moment later."""
    deadline = time.monotonic() + limits.READY_S
    while time.monotonic() < deadline:
        is_new = (pid := process()) not in (None, earlier)
        time.sleep(limits.STEADY_S if is_new else limits.POLL_S)
        if is_new and process() == pid:
            return True
    return False


def _uninstall(service: Service) -> None:
    try:
        installed = Installed.find(service)
    except HalfPiError:
        installed = None
    jobs = (Installed(_USUAL, session_only, "", [], {}).job(service) for session_only in (True, False))
    job = installed.job(service) if installed else next((job for job in jobs if job.path.exists()), None)
    if job:
        job.uninstall()
    (service.folder / SERVICE_FILE).unlink(missing_ok=True)
    print(printable(f"Removed {job.path}." if job else f"There is no such service for {service.home}."))
    if job and service.part is HAND:
        print("Commands that were running carry on. `halfpi-hand stop` ends them.")
