"""Parse what formats 1 and 2 stored: record.json, or the feedback files that preceded it."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.report import Status
from autograder.settings import Settings
from course.gradebook.outputs import GRADES_FILE
from course.gradebook.store import create_damage_error
from course.names import normalize_identifier, strip_zeros
from course.platforms import canvas
from course.platforms.platform import Attempt
from course.platforms.roster import TOTAL
from course.tables import Table, has_headings, parse_tables
from util import InputError

RECORD_FILE = "record.json"
STATUS = "status"
WRITTEN_TASKS = "derivation_1", "derivation_2", "question_1", "question_2", "question_3"
MARK_LINE = re.compile(r"^(?P<task>[a-z_0-9]+) +(?P<mark>[\d.]+) / (?P<maximum>[\d.]+)$", re.M)
FIRST_HINT = re.compile(r"^((?!part_)\w+) +[\d.]+ / [\d.]+\n    (.+)", re.M)


@dataclass
class Entry:
    """One student in record.json, under that file's field names."""

    student: dict[str, Any]
    stem: str = ""
    status: str = Status.GRADED
    marks: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    mistakes: list[str] = field(default_factory=list)
    seed: int | None = None
    confinement: str = ""
    late: bool = False
    on_starter: bool = True
    upload: str = ""
    attempt: str = ""
    attachment: int = 0
    updated: bool = False
    came_alone: bool = False
    kept: dict[str, list[str]] = field(default_factory=dict)
    hashes: dict[str, str] = field(default_factory=dict)
    replaced: list[str] = field(default_factory=list)
    outdated: dict[str, dict[str, Any]] = field(default_factory=dict)
    shown: dict[str, Any] = field(default_factory=dict)
    edits: dict[str, Any] = field(default_factory=dict)

    def get_attempt(self) -> Attempt:
        clock = re.sub(r"^(\d{4}-\d\d-\d\d)[- ](\d\d)[-:](\d\d)", r"\1 \2:\3", self.attempt)
        time = f"{clock[:16]}:{clock[17:] or '00'}" if clock else ""
        is_late = self.late if self.student.get("platform") == canvas.NAME else None
        return Attempt(time or canvas.format_order(self.attachment), time, is_late)


@dataclass
class Record:
    weights: dict[str, float]
    entries: list[Entry]
    title: str = ""
    shown_title: str = "Mixture of Bernoullis"
    unmatched_paths: list[str] = field(default_factory=list)


def read_record(directory: Path, settings: Settings) -> Record:
    if not (path := directory / RECORD_FILE).exists():
        return read_format_1(directory, settings)
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored.pop("format") != 2:
            raise ValueError("its format is not 2")
        stored["entries"] = [Entry(**entry) for entry in stored["entries"]]
        return Record(unmatched_paths=stored.pop("strays", []), **stored)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise create_damage_error(path, str(error)) from None


def read_format_1(directory: Path, settings: Settings) -> Record:
    weights = {task: settings.written_weights.get(task, 0) for task in WRITTEN_TASKS}
    grade_rows = read_rows(directory / GRADES_FILE, "student")
    late_keys = {compute_key(row["student"]) for row in grade_rows if row.get("late")}
    canvas_ids = {compute_key(row["id"]) for row in read_rows(directory / canvas.UPLOAD_FILE, "ID")}
    is_plain = (directory / "markus.csv").exists()
    entries = []
    for path in sorted((directory / "feedback").glob("[!.]*.txt")):
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        head = dict(re.findall(r"^(Student|File|Seed|Confinement|Status): (.*)$", text, re.M)[::-1])
        lines = list(MARK_LINE.finditer(text))
        if "Student" not in head or len(lines) != 6:
            raise InputError(f"{path} is not feedback as it was written. Move it away, or mend it.")
        weights |= {line["task"]: json.loads(line["maximum"]) for line in lines}
        upload = re.fullmatch(r"(?P<file>[^/]+).* \(upload (?P<number>\d+)\)", head.get("File", ""))
        student = {"name": head["Student"]}
        if label := re.fullmatch(r"(.*)_([A-Za-z0-9]+)", head["Student"]):
            if upload or compute_key(label[2]) in canvas_ids:
                student = {"name": label[1], "platform": canvas.NAME, "id": label[2]}
            elif not is_plain and label[2].isdecimal():
                student = {"name": label[1], "platform": "moodle", "id": label[2]}
        entry = Entry(student, path.stem, late=compute_key(head["Student"]) in late_keys)
        entry.status = head.get("Status", entry.status).partition(" (")[0]
        entry.marks = {line["task"]: float(line["mark"]) for line in lines}
        entry.shown = {STATUS: entry.status, TOTAL: sum(entry.marks.values()), **entry.marks}
        entry.seed = int(head["Seed"]) if head.get("Seed", "").isdecimal() else None
        header_lines = text.partition("\n\n")[0].splitlines()
        entry.notes = [line for line in header_lines if line.partition(": ")[0] not in head]
        entry.mistakes = [f"{task}: {hint}" for task, hint in FIRST_HINT.findall(text)]
        if upload:
            entry.attachment, flag = int(upload["number"]), "LATE_" * entry.late
            prefix = f"{student['name']}_{flag}{student['id']}"
            entry.upload = f"{prefix}_{upload['number']}_{upload['file']}"
        entries.append(entry)
    if not entries:
        raise InputError(f"{directory} has {GRADES_FILE} or feedback/ alone. Choose another --out.")
    return Record(weights, entries)


def compute_key(name: str) -> str:
    """In these formats, 007 and 7 are one student unless the class has both."""
    return strip_zeros(normalize_identifier(name))


def read_table(path: Path, heading: str) -> Table | None:
    """Return the table that has `heading`, or None if there is no file at `path`."""
    if not path.is_file():
        return None
    for table in parse_tables(path.name, path.read_bytes(), lambda r: has_headings(r[0], heading)):
        return table
    raise InputError(f"{path}: found no row of headings. Mend it, or move it away.")


def read_rows(path: Path, heading: str) -> list[dict[str, str]]:
    """Return each row's cells by their headings, as `extract_letters` gives those."""
    if not (table := read_table(path, heading)):
        return []
    return [dict(zip(table.header_keys, row, strict=True)) for row in table.body.values()]
