"""The gradebook's commands: python -m benchmarks.term {download,large} [--students N]"""

import argparse
import contextlib
import csv
import io
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from unittest import mock

import openpyxl

from autograder.report import Report
from autograder.settings import load_settings
from benchmarks.measure import run_python
from benchmarks.submissions import generate_submissions
from course import grading
from course.__main__ import main as run_course
from course.distribution.starter import read_solution

SETTINGS = load_settings()
SOLUTION = read_solution()
CHANGE_REPORT = "Changed by this run\n  family0given_10000: "
MARKERS = "ann=derivation_1,derivation_2", "bo=question_1,question_2,question_3"
UPDATE_COUNT = 50


def write_download(path: Path, student_count: int, has_resubmission: bool = False) -> None:
    """Write a synthetic Canvas download. All of its files differ."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for index, source in enumerate(generate_submissions(student_count)):
            prefix, attachment = f"family{index}given_{10_000 + index}", 500_000 + 2 * index
            if has_resubmission and index == 0:
                source, attachment = SOLUTION, 900_000
            archive.writestr(f"{prefix}_{attachment}_mixture.py", source)
            archive.writestr(f"{prefix}_{attachment + 1}_answers.pdf", f"%PDF {index}" * 5000)


def write_roster(path: Path, student_count: int) -> None:
    rows = [
        ["Student", "ID", "SIS Login ID", "Section", f"{SETTINGS.title} (1)"],
        ["    Points Possible", "", "", "", f"{SETTINGS.total:.2f}"],
    ]
    for index in range(student_count):
        rows.append([f"Family{index}, Given", str(10_000 + index), f"user{index}", "L01", ""])
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows(rows)


def measure_command(name: str, expected_output: str, *arguments: object) -> float:
    run = run_python("-m", "course", *arguments)
    assert expected_output in run.output, run.output
    print(f"{name:44}{run.seconds:6.2f} s {run.megabytes:5.0f} MB", flush=True)
    return run.seconds


def measure_second_download(directory: Path, student_count: int) -> None:
    download, results = directory / "download.zip", directory / "marks"
    command = "grade", download, "--out", results, "--roster", directory / "roster.csv"
    write_download(download, student_count)
    first = measure_command("first marking", f"{student_count} marked", *command)
    write_download(download, student_count, has_resubmission=True)
    second = measure_command("second download, one change", CHANGE_REPORT, *command, "--update")
    print(f"The second takes {second / first:.3f} of the first.")


def build_large_class(directory: Path, student_count: int) -> None:
    """Grade a class and its updates with 40 real reports, made distinct by their seeds."""
    sources = {index: source.encode for index, source in enumerate(generate_submissions(40))}
    reports = [report for _, report in grading.grade_sources(sources, SETTINGS, 0)]
    reports = [report for report in reports if not report.status.needs_review]

    def grade_sources(
        sources: Mapping[str, Callable[[], bytes]], *arguments: object
    ) -> Iterator[tuple[str, Report]]:
        for index, key in enumerate(sources):
            yield key, replace(reports[index % len(reports)], seed=index)

    download, options = directory / "download.zip", ["--out", str(directory / "marks")]
    write_download(download, student_count)
    with (
        mock.patch.object(grading, "grade_sources", grade_sources),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        start_time = time.perf_counter()
        run_course(["grade", str(download), *options, "--roster", str(directory / "roster.csv")])
        seconds = time.perf_counter() - start_time
        for index in range(1, UPDATE_COUNT + 1):
            path = directory / f"user{index}.py"
            path.write_text(f"{SOLUTION}# late {index}\n")
            run_course(["grade", str(path), *options, "--update"])
    print(f"{'first marking, without the grader':44}{seconds:6.2f} s", flush=True)


def fill_workbook(path: Path) -> None:
    workbook = openpyxl.load_workbook(path)
    header, *rows = workbook.worksheets[0].rows
    for row in rows:
        for heading, cell in zip(header, row, strict=True):
            if heading.value in SETTINGS.written_weights:
                cell.value = "d1a" if heading.value == "derivation_1" else 1.5
            elif heading.value == "question_1_comment":
                cell.value = f"A comment for {row[0].value}."
    workbook.save(path)


def measure_large_class(directory: Path, student_count: int) -> None:
    results, late_file = directory / "marks", directory / "user0.py"
    measure_command("sheets, two markers", f"{student_count} students", "sheets", results, *MARKERS)
    for path in results.glob("*.xlsx"):
        fill_workbook(path)
    released = f"Released {student_count} marks"
    measure_command("release, importing both workbooks", released, "release", results)
    late_file.write_text(SOLUTION)
    command = "grade", late_file, "--out", results, "--update"
    measure_command("grade --update, one file", CHANGE_REPORT, *command)
    measure_command("release", released, "release", results)
    measure_command("show", "Total", "show", results, "user0")
    measure_command("sheets, again", f"{student_count} students", "sheets", results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["download", "large"])
    parser.add_argument("--students", type=int, help="default: 400 for download, 4000 for large")
    options = parser.parse_args()
    student_count = options.students or (400 if options.case == "download" else 4000)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_roster(directory / "roster.csv", student_count)
        print(f"{student_count:,} students")
        if options.case == "download":
            measure_second_download(directory, student_count)
        else:
            build_large_class(directory, student_count)
            measure_large_class(directory, student_count)


if __name__ == "__main__":
    main()
