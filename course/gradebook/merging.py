"""A three-way merge of one sheet: its cells, what they held before, and the log's values."""

import difflib
import re
import sys
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from course.gradebook import fields
from course.gradebook.book import Gradebook
from course.gradebook.facts import Decision, Kind, Student
from course.gradebook.fields import MAIN_SHEET
from course.gradebook.grades import compute_value
from course.gradebook.identity import create_member_error
from course.gradebook.reviews import NO_WORK_KEY
from course.gradebook.revisions import NO_REVISION, Revision, find_revision
from course.names import Identity, extract_letters, normalize_identifier, strip_zeros
from course.tables import Table, is_conversion, is_lossy_copy, parse_number, unescape_text
from util import InputError

UNKNOWN_WORK = "unknown"
COPY_NUMBER = re.compile(r" ?\(\d+\)")
KEY_COLUMNS = fields.STUDENT, fields.REVISION, fields.WORK
OUTPUT_COLUMNS = fields.AUTOMATIC_TOTAL, fields.REVIEW
REVERTED_CELL_REMEDY = (
    "Move {} away and run the command again: all that was imported is kept. Then type any change "
    f"in {MAIN_SHEET}. To blank a cell without that, type {fields.EXPLICIT_BLANK} in it."
)


class Problem(NamedTuple):
    """Something to mend in a sheet."""

    text: str
    cell: tuple[Student, str] | None = None  # the student and field of a value that was rejected
    is_unknown_name: bool = False  # of a row that names nobody in the class


class RevertedCellError(InputError):
    """A cell holds a value that a later import of the same file replaced."""


class Cell(NamedTuple):
    field: str
    text: str
    value: str  # `text`, normalized
    original: str  # the value that the revision showed
    row: int
    revision: Revision


def is_same_sheet(first_name: str, second_name: str) -> bool:
    """Whether two file names differ only by a copy's number, as in "by-hand-ann (1).xlsx"."""
    return COPY_NUMBER.sub("", first_name) == COPY_NUMBER.sub("", second_name)


class SheetMerge:
    def __init__(self, book: Gradebook, name: str, is_rescaled: bool, is_older_save: bool) -> None:
        self.book, self.name, self.is_rescaled = book, name, is_rescaled
        self.is_older_save = is_older_save
        self.is_main = name == MAIN_SHEET
        self.maxima = fields.list_maxima(book.settings)
        self.input_fields = [*fields.list_fields(book.settings), fields.CODE_TOTAL]
        self.cells: dict[Student, dict[tuple[str, str], Cell]] = defaultdict(dict)
        self.problems: list[Problem] = []

    def merge_tables(self, tables: list[Table]) -> list[Problem]:
        """Record each changed cell as a decision, and return the problems found."""
        for table in tables:
            self.read_table(table)
        has_reverted_cell = False
        for student, cells in self.cells.items():
            decisions, new_decisions = student.group_decisions(), []
            for cell in cells.values():
                try:
                    if new := self.merge_cell(student, cell, decisions[cell.field]):
                        new_decisions.append(new)
                        decisions[cell.field].append(new._replace(id=sys.maxsize))
                except InputError as error:
                    self.reject_cell(student, cell, str(error))
                    has_reverted_cell |= isinstance(error, RevertedCellError)
            for decision in new_decisions:  # afterwards, so that a row's cells have one subject
                self.book.add_decision(student, decision)
        if any(student.is_active for student in self.cells.keys() - self.book.registry.students):
            self.book.reset_derived_state()
        if has_reverted_cell:
            self.problems.append(Problem(REVERTED_CELL_REMEDY.format(self.name)))
        return list(dict.fromkeys(self.problems))

    def add_problem(self, row: int, text: str, **details: Any) -> None:
        text = f"{self.name}, row {row}: {' '.join(text.split())}"
        self.problems.append(Problem(text, **details))

    def reject_cell(self, student: Student, cell: Cell, clause: str) -> None:
        text = f"{student.label}'s {cell.field} is {cell.text!r}, {clause}"
        self.add_problem(cell.row, text, cell=(student, cell.field))

    # ---- Reading the cells ----

    def read_table(self, table: Table) -> None:
        names = {extract_letters(n): n for n in (*self.input_fields, *KEY_COLUMNS, *OUTPUT_COLUMNS)}
        columns = [names.get(extract_letters(h), " ".join(h.lower().split())) for h in table.header]
        for index, texts in table.body.items():
            pairs = list(zip(columns, texts, strict=True))
            row, typed = dict(pairs), [pair for pair in pairs if pair[0] not in KEY_COLUMNS]
            token = row.get(fields.REVISION, "").lower()
            try:
                revision = find_revision(self.book, token) if token else NO_REVISION
                student = self.resolve_row(unescape_text(row.get(fields.STUDENT, "")), revision)
            except InputError as error:
                if any(text for name, text in typed if name not in OUTPUT_COLUMNS):
                    self.add_problem(index + 1, str(error), is_unknown_name=not token)
                continue
            for name, text in typed:
                value, original = fields.normalize_value(name, text), revision.cells.get(name, "")
                value = original if is_lossy_copy(original, value) else value
                if name in self.input_fields or name.startswith(fields.NOTE):
                    self.add_cell(student, Cell(name, text, value, original, index + 1, revision))
                elif value in ("", original) or revision.has_task(name):
                    pass  # it is unchanged, or its task has been removed from the settings
                elif name not in OUTPUT_COLUMNS:
                    self.add_problem(table.header_index + 1, self.describe_unknown_column(name))
                elif token:
                    remedy = "Blank it, and type a task's mark, a note, or accept."
                    self.add_problem(index + 1, f"{name} is output only. {remedy}")

    def resolve_row(self, name: str, revision: Revision) -> Student:
        """The revision identifies the student, even if a spreadsheet has converted the name."""
        if not revision.token:
            return self.resolve_added_row(name)
        student = self.book.students[revision.student_id]
        labels = [alias.identity.label for alias in student.aliases]
        keys = (strip_zeros(normalize_identifier(label)) for label in labels)
        if not name or name in labels or strip_zeros(normalize_identifier(name)) in keys:
            return student
        named = self.book.registry.resolve_student(Identity(name))
        if named is student or (not named and any(is_conversion(x, name) for x in labels)):
            return student
        raise InputError(
            f"The name is {name!r}, but the revision is that of {student.label}'s row. If only "
            "some columns were sorted, undo that. If you copied the row, blank its revision. "
            f"To take {student.label}'s values back, blank them in a row that has that name."
        )

    def resolve_added_row(self, name: str) -> Student:
        """A row for one member would come between the roster and their team's later work."""
        student, roster = self.book.resolve_typed_name(name), self.book.roster
        people = [] if student.is_active else roster.find_people(student.identity)
        if people and len(people) < len(roster.find_team(team := roster.get_team(people[0]))):
            raise create_member_error(name, team)
        return student

    def add_cell(self, student: Student, cell: Cell) -> None:
        """Of two rows or columns for one cell, the one that was changed counts."""
        key = cell.field, cell.revision.token
        other = self.cells[student].setdefault(key, cell)
        if cell.value not in (other.value, cell.original):
            if other.value != cell.original:
                self.reject_cell(student, cell, f"but row {other.row} has {other.text!r}.")
            self.cells[student][key] = cell

    def describe_unknown_column(self, name: str) -> str:
        matches = [f for f in self.input_fields if len(name) > 2 and (f in name or name in f)]
        matches = matches or difflib.get_close_matches(name, self.input_fields, n=1)
        guess = f"If it means {matches[0]}, write that. " if matches else ""
        return (
            f"the column {name!r} is filled, and would not count. {guess}"
            f"To keep it as a private note, start its heading with {fields.NOTE}."
        )

    # ---- Merging one cell ----

    def merge_cell(
        self, student: Student, cell: Cell, decisions: list[Decision]
    ) -> Decision | None:
        """Return the decision that `cell` holds, or None if it says nothing new.

        Raise InputError with a clause that says why it conflicts with the field's `decisions`.
        """
        if not (cell.text or decisions):
            return None
        name, value, revision, token = cell.field, cell.value, cell.revision, cell.revision.token
        from_revision = [decision for decision in decisions if decision.revision == token]
        own = self.list_own_decisions(cell, from_revision)
        previous, current = own[-1].value if own else cell.original, compute_value(name, decisions)
        is_text = fields.is_text_field(name)
        is_markers_field = is_text or name in self.book.settings.written_weights
        is_explicit_blank = cell.text.casefold() == fields.EXPLICIT_BLANK
        is_copy = bool(token) or not self.is_main  # it may be older than the log

        if is_explicit_blank:
            previous = current if self.is_main and not own else previous
        elif value != current and name != fields.ACCEPT:
            # An old copy put back looks the same as an open sheet in which an edit was undone.
            earlier_values = {cell.original, *(decision.value for decision in own)} - {previous}
            is_earlier = value in earlier_values or (
                self.is_older_save and own and value != previous
            )
            is_reverted = token and is_earlier and (is_text or current == previous)
            if is_reverted or not (is_copy or own or value or is_markers_field):
                text = f"as in an older version of this sheet, but {current!r} was typed since."
                raise RevertedCellError(text)
        is_imported = is_copy and not own and any(d.value == value for d in from_revision)
        if value == previous or is_imported:
            return None

        maximum = self.validate_cell(cell)
        if not (self.is_main or is_markers_field):
            if name == fields.ACCEPT and token and not self.book.get_grade(student).reviews:
                return None
            if value != current or name == fields.ACCEPT:
                remedy = "Type it there, and undo it here."
                raise InputError(f"but only {MAIN_SHEET} sets that. {remedy}")
        elif is_copy and not is_text and current not in ("", value, previous):
            seen_id = max(revision.get_seen_id(name), own[-1].id if own else 0)
            if decisions[-1].id > seen_id:
                if not cell.text:
                    return None
                raise InputError(
                    f"but {decisions[-1].location} has {current}. To keep that, type it here too, "
                    "or move this file away. To replace it, type yours in an up-to-date "
                    f"{MAIN_SHEET}."
                )
        work, reviews = self.find_subject(student, cell)
        return Decision(name, value, previous, work, maximum, reviews, self.name, cell.row, token)

    def list_own_decisions(self, cell: Cell, from_revision: list[Decision]) -> list[Decision]:
        """Return the decisions that earlier saves of this file held in `cell`."""
        own = [decision for decision in from_revision if decision.sheet == self.name]
        if own or not (cell.value or cell.original) or not cell.revision.columns:
            return own
        # A marker's workbook that comes back as "by-hand-ann (1).xlsx" is its next save. A cell
        # that was never filled says nothing, as the marker may have started from a blank copy.
        return [
            decision
            for decision in from_revision
            if 0 < decision.batch < self.book.batch_id and is_same_sheet(decision.sheet, self.name)
        ]

    def validate_cell(self, cell: Cell) -> float | None:
        """Return the maximum that a mark is out of: the one that its row showed, if it fits."""
        maximum = self.maxima.get(cell.field)
        shown = cell.revision.maxima.get(cell.field, maximum)
        limit = max(maximum, shown) if maximum and shown else maximum
        fields.validate_value(cell.field, cell.value, limit, self.book.settings)
        fits_shown = shown and (parse_number(cell.value) or 0) <= shown
        return shown if fits_shown and not self.is_rescaled else maximum

    def find_subject(self, student: Student, cell: Cell) -> tuple[str, tuple[str, ...]]:
        """Return the work that a value is about, and the reviews that it may close."""
        name, settings = cell.field, self.book.settings
        work, reviews = cell.revision.work, cell.revision.reviews
        if not cell.revision.token:  # then the row is about the student's only submission
            grade = self.book.get_grade(student)
            counts = Counter(kind for kind, _ in {(s.kind, s.digest) for s in student.submissions})
            unclear = {k.value: UNKNOWN_WORK for k in (Kind.CODE, Kind.WRITTEN) if counts[k] > 1}
            work = grade.work._replace(**unclear)
            if not (Kind.CODE in unclear or (unclear and name == fields.ACCEPT)):
                reviews = tuple(review.key for review in grade.reviews)
            reviews += () if student.submissions else (NO_WORK_KEY,)
        can_close = name in (fields.ACCEPT, *fields.list_overrides(settings))
        return work.get_subject(name, settings), reviews if can_close else ()
