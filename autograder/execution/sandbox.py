"""Confine this process with the Linux kernel: rlimits, Landlock for files, and seccomp."""

import ctypes
import os
import struct
import sys
import sysconfig
from collections.abc import Collection, Iterator
from contextlib import suppress
from enum import StrEnum
from functools import cache
from pathlib import Path

import numpy as np

from autograder.execution import seccomp

PROJECT_ROOT = Path(__file__).resolve().parents[2]
# What in a project's directory could give an answer away.
PRIVATE_NAMES = [
    *("mixture.py", "checking.py", "__pycache__", ".git"),
    *("autograder", "course", "data", "docs", "experiments", "tests"),
]

MAX_MEMORY = 500 * 2**20  # on top of what the libraries need
MAX_FILE_SIZE = 100 * 2**20
NOBODY = 65534
MAX_LANDLOCK_VERSION = 6  # the last whose rights are known here

# From linux/landlock.h and linux/prctl.h.
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
WRITE_FILE, READ_FILE, READ_DIR = 2, 4, 8
PR_SET_PDEATHSIG, PR_SET_KEEPCAPS, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 8, 22, 38


class SandboxFeature(StrEnum):
    MEMORY_LIMIT = "memory cap"
    UNPRIVILEGED_USER = "runs as the user nobody"
    LANDLOCK = "files (Landlock)"
    SECCOMP = "network and processes (seccomp)"


def is_confined(features: Collection[SandboxFeature]) -> bool:
    return SandboxFeature.LANDLOCK in features and SandboxFeature.SECCOMP in features


def apply_sandbox(scratch_directory: Path) -> list[SandboxFeature]:
    """Confine this process irreversibly, and return the features that took effect."""
    if sys.platform != "linux":
        return []
    features = []
    with suppress(OSError, ValueError):
        limit_resources()
        features.append(SandboxFeature.MEMORY_LIMIT)
    with suppress(OSError):  # if the host runs out of memory, this process is killed first
        Path("/proc/self/oom_score_adj").write_bytes(b"1000")
    if drop_privileges(scratch_directory):
        features.append(SandboxFeature.UNPRIVILEGED_USER)
    with suppress(OSError):
        call_libc("prctl", PR_SET_PDEATHSIG, 9, 0, 0, 0)  # never outlive the parent
        call_libc("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)  # Landlock and seccomp need this
    with suppress(OSError):
        restrict_files(scratch_directory)
        features.append(SandboxFeature.LANDLOCK)
    with suppress(OSError):
        restrict_system_calls()
        features.append(SandboxFeature.SECCOMP)
    return features


def limit_resources() -> None:
    """Allow MAX_MEMORY more address space than is in use, and no core dump or huge file."""
    import resource

    page_count = int(Path("/proc/self/statm").read_bytes().split()[0])
    max_address_space = page_count * resource.getpagesize() + MAX_MEMORY
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_SIZE, MAX_FILE_SIZE))
    resource.setrlimit(resource.RLIMIT_AS, (max_address_space, max_address_space))


@cache
def load_libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def call_libc(function: str, *arguments: int | bytes | None) -> int:
    """Return the result of the C function named `function`, or raise OSError if it is negative."""
    words = (ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)
    result: int = getattr(load_libc(), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function} failed")
    return result


def drop_privileges(scratch_directory: Path) -> bool:
    """If the user is root, change to nobody. Return whether the user changed."""
    if os.geteuid() != 0:
        return False
    with suppress(OSError):  # a container may have no other user
        os.chown(scratch_directory, NOBODY, NOBODY)
        call_libc("prctl", PR_SET_KEEPCAPS, 1, 0, 0, 0)  # to choose below what to keep
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    # If Python is in a private directory such as /root, imports need a capability that overrides
    # file modes: DAC_READ_SEARCH (4) or, failing that, DAC_OVERRIDE (2). Landlock still applies.
    needed_paths = os.__file__, np.__file__, scratch_directory
    is_readable = all(os.access(path, os.R_OK) for path in needed_paths)
    for capabilities in [0] if is_readable else [4, 2, 0]:
        with suppress(OSError):
            header = struct.pack("Ii", 0x20080522, 0)
            call_libc("capset", header, struct.pack("6I", capabilities, capabilities, 0, 0, 0, 0))
            break
    return os.geteuid() != 0


@cache
def list_read_rules() -> list[tuple[Path, int]]:
    """Return each path that a submission may read, with its rights: libraries, but no solution."""
    directories = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    directories += [entry for entry in sys.path if entry.endswith("-packages")]
    for prefix in "", "/usr", sys.base_prefix:
        directories += [f"{prefix}/lib", f"{prefix}/lib64"]
    directories.append(str(Path(np.__file__).parents[1]))
    libraries = {Path(directory).resolve() for directory in directories}
    # Installed from its wheel, the solved project lies among the libraries.
    projects = {PROJECT_ROOT} | {
        solution.parent
        for library in libraries
        for pattern in ("mixture.py", "python*/*-packages/mixture.py")
        for solution in library.glob(pattern)
    }
    private_paths = {project / name for project in projects for name in PRIVATE_NAMES}

    def iter_rules(path: Path) -> Iterator[tuple[Path, int]]:
        if any(path in private_path.parents for private_path in private_paths):
            yield path, READ_DIR
            for child in set(path.iterdir()) - private_paths:
                yield from iter_rules(child)
        elif path.exists():
            yield path, READ_FILE | READ_DIR if path.is_dir() else READ_FILE

    paths = [*libraries, Path("/etc/ld.so.cache"), Path("/dev/urandom")]
    return [rule for path in paths for rule in iter_rules(path)]


def restrict_files(scratch_directory: Path) -> None:
    """Allow only `list_read_rules` and the scratch directory. Raise OSError without Landlock."""
    version = min(call_libc("syscall", CREATE_RULESET, None, 0, 1), MAX_LANDLOCK_VERSION)
    right_count = {1: 13, 2: 14, 3: 15, 4: 15}.get(version, 16)
    all_rights = 2**right_count - 1  # a bit for each
    scopes = 3 if version >= 6 else 0  # no signals or abstract sockets to other processes
    ruleset = call_libc("syscall", CREATE_RULESET, struct.pack("QQQ", all_rights, 0, scopes), 24, 0)
    write_rules = [(scratch_directory, all_rights), (Path(os.devnull), READ_FILE | WRITE_FILE)]
    for path, rights in list_read_rules() + write_rules:
        try:
            descriptor = os.open(path, os.O_PATH)
        except PermissionError:  # this user cannot reach it anyway, so it needs no rule
            continue
        call_libc("syscall", ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    call_libc("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def restrict_system_calls() -> None:
    """Install the seccomp filter. Raise OSError if the kernel or processor has none."""
    instructions = seccomp.build_filter(os.getpid())
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *i) for i in instructions))
    header = struct.pack("HP", len(instructions), ctypes.addressof(program))
    call_libc("prctl", PR_SET_SECCOMP, 2, header, 0, 0)
