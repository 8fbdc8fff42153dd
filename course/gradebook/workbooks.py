"""Write a marker's workbook: only their own cells, links to the work, and the marking guide."""

import io
from typing import Any
from urllib.parse import quote

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from autograder.settings import Settings
from course.gradebook import fields
from course.gradebook.book import Gradebook
from course.gradebook.facts import Student
from course.gradebook.grades import Grade
from course.gradebook.revisions import record_revision
from course.gradebook.work import EARLIER, WORK_DIRECTORY, list_slots
from course.names import sanitize_line
from course.tables import parse_number

GUIDE_TITLE = "Guide"
INSTRUCTIONS = (
    "Type a mark, or deduction codes with spaces between them. The student reads each deduction's "
    "text and your comments, but no column that starts with note. To return an annotated file, "
    "save it over the one that the link opens; or beside it, under a name of your own, if another "
    "marker annotates it too. Cells with several codes are shaded."
)
# No setting in a workbook turns autocomplete off, so the marker is warned and shown its effect.
AUTOCOMPLETE_WARNING = "If autocomplete adds codes that you did not type, press Delete."
SEVERAL_CODES_FILL = PatternFill(bgColor="FFE699")
COLUMN_WIDTHS = {fields.STUDENT: 26, fields.WORK: 22, fields.REVIEW: 44, fields.REVISION: 19}


def get_workbook_name(marker: str) -> str:
    return f"by-hand-{marker}.xlsx"


def render_workbook(
    book: Gradebook, marker: str, tasks: list[str], students: list[Student]
) -> bytes:
    workbook = Workbook(write_only=True)
    sheet, settings = workbook.create_sheet("Marks"), book.settings
    note = f"{fields.NOTE}_{marker.lower()}"
    inputs = [*(name for task in tasks for name in (task, fields.get_comment_field(task))), note]
    header = [fields.STUDENT, fields.WORK, *inputs, fields.REVIEW, fields.REVISION]
    code_ranges = write_guide(workbook.create_sheet(GUIDE_TITLE), tasks, settings)
    for index, name in enumerate(header, 1):
        letter = get_column_letter(index)
        default_width = len(name) + 6 if name in tasks else 32
        sheet.column_dimensions[letter].width = COLUMN_WIDTHS.get(name, default_width)
        if name not in tasks:  # so that a comment such as "- why?" or "1/2" stays text
            sheet.column_dimensions[letter].number_format = "@"
        elif students:
            cell_range = f"{letter}2:{letter}{len(students) + 1}"
            add_validation(sheet, cell_range, name, code_ranges.get(name), settings)
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{len(students) + 1}"
    sheet.append([create_cell(sheet, name, "Headline 3") for name in header])

    for student in students:
        grade = book.get_grade(student)
        cells = list_cells(grade, inputs, tasks)
        token = record_revision(book, get_workbook_name(marker), student, cells, inputs)
        row = [create_cell(sheet, student.label), create_link(sheet, student, grade)]
        for name in *inputs, fields.REVIEW:
            if not (value := cells.get(name)):
                row.append(None)
            elif name in tasks:
                row.append(value if parse_number(value) is None else parse_number(value))
            else:
                row.append(create_cell(sheet, value))
        sheet.append([*row, token])
    output = io.BytesIO()
    workbook.save(output)
    return output.getvalue()


def list_cells(grade: Grade, inputs: list[str], tasks: list[str]) -> dict[str, str]:
    """A stale mark is shown blank, so that typing the same mark again is a new decision."""
    stale_tasks = [task for task in tasks if task in grade.stale_fields]
    cells = {name: grade.values.get(name, "") for name in inputs if name not in stale_tasks}
    if stale_tasks:
        marks = ", ".join(f"{task} was {grade.values[task]}" for task in stale_tasks)
        cells[fields.REVIEW] = f"The work or the maximum has changed. Mark it again: {marks}."
        if any(fields.get_comment_field(task) in grade.values for task in stale_tasks):
            cells[fields.REVIEW] += " The student still gets the comments, so check them."
    return cells


def create_cell(sheet: Any, text: str, style: str = "") -> Any:
    """Return a cell that is text, and stays so when edited, whatever it starts with."""
    cell = WriteOnlyCell(sheet, "\n".join(map(sanitize_line, text.splitlines())) or None)
    if text:
        cell.data_type = "s"
    if style:
        cell.style = style
    cell.number_format = "@"
    return cell


def create_link(sheet: Any, student: Student, grade: Grade) -> Any:
    """Link to the written work; or to its directory, if the marker may need more than one file."""
    slots, digest = list_slots(student, student.submissions), grade.work.written
    paths = [path for path, slot in slots.items() if slot.name and slot.digest == digest]
    target = paths[0] if len(paths) == 1 else ""
    text = target or (f"{len(paths)} files" if paths else "no written work")
    if any(path.startswith(f"{EARLIER}/written") for path in slots):
        target, text = "", f"{text}, and earlier work"
    cell = create_cell(sheet, text, "Hyperlink")
    if slots:
        cell.hyperlink = quote(f"{WORK_DIRECTORY}/{student.directory_name}/{target}")
    return cell


def add_validation(
    sheet: Any, cell_range: str, task: str, code_range: str | None, settings: Settings
) -> None:
    """Accept a number up to the maximum, or text that holds one of the codes in `code_range`."""
    maximum, cell = f"{settings.written_weights[task]:g}", cell_range.partition(":")[0]
    validation = DataValidation(type="decimal", operator="between", formula1="0", formula2=maximum)
    message = f"A mark from 0 to {maximum}"
    if code_range:
        code_count = f"SUMPRODUCT(--ISNUMBER(SEARCH({code_range},{cell})))"
        formula = f"IF(ISNUMBER({cell}),AND({cell}>=0,{cell}<={maximum}),{code_count}>0)"
        validation = DataValidation(type="custom", formula1=formula)
        codes = " ".join(code for code, entry in settings.deductions.items() if entry.task == task)
        message = f"{message}, or deduction codes: {codes[:130]}. {AUTOCOMPLETE_WARNING}"
        shading = FormulaRule([f"{code_count}>1"], fill=SEVERAL_CODES_FILL)
        sheet.conditional_formatting.add(cell_range, shading)
    validation.promptTitle = validation.errorTitle = task[:32]  # Excel's limit; 255 for a message
    validation.prompt = validation.error = message
    validation.allow_blank = validation.showInputMessage = validation.showErrorMessage = True
    validation.add(cell_range)
    sheet.data_validations.append(validation)


def write_guide(sheet: Any, tasks: list[str], settings: Settings) -> dict[str, str]:
    """Write the marking guide, and return the range of each task's deduction codes."""
    for letter, width in zip("ABC", (16, 12, 100), strict=True):
        sheet.column_dimensions[letter].width = width

    def create_paragraph(text: str) -> Any:
        cell = create_cell(sheet, text)
        cell.alignment = Alignment(wrap_text=True, vertical="top")
        return cell

    rows: list[list[Any]] = [[None, None, create_paragraph(INSTRUCTIONS)]]
    code_ranges = {}
    for task in tasks:
        headings = task, f"out of {settings.written_weights[task]:g}", ""
        rows += [[], [create_cell(sheet, text, "Headline 3") for text in headings]]
        if task in settings.marking_guide:
            rows.append([None, None, create_paragraph(settings.marking_guide[task])])
        first_row = len(rows) + 1
        for code, deduction in settings.deductions.items():
            if deduction.task == task:
                labels = [create_cell(sheet, text) for text in (code, f"-{deduction.marks:g}")]
                rows.append([*labels, create_paragraph(deduction.text)])
                code_ranges[task] = f"{GUIDE_TITLE}!$A${first_row}:$A${len(rows)}"
    for number, row in enumerate(rows, 1):
        text = (row and row[-1].value) or ""  # LibreOffice does not fit a row to wrapped text
        sheet.row_dimensions[number].height = 16 * (1 + len(text) // 95)
        sheet.append(row)
    return code_ranges
