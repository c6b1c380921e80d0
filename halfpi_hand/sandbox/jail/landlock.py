"""Landlock rulesets. Landlock only adds rights, so a folder with something hidden in it is granted entry by entry."""

import os
import stat
import struct
from contextlib import closing, suppress

from halfpi_hand.sandbox.jail import kernel
from halfpi_hand.sandbox.jail.plan import Plan, Rule, is_within

ABI_REFER, ABI_TRUNCATE, ABI_DEVICE_IOCTL, ABI_SCOPES, ABI_UNIX_PATHS = 2, 3, 5, 6, 9

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_FILE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 5
_MAKE_CHAR, _MAKE_REG, _MAKE_BLOCK = 1 << 6, 1 << 8, 1 << 11
_REFER, _TRUNCATE, _IOCTL_DEV, _RESOLVE_UNIX = 1 << 13, 1 << 14, 1 << 15, 1 << 16
_FIRST_RIGHTS = _REFER - 1
_LATER_RIGHTS = {
    ABI_REFER: _REFER,
    ABI_TRUNCATE: _TRUNCATE,
    ABI_DEVICE_IOCTL: _IOCTL_DEV,
    ABI_UNIX_PATHS: _RESOLVE_UNIX,
}
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV | _RESOLVE_UNIX
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_WRITE = ~(_MAKE_CHAR | _MAKE_BLOCK | _IOCTL_DEV)
_USE = _READ_FILE | _WRITE_FILE | _TRUNCATE
_SCOPE_ABSTRACT_SOCKETS, _SCOPE_SIGNALS = 1, 2
_ASK_VERSION, _PATH_BENEATH = 1, 1

_ALWAYS = {
    **dict.fromkeys(("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"), _USE),
    "/proc": _READ,  # no rule can name each process's /proc/self; Landlock itself guards others' memory and files
    "/dev/shm": _USE | _MAKE_REG | _REMOVE_FILE,  # POSIX semaphores are files here; it cannot be listed
}


def abi() -> int:
    """The kernel's version of Landlock, or 0."""
    try:
        return kernel.call("landlock_create_ruleset", None, 0, _ASK_VERSION)
    except OSError:
        return 0


def close_abstract_sockets() -> None:
    """Restrict this process in that alone, which leaves bubblewrap free to mount."""
    kernel.forbid_new_privileges()
    with closing(Ruleset(0, _SCOPE_ABSTRACT_SOCKETS)) as ruleset:
        ruleset.enforce()


def ruleset_for(plan: Plan, temp: str) -> "Ruleset":
    """What holds a process to the plan's paths."""
    handled = _FIRST_RIGHTS | sum(right for since, right in _LATER_RIGHTS.items() if plan.landlock_abi >= since)
    ruleset = Ruleset(handled, _SCOPE_ABSTRACT_SOCKETS | _SCOPE_SIGNALS if plan.landlock_abi >= ABI_SCOPES else 0)
    for path, rights in _ALWAYS.items():
        with suppress(FileNotFoundError):
            ruleset.allow(os.open(path, os.O_PATH), rights)
    ruleset.allow(kernel.open_exactly(temp), _WRITE)
    if plan.cache:
        ruleset.allow(kernel.open_exactly(plan.cache), _WRITE if plan.writes else _READ)
    if plan.guest:
        ruleset.allow(kernel.open_exactly(plan.guest), _WRITE)
    holes = plan.paths(Rule.HIDE, Rule.PRIVATE)
    for path in plan.paths(Rule.READ, Rule.WRITE):
        rights = _WRITE if plan.rules[path] == Rule.WRITE else _READ
        with suppress(FileNotFoundError):
            _allow_around(ruleset, plan, kernel.open_exactly(path), path, rights, holes)
    return ruleset


def _allow_around(ruleset: "Ruleset", plan: Plan, handle: int, path: str, rights: int, holes: list[str]) -> None:
    if not (holes := [hole for hole in holes if is_within(hole, path)]):
        ruleset.allow(handle, rights)
        return
    above = f"{path.rstrip('/')}/"
    holed = {hole.removeprefix(above).partition("/")[0] for hole in holes}
    with suppress(PermissionError), os.scandir(path) as entries:
        for entry in entries:
            if entry.is_symlink() or above + entry.name in holes:  # a rule on a link itself grants nothing
                continue
            try:
                inner = os.open(entry.name, os.O_PATH | os.O_NOFOLLOW, dir_fd=handle)
                if entry.name in holed:
                    _allow_around(ruleset, plan, inner, above + entry.name, rights, holes)
                else:
                    ruleset.allow(inner, rights)
            except FileNotFoundError:
                continue
    if any(plan.rules[hole] == Rule.HIDE and os.path.isdir(hole) for hole in holes):
        os.close(handle)
    else:
        ruleset.allow(handle, _READ_DIR)


class Ruleset:
    def __init__(self, handled: int, scopes: int) -> None:
        self._handled = handled
        attributes = struct.pack("QQQ", handled, 0, scopes)
        self._descriptor = kernel.call("landlock_create_ruleset", attributes, len(attributes), 0)

    def allow(self, handle: int, rights: int) -> None:
        """Closes the handle."""
        rights &= self._handled if stat.S_ISDIR(os.fstat(handle).st_mode) else self._handled & _FILE_RIGHTS
        kernel.call("landlock_add_rule", self._descriptor, _PATH_BENEATH, struct.pack("=Qi", rights, handle), 0)
        os.close(handle)

    def enforce(self) -> None:
        """On this process, and all that it starts."""
        kernel.call("landlock_restrict_self", self._descriptor, 0)

    def close(self) -> None:
        os.close(self._descriptor)
