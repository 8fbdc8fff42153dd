"""Collect what people typed, as formats 1 and 2 read it: in the sheets, and over the outputs."""

from collections import defaultdict
from collections.abc import Iterator

from autograder.report import Status
from course.gradebook import fields
from course.gradebook.book import Gradebook
from course.gradebook.facts import Alias, Decision, Kind, NameSource, Student
from course.gradebook.identity import Registry
from course.gradebook.migration.records import STATUS, Entry, Record, compute_key, read_table
from course.gradebook.outputs import GRADES_FILE, NAME_HEADINGS
from course.gradebook.sheets import SHEET_NAME, list_sheet_paths
from course.names import Identity, create_list_error, extract_letters
from course.platforms import canvas
from course.platforms.roster import TOTAL
from course.tables import Table, format_number, parse_number
from util import InputError


def format_value(name: str, value: str | float) -> str:
    return str(value) if name == STATUS else fields.normalize_value(name, str(value))


def list_edits(entry: Entry) -> Iterator[Decision]:
    """Yield the values that were typed over the outputs. A total that is the sum says nothing."""
    edits = {name: format_value(name, value) for name, value in entry.edits.items() if value != ""}
    marks = [parse_number(edits.get(task, str(mark))) or 0 for task, mark in entry.marks.items()]
    for name, value in edits.items():
        if (name, value) != (TOTAL, format_number(sum(marks))):
            yield Decision(fields.CODE_TOTAL if name == TOTAL else name, value, sheet=GRADES_FILE)


class TypedValues:
    """Adds the students to the log, and holds each one's typed values."""

    def __init__(self, book: Gradebook, record: Record) -> None:
        self.book, self.record = book, record
        self.entries: dict[Student, Entry] = {}
        self.by_key: dict[str, set[Student]] = defaultdict(set)
        self.decisions: dict[Student, list[Decision]] = defaultdict(list)
        self.problems: list[str] = []
        self.maxima = fields.list_maxima(book.settings)

        for entry in self.record.entries:
            self.add_entry(entry)
        book.registry = Registry(book.students.values(), book.roster)
        self.read_output_edits()
        for student, entry in self.entries.items():
            self.decisions[student] += list_edits(entry)
        self.read_sheets()
        for student, decisions in self.decisions.items():
            self.validate_decisions(student, decisions)
        if self.problems:
            problem = f"{book.directory} is from an earlier version. Before it can be used, mend"
            raise create_list_error(problem, self.problems)

    def add_entry(self, entry: Entry) -> Student:
        identity = Identity(*(entry.student.get(key, "") for key in ("name", "platform", "id")))
        source = NameSource.DOWNLOAD if identity.platform else NameSource.TYPED
        student = self.book.add_student(Alias(identity, source), entry.stem)
        former_labels = entry.student.get("formerly", [])
        for label in former_labels:
            self.book.add_alias(student, Alias(Identity(label), NameSource.FORMER))
        for name in identity.label, identity.id, *former_labels:
            self.by_key[compute_key(name)].add(student)
        self.entries[student] = entry
        return student

    def find_student(self, name: str) -> Student | None:
        name = name.removeprefix("'")
        candidates = self.by_key.get(compute_key(name), set()) if name else set()
        if student := self.book.registry.by_label.get(name):
            return student
        return next(iter(candidates)) if len(candidates) == 1 else None

    def read_output_edits(self) -> None:
        """A cell that is not as it was written is an edit, and an added row is a new student."""
        new_edits: dict[tuple[Student, str], str] = {}
        for name, name_heading in NAME_HEADINGS.items():
            if not (table := read_table(self.book.directory / name, name_heading)):
                continue
            headings = STATUS, TOTAL, *self.book.settings.code_weights
            columns = {h: index for h in headings for index in table.find_columns(h)}
            if name == canvas.UPLOAD_FILE:  # a column that was added after ours holds no marks
                columns = {TOTAL: min(3, len(table.header) - 1)}
                if (title := table.header[columns[TOTAL]]) != self.record.shown_title:
                    self.record.title = title
            for student, location, cells in self.match_output_rows(table):
                entry = self.entries[student]
                for heading, column in columns.items():
                    value = format_value(heading, cells[column].removeprefix("'"))
                    if value != format_value(heading, entry.shown.get(heading, "")):
                        entry.edits[heading] = new_edits.setdefault((student, heading), value)
                        if entry.edits[heading] != value:
                            self.problems.append(f"{location}: {heading} differs in {GRADES_FILE}.")

    def match_output_rows(self, table: Table) -> list[tuple[Student, str, list[str]]]:
        column, rows, added_rows = table.find_column(NAME_HEADINGS[table.name]) or 0, [], []
        for index, cells in table.body.items():
            student = self.find_student(cells[column])
            if table.name == canvas.UPLOAD_FILE:  # a group may have been given another member's id
                student = self.find_student(f"{cells[0]}_{cells[column]}") or student
            if student:
                rows.append((student, table.locate_row(index), cells))
            elif cells[column]:
                added_rows.append((table.locate_row(index), cells))
        listed = {student for student, _, _ in rows}
        missing = [s for s, entry in self.entries.items() if entry.shown and s not in listed]
        if table.name != GRADES_FILE:  # the upload files leave out open reviews
            missing = [s for s in missing if not self.entries[s].shown[STATUS].startswith("review")]
        for location, cells in added_rows:
            if missing:
                self.problems.append(
                    f"{location}: there is no student {cells[column]!r}, and {missing[0].label} "
                    "has no row. Did a spreadsheet change the name?"
                )
                continue
            names = {"name": cells[column]}
            if table.name == canvas.UPLOAD_FILE:
                names = {"name": cells[0], "platform": canvas.NAME, "id": cells[column]}
            marks = dict.fromkeys(self.book.settings.code_weights, 0.0)
            entry = Entry(names, marks=marks, shown={STATUS: Status.GRADED, TOTAL: 0, **marks})
            rows.append((self.add_entry(entry), location, cells))
        return rows

    def read_sheets(self) -> None:
        """Only text files with by-hand in their names were read. All files count as read now."""
        book = self.book
        paths = list_sheet_paths(book.directory)
        named = [p for p in paths if SHEET_NAME.search(p.name) and p.parent == book.directory]
        texts = [path for path in named if path.suffix.lower() in (".csv", ".tsv", ".txt")]
        for path in paths:
            times = [text.stat().st_mtime for text in texts if text.stem.startswith(path.stem)]
            if path in named and path.stat().st_mtime > max(times, default=0):
                continue  # a workbook with no CSV as new stopped a release, and is now read
            name = path.relative_to(book.directory).as_posix()
            book.store.append("sheet_file", name, book.store.write_object(path.read_bytes()), False)
            if path in texts and (table := read_table(path, fields.STUDENT)):
                self.read_sheet(table)

    def read_sheet(self, table: Table) -> None:
        known = [*self.maxima.keys() - {fields.CODE_TOTAL}, fields.PENALTY, fields.COMMENT]
        by_key, columns = {extract_letters(name): name for name in known}, {}
        name_column = table.find_column(fields.STUDENT) or 0
        for index, key in enumerate(table.header_keys):
            if key in by_key:
                columns[index] = by_key[key]
            elif index != name_column and table.name == fields.MAIN_SHEET:  # it will be rewritten
                note = table.header[index].lower() or str(index + 1)
                columns[index] = note if note.startswith(fields.NOTE) else f"{fields.NOTE}_{note}"
        for row_index, cells in table.body.items():
            values = [(name, format_value(name, cells[i])) for i, name in columns.items()]
            label = cells[name_column].removeprefix("'")
            try:
                student = self.find_student(label) or self.book.resolve_typed_name(label)
            except InputError as error:
                if any(value and name in known for name, value in values):
                    self.problems.append(f"{table.locate_row(row_index)}: {error}")
                continue
            if label.isdigit() and all(label != a.identity.label for a in student.aliases):
                self.book.add_alias(student, Alias(Identity(label), NameSource.FORMER))
            self.decisions[student] += [
                Decision(n, v, sheet=table.name, row=row_index + 1) for n, v in values if v
            ]

    def validate_decisions(self, student: Student, decisions: list[Decision]) -> None:
        first: dict[str, Decision] = {}
        for decision in decisions:
            name, other = decision.field, first.setdefault(decision.field, decision)
            try:
                if name != STATUS and not name.startswith(fields.NOTE):
                    maximum = self.maxima.get(name)
                    fields.validate_value(name, decision.value, maximum, self.book.settings)
                    if other.value != decision.value and name != fields.COMMENT:
                        raise InputError(f"but {other.location} has {other.value}.")
            except InputError as error:
                subject = f"{student.label}'s {name} is {decision.value!r}"
                self.problems.append(f"{decision.location}: {subject}, {error}")

    def get_decided(self, student: Student, kind: Kind) -> dict[str, str]:
        """Return the typed values that were about the student's code, or their written work."""
        names = [*self.book.settings.written_weights]
        if kind is Kind.CODE:
            names = [*fields.list_overrides(self.book.settings), STATUS]
        return {
            TOTAL if decision.field == fields.CODE_TOTAL else decision.field: decision.value
            for decision in self.decisions[student]
            if decision.field in (*names, fields.COMMENT)
        }

    def is_reopened(self, student: Student, kind: Kind) -> bool:
        """Whether new work came, and none of the cells about it has been edited since."""
        outdated = self.entries[student].outdated.get(kind, {}) if student in self.entries else {}
        values = {name: format_value(name, value) for name, value in outdated.items()}
        return bool(values) and values == self.get_decided(student, kind)
