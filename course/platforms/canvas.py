"""Canvas: a flat download of each student's current attempt, and feedback under the same names."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import PurePath
from typing import NamedTuple

from course.archives import Files, create_zip
from course.names import Identity, create_list_error, extract_letters, split_words
from course.platforms.platform import Attempt, Entries, Feedback, Matches, NameTest, Upload
from course.platforms.roster import Column, Person, Roster
from course.tables import Rows, escape_formula, format_csv, has_headings, parse_number
from util import InputError

NAME = "canvas"
ENTRY_NAME = re.compile(r"(.*_\d+|(LATE_)?anon_[A-Za-z0-9]+)_(\d+_.+|(text|link)\.html)", re.S)
UPLOAD_FILE = "canvas.csv"
UPLOAD_SUFFIX = r"_(?:(?P<attachment>\d{1,18})_(?P<file>.+)|(?P<page>(text|link)\.html))"
NAMED_SUFFIX = re.compile(r"_(?P<late>LATE_)?(?P<id>\d+)" + UPLOAD_SUFFIX, re.S)
ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]+)" + UPLOAD_SUFFIX, re.S)
ASSIGNMENT_HEADING = re.compile(r"(?P<title>.+) \((?P<id>\d+)\)", re.S)
TEST_STUDENT_NAMES = "studenttest", "teststudent"
GENERATED_LOGIN = re.compile(r"[0-9a-f]{40}")
FEEDBACK_SUFFIXES = ".py", ".txt", ".ipynb", ".zip"


class Reading(NamedTuple):
    """One way to parse <name>_[LATE_]<id>_<attachment>_<file>: both ends may hold numbers."""

    identity: Identity
    file_name: str
    attachment: int
    is_late: bool


def parse_names(matches: Matches, entries: Entries, is_known: NameTest) -> dict[str, Upload]:
    """All of a student's files are one attempt, and a later attempt has higher numbers."""
    readings = select_readings({name: entries[name] for name in matches}, is_known)
    by_identity = defaultdict(list)
    for reading in readings.values():
        by_identity[reading.identity].append(reading)
    attempts = {
        identity: Attempt(
            format_order(max(reading.attachment for reading in own)),
            is_late=any(reading.is_late for reading in own),
        )
        for identity, own in by_identity.items()
    }
    return {
        name: Upload(reading.identity, reading.file_name, attempts[reading.identity])
        for name, reading in readings.items()
    }


def validate_uploads(uploads: dict[str, Upload], entries: Entries, is_known: NameTest) -> None:
    """Canvas keeps one attempt, so a student has few files of code, and each name once."""
    code_names = defaultdict(list)
    for name, upload in uploads.items():
        if any(file.may_hold_code for file in entries[name]):
            code_names[upload.identity].append(name)
    total_count, ambiguities = sum(map(len, code_names.values())), []
    for identity, names in code_names.items():
        has_duplicate = len({uploads[name].file_name for name in names}) < len(names)
        is_majority = len(names) > 2 and 2 * len(names) > total_count
        # The second number counts every upload at the institution, so it is not small.
        has_date = len(identity.id) > 3 and any(
            0 < int(uploads[name].attempt.order or 0) < 100 for name in names
        )
        is_year = re.fullmatch(r"20\d\d", identity.id) and len(names) > 1
        if has_duplicate or ((is_majority or has_date or is_year) and not is_known(identity.id)):
            ambiguities.append(f"{identity.label}: {', '.join(sorted(names)[:3])}")
    if ambiguities:
        raise create_list_error(
            "These names have the form of Canvas's, but may hold dates or student numbers",
            ambiguities,
            "If each file is named for its student, add --layout files.",
            "If they are from Canvas, add --layout canvas.",
        )


def format_order(attachment: int) -> str:
    return f"{attachment:020}" if attachment else ""


def is_anonymous(identity: Identity) -> bool:
    """An anonymous code is not a user id, though Canvas's import would parse it as one."""
    return identity.platform == NAME and identity.name == "anon"


def has_user_id(identity: Identity) -> bool:
    return identity.platform == NAME and not is_anonymous(identity)


def parse_label(identity: Identity) -> Identity | None:
    """Parse a name that was typed as NAME_ID."""
    match = None if identity.platform else re.fullmatch(r"(.+)_(\d+)", identity.name)
    return Identity(match[1], NAME, match[2]) if match else None


def is_test_student(identity: Identity) -> bool:
    return identity.platform == NAME and extract_letters(identity.name) in TEST_STUDENT_NAMES


def is_group(identity: Identity, roster: Roster) -> bool:
    """Whether `identity` has the id of a person on `roster`, and a name that is not theirs."""
    people = roster.find_people(identity) if identity.platform == NAME else []
    letters = sorted(extract_letters(people[0].name)) if people else []
    return letters not in ([], sorted(extract_letters(identity.name)))


def has_groups(identities: Iterable[Identity], roster: Roster) -> bool:
    """Whether a class has a group. A name with any word of the person's may be theirs."""
    for identity in identities:
        if is_group(identity, roster):
            words = split_words(roster.find_people(identity)[0].name)
            if not any(len(word) > 2 and word in extract_letters(identity.name) for word in words):
                return True
    return False


def list_readings(name: str) -> list[Reading]:
    if anonymous := ANONYMOUS.fullmatch(name):
        matches = [("anon", anonymous)]
    else:
        starts = [index for index, character in enumerate(name) if character == "_"]
        matches = [(name[:i], match) for i in starts if (match := NAMED_SUFFIX.fullmatch(name, i))]
    readings = [
        Reading(
            Identity(owner, NAME, match["id"]),
            match["file"] or match["page"],
            int(match["attachment"] or 0),
            bool(match["late"]),
        )
        for owner, match in matches
    ]
    return [reading for reading in readings if reading.is_late] or readings


def select_readings(entries: Entries, is_known: NameTest) -> dict[str, Reading]:
    """Canvas numbers all uploads in one series, so unambiguous names help to parse the others."""
    readings = {name: list_readings(name) for name in entries}
    code_names = {name for name in entries if any(file.may_hold_code for file in entries[name])}
    certain = [readings[name][0] for name in code_names if len(readings[name]) == 1]
    certain_ids = {reading.identity.id for reading in certain}
    min_attachment = min((reading.attachment for reading in certain), default=0)
    max_attachment = max((reading.attachment for reading in certain), default=0)
    ids_by_name = defaultdict(set)  # "team" has many ids if team_7 and team_8 are split too early
    for options in readings.values():
        for option in options[:-1]:
            ids_by_name[option.identity.name].add(option.identity.id)

    def is_in_series(reading: Reading, factor: int) -> bool:
        return min_attachment / factor <= reading.attachment <= max_attachment * factor

    def is_plausible(reading: Reading) -> bool:
        """False for a name that only holds a date, such as roster_2024_10_01.csv."""
        user_id = reading.identity.id
        if user_id in certain_ids or is_known(user_id) or not reading.attachment:
            return True
        if not any(map(str.isalpha, PurePath(reading.file_name).stem)):
            return False
        if not certain:
            return reading.attachment > 31
        return is_in_series(reading, 2 if re.fullmatch(r"20\d\d", user_id) else 100)

    selected = {}
    for name, options in readings.items():
        if name not in code_names:
            options = list(filter(is_plausible, options))
        if len(options) > 1:
            clues = [
                [o for o in options if is_known(o.identity.id)],
                [o for o in options if is_in_series(o, 2)],
                [o for o in options if len(ids_by_name[o.identity.name]) < 2],
                [o for o in options if not re.search(r"(?i)(team|group)$", o.identity.name)],
            ]
            favored = {clue[0] for clue in clues if len(clue) == 1}
            if len(favored) != 1:
                raise InputError(
                    f"In {name}, the Canvas id could be "
                    f"{' or '.join(option.identity.id for option in options)}.\n"
                    "Add --roster, or rename the file so that only the id and the number after it\n"
                    "stand between underscores. If this is not from Canvas, add --layout files."
                )
            options = list(favored)
        if options:
            selected[name] = options[0]
    return selected


class CanvasRoster(Roster):
    platform = NAME
    excused_cell = "EX"

    @staticmethod
    def matches_header(rows: Rows) -> bool:
        """In any language, ID follows the name, and an assignment's heading ends with its id."""
        header = [heading.strip() for heading in rows[0]]
        if has_headings(header, "ID", "Student") or has_headings(header, "ID", "LastName"):
            return True
        return has_headings(header[1:3], "ID") and any(map(ASSIGNMENT_HEADING.fullmatch, header))

    def read_people(self) -> Iterator[Person]:
        table = self.table
        id_column = table.find_column("ID") or 0
        name_columns = table.find_columns("Student", "LastName", "FirstName") or range(id_column)
        key_columns = [i for i in self.list_identity_columns() if "SIS" in table.header[i].upper()]
        # In every language, the test student is last, and alone has a generated login.
        generated_rows = [
            index
            for index, cells in table.body.items()
            if any(GENERATED_LOGIN.fullmatch(cells[column]) for column in key_columns)
        ]
        test_rows = generated_rows if generated_rows == list(table.body)[-1:] else []
        for index, cells in table.body.items():
            if cells[id_column]:
                name = ", ".join(cells[column] for column in name_columns)
                keys = [cells[column] for column in key_columns]
                is_test = index in test_rows or extract_letters(name) in TEST_STUDENT_NAMES
                yield Person(index, cells, cells[id_column], name, keys, is_test)

    def list_assignments(self) -> list[Column]:
        person_rows = {person.row_index for person in self.people}
        other_rows = [cells for index, cells in self.table.body.items() if index not in person_rows]
        columns = []
        for index, heading in enumerate(self.table.header):
            if match := ASSIGNMENT_HEADING.fullmatch(heading):
                numbers = (parse_number(cells[index]) for cells in other_rows)
                maximum = next((number for number in numbers if number is not None), None)
                columns.append(Column(index, match["title"], match["id"], maximum))
        return columns

    def list_identity_columns(self) -> list[int]:
        leading = takewhile(lambda h: not ASSIGNMENT_HEADING.fullmatch(h), self.table.header)
        named = self.table.find_columns("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
        indices = {*range(len(list(leading))), *named}
        return sorted(indices.difference(self.table.find_columns("Notes")))

    def find_submitters(self, identity: Identity) -> list[Person]:
        return [] if is_anonymous(identity) else self.find_by_id(identity.id)

    def get_identity(self, person: Person) -> Identity:
        return Identity(person.name, NAME, person.id)


def render_upload(title: str, marks: Iterable[tuple[Identity, float | None]]) -> bytes:
    """Return a gradebook to import, for when there is no export to fill. None is excused."""
    rows: list[list[str | float]] = [["Student", "ID", "Section", title]]
    for identity, mark in marks:
        cell = CanvasRoster.excused_cell if mark is None else mark
        rows.append([escape_formula(identity.name), identity.id, "", cell])
    return format_csv(rows).encode()


def pack_feedback(identity: Identity, feedback: Feedback) -> tuple[Files, list[str]]:
    """Return the entries for feedback.zip, and the names of what Canvas cannot take.

    Canvas shows an entry under the name of the student's upload, so it must have that format.
    """
    uploads = [  # a group's earlier submitter may be in another group now
        name
        for name in feedback.upload_names
        if any(reading.identity.id == identity.id for reading in list_readings(name))
    ]
    carrier = next((name for name in uploads if name.lower().endswith(FEEDBACK_SUFFIXES)), "")
    files: Files = {}
    archives: dict[str, Files] = defaultdict(dict)
    omitted = [] if carrier else ["the feedback"]
    for name, upload_name, content in feedback.annotations:
        suffix = PurePath(name).suffix.lower()
        if upload_name not in uploads:  # a marker's own file, or a copy of work given directly
            unused = (u for u in uploads if u not in files and u.lower().endswith((suffix, ".zip")))
            upload_name = next(unused, "")
        if upload_name.lower().endswith(".zip"):
            archives[upload_name][name] = content
        elif (
            upload_name and upload_name not in files and not upload_name.lower().endswith(".ipynb")
        ):
            files[upload_name] = content
        else:
            omitted.append(name)
    if carrier.lower().endswith(".zip"):
        archives[carrier]["feedback.txt"] = feedback.text.encode()
    elif carrier.lower().endswith(".ipynb"):
        cell = {"cell_type": "raw", "metadata": {}, "source": feedback.text}
        notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        files[carrier] = json.dumps(notebook).encode()
    elif carrier:
        comments = "".join(f"# {line}".rstrip() + "\n" for line in feedback.text.splitlines())
        files[carrier] = comments.encode() + files.get(carrier, b"")
    return files | {name: create_zip(members) for name, members in archives.items()}, omitted
