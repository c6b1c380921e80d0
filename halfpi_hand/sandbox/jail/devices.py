"""bubblewrap lends a command the real /dev/null and the like. Root owns those, and could change their modes."""

import os
from pathlib import Path

from halfpi_hand.sandbox.jail import kernel

_LENT = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")
_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_READ_ONLY, _NOSUID, _NOEXEC, _REMOUNT, _BIND, _RECURSIVE, _SLAVE = 1, 2, 8, 32, 1 << 12, 1 << 14, 1 << 19


def protect_devices() -> int:
    """Mount them read-only for this process and its children, which can still write to the devices themselves.

    Returns a handle on the mount namespace that it has left.
    """
    former = os.open("/proc/self/ns/mnt", os.O_RDONLY)
    try:
        kernel.call("unshare", _CLONE_NEWNS)
    except PermissionError:  # root in a container
        group = os.getegid()
        kernel.call("unshare", _CLONE_NEWUSER | _CLONE_NEWNS)
        for name, text in (("setgroups", "deny"), ("uid_map", "0 0 1"), ("gid_map", f"{group} {group} 1")):
            Path("/proc/self", name).write_bytes(text.encode())
    kernel.call("mount", None, b"/", None, _RECURSIVE | _SLAVE, None)
    for device in map(os.fsencode, _LENT):
        kernel.call("mount", device, device, None, _BIND, None)
        kernel.call("mount", None, device, None, _REMOUNT | _BIND | _READ_ONLY | _NOSUID | _NOEXEC, None)
    return former


def return_to(mounts: int) -> bool:
    """False for root in a container, which had to leave its user namespace too."""
    try:
        kernel.call("setns", mounts, _CLONE_NEWNS)
    except OSError:
        return False
    return True
