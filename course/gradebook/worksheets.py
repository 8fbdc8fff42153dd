"""Moodle's downloads have no dates, so its worksheets are compared with them and each other."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from course.gradebook.facts import DOWNLOAD_TIME, Kind, Student, Submission
from course.platforms.moodle import MoodleRoster, SubmissionState
from course.platforms.platform import Lateness
from course.platforms.roster import Person
from course.platforms.times import parse_time

if TYPE_CHECKING:
    from course.gradebook.book import Gradebook

MAX_CLOCK_DIFFERENCE = timedelta(days=1)  # between Moodle's time zone and this computer's


def compare_worksheets(
    book: Gradebook, student: Student, people: list[Person]
) -> tuple[Lateness | None, str]:
    """Return the lateness, or None if it is unknown; and any attempt that no download has."""
    values: set[Lateness | None] = set()
    missing_attempt = ""
    for person in people:
        states = list_states(book, person)
        latest, valid = states[max(states)], select_valid_states(states, student.downloads)
        if valid and student.submissions:
            first, last = valid[min(valid)], valid[max(valid)]
            if last.is_later_than(first) or is_after_work(book, student, min(valid), first):
                missing_attempt = f"{last.modified_time} {last.delay}"
        if latest.lateness and latest not in valid.values():
            values.add(None)
        elif any(0 <= state.delay < latest.delay for state in valid.values()):
            values.add(Lateness(True))  # the latest worksheet may be from before an extension
        elif latest.lateness:
            values.add(latest.lateness)
    # If a team's members differ, as when one has an extension, the days are unknown.
    lateness = Lateness(True) if len(values) > 1 else next(iter(values), None)
    return None if None in values else lateness, missing_attempt


def has_extension(book: Gradebook, person: Person) -> bool:
    """Whether the worksheet names an extension, or shows fewer days late than an earlier one."""
    *earlier_states, latest = list_states(book, person).values()
    return latest.has_extension or any(state.delay > latest.delay for state in earlier_states)


def list_states(book: Gradebook, person: Person) -> dict[int, SubmissionState]:
    """Return what each worksheet shows of `person`, by the batch that gave it."""
    return {
        batch: roster.get_submission_state(row)
        for batch in book.rosters
        if isinstance(roster := book.load_roster(batch), MoodleRoster)
        for row in roster.find_by_id(person.id)
    }


def select_valid_states(
    states: dict[int, SubmissionState], downloads: list[Submission]
) -> dict[int, SubmissionState]:
    """Leave out the worksheets that are older than the last of `downloads`.

    Those were given before it, or show no submission, or the time of the work that it replaced.
    """
    if not downloads:
        return states
    start, end = [0, 0, *list_change_batches(downloads)][-2:]  # the replaced work's batches
    replaced_times = [s.modified_time for batch, s in states.items() if 0 < start <= batch < end]
    return {
        batch: state
        for batch, state in states.items()
        if batch >= downloads[-1].batch and state.lateness
        if not (state.modified_time and state.modified_time in replaced_times[:1])
    }


def is_after_work(book: Gradebook, student: Student, batch: int, state: SubmissionState) -> bool:
    """If the work came with no worksheet, only the clock can compare it with `batch`'s `state`."""
    work_batch = book.get_batch((student.downloads or student.submissions)[-1].batch)
    if batch <= work_batch.id:
        return False
    start = datetime.fromisoformat(work_batch.options.get(DOWNLOAD_TIME, work_batch.time))
    end = datetime.fromisoformat(book.get_batch(batch).time) + MAX_CLOCK_DIFFERENCE
    # Moodle leaves out the seconds, so the download's own minute is in doubt too.
    return str(start.replace(second=0)) <= parse_time(state.modified_time) <= str(end)


def list_change_batches(downloads: list[Submission]) -> list[int]:
    """Return the batches in which the code or the written work changed, in order."""
    digests: dict[Kind, str] = {}
    batches = set()
    for submission in downloads:
        if digests.get(submission.kind) != submission.digest:
            batches.add(submission.batch)
        digests[submission.kind] = submission.digest
    return sorted(batches)
