"""Describe a marked class in words."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable
from functools import cache

from autograder.report import Status, describe_confinement, list_mistakes
from course.gradebook.book import Gradebook
from course.gradebook.facts import Result, Student
from course.gradebook.fields import MAIN_SHEET
from course.gradebook.grades import NOTHING_SUBMITTED, Grade
from course.gradebook.reviews import describe_reviews
from course.names import sanitize_line

SUMMARY_FILE = "summary.txt"
MAX_BAR_LENGTH = 40

type Sections = dict[str, list[str]]  # the items under each heading


@cache
def describe_mistakes(result: Result) -> tuple[str, ...]:
    lines = [(task, str(hint).splitlines()[0]) for task, hint in list_mistakes(result.report)]
    hints = [line if line.startswith(task) else f"{task}: {line}" for task, line in lines]
    return tuple(dict.fromkeys([*hints, *result.mistakes]))


def count_mistakes(grades: Iterable[Grade]) -> Counter[str]:
    return Counter(text for g in grades if g.result for text in describe_mistakes(g.result))


def count_deductions(grades: Iterable[Grade]) -> Counter[str]:
    return Counter(f"{d.task}: {d.text}" for grade in grades for d in grade.deductions)


def render_summary(book: Gradebook, max_item_count: int | None = None) -> str:
    grades = book.list_grades()
    counted = {student: grade for student, grade in grades.items() if not grade.exclusion}
    overview = render_overview(list(counted.values()), book.settings.code_total)
    return f"{overview}\n{render_sections(list_sections(book, counted), max_item_count)}\n"


def render_overview(grades: list[Grade], maximum: float) -> str:
    if not grades:
        return "Nobody is marked."
    reports = [result.report for result in {grade.result for grade in grades} if result]
    seeds = sorted({report.seed for report in reports})
    features = [r.sandbox_features for r in reports if r.sandbox_features is not None]
    confinements = sorted(set(map(describe_confinement, features)))
    totals = [round(grade.code_total, 2) for grade in grades]
    lines = [
        f"Seed: {', '.join(map(str, seeds))}",
        f"Confinement: {' / '.join(confinements) or 'not recorded'}",
        "",
        f"{len(totals)} marked, out of {maximum:g}: "
        f"mean {statistics.fmean(totals):.2f}, median {statistics.median(totals):g}",
        "",
        "Mark  Students",
    ]
    counts = Counter(totals)
    for total, count in sorted(counts.items(), reverse=True):
        bar = "#" * math.ceil(MAX_BAR_LENGTH * count / max(counts.values()))
        lines.append(f"{total:4g}  {count:5}  {bar}")
    return "\n".join(lines)


def list_sections(book: Gradebook, counted: dict[Student, Grade]) -> Sections:
    without_documents = [s.label for s, grade in counted.items() if not grade.written.submission]
    if len(without_documents) == len(counted):
        without_documents = []  # the written half was handed in elsewhere
    absent, excluded = describe_absent_students(book, book.list_grades())
    return {
        "Commonest mistakes": format_counts(count_mistakes(counted.values())),
        "Commonest deductions": format_counts(count_deductions(counted.values())),
        f"Needs a person's look: settle each in {MAIN_SHEET}": [
            f"{student.label}: {line}"
            for student, grade in counted.items()
            for line in describe_reviews(grade.reviews)
        ],
        "Not on the roster": [
            s.label for s in counted if book.roster and not s.enrollment.is_listed
        ],
        "Handed in nothing": absent,
        "Not counted": excluded,
        "No written work was found": without_documents,
        "Notes on graded work": [
            f"{student.label}: {' '.join(grade.selection.notes[:3])}"
            for student, grade in counted.items()
            if grade.selection.status is Status.GRADED and grade.selection.notes
        ],
        "Not built on this course's starter (no effect on marks)": [
            s.label
            for s, grade in counted.items()
            if grade.result and not grade.result.is_from_starter
        ],
        "Not used, as they belong to no student": book.options.get("unmatched_paths", []),
    }


def describe_absent_students(
    book: Gradebook, grades: dict[Student, Grade]
) -> tuple[list[str], list[str]]:
    """Return those who handed in nothing, and the others who get no mark, with the reason."""
    absent, excluded = [], []
    for student, grade in grades.items():
        if grade.exclusion == NOTHING_SUBMITTED:
            absent.append(student.label)
        elif grade.exclusion:
            shared = book.registry.find_shared_row(student)
            note = f", but their row gets {shared[0].label}'s mark" if shared else ""
            excluded.append(f"{student.label}: {grade.exclusion}{note}")
    absent += map(book.roster.describe_person, book.registry.list_absent_people())
    return absent, excluded


def format_counts(counts: Counter[str]) -> list[str]:
    return [f"{count:4}  {text}" for text, count in counts.most_common(15)]


def render_sections(sections: Sections, max_item_count: int | None = None) -> str:
    """With `max_item_count`, the reader is sent to the summary file for the rest of a list."""
    lines = []
    for heading, items in sections.items():
        if items:
            lines += ["", heading, *(f"  {sanitize_line(item)}" for item in items[:max_item_count])]
        if max_item_count is not None and len(items) > max_item_count:
            lines.append(f"  ... and {len(items) - max_item_count} more, in {SUMMARY_FILE}")
    return "\n".join(lines)
