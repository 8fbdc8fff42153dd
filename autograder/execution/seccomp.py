"""The seccomp filter: no sockets, new processes, signals to others or changes to files' modes."""

import os
import platform
import sys

# A BPF instruction: the operation, the jump if true, the jump if false, and the operand.
type Instruction = tuple[int, int, int, int]

LOAD, EQUALS, GREATER_OR_EQUAL, HAS_BIT, AND, RETURN = 0x20, 0x15, 0x35, 0x45, 0x54, 0x06
ALLOW, DENY, DENY_AS_UNKNOWN = ((RETURN, 0, 0, action) for action in (0x7FFF0000, 0x50001, 0x50026))
CLONE_THREAD = 0x10000

# The numbers, on (x86-64, ARM64), of the system calls that could bypass Landlock.
MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
# fmt: off
DENIED_CALLS = {
    "socket": (41, 198), "socketpair": (53, 199), "io_uring_setup": (425, 425),
    "fork": (57, None), "vfork": (58, None), "execve": (59, 221), "execveat": (322, 281),
    "unshare": (272, 97), "prctl": (157, 167), "ptrace": (101, 117),
    "process_vm_readv": (310, 270), "process_vm_writev": (311, 271), "pidfd_open": (434, 434),
    "tkill": (200, 130), "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
    "setpriority": (141, 140), "ioprio_set": (251, 30), "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119), "sched_setaffinity": (203, 122), "sched_setattr": (314, 274),
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "truncate": (76, 45),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "shmget": (29, 194), "msgget": (68, 186), "semget": (64, 190), "mq_open": (240, 180),
    "add_key": (248, 217), "keyctl": (250, 219), "memfd_create": (319, 279),
    "open_by_handle_at": (304, 265),
}
# fmt: on
GUARDED_CALLS = {
    "kill": (62, 129),
    "tgkill": (234, 131),
    "prlimit64": (302, 261),
    "clone": (56, 220),
}
OPEN_CALLS = {
    "open": ((2, None), 1),
    "openat": ((257, 56), 2),
}  # and which argument holds the flags
CLONE3, OPENAT2, FIRST_UNKNOWN = 435, 437, 452


def build_filter(pid: int) -> list[Instruction]:
    """Return the filter for the process `pid`. Raise OSError on a processor that is not listed."""
    if platform.machine() not in MACHINES or sys.maxsize < 2**32:
        raise OSError(f"the system calls of {platform.machine()} are not listed")
    column, architecture = MACHINES[platform.machine()]
    program = [(LOAD, 0, 0, 4), (EQUALS, 1, 0, architecture), DENY, (LOAD, 0, 0, 0)]
    program += [(GREATER_OR_EQUAL, 0, 1, FIRST_UNKNOWN), DENY_AS_UNKNOWN]
    for number in CLONE3, OPENAT2:  # a filter cannot read their flags
        program += [(EQUALS, 0, 1, number), DENY_AS_UNKNOWN]
    for numbers in DENIED_CALLS.values():
        if (call := numbers[column]) is not None:
            program += [(EQUALS, 0, 1, call), DENY]
    # These are allowed if their first argument means this process, or a thread of it.
    conditions = {"prlimit64": (EQUALS, 0), "clone": (HAS_BIT, CLONE_THREAD)}
    for name, pair in GUARDED_CALLS.items():
        operation, operand = conditions.get(name, (EQUALS, pid))
        program += [(EQUALS, 0, 4, pair[column]), (LOAD, 0, 0, 16), (operation, 0, 1, operand)]
        program += [ALLOW, DENY]
    # Before version 3, Landlock lets O_TRUNC empty a file that is not opened for writing.
    for numbers, flags_index in OPEN_CALLS.values():
        if (call := numbers[column]) is not None:
            program += [(EQUALS, 0, 6, call), (LOAD, 0, 0, 16 + 8 * flags_index)]
            program += [(AND, 0, 0, os.O_TRUNC | os.O_ACCMODE), (EQUALS, 2, 0, os.O_TRUNC)]
            program += [(EQUALS, 1, 0, os.O_TRUNC | os.O_ACCMODE), ALLOW, DENY]
    return [*program, ALLOW]
