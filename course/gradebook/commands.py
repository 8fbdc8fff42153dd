"""The commands `grade` and `undo`."""

from argparse import Namespace
from contextlib import ExitStack
from typing import NamedTuple

from autograder.cases import choose_seed
from autograder.report import Status
from autograder.settings import Settings
from course.gradebook import session
from course.gradebook.annotations import import_annotations
from course.gradebook.book import Gradebook
from course.gradebook.exports import commit_and_export
from course.gradebook.fields import MAIN_SHEET, list_maxima
from course.gradebook.grades import Work
from course.gradebook.importing import grade_submissions, import_sources
from course.gradebook.sheets import import_sheets
from course.gradebook.summary import SUMMARY_FILE, Sections, render_sections, render_summary
from course.tables import format_number, parse_number
from util import InputError, validate_integer

REPLACED_HEADING = "Left as they were, as SOURCE has earlier work. To use it, give it on its own"
NO_CHANGE_HEADING = "This run added nothing, so there is no need to undo it. Undo would cancel"


class Outcome(NamedTuple):
    label: str
    text: str  # the code's mark, and any status
    work: Work


def run_grade(options: Namespace) -> None:
    seed = choose_seed(options.seed)
    validate_integer("--seed", seed, min_value=0)
    if options.workers is not None:
        validate_integer("--workers", options.workers)
    if options.rescaled and not options.overwrite:
        raise InputError("--rescaled goes with --overwrite.")
    with session.open_gradebook(options, not options.update) as book, ExitStack() as stack:
        has_results = bool(book.first_batch)
        before = list_outcomes(book, book.earlier_settings)
        earlier_members = session.apply_roster(book, options.roster, options.title)
        problems = import_sheets(book, options.rescaled)
        session.require_valid_sheets(p for p in problems if not p.is_unknown_name)
        is_current = import_sources(book, options, stack)
        session.validate_teams(book, earlier_members, is_current)
        # The same command again, as after a kill, is harmless.
        has_new_work = any(s.batch == book.batch_id for x in is_current for s in x.submissions)
        if has_results and has_new_work and not (options.update or options.overwrite):
            raise InputError(
                f"{options.out} already holds results. To add late work to them, add --update.\n"
                "To mark the whole class again, add --overwrite, or choose another --out."
            )
        if has_new_work or options.overwrite:
            grade_submissions(book, options, seed)
        # A row may name a student whom SOURCE has just added, or have been typed meanwhile.
        session.require_valid_sheets(import_sheets(book, options.rescaled))
        if options.rescaled:
            rescale_decisions(book)
        batch_id = book.batch_id
        commit_and_export(book, "grade")

        print(render_summary(book, max_item_count=10), end="")
        if has_results:
            replaced = sorted(student.label for student in is_current if not is_current[student])
            changes = list_changes(before, book)
            changes[REPLACED_HEADING] = replaced
            if book.batch_id == batch_id:  # no batch was appended
                changes[NO_CHANGE_HEADING] = [b.arguments for b in book.grade_batches[-1:]]
            print(render_sections(changes))
        print(f"\nIn {options.out}: {SUMMARY_FILE}, {MAIN_SHEET}, grades.csv, feedback/ and work/")


def rescale_decisions(book: Gradebook) -> None:
    """Record that each typed mark is out of its task's present maximum."""
    maxima = list_maxima(book.settings)
    for student in book.list_students():
        for decision in {d.field: d for d in student.decisions}.values():
            maximum = maxima.get(decision.field)
            is_stale = decision.value and decision.maximum != maximum
            if is_stale and maximum and (parse_number(decision.value) or 0) <= maximum:
                book.add_decision(student, decision._replace(maximum=maximum))


def run_undo(options: Namespace) -> None:
    with session.open_gradebook(options) as book:
        session.import_edits(book)
        before, work_state = list_outcomes(book), import_annotations(book)
        # An undo that was killed while it wrote the exports is finished, and not repeated.
        unfinished_id = None if book.were_exports_complete else book.batches[-1].undoes
        if not (unfinished_id or book.grade_batches):
            raise InputError(f"{options.out} has no grade command left to undo.")
        batch = book.get_batch(unfinished_id) if unfinished_id else book.grade_batches[-1]
        book.finish_batch("undo", undoes=None if unfinished_id else batch.id)
        book.load_facts()
        book.settings = session.load_stored_settings(book, options.settings)
        commit_and_export(book, "undo", work_state=work_state)
        print(f"Undid the command of {batch.time}: {batch.arguments}\nWhat people typed is kept.")
        if "roster" in batch.options:
            print("Its roster is undone too, so give release a fresh export as --roster.")
        print(render_sections(list_changes(before, book)))


def list_outcomes(book: Gradebook, settings: Settings | None = None) -> dict[int, Outcome]:
    """Return each student's outcome by id, which a new name does not change."""
    outcomes = {}
    for student, grade in book.list_grades(settings).items():
        status = "" if grade.status == Status.GRADED else f" ({grade.status})"
        text = format_number(grade.code_total) + status
        outcomes[student.id] = Outcome(student.label, text, grade.work)
    return outcomes


def list_changes(before: dict[int, Outcome], book: Gradebook) -> Sections:
    after, changed, added = list_outcomes(book), [], []
    for key, new in after.items():
        if not (old := before.get(key)):
            added.append(f"{new.label}: {new.text}")
        elif old.text != new.text:
            changed.append(f"{new.label}: {old.text} -> {new.text}")
        elif old.work != new.work:
            parts = zip(("code", "written work", "lateness"), old.work, new.work, strict=True)
            kinds = " and ".join(name for name, first, second in parts if first != second)
            changed.append(f"{new.label}: other {kinds}; the code still gets {new.text}")
    to_mark = [
        new.label
        for key, new in after.items()
        if book.options.get("markers")
        and (key not in before or before[key].work.written != new.work.written)
    ]
    return {
        "Changed by this run": changed or ["No earlier mark has changed."],
        "New students": added,
        "No longer in the class": [old.label for key, old in before.items() if key not in after],
        "Run sheets again, as the markers' workbooks are out of date for": to_mark,
    }
