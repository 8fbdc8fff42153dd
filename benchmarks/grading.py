"""Class grading beside release 2.0.0 and Otter: python -m benchmarks.grading [CLASS SIZES]"""

import csv
import os
import statistics
import sys
import tempfile
import zipfile
from pathlib import Path

from benchmarks.measure import ROOT, extract_baseline, run_python
from benchmarks.submissions import generate_submissions

OTTER_TEST = """
OK_FORMAT = True
suite = {"cases": [{"code": ">>> x\\n1"}], "type": "doctest"}
test = {"name": "q1", "points": 1, "suites": [suite]}
"""


def measure_otter(directory: Path) -> float:
    """Return the seconds that `otter run` takes on one script with one trivial test."""
    (directory / "tests").mkdir(parents=True)
    (directory / "tests" / "q1.py").write_text(OTTER_TEST)
    (directory / "answer.py").write_text("x = 1\n")
    run_python("-m", "otter", "generate", cwd=directory)
    runs = [run_python("-m", "otter", "run", "answer.py", cwd=directory) for _ in range(3)]
    assert "100.000%" in runs[0].output, runs[0].output
    return statistics.median(run.seconds for run in runs)


def write_class(path: Path, student_count: int, base: str) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, source in enumerate(generate_submissions(student_count, student_count, base)):
            archive.writestr(f"s{number:04}/mixture.py", source)


def read_totals(results_directory: Path) -> dict[str, float]:
    with open(results_directory / "grades.csv", encoding="utf-8-sig") as file:
        return {row["student"]: float(row["total"]) for row in csv.DictReader(file)}


def compare_class(
    directory: Path, baseline: Path, student_count: int, otter_seconds: float
) -> None:
    """Each version grades the same methods, in its own starter, and must give the same totals."""
    download = directory / "class.zip"
    runs, totals = [], []
    for root in baseline, ROOT:
        write_class(download, student_count, (root / "mixture.py").read_text())
        results_directory = directory / f"{root.name}-{student_count}"
        runs.append(
            run_python("-m", "course", "grade", download, "--out", results_directory, cwd=root)
        )
        totals.append(read_totals(results_directory))
    assert totals[0] == totals[1], "the two versions gave different totals"
    before, after = runs
    print(
        f"{student_count:8}{before.seconds:10.2f}{after.seconds:10.2f}"
        f"{before.seconds / after.seconds:9.2f}x"
        f"{otter_seconds * student_count / after.seconds:9.1f}x{after.megabytes:8.0f}",
        flush=True,
    )


def main(student_counts: list[int]) -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        otter_seconds = measure_otter(directory / "otter")
        print(f"otter run, one trivial test: {otter_seconds:.2f} s")
        run = run_python("-m", "pytest", env=os.environ | {"SUBMISSION": str(ROOT / "mixture.py")})
        print(f"pytest, one submission: {run.seconds:.2f} s, {run.megabytes:.0f} MB\n")
        print("students  2.0.0, s    now, s  vs 2.0.0  vs Otter      MB")
        baseline = extract_baseline(directory / "baseline")
        for student_count in student_counts:
            class_directory = Path(tempfile.mkdtemp(dir=directory))
            compare_class(class_directory, baseline, student_count, otter_seconds)


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [1, 400])
