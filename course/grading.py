"""Grade many files at once, on as many cores as memory allows."""

import hashlib
import os
import queue
import re
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, suppress
from pathlib import Path

from autograder import rubric
from autograder.execution.launcher import Launcher
from autograder.execution.sandbox import PROJECT_ROOT, is_confined
from autograder.report import Report
from autograder.settings import Settings, list_graded_methods
from checking import compute_expected_result
from util import InputError

MEMORY_PER_WORKER = 700 * 2**20


def compute_grader_version(settings: Settings) -> str:
    """Return a hash of all that decides a report: the grader's code, and the methods it grades."""
    digest = hashlib.sha256(" ".join(list_graded_methods(settings)).encode())
    paths = [PROJECT_ROOT / "util.py", PROJECT_ROOT / "checking.py"]
    for path in paths + sorted(PROJECT_ROOT.glob("autograder/**/*.py")):
        digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()


def get_available_memory() -> int:
    """Return the bytes that this process could use, or 4 GiB if the system does not say."""
    available = 4 * 2**30
    with suppress(OSError, IndexError):
        meminfo = Path("/proc/meminfo").read_text()
        available = 1024 * int(re.findall(r"MemAvailable: *(\d+)", meminfo)[0])
    with suppress(OSError, ValueError):  # a container's limit
        available = min(available, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return available


def get_default_worker_count() -> int:
    return max(1, min(os.process_cpu_count() or 1, get_available_memory() // MEMORY_PER_WORKER))


def grade_sources[Key](
    sources: Mapping[Key, Callable[[], bytes]],
    settings: Settings,
    seed: int,
    worker_count: int | None = None,
    allow_unconfined: bool = False,
    private_paths: Iterable[Path] = (),
) -> Generator[tuple[Key, Report]]:
    """Yield each key with its report, in any order. Each source is read when its turn comes.

    Raise InputError if the system cannot confine submissions, or they could read `private_paths`.
    """
    if not sources:
        return
    worker_count = min(worker_count or get_default_worker_count(), len(sources))
    idle_launchers: queue.SimpleQueue[Launcher] = queue.SimpleQueue()

    def grade_key(key: Key) -> tuple[Key, Report]:
        source, launcher = sources[key](), idle_launchers.get()
        try:
            return key, rubric.grade_once(source, launcher, compute_expected_result, settings, seed)
        finally:
            idle_launchers.put(launcher)

    with ExitStack() as stack:
        pool = ThreadPoolExecutor(worker_count)
        stack.callback(pool.shutdown, cancel_futures=True)  # after the launchers have closed
        launchers = [stack.enter_context(Launcher()) for _ in range(worker_count)]
        rubric.precompute_results(compute_expected_result)
        if not allow_unconfined and not is_confined(launchers[0].sandbox_features):
            raise InputError(
                "This system cannot confine submissions (that needs Linux with Landlock), so a\n"
                "student's code could read the solution, or read and change your files.\n"
                "Use such a machine, or add --unconfined to go on without that protection."
            )
        launchers[0].require_unreadable(private_paths)
        for launcher in launchers:
            idle_launchers.put(launcher)

        inconclusive_keys = []
        futures = as_completed(pool.submit(grade_key, key) for key in sources)
        for future in futures:
            key, report = future.result()
            if rubric.is_conclusive(report):
                yield key, report
            else:
                inconclusive_keys.append(key)
        yield from map(grade_key, inconclusive_keys)  # alone, now that the others have finished
