"""Write by-hand.csv. Each row's revision records what the row showed, for the next import."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from course.gradebook import fields
from course.gradebook.book import Gradebook
from course.gradebook.facts import Student
from course.gradebook.grades import Work
from course.gradebook.outputs import format_labels
from course.gradebook.reviews import describe_reviews
from course.tables import escape_text, format_csv, format_number, parse_number
from util import InputError


class Revision(NamedTuple):
    token: str
    student_id: int
    cells: dict[str, str]  # the ones that were not blank
    columns: list[str] | None  # None for all of them
    work: Work
    maxima: dict[str, float]
    reviews: tuple[str, ...]
    last_decision_id: int

    def get_seen_id(self, name: str) -> int:
        """Return the id of the last decision in the field `name` that the row could show."""
        return self.last_decision_id if self.columns is None or name in self.columns else 0

    def has_task(self, column: str) -> bool:
        """Whether `column` was a task's mark or comment when the row was written."""
        return column.removesuffix(f"_{fields.COMMENT}") in self.maxima


NO_REVISION = Revision("", 0, {}, None, Work("", "", ""), {}, (), 0)


def record_revision(
    book: Gradebook,
    sheet: str,
    student: Student,
    cells: dict[str, str],
    columns: Collection[str] | None = None,
) -> str:
    """Record that a row of `sheet` shows `cells`, and return the token for its revision cell."""
    grade, decisions = book.get_grade(student), student.decisions
    content = {
        "cells": {name: value for name, value in cells.items() if value},
        "columns": columns and list(columns),
        "work": grade.work,
        "maxima": fields.list_maxima(book.settings),
        "reviews": [] if columns else [review.key for review in grade.reviews],
        "last_decision_id": decisions[-1].id if decisions else 0,
    }
    return book.add_export(sheet, student, content)


def find_revision(book: Gradebook, token: str) -> Revision:
    for _, _, student_id, content in book.store.select("export", "token = ?", token):
        content |= {"work": Work(*content["work"]), "reviews": tuple(content["reviews"])}
        return Revision(token, student_id, **content)
    raise InputError(
        f"The revision {token!r} is not from this directory. If the sheet is another class's, move "
        "it away. If the log is from a backup, restore it and objects/ into an empty directory. "
        "Otherwise blank the cell."
    )


def render_main_sheet(book: Gradebook) -> bytes:
    """A sheet that was saved with semicolons keeps them, and the decimal comma of such locales."""
    grades, delimiter = book.list_grades(), ","
    with suppress(OSError), open(book.directory / fields.MAIN_SHEET, "rb") as file:
        header = file.readline(10_000)
        delimiter = ";" if header.count(b";") > header.count(b",") else ","
    used = {name for grade in grades.values() for name in grade.values}
    columns = [*fields.list_fields(book.settings), fields.AUTOMATIC_TOTAL, fields.REVIEW]
    columns += sorted(n for n in used if n.startswith(fields.NOTE) or n == fields.CODE_TOTAL)
    rows = [[fields.STUDENT, *columns, fields.REVISION]]
    for (student, grade), label in zip(grades.items(), format_labels(grades), strict=True):
        cells = grade.values | {
            fields.AUTOMATIC_TOTAL: format_number(grade.automatic_total),
            fields.REVIEW: " ".join(describe_reviews(grade.reviews)),
        }
        token = record_revision(book, fields.MAIN_SHEET, student, cells)
        texts = [format_value(name, cells.get(name, ""), delimiter) for name in columns]
        rows.append([label, *texts, token])
    # With a byte-order mark, Excel saves the file back as UTF-8.
    return format_csv(rows, delimiter).encode("utf-8-sig")


def format_value(name: str, value: str, delimiter: str) -> str:
    if value and (fields.is_text_field(name) or name == fields.REVIEW):
        return escape_text(value)
    has_decimal_comma = delimiter == ";" and parse_number(value) is not None
    return value.replace(".", ",") if has_decimal_comma else value
