"""grades.csv and the upload files: written from the log, and checked for typed values."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from course.gradebook import fields
from course.gradebook.book import Gradebook
from course.gradebook.facts import RELEASE_BATCH, UPLOAD, Student
from course.gradebook.grades import Grade
from course.names import extract_letters, strip_zeros
from course.platforms import canvas, markus
from course.platforms.roster import TOTAL
from course.tables import (
    encode_for_excel,
    escape_text,
    format_csv,
    format_number,
    has_headings,
    is_conversion,
    parse_number,
    parse_tables,
)

GRADES_FILE, ROSTER_FILE = "grades.csv", "roster.csv"
NAME_HEADINGS = {
    GRADES_FILE: "student",
    markus.UPLOAD_FILE: markus.GROUP_HEADING,
    canvas.UPLOAD_FILE: "ID",
}
OUTPUT_FILES = tuple(NAME_HEADINGS)

type UploadMarks = dict[Student, dict[str, float]]  # by task or TOTAL; empty if excused


def format_labels(students: Collection[Student]) -> list[str]:
    """A spreadsheet turns 007 into 7, which matters only if 7 is another student."""
    counts = Counter(strip_zeros(student.label) for student in students)
    labels = [student.label for student in students]
    return [f"'{text}" if counts[strip_zeros(text)] > 1 else escape_text(text) for text in labels]


def build_grades_row(grade: Grade) -> dict[str, str]:
    numbers = {TOTAL: grade.code_total, "out_of": grade.settings.code_total, **grade.code_marks}
    cells = {name: format_number(number) for name, number in numbers.items()}
    return {"status": grade.status, **cells, "late": fields.YES if grade.is_flagged_late else ""}


def render_outputs(book: Gradebook) -> dict[str, bytes]:
    """Return grades.csv, and the code's marks for an early upload, without open reviews."""
    grades = book.list_grades()
    rows = [["student", "status", TOTAL, "out_of", *book.settings.code_weights, "late"]]
    for (student, grade), label in zip(grades.items(), format_labels(grades), strict=True):
        cells = build_grades_row(grade)
        book.add_export(GRADES_FILE, student, cells)
        rows.append([label, *cells.values()])
    marks: UploadMarks = {
        student: {TOTAL: grade.code_total} | ({} if grade.has_only_code_total else grade.code_marks)
        for student, grade in grades.items()
        if grade.is_code_final
    }
    uploads = render_uploads(book, book.settings.code_weights, marks, is_release=False)
    return {GRADES_FILE: encode_for_excel(format_csv(rows))} | uploads


def choose_upload_platform(students: Collection[Student]) -> str:
    """Return the platform that can import a file for `students` with no roster to fill, or ""."""
    if any(canvas.has_user_id(student.identity) for student in students):
        return canvas.NAME
    return "" if any(student.identity.platform for student in students) else markus.NAME


def render_uploads(
    book: Gradebook, maxima: Mapping[str, float], marks: UploadMarks, is_release: bool
) -> dict[str, bytes]:
    """Record `marks` as exported, and return the file to upload by its name."""
    platform = choose_upload_platform(book.registry.students)
    if platform == canvas.NAME:
        marks = {s: parts for s, parts in marks.items() if canvas.has_user_id(s.identity)}
        record_uploads(book, marks, [TOTAL], is_release)
        totals = [(student.identity, parts.get(TOTAL)) for student, parts in marks.items()]
        return {canvas.UPLOAD_FILE: canvas.render_upload(book.title, totals)}
    if platform == markus.NAME:
        marks = {s: parts for s, parts in marks.items() if parts.keys() >= maxima.keys()}
        record_uploads(book, marks, maxima, is_release)
        groups = [(student.label, parts) for student, parts in marks.items()]
        return {markus.UPLOAD_FILE: markus.render_upload(maxima, groups)}
    return {}


def record_uploads(
    book: Gradebook, marks: UploadMarks, names: Collection[str], is_release: bool
) -> None:
    """With its batch, a release that repeats an earlier one keeps its position in the order."""
    batch = {RELEASE_BATCH: book.batch_id} if is_release else {}
    for student, parts in marks.items():
        content = {name: round(parts[name], 4) for name in names} if parts else {fields.EXCUSED: 0}
        book.add_export(UPLOAD, student, content | batch)


def check_output_file(book: Gradebook, name: str, content: bytes) -> Iterator[str]:
    """Yield a problem for each value that neither this nor an earlier version of the file held."""
    tables = parse_tables(name, content, lambda rows: has_headings(rows[0], NAME_HEADINGS[name]))
    if not tables:
        if content.strip():
            yield f"{name} is output only, but was replaced by another file. Move that away."
        return
    table = tables[0]
    name_column = table.find_column(NAME_HEADINGS[name]) or 0
    columns = {i: heading.lower() for i, heading in enumerate(table.header) if i != name_column}
    if name == canvas.UPLOAD_FILE:
        for index in table.find_columns("Student", "Section"):
            del columns[index]
        total_columns = table.find_columns(book.title) or list(columns)
        columns |= dict.fromkeys(total_columns[:1], TOTAL)
    students = defaultdict(list)
    for student in book.students.values():
        for identity, _ in student.aliases:
            key = identity.id if name == canvas.UPLOAD_FILE else identity.label
            students[strip_zeros(key)].append(student)

    for index, texts in table.body.items():
        label = texts[name_column].removeprefix("'")
        if not label and name == markus.UPLOAD_FILE:
            continue  # the maxima
        owners = students.get(strip_zeros(label)) or [
            student for key in students if is_conversion(key, label) for student in students[key]
        ]
        cells = {heading: normalize_cell(texts[i]) for i, heading in columns.items() if texts[i]}
        for heading in list_typed_cells(book, name, owners, cells):
            yield (
                f"{table.locate_row(index)}: {label}'s {heading} is {cells[heading]!r}, but "
                f"this file is output only. Type it in {fields.MAIN_SHEET}, in that student's row "
                f"under {describe_target(book, heading)}, and delete {name}."
            )


def list_typed_cells(
    book: Gradebook, name: str, owners: list[Student], cells: dict[str, str]
) -> list[str]:
    """Return the headings whose `cells` are neither current nor in the closest exported row."""
    differences = [list(cells)]
    for student in owners:
        current = build_grades_row(book.get_grade(student)) if student.is_active else {}
        for row in {}, *book.list_exports(name if name == GRADES_FILE else UPLOAD, student):
            old = {heading: normalize_cell(str(value)) for heading, value in row.items()}
            differences.append([h for h in cells if cells[h] not in (old.get(h), current.get(h))])
    return min(differences, key=len)


def normalize_cell(text: str) -> str:
    number = parse_number(text)
    return text.removeprefix("'") if number is None else format_number(number)


def describe_target(book: Gradebook, heading: str) -> str:
    """Return the column of the main sheet that takes a value typed under `heading`."""
    targets = {extract_letters(name): name for name in fields.list_fields(book.settings)}
    targets |= {"status": fields.ACCEPT, "late": fields.DAYS_LATE, "penalty": fields.PENALTY}
    targets[TOTAL] = f"a task such as {next(iter(book.settings.code_weights), 'any')}"
    return targets.get(extract_letters(heading), fields.NOTE)
