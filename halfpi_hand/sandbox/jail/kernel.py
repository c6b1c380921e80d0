"""Linux system calls that Python does not wrap."""

import ctypes
import os
import struct
import sys

_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522
_CAPABILITIES = struct.Struct("6I")
"""The low halves of the effective, permitted and inheritable sets, and then the high halves."""
_libc = ctypes.CDLL(None, use_errno=True)
_UNUSED = (0,) * 6
if sys.platform == "linux":
    _libc.syscall.argtypes = [ctypes.c_void_p] * (1 + len(_UNUSED))  # it takes a number as well as a buffer

_COLUMNS = {"x86_64": 0, "aarch64": 1, "riscv64": 1}
_MACHINE = os.uname().machine
ARCHITECTURE = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7, "riscv64": 0xC00000F3}.get(_MACHINE, 0)
"""As seccomp names it. 0 where the numbers below do not apply."""
if struct.calcsize("P") != 8:
    ARCHITECTURE = 0
LAST_KNOWN_CALL = 469

# fmt: off
_NUMBERS: dict[str, tuple[int, int | None]] = {  # on x86-64, and in the kernel's generic table
    "socket": (41, 198), "socketpair": (53, 199), "ioctl": (16, 29), "fcntl": (72, 25),
    "open": (2, None), "openat": (257, 56), "openat2": (437, 437), "open_by_handle_at": (304, 265),
    "clone": (56, 220), "clone3": (435, 435), "unshare": (272, 97), "setns": (308, 268), "seccomp": (317, 277),
    "io_uring_setup": (425, 425), "io_uring_enter": (426, 426), "io_uring_register": (427, 427),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219), "syslog": (103, 116),
    "bpf": (321, 280), "perf_event_open": (298, 241), "userfaultfd": (323, 282), "capset": (126, 91),
    "capget": (125, 90),
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131), "pidfd_send_signal": (424, 424),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240), "prlimit64": (302, 261),
    "setpriority": (141, 140), "ioprio_set": (251, 30), "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119), "sched_setaffinity": (203, 122), "sched_setattr": (314, 274),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195), "semget": (64, 190), "semop": (65, 193),
    "semctl": (66, 191), "semtimedop": (220, 192), "msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188),
    "msgctl": (71, 187), "mq_open": (240, 180), "mq_unlink": (241, 181), "truncate": (76, 45),
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7), "setxattrat": (463, 463),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16), "removexattrat": (466, 466),
    "file_setattr": (469, 469), "mount": (165, 40), "connect": (42, 203),
    "pidfd_open": (434, 434), "pidfd_getfd": (438, 438),
    "landlock_create_ruleset": (444, 444), "landlock_add_rule": (445, 445), "landlock_restrict_self": (446, 446),
}
# fmt: on
NUMBERS = {name: number for name, row in _NUMBERS.items() if (number := row[_COLUMNS.get(_MACHINE, 0)]) is not None}


def call(name: str, *arguments: int | bytes | ctypes.Array[ctypes.c_char] | None) -> int:
    """Raises `OSError` as the `os` module would."""
    return _checked(_libc.syscall(NUMBERS[name], *arguments, *_UNUSED[len(arguments) :]), name)


def forbid_new_privileges() -> None:
    _checked(_libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))), "prctl")


def drop_capabilities() -> None:
    """For good: with no new privileges, not even root gets them back by running a program."""
    forbid_new_privileges()
    set_capabilities(bytes(_CAPABILITIES.size))


def suspend_capabilities() -> bytes:
    """Make none of them effective. Returns what `set_capabilities` needs to undo that."""
    before = ctypes.create_string_buffer(_CAPABILITIES.size)
    call("capget", _this_process(), before)
    sets = list(_CAPABILITIES.unpack(before.raw))
    sets[0] = sets[3] = 0
    set_capabilities(_CAPABILITIES.pack(*sets))
    return before.raw


def set_capabilities(sets: bytes) -> None:
    call("capset", _this_process(), sets)


def _this_process() -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION_3, 0))


def open_exactly(path: str) -> int:
    """A handle on a real path. Fails if another command has put a link on the way since the plan was made."""
    handle = os.open(path, os.O_PATH)
    if path_of(handle) != path:
        os.close(handle)
        raise OSError(f"{path} was moved or replaced while the sandbox was being set up")
    return handle


def path_of(descriptor: int) -> str:
    return os.readlink(f"/proc/self/fd/{descriptor}")


def _checked(result: int, name: str) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
    return result
