"""Synthetic downloads, the commands, and a fake grader that reads the marks from the file."""

import csv
import io
import re
import zipfile

import openpyxl

from autograder.report import Deduction, Report, Status, TaskResult
from autograder.settings import DEFAULT_SETTINGS_PATH, load_settings
from course.__main__ import main

SETTINGS = load_settings()
CODE_TASKS, WRITTEN_TASKS = list(SETTINGS.code_weights), list(SETTINGS.written_weights)
GRADED, AMBIGUOUS = Status.GRADED, Status.AMBIGUOUS_VERSION
LATE_POLICY = "deadline = 2027-03-05 17:00\npercent_per_day = 10\nmax_percent = 50"


def make_code(total=10, tag=""):
    """Return a file that the fake grader gives `total`. Different tags make different files."""
    return f"def update_pi(): pass  # worth {total} {tag}"


CLASS_FILES = {
    "ann/mixture.py": make_code(10),
    "ann/answers.pdf": "first",
    "bo/mixture.py": make_code(4),
    "cy/mixture.py": "broken",
}
CLASS_MARKS = {"ann": (GRADED, 10), "bo": (GRADED, 4), "cy": (Status.CANNOT_LOAD, 0)}


def create_fake_report(source, seed):
    """The default weights are filled in order until the total is reached."""
    if not (total := re.search(rb"# worth ([\d.]+)", source)):
        return Report(seed, Status.CANNOT_LOAD)
    report, remainder = Report(seed), float(total[1])
    for task, weight in SETTINGS.code_weights.items():
        mark = min(remainder, weight)
        report.tasks[task] = TaskResult([Deduction(1 - mark / weight, [])] if mark < weight else [])
        remainder -= mark
    return report


def make_zip(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def write_files(path, files):
    """Write `files` into the directory `path`, or into a zip if it is named so."""
    if path.suffix == ".zip":
        path.write_bytes(make_zip(files))
        return path
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def write_settings(directory, late="", **replacements):
    """Write the default settings with other values, and return the option that selects them."""
    text = read_text(DEFAULT_SETTINGS_PATH).replace("[late]\n", f"[late]\n{late}\n")
    for key, value in replacements.items():
        text, count = re.subn(rf"(?m)^{key} =.*$", f"{key} = {value}", text, count=1)
        assert count
    (directory / "course.ini").write_text(text, encoding="utf-8")
    return "--settings", directory / "course.ini"


def write_roster(directory, export, name="fresh.csv"):
    (directory / name).write_bytes(export.replace("{}", "").encode())
    return "--roster", directory / name


def read_text(path):
    return path.read_text(encoding="utf-8-sig")


def read_rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def read_row(path, student):
    header, *rows = read_rows(path)
    return next(dict(zip(header, row, strict=True)) for row in rows if row[0] == student)


def write_rows(path, rows, encoding="utf-8", **dialect):
    with open(path, "w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def read_tree(directory):
    paths = [path for path in directory.rglob("*") if path.is_file()]
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edit_row(path, student, /, **cells):
    """Type `cells` in the row of `student`, or with "*" in every row. New columns are added."""
    header, *rows = read_rows(path)
    header += [heading for heading in cells if heading not in header]
    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    own_rows = [row for row in rows if student in ("*", row[0])]
    assert own_rows
    for row in own_rows:
        for heading, text in cells.items():
            row[header.index(heading)] = text
    write_rows(path, [header, *rows])


def edit_workbook(path, student, /, **cells):
    workbook = openpyxl.load_workbook(path)
    header, *rows = workbook.worksheets[0].rows
    own_rows = [row for row in rows if student in ("*", row[0].value)]
    assert own_rows
    for row in own_rows:
        for heading, value in cells.items():
            row[[cell.value for cell in header].index(heading)].value = value
    workbook.save(path)


def type_cells(results, student, /, **cells):
    edit_row(results / "by-hand.csv", student, **cells)


def type_written_marks(results, mark=2):
    type_cells(results, "*", **dict.fromkeys(WRITTEN_TASKS, mark))


def run_command(*arguments):
    main(list(map(str, arguments)))


def read_grades(results):
    return {row[0]: (row[1], float(row[2])) for row in read_rows(results / "grades.csv")[1:]}


def run_grade(source, results, *options):
    """Return each student's status and the code's total."""
    sources = source if isinstance(source, list) else [source]
    run_command("grade", *sources, "--out", results, "--unconfined", *options)
    return read_grades(results)


def add_file(results, name, text, *options):
    """Give one late file directly."""
    path = write_files(results.parent / "late", {name: text}) / name
    return run_grade(path, results, "--update", *options)


def add_download(results, files, *options):
    """Give a download: the first one, or an update."""
    update = ["--update"] if results.exists() else []
    return run_grade(
        write_files(results.parent / "download.zip", files), results, *update, *options
    )


def run_release(results, *options):
    """Return each student's total, or the words that stand for it."""
    run_command("release", results, *options)
    rows = read_rows(results / "release" / "totals.csv")[1:]
    return {row[0]: float(row[3]) if row[3] else row[1] for row in rows}


def read_upload(results):
    return (results / "release" / "gradebook.csv").read_bytes().decode()


def read_feedback(results, student):
    return " ".join(read_text(results / "release" / "feedback" / f"{student}.txt").split())


def start_term(directory, names, export, *options):
    """Mark a class that scores 10, 4 and 6, with a roster, and give all 7.5 for written work."""
    roster = write_roster(directory, export, "gradebook.csv")
    files = {name: make_code(total) for name, total in zip(names, [10, 4, 6], strict=False)}
    add_download(directory / "marks", files, *roster, *options)
    roster[1].unlink()  # it is remembered
    type_written_marks(directory / "marks", 1.5)
    return directory / "marks"
