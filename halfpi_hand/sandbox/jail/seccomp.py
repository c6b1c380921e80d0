"""The system call filters, as classic BPF. They close what a back end's own means leave open."""

import ctypes
import errno
import os
import socket
import struct
from collections.abc import Iterable
from functools import cache

from halfpi_hand.sandbox.jail import kernel
from halfpi_hand.sandbox.jail.landlock import ABI_SCOPES, ABI_TRUNCATE, ABI_UNIX_PATHS

_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW, _ASK_KEEPER, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x00050000
_DENY, _ABSENT = _ERRNO | errno.EPERM, _ERRNO | errno.ENOSYS
"""Programs fall back to an older call when one is absent."""
_SET_MODE_FILTER, _GET_ACTION_AVAIL, _NEW_LISTENER = 1, 2, 8
_ALL_BITS, _SOCKET_TYPE_BITS, _CLONE_NEWUSER = 0xFFFFFFFF, 0xF, 0x10000000
_AF_NETLINK, _NETLINK_ROUTE = 16, 0
_TYPING_IOCTLS = (0x5412, 0x541C)  # TIOCSTI, TIOCLINUX
_OWNER_IOCTLS, _OWNER_FCNTLS = (0x8901, 0x8902), (8, 15)  # FIOSETOWN, SIOCSPGRP; F_SETOWN, F_SETOWN_EX
# FS_IOC_SETFLAGS, FSSETXATTR, SETVERSION (and ext4's own), ENABLE_VERITY, SET_ENCRYPTION_POLICY
_ATTRIBUTE_IOCTLS = (0x40086602, 0x401C5820, 0x40087602, 0x40086604, 0x40806685, 0x800C6613)
_KERNEL_DOORS = ("add_key", "request_key", "keyctl", "syslog", "bpf", "perf_event_open", "userfaultfd", "setns")
_SHARED_IPC = ("shmget", "shmat", "shmctl", "semget", "semop", "semctl", "semtimedop", "msgget", "msgsnd", "msgrcv")

SIGNAL_CALLS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
SCHEDULING_CALLS = ("prlimit64", "sched_setparam", "sched_setscheduler", "sched_setaffinity", "sched_setattr")
PRIORITY_CALLS = {"setpriority": 0, "ioprio_set": 1}
"""With the first argument that makes the second a process, and not a group or a user."""

_Test = tuple[int, int, int]
"""An argument's index, a mask, and what its low 32 bits equal under that mask."""


def _is(index: int, value: int) -> _Test:
    return index, _ALL_BITS, value


def _step(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, if_true, if_false, value)


class _Filter:
    """For each call, the first case whose tests all pass decides. With none, the call is allowed."""

    def __init__(self) -> None:
        self._cases: dict[int, list[bytes]] = {}

    def add(self, names: str | Iterable[str], action: int, *tests: _Test) -> None:
        steps = [_step(_RETURN, action)]
        for index, mask, value in tests:
            load = _step(_LOAD, _ARGUMENTS_AT + 8 * index)
            steps = [load, _step(_AND, mask), _step(_IF_EQUAL, value, 0, len(steps)), *steps]
        for name in [names] if isinstance(names, str) else names:
            if name in kernel.NUMBERS:
                self._cases.setdefault(kernel.NUMBERS[name], []).extend(steps)

    def assemble(self) -> bytes:
        """Calls of another architecture have other numbers, and newer ones unknown powers, so both are absent."""
        steps = [_step(_LOAD, _ARCHITECTURE_AT), _step(_IF_EQUAL, kernel.ARCHITECTURE, 1), _step(_RETURN, _ABSENT)]
        steps += [_step(_LOAD, _NUMBER_AT), _step(_IF_ABOVE, kernel.LAST_KNOWN_CALL, 0, 1), _step(_RETURN, _ABSENT)]
        for number, cases in self._cases.items():
            steps += [_step(_IF_EQUAL, number, 0, len(cases) + 1), *cases, _step(_RETURN, _ALLOW)]
        return b"".join([*steps, _step(_RETURN, _ALLOW)])


def _common(*, internet: bool, unix: bool, unix_streams: bool = False) -> _Filter:
    rules = _Filter()
    rules.add(("io_uring_setup", "io_uring_enter", "io_uring_register", "clone3"), _ABSENT)
    rules.add((*_KERNEL_DOORS, "open_by_handle_at"), _DENY)
    rules.add(("clone", "unshare"), _DENY, (0, _CLONE_NEWUSER, _CLONE_NEWUSER))
    for request in _TYPING_IOCTLS:
        rules.add("ioctl", _DENY, _is(1, request))
    for family in [socket.AF_INET, socket.AF_INET6] * internet + [socket.AF_UNIX] * unix:
        rules.add(("socket", "socketpair"), _ALLOW, _is(0, family))
    rules.add("socket", _ALLOW, _is(0, _AF_NETLINK), _is(2, _NETLINK_ROUTE))
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):  # a datagram socket can send to any address
        rules.add(
            ("socket", "socketpair") if unix_streams else "socketpair",
            _ALLOW,
            _is(0, socket.AF_UNIX),
            (1, _SOCKET_TYPE_BITS, kind),
        )
    rules.add(("socket", "socketpair"), _DENY)
    return rules


@cache
def for_bubblewrap(*, unix: bool) -> bytes:
    """Below `network`, the command's network namespace holds only a loopback of its own."""
    return _common(internet=True, unix=unix).assemble()


def for_landlock(abi: int, supervised: Iterable[str], *, network: bool) -> bytes:
    keeper_connects = abi < ABI_UNIX_PATHS and not network  # it could not wait for every TCP connection too
    rules = _common(internet=network, unix=abi >= ABI_UNIX_PATHS, unix_streams=keeper_connects)
    if keeper_connects:
        rules.add("connect", _ASK_KEEPER)
    rules.add((*_SHARED_IPC, "msgctl", "mq_open", "mq_unlink"), _DENY)
    rules.add(("setxattrat", "removexattrat", "file_setattr"), _ABSENT)
    rules.add("seccomp", _DENY, (1, _NEW_LISTENER, _NEW_LISTENER))  # it could answer in a dead keeper's place
    for request in _ATTRIBUTE_IOCTLS:
        rules.add("ioctl", _DENY, _is(1, request))
    rules.add(SCHEDULING_CALLS, _ALLOW, _is(0, 0))
    rules.add((*supervised, *SCHEDULING_CALLS, *PRIORITY_CALLS), _ASK_KEEPER)
    if abi < ABI_TRUNCATE:
        rules.add("openat2", _ABSENT)
        for name, index in (("open", 1), ("openat", 2)):
            for mode in (os.O_RDONLY, os.O_ACCMODE):  # neither asks for the right to write
                rules.add(name, _DENY, (index, os.O_TRUNC | os.O_ACCMODE, os.O_TRUNC | mode))
    if abi < ABI_SCOPES:
        rules.add(SIGNAL_CALLS, _ASK_KEEPER)
        rules.add("pidfd_send_signal", _ABSENT)
        for name, requests in (("ioctl", _OWNER_IOCTLS), ("fcntl", _OWNER_FCNTLS)):  # they aim SIGIO at a process
            for request in requests:
                rules.add(name, _DENY, _is(1, request))
    return rules.assemble()


def can_ask_keeper() -> bool:
    try:
        kernel.call("seccomp", _GET_ACTION_AVAIL, 0, struct.pack("I", _ASK_KEEPER))
    except OSError:
        return False
    return True


def install(program: bytes) -> int:
    """Filter this process from now on. Returns the descriptor on which its questions to the keeper arrive."""
    steps = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(steps))
    return kernel.call("seccomp", _SET_MODE_FILTER, _NEW_LISTENER, header)
