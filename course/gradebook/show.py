"""The `show` command: one student's versions, decisions, and the arithmetic of the total."""

from argparse import Namespace

from autograder.report import compute_total
from course.gradebook import fields
from course.gradebook.annotations import list_annotated_files
from course.gradebook.book import Gradebook
from course.gradebook.facts import DIRECT, REPLACED, Decision, Submission
from course.gradebook.feedback import list_mark_lines
from course.gradebook.grades import Grade
from course.gradebook.reviews import describe_reviews
from course.gradebook.session import open_gradebook
from course.gradebook.sheets import import_sheets
from course.gradebook.summary import render_sections
from course.gradebook.work import get_student_directory
from course.names import Identity, sanitize_line


def run_show(options: Namespace) -> None:
    """What has been typed since the last command counts, but nothing is committed or written."""
    with open_gradebook(options) as book:
        problems = import_sheets(book)
        student = book.registry.resolve_student(Identity(options.student))
        student = student or book.resolve_typed_name(options.student)
        grade, get_path = book.get_grade(student), book.store.get_object_path
        digests = {"", *(submission.digest for submission in student.submissions)}
        sections = {
            "Also known as": sorted({a.identity.label for a in student.aliases} - {student.label}),
            f"Work, in {get_student_directory(book, student)}": [
                f"{format_time(book, submission.batch)}  {describe_submission(submission, grade)}"
                for submission in student.submissions
                if submission.origin != REPLACED
            ],
            "Work that was undone": [
                f"{file.path}: {get_path(file.hash)}"
                for submission in student.undone_submissions
                for file in submission.stored_files
            ],
            "Annotated": [slot.name for slot in list_annotated_files(student)],
            "Annotations of work that was undone": [
                f"{annotation.name}: {get_path(annotation.hash)}"
                for annotation in student.annotations
                if annotation.hash and annotation.digest not in digests
            ],
            "Typed": [
                f"{format_time(book, decision.batch)}  {describe_decision(decision, grade)}"
                for decision in student.decisions
            ],
            "Marks": list(list_mark_lines(grade)) if student.submissions or grade.values else [],
            "Open reviews": describe_reviews(grade.reviews),
            "To mend in the sheets": [problem.text for problem in problems],
        }
        print(sanitize_line(f"{student.label}: {grade.status}"))
        print(render_sections(sections))


def format_time(book: Gradebook, batch_id: int) -> str:
    return "not imported yet" if batch_id == book.batch_id else book.get_batch(batch_id).time[:16]


def describe_submission(submission: Submission, grade: Grade) -> str:
    origin, attempt = submission.origin, submission.attempt
    details = ["given directly" if origin == DIRECT else f"from a download ({origin})"]
    details += [f"handed in {attempt.time}"] if attempt.time else []
    details += ["flagged late"] if attempt.is_late else []
    if results := grade.student.list_results(submission):
        totals = [f"{compute_total(result.report, grade.settings):g}" for _, result in results]
        details.append(f"gets {' or '.join(totals)}")
    names = ", ".join(file.path for file in submission.files)
    words = [f"{submission.kind:8}{names}: {'; '.join(details)}", *submission.problems]
    current_ids = [c.submission.id for c in (grade.code, grade.written) if c.submission]
    return " ".join([*words, "<- counts"] if submission.id in current_ids else words)


def describe_decision(decision: Decision, grade: Grade) -> str:
    value = " / ".join(decision.value.splitlines()) or "(blank)"
    if decision.maximum and decision.value:
        value += f" (out of {decision.maximum:g})"
    text = f"{decision.field} = {value}, in {decision.location}"
    if decision.field == fields.ACCEPT or fields.is_text_field(decision.field):
        return text
    if decision.value != grade.values.get(decision.field, ""):
        return f"{text}  <- replaced"
    return f"{text}  <- stale" if decision.field in grade.stale_fields else text
