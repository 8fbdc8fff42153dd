"""Decide which of a student's submissions is current, and how late it is."""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from autograder.settings import LatePolicy, Settings
from course.gradebook.facts import DIRECT, REPLACED, Kind, Result, Student, Submission
from course.platforms import moodle
from course.platforms.platform import Lateness
from course.submissions.versions import Selection, select_version


class Rival(NamedTuple):
    """A replaced submission that may in fact be the later one."""

    submission: Submission
    is_probably_earlier: bool  # then it matters only if it scores higher


class Current(NamedTuple):
    submission: Submission | None
    rivals: list[Rival]
    last_download: Submission | None

    @property
    def digest(self) -> str:
        return self.submission.digest if self.submission else ""


def select_current(submissions: Iterable[Submission], kind: Kind) -> Current:
    """Replay the submissions of one `kind`, in the order of import."""
    current = last_download = None
    rivals: list[Rival] = []
    max_order, earlier_digests, replaced_digests = "", set(), set()
    for new in submissions:
        if new.kind is not kind:
            continue
        order, is_repeat = new.attempt.order, new.digest in earlier_digests
        earlier_digests.add(new.digest)
        if new.origin == REPLACED:
            replaced_digests.add(new.digest)
            continue
        if new.origin == DIRECT or current is None:
            current, rivals = new, []
        elif order and order < max_order:
            continue
        elif order > max_order:
            if current.origin == DIRECT or not current.attempt.order:
                rivals.append(Rival(current, False))
            current = new
        elif current.origin == DIRECT and (order or new.digest in replaced_digests):
            pass  # an attempt that the direct file has already replaced
        elif last_download and new.digest == last_download.digest:
            # The same work under new upload names, or no longer late after an extension.
            is_newly_late = order and new.attempt.is_late and not current.attempt.is_late
            if current.origin != DIRECT and not is_newly_late:
                attempt = new.attempt if order else current.attempt
                current = new._replace(batch=current.batch, attempt=attempt)
        else:
            is_in_series = current.origin != DIRECT and current.attempt.order == order
            rivals.append(Rival(current, is_in_series and not is_repeat))
            current = new
        max_order = max(max_order, order)
        last_download = last_download if new.origin == DIRECT else new
        rivals = [rival for rival in rivals if rival.submission.digest != current.digest]
    return Current(current, rivals, last_download)


def select_code(
    submission: Submission | None, student: Student, settings: Settings
) -> tuple[Selection, Result | None]:
    """If nothing in `submission` could be read, the latest code that could stands meanwhile."""
    if submission is None:
        paths = ", ".join(file.path for other in student.submissions for file in other.files)
        notes = [problem for other in student.submissions for problem in other.problems]
        notes = [f"There is no mixture.py; found {paths}."] if paths else notes
        return select_version([], notes, settings), None
    results, problems = student.list_results(submission), submission.problems
    if not results:
        readable = filter(student.list_results, student.submissions)
        if earlier := select_current(readable, Kind.CODE).submission:
            results = student.list_results(earlier)
            problems = ("The marks are for the earlier code.", *problems)
    selection = select_version([(path, r.report) for path, r in results], problems, settings)
    return selection, dict(results).get(selection.file_name)


def list_timed_submissions(code: Current, written: Current) -> list[Submission]:
    """Return those that decide the lateness. Moodle's worksheet describes only the last change."""
    submissions = [current.submission for current in (code, written) if current.submission]
    if {submission.origin for submission in submissions} == {moodle.NAME}:
        return [max(submissions, key=lambda submission: submission.batch)]
    return submissions


def find_lateness(submission: Submission, student: Student) -> Lateness | None:
    """Return what the platform says about an undated `submission`; None if it may be late."""
    enrollment, flag = student.enrollment, submission.attempt.is_late
    is_on_worksheet = (
        submission.origin == moodle.NAME and enrollment.roster_batch >= submission.batch
    )
    if is_on_worksheet and enrollment.lateness:
        is_unknown = enrollment.missing_attempt and enrollment.lateness.is_late
        return Lateness(True) if is_unknown else enrollment.lateness
    if flag and submission.attempt.order:  # if a later attempt is on time, it has an extension
        attempts = [other.attempt for other in student.downloads]
        flag = not any(a.is_late is False and a.order >= submission.attempt.order for a in attempts)
    if flag is not None:
        return Lateness(flag)
    is_first_download = submission.origin != DIRECT and submission.batch <= student.first_batch
    is_too_new = is_on_worksheet and enrollment.is_listed  # the worksheet shows no submission
    return Lateness(False) if is_first_download and not is_too_new else None


def count_days_late(submission: Submission, student: Student, policy: LatePolicy) -> int | None:
    """Return the begun days after the deadline, or None if they are unknown."""
    if submission.attempt.time:
        delay = datetime.fromisoformat(submission.attempt.time) - policy.deadline
        return max(0, math.ceil(delay / timedelta(days=1)))
    lateness = find_lateness(submission, student)
    return lateness and (lateness.days if lateness.is_late else 0)


def describe_lateness(submissions: list[Submission], late_flags: list[Lateness]) -> str:
    """Return a key that changes when the time of `submissions`, or their lateness, does."""
    time = max((submission.attempt.time for submission in submissions), default="")
    return f"{time} late {max(flag.days or 0 for flag in late_flags)}" if late_flags else time
