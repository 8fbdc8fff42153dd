"""Time a function or a whole process, and find a process tree's peak memory (Linux only)."""

import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BASELINE_COMMIT = "a891270"  # release 2.0.0


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str


def measure_seconds[Result](function: Callable[[], Result]) -> tuple[float, Result]:
    started = time.perf_counter()
    result = function()
    return time.perf_counter() - started, result


def read_peak_kilobytes(pid: int) -> int:
    """Return the sum of the peaks of a process and its descendants. Shared pages count twice."""
    total = 0
    with suppress(OSError, IndexError):
        total += int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(read_peak_kilobytes(int(child)) for child in children.read_text().split())
    return total


def run_python(
    *arguments: object, cwd: Path | str = ROOT, env: dict[str, str] | None = None
) -> Run:
    """Run Python with `arguments`, and exit if it fails."""
    command = [sys.executable, *map(str, arguments)]
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, cwd=cwd, env=env
    ) as process:
        while True:
            peak = max(peak, read_peak_kilobytes(process.pid))
            with suppress(subprocess.TimeoutExpired):
                output, _ = process.communicate(timeout=0.05)
                break
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{output}")
    return Run(time.perf_counter() - started, peak * 1024 / 1e6, output)


def extract_baseline(directory: Path) -> Path:
    """Write the files of the previous release into `directory`, from git, and return it."""
    directory.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", BASELINE_COMMIT], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=directory, check=True)
    return directory
