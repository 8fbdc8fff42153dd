"""What the roster says about a student: their rows, an excuse, and marks changed there."""

import math
import shlex
from typing import TYPE_CHECKING

from course.gradebook import facts, fields, worksheets
from course.gradebook.facts import ChangedCell, Enrollment, Student
from course.gradebook.identity import Registry
from course.gradebook.reviews import is_same_mark
from course.platforms import canvas, moodle
from course.platforms.roster import Person

if TYPE_CHECKING:
    from course.gradebook.book import Gradebook

MAX_SUGGESTION_COUNT = 50  # students for whom matches are sought; more means the wrong roster


def find_enrollment(book: Gradebook, student: Student) -> Enrollment:
    registry, people = book.registry, book.registry.people[student]
    if not people:
        problem = describe_mismatch(registry, student) if book.roster else ""
        return Enrollment(problem, is_test_account=canvas.is_test_student(student.identity))
    changes = {person: list_changed_cells(book, student, person, people) for person in people}
    excused = [p for p in people if any(cell.mark is None for cell in changes[p])]
    group_problem = describe_excused_submitter(registry, student) if excused else ""
    enrollment = Enrollment(
        group_problem or describe_shared_row(registry, student),
        is_listed=True,
        is_excused=excused == people and not group_problem,
        was_excused=has_released_excuse(book, student),
        is_test_account=all(person.is_test_account for person in people),
        roster_batch=max(book.rosters),
        changed_cells=tuple(cell for person in people for cell in changes[person]),
        excused_people=tuple(excused),
    )
    if isinstance(book.roster, moodle.MoodleRoster):
        lateness, missing_attempt = worksheets.compare_worksheets(book, student, people)
        has_extension = any(worksheets.has_extension(book, person) for person in people)
        return enrollment._replace(
            lateness=lateness, has_extension=has_extension, missing_attempt=missing_attempt
        )
    return enrollment


def has_released_excuse(book: Gradebook, student: Student) -> bool:
    """Whether the last release took an excuse from its roster, and not from the sheet."""
    if book.options.get(facts.RELEASED_TOTALS, {}).get(str(student.id)) != fields.EXCUSED:
        return False
    decisions = student.group_decisions()[fields.EXCUSED]
    typed = [decision.value for decision in decisions if decision.batch <= book.last_release_id]
    return typed[-1:] != [fields.YES]


def list_changed_cells(
    book: Gradebook, student: Student, person: Person, team: list[Person]
) -> list[ChangedCell]:
    """Return the roster's cells for `person` that no upload from this log explains.

    Uploads reach the platform in the order of their export. So once a roster has shown one
    upload's value for anyone in `team`, the value of an earlier upload was put back by hand.
    """
    marks = person.read_marks(book.get_columns(book.roster))
    uploads = book.list_exports(facts.UPLOAD, student) if marks else []

    def find_upload(part: str, mark: float | None, batch: float = math.inf) -> int:
        """Return the index of the last upload before `batch` that held `mark`, or -1."""
        indices = [
            index
            for index, upload in enumerate(uploads)
            if upload.get(facts.RELEASE_BATCH, 0) < batch
            if (fields.EXCUSED in upload if mark is None else is_same_mark(upload.get(part), mark))
        ]
        return max(indices, default=-1)

    changed_cells = []
    for part, mark in marks.items():
        index = find_upload(part, mark)
        if 0 <= index == len(uploads) - 1:
            continue  # the usual case, for which no earlier roster is loaded
        shown_indices = [
            find_upload(part, cells[part], batch)
            for batch in book.rosters
            for member in team
            for row in book.load_roster(batch).find_by_id(member.id)[:1]
            if part in (cells := row.read_marks(book.get_columns(book.load_roster(batch))))
        ]
        if index < max([0, *shown_indices]):
            release_batch = book.find_release_before(max(book.rosters))
            changed_cells.append(ChangedCell(part, mark, release_batch, person))
    return changed_cells


def describe_mismatch(registry: Registry, student: Student) -> str:
    if student in registry.roster_errors:
        return registry.roster_errors[student]
    label, matches = shlex.quote(student.label), ""
    if len(registry.students) - len(registry.owners) <= MAX_SUGGESTION_COUNT:
        matches = registry.describe_matches(student.identity.name, is_roster_only=True)
    return (
        f"{student.label} is not on the roster.{matches} Release with a --roster that has "
        f"them, with --same {label} NEW if NEW is their id on it, or with --leave-out {label}."
    )


def describe_excused_submitter(registry: Registry, student: Student) -> str:
    """A Canvas group bears one member's id, and that member's excuse is not the group's."""
    if not (student.submissions and canvas.is_group(student.identity, registry.roster)):
        return ""
    name, label = registry.people[student][0].name, shlex.quote(student.label)
    return (
        f"{name} is excused, but {student.label} may be a group that bears their id. Release with "
        f"--same {label} NEW, where NEW is another member's id; or, if nobody is to get this "
        f"mark, with --leave-out {label}."
    )


def describe_shared_row(registry: Registry, student: Student) -> str:
    if not (shared := registry.find_shared_row(student)):
        return ""
    return (
        f"{student.label} and {shared[0].label} are both {shared[1]}. Release with --leave-out for "
        "the one that is not to count, after giving any later work of theirs to the other with "
        "--update and --student. Or give one of them another id with --same."
    )
