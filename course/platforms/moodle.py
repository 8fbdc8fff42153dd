"""Moodle: a directory for each participant or team, and a grading worksheet in any language."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Self

from course.archives import Files
from course.names import (
    Identity,
    create_file_name,
    extract_letters,
    sanitize_line,
    sort_words,
    split_words,
)
from course.platforms.platform import Entries, Feedback, Lateness, Matches, NameTest, Upload
from course.platforms.roster import Column, Person, Roster
from course.tables import Rows, has_headings, parse_number
from util import InputError

NAME = "moodle"
ENTRY_NAME = re.compile(
    r"(?P<name>.*?)(_(?P<id>\d*))?_assignsubmission_[a-z]+(_(?P<file>.*))?", re.S
)
IDENTIFIER = re.compile(r"(?P<word>\D+?)\s*(?P<id>\d+)")  # "Participant 12", translated
GROUP_HEADING = re.compile(r"gr(ou|u|oe)p+\w?", re.I)
NEGATIVE_WORD = re.compile(r"no|non|nein|nee|nej|nei|nao|nie|ne|nem|ei|нет|否|いいえ|아니오")
NO_SUBMISSION = re.compile(
    r"No submission|Keine Abgabe|Pas de travail|Sin entrega|Nessuna consegna"
)
SUBMITTED = re.compile(
    r"Submitted for grading|Zur Bewertung abgegeben|Remis pour .valuation|Enviado para|Consegnato"
)
CLAUSE_SEPARATOR = re.compile(r"\s[-\u2010-\u2015]\s")  # an editor may have changed the dash
DAY_UNIT = re.compile(r"days?|tagen?|tage?|jours?|dias?|giorn[oi]|dag(en|ar|e|er)?")
SHORT_UNIT = re.compile(r"hours?|stunden?|heures?|horas?|or[ae]|u(ur|ren)|min\w*|se[ckg]\w*")
LATE_WORD = re.compile(r"late|spat|tard|retraso|despues|atras|laat")
EARLY_WORD = re.compile(r"early|fruh|avance|antes|anticip|adiantad|vroeg")
DATE = re.compile(r"\d{4}|\d:\d")  # in a status, that of an extension
MODIFIED_TIME = re.compile(r"-|.*\d{4}.*\d[:.]\d\d.*")


class SubmissionState(NamedTuple):
    """What a worksheet shows of one participant's submission."""

    modified_time: str  # as Moodle wrote it; "" if the worksheet has no such column
    lateness: Lateness | None  # None if there is no submission
    has_extension: bool = False

    @property
    def delay(self) -> float:
        """In begun days: 0 if on time, 0.5 if late by an unknown amount, -1 if absent."""
        return (self.lateness.days or self.lateness.is_late / 2) if self.lateness else -1

    def is_later_than(self, other: Self) -> bool:
        if self.modified_time and other.modified_time:
            return self.modified_time != other.modified_time
        return self.delay > other.delay


def parse_names(matches: Matches, entries: Entries, is_known: NameTest) -> dict[str, Upload]:
    return {
        name: Upload(Identity(match["name"], NAME, match["id"] or ""), match["file"] or "")
        for name, match in matches.items()
    }


def find_maximum_column(body: Rows) -> int | None:
    """Find "Maximum grade": the last column with one number in every row. "Grade" precedes it."""
    for index in range(min(map(len, body)) - 1, 2, -1):
        numbers = {parse_number(row[index]) for row in body}
        if len(numbers) == 1 and None not in numbers:
            return index
    return None


def list_clauses(cells: list[str]) -> list[str]:
    return [clause for cell in cells for clause in CLAUSE_SEPARATOR.split(cell)[1:]]


def parse_lateness(cells: list[str]) -> Lateness | None:
    """Parse the status among `cells`, such as "Submitted for grading - 2 days 3 hours late".

    Return None if it shows no submission.
    """
    if any(map(NO_SUBMISSION.match, cells)):
        return None
    for clause in list_clauses(cells):
        amounts, letters = re.findall(r"(\d+)\s*([^\W\d]+)", clause), extract_letters(clause)
        if not amounts or DATE.search(clause) or EARLY_WORD.search(letters):
            continue
        # "Assignment is overdue by: 3 days" counts up to the export, and not to the work.
        if LATE_WORD.search(letters) and ":" not in clause:
            count, unit = amounts[0]
            if SHORT_UNIT.fullmatch(extract_letters(unit)):
                return Lateness(True, 1)
            # A bare "2 days" is printed for the whole first hour, so it may be 2 or 3 begun days.
            if DAY_UNIT.fullmatch(extract_letters(unit)) and len(amounts) > 1:
                return Lateness(True, int(count) + 1)
        return Lateness(True)
    return Lateness(False)


class MoodleRoster(Roster):
    """Moodle translates the headings but keeps their order, so English ones are only a shortcut."""

    platform = NAME

    @staticmethod
    def matches_header(rows: Rows) -> bool:
        header, body = rows[0], [row for row in rows[1:] if any(row)]
        if has_headings(header, "Identifier"):
            return True
        has_identifiers = body and all(IDENTIFIER.fullmatch(row[0].strip()) for row in body)
        is_other_export = any("|" in heading for heading in header)
        is_full_row = all(header[: len(body[0])]) if body else False
        return bool(
            has_identifiers and is_full_row and not is_other_export and find_maximum_column(body)
        )

    @cached_property
    def maximum_column(self) -> int:
        index = self.table.find_column("Maximum grade")
        if index is None:
            index = find_maximum_column(list(self.table.body.values()))
        if index is None:
            raise InputError(
                f"{self.table.name} has no maximum grade. Grade by points, not a scale."
            )
        return index

    @cached_property
    def identifier_column(self) -> int:
        return self.table.find_column("Identifier") or 0

    @cached_property
    def name_column(self) -> int | None:
        """When marking is blind, the second column is the status, which many people share."""
        if self.table.find_column("Identifier") is not None:
            return self.table.find_column("Full name")
        names = [cells[1] for cells in self.table.body.values()]
        return 1 if 2 * len(set(names)) > len(names) else None

    def read_people(self) -> Iterator[Person]:
        table = self.table
        key_columns = table.find_columns("ID number", "Username")
        for index, cells in table.body.items():
            identifier = cells[self.identifier_column]
            if not (match := IDENTIFIER.fullmatch(identifier)):
                raise InputError(
                    f"{table.locate_row(index)}: {identifier!r} does not end with an id."
                )
            name = "" if self.name_column is None else cells[self.name_column]
            keys = [
                cell
                for column, cell in enumerate(cells)
                if column in key_columns or ("@" in cell and " " not in cell)
            ]
            yield Person(index, cells, match["id"], name, [identifier, *keys])

    def list_assignments(self) -> list[Column]:
        index = self.table.find_column("Grade")
        index = self.maximum_column - 1 if index is None else index
        maximum = parse_number(self.people[0].cells[self.maximum_column])
        return [Column(index, self.table.header[index], "", maximum)]

    def find_assignment(self, title: str, remembered_key: str) -> Column:
        return self.list_assignments()[0]  # a worksheet is for one assignment

    def list_identity_columns(self) -> list[int]:
        return list(range(len(self.table.header)))  # a missing or blank comment would erase one

    def find_default_team_column(self) -> int | None:
        headings = enumerate(self.table.header)
        return next((i for i, heading in headings if GROUP_HEADING.fullmatch(heading)), None)

    def list_team_columns(self) -> list[int]:
        return [index for index in range(1, self.maximum_column - 1) if index != self.name_column]

    def get_identity(self, person: Person) -> Identity:
        blind_name = person.other_ids[0].removesuffix(person.id).strip()
        return Identity(person.name or blind_name, NAME, person.id)

    def find_submitters(self, identity: Identity) -> list[Person]:
        """A team's directory bears the group's id, which may also be some participant's."""
        letters, words = extract_letters(identity.name), set(split_words(identity.name))
        by_id = self.find_by_id(identity.id) if identity.id else []
        with_name = [
            person
            for person in by_id
            if sort_words(identity.name) == sort_words(self.get_identity(person).name)
            # Before Moodle 4.1, the team's name precedes each member's.
            or letters in map(extract_letters, (person.name, self.get_team(person) + person.name))
        ]
        is_blind = self.name_column is None
        renamed = [p for p in by_id if words.intersection(split_words(p.name)) or is_blind]
        return with_name or self.find_team(identity.name) or renamed

    def detect_decimal_mark(self) -> str:
        maximum = self.people[0].cells[self.maximum_column]
        return next((mark for mark in ",." if mark in maximum), super().detect_decimal_mark())

    def list_status_cells(self, person: Person) -> list[str]:
        columns = self.table.find_columns("Status") or self.list_team_columns()
        return [person.cells[index] for index in columns if index != self.team_column]

    def has_submitted(self, person: Person) -> bool:
        return any(map(SUBMITTED.match, self.list_status_cells(person)))

    def get_lateness(self, person: Person) -> Lateness | None:
        return parse_lateness(self.list_status_cells(person))

    @cached_property
    def modified_column(self) -> int | None:
        """Find "Last modified (submission)": of two columns of times, the first."""
        if self.table.find_column("Identifier") is not None:
            return self.table.find_column("Last modified (submission)")
        columns = [
            index
            for index in range(self.maximum_column + 1, len(self.table.header))
            if all(MODIFIED_TIME.fullmatch(p.cells[index]) for p in self.people)
        ]
        return columns[0] if len(columns) > 1 else None

    def get_submission_state(self, person: Person) -> SubmissionState:
        time = "" if self.modified_column is None else person.cells[self.modified_column]
        has_extension = any(map(DATE.search, list_clauses(self.list_status_cells(person))))
        is_empty = time == "-" and not self.has_submitted(person)  # as a reopened attempt is
        return SubmissionState(time, None if is_empty else self.get_lateness(person), has_extension)

    @cached_property
    def locked_people(self) -> set[Person]:
        """Find "Grade can be changed": the last column of one or two words after the maximum."""
        index = self.table.find_column("Grade can be changed")
        for candidate in range(self.maximum_column + 1, len(self.table.header))[:2][::-1]:
            values = {person.cells[candidate] for person in self.people}
            if index is None and len(values) <= 2 and all(map(str.isalpha, values)):
                index = candidate
        if index is None:
            return set()
        words = {person: extract_letters(person.cells[index]) for person in self.people}
        counts = Counter(words.values())
        negatives = set(filter(NEGATIVE_WORD.fullmatch, counts))
        if not negatives and len(counts) == 2:  # in another language, the rarer word
            negatives = {word for word in counts if counts[word] == min(counts.values())}
        return {person for person in self.people if words[person] in negatives}

    def explain_skip(self, person: Person, total: float) -> str:
        maximum = parse_number(person.cells[self.maximum_column])
        if person in self.locked_people:
            return "Moodle skips a locked grade"
        if maximum is not None and round(total, 4) > maximum:
            return f"Moodle skips a grade over the maximum, {maximum:g}"
        return "Moodle 5.3 skips a grade of 0" if round(total, 4) == 0 else ""


def pack_feedback(identity: Identity, feedback: Feedback) -> Files:
    """Return the entries for feedback.zip. For a team, `identity` must have the group's id."""
    name = re.sub(r'[_<>:"/\\|?*]', " ", sanitize_line(identity.name))  # Moodle splits at "_"
    files = {file_name: content for file_name, _, content in feedback.annotations}
    text_name = create_file_name("feedback", ".txt", set(map(str.casefold, files)))
    files[text_name] = feedback.text.encode()
    directory = f"{name}_{identity.id}_assignsubmission_file"
    return {f"{directory}/{file_name}": content for file_name, content in files.items()}
