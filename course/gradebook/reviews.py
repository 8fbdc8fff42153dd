"""The reasons why a person must look at a student before the mark is released."""

import re
from collections.abc import Iterator, Mapping
from enum import StrEnum
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from autograder.report import Status, compute_marks, compute_total
from course.gradebook import fields
from course.gradebook.attempts import list_timed_submissions, select_code
from course.gradebook.facts import DIRECT, Decision, NameSource
from course.names import sanitize_line
from course.platforms import moodle

if TYPE_CHECKING:
    from course.gradebook.grades import Grade

NO_WORK_KEY = "no work"
MARK_TOLERANCE = 0.0051  # platforms round to two decimals
OR_ACCEPT = "or yes in accept"


class Reason(StrEnum):
    """With the autograder's Status, the values of the `status` column in grades.csv."""

    STALE_OVERRIDE = "review: new code since the decision"
    STALE_WRITTEN = "review: new written work since the marking"
    STALE_DECISION = "review: new work or lateness since the decision"
    NEW_MAXIMUM = "review: new maximum since the marking"
    INVALID_VALUE = "review: a typed value does not fit"
    WRITTEN_ORDER = "review: which written work?"
    UNKNOWN_LATENESS = "review: how late?"
    UNMATCHED = "review: which student?"
    NO_WORK = "review: marks but no work"
    PLATFORM_CHANGE = "review: changed on the platform"


class Review(NamedTuple):
    status: str  # a Reason or a Status
    key: str  # the same for as long as the facts behind the review are
    text: str  # the cause and the remedy
    affects_code: bool = False  # then the code's marks are not uploaded early
    is_acceptable: bool = True  # whether `accept` closes it
    cell: str = ""  # such as "question_1 = 2"; then `text` is a predicate that cells can share


def list_value_reviews(grade: Grade, decisions: Mapping[str, list[Decision]]) -> Iterator[Review]:
    """Yield the reviews of values that are missing, are not allowed, or contradict each other."""
    settings, values = grade.settings, grade.values
    for name, error in grade.errors.items():
        text = f"{name} is {values[name]}, {error} Type it again."
        yield Review(Reason.INVALID_VALUE, name, text, name not in settings.written_weights, False)
    if grade.has_only_code_total and values.keys() & settings.code_weights:
        text = f"{fields.CODE_TOTAL} is not the sum of the tasks typed beside it. Blank one."
        yield Review(Reason.INVALID_VALUE, fields.CODE_TOTAL, text, True, False)

    if fields.PENALTY in values:
        for name in filter(values.__contains__, [fields.EXTENSION, fields.DAYS_LATE]):
            batch = decisions[name][-1].batch
            if grade.penalty and batch > decisions[fields.PENALTY][-1].batch:
                text = (
                    f"{name} was typed after {fields.PENALTY} = {grade.penalty:g}, which overrides "
                    f"it. Blank or change the penalty, or type yes in accept to keep it."
                )
                yield Review(Reason.STALE_DECISION, f"{name} {batch}", text)
    elif grade.days_late is None:
        text = f"The days late are not known. Type {fields.DAYS_LATE}: 0 if it was on time."
        timed_submissions = list_timed_submissions(grade.code, grade.written)
        if all(submission.origin == moodle.NAME for submission in timed_submissions):
            text += " A fresh worksheet, as --roster, may settle it too, unless the work is gone."
        yield Review(Reason.UNKNOWN_LATENESS, fields.DAYS_LATE, text, is_acceptable=False)
    elif grade.charged_days and not settings.late_policy:
        text = (
            f"{fields.DAYS_LATE} is {grade.days_late}, but the settings have no late policy. "
            f"Add one, or type {fields.PENALTY}, {OR_ACCEPT} to charge nothing."
        )
        yield Review(Reason.INVALID_VALUE, f"no policy {grade.days_late}", text)
    elif grade.student.enrollment.has_extension and fields.DAYS_LATE not in values:
        days = grade.get_number(fields.EXTENSION)
        if days and grade.days_late:
            text = (
                f"{fields.EXTENSION} is {days:g}, and Moodle's days late allow for an extension "
                "too. Blank it if that is the same one, or type yes in accept to apply both."
            )
            yield Review(Reason.INVALID_VALUE, f"extension {days:g} {grade.days_late}", text)


def list_stale_reviews(
    grade: Grade, decisions: Mapping[str, list[Decision]]
) -> Iterator[tuple[str, Review]]:
    """Yield each field whose value was typed about other work, or out of another maximum."""
    settings, maxima = grade.settings, fields.list_maxima(grade.settings)
    is_about_work = dict.fromkeys([*maxima, fields.PENALTY], True) | {
        fields.DAYS_LATE: grade.days_late != grade.platform_days,  # or it overrides nothing
        fields.EXCUSED: grade.values.get(fields.EXCUSED) == fields.LEFT_OUT,
    }
    # A comment outlives a resubmission, but undone work may have been another student's.
    undone_fields = find_undone_fields(grade, decisions)
    is_about_work |= dict.fromkeys(filter(fields.is_text_field, undone_fields), True)
    for name in filter(is_about_work.get, grade.values):
        value, maximum = grade.values[name], maxima.get(name)
        subject = grade.work.get_subject(name, settings)
        # The latest decisions, as far back as they have the same value.
        agreeing = list(next(groupby(reversed(decisions[name]), attrgetter("value")))[1])
        same_work = [decision for decision in agreeing if decision.work == subject]
        if same_work and (value == "0" or any(d.maximum == maximum for d in same_work)):
            continue
        is_code = name in fields.list_overrides(settings)
        if same_work:
            reason, cause = Reason.NEW_MAXIMUM, f"out of {same_work[0].maximum:g}, not {maximum:g}"
        elif is_code:
            reason, cause = Reason.STALE_OVERRIDE, "about other code"
        elif name in maxima:
            reason, cause = Reason.STALE_WRITTEN, "about other written work"
        else:
            reason, cause = Reason.STALE_DECISION, "before the work or its lateness changed"
        if name in undone_fields and not same_work:
            cause = "about work that has been undone"
        key = f"{name} {agreeing[-1].id} {subject} {maximum}"
        cell = f"{name} = {value}"
        earlier_values = [
            decision.value for decision in decisions[name] if decision.work == subject
        ]
        if not same_work and any(earlier_values[-1:]):
            cell += f" (this work had {earlier_values[-1]})"
        text = f"typed {cause}. Type a new value, {OR_ACCEPT} to keep it."
        if is_code:
            total = round(grade.automatic_total, 3)
            text += f" Or blank it: the autograder gives this code {total:g}."
        elif name == fields.DAYS_LATE and grade.platform_days is not None and settings.late_policy:
            text += f" Or blank it: the platform has {grade.platform_days}."
        yield name, Review(reason, key, text, is_code, cell=cell)


def find_undone_fields(grade: Grade, decisions: Mapping[str, list[Decision]]) -> set[str]:
    """Return the fields whose value was typed about work that has been undone."""
    if not grade.student.undone_submissions:
        return set()
    digests = {submission.digest for submission in grade.student.undone_submissions}
    digests -= {submission.digest for submission in grade.student.submissions}
    return {name for name in grade.values if digests & set(decisions[name][-1].work.split("/"))}


def list_code_reviews(grade: Grade) -> Iterator[Review]:
    """Yield the reviews that an override closes."""
    student, settings, selection = grade.student, grade.settings, grade.selection
    total = round(grade.automatic_total, 3)
    remedy = f"Type a code task's mark, {OR_ACCEPT} to give the code {total:g}."
    if not student.submissions:
        if any(grade.written_marks.values()) or grade.get_number(fields.BONUS):
            text = f"There are marks, but no work here. Add it with --update. {remedy}"
            yield Review(Reason.NO_WORK, NO_WORK_KEY, text, True)
        return
    if selection.status.needs_review:
        notes = [*selection.notes, *map(str, selection.report.diagnostics)][:3]
        key = f"{selection.status.name} {grade.work.code}"
        text = " ".join([*notes, remedy, "A task left blank keeps the autograder's mark."])
        yield Review(selection.status, key, text, True)
    for rival, is_probably_earlier in reversed(grade.code.rivals):
        report = select_code(rival, student, settings)[0].report
        rival_total = compute_total(report, settings)
        is_different = compute_marks(report, settings) != grade.automatic_marks
        if rival_total > total or (is_different and not is_probably_earlier):
            name = "A file given directly" if rival.origin == DIRECT else "Another download's code"
            text = (
                f"{name} gets {rival_total:g}, and may be later than this code. To use that, "
                f"give its file in earlier/ with --update and --student. Otherwise: {remedy}"
            )
            key = f"order {grade.work.code} {rival.id}"
            yield Review(Status.AMBIGUOUS_VERSION, key, text, True)
            break


def list_written_reviews(grade: Grade) -> Iterator[Review]:
    submission = grade.written.submission
    if not (submission and grade.settings.written_weights):
        return
    if rivals := [r.submission for r in grade.written.rivals if not r.is_probably_earlier]:
        text = (
            "Written work under earlier/ may be later than the current one. To use that, give its "
            "file with --update and --student. Otherwise type yes in accept."
        )
        yield Review(Reason.WRITTEN_ORDER, f"order {submission.digest} {rivals[-1].id}", text)
    if submission.problems:
        text = f"{submission.problems[0]} Open it in the download, and type yes in accept."
        yield Review(Reason.WRITTEN_ORDER, f"unread {submission.digest}", text)


def list_roster_reviews(grade: Grade) -> Iterator[Review]:
    enrollment, (identity, source) = grade.student.enrollment, grade.student.aliases[-1]
    if enrollment.missing_attempt:
        text = (
            "The roster shows an attempt that is later than the work here. Download again and "
            "run grade --update, or type yes in accept to keep this work."
        )
        yield Review(Status.AMBIGUOUS_VERSION, f"attempt {enrollment.missing_attempt}", text, True)
    if enrollment.problem:
        yield Review(Reason.UNMATCHED, "roster", enrollment.problem, True, False)
    elif source is NameSource.UNCONFIRMED and (identity.platform or not enrollment.is_listed):
        # A Canvas group bears any member's id, so there the roster confirms nothing.
        text = (
            "This name is new to the class, and may be another name of an earlier student or "
            "group. If it is not, type yes in accept. If it is, run undo, and give the work again "
            "with --student NAME, or --same OLD NEW."
        )
        yield Review(Reason.UNMATCHED, "new student", text, True)
    if enrollment.was_excused and not enrollment.is_excused:
        text = (
            "The platform had an excuse at the last release, and this roster has none. Give a "
            "fresh export as --roster, or type yes in accept to release the mark."
        )
        yield Review(Reason.PLATFORM_CHANGE, "platform excuse", text, True)
    for part, mark, release_batch, person in enrollment.changed_cells:
        if mark is not None and not is_same_mark(grade.parts.get(part), mark):
            text = (
                f"The platform has {mark:g} for {part} in the row of {person.name or person.id}. "
                "That was typed or put back there, or is another team's, unless the roster is "
                "outdated. Change the marks here to agree, or type yes in accept to overwrite it."
            )
            key = f"platform {part} {mark:g} {release_batch}"
            yield Review(Reason.PLATFORM_CHANGE, key, text, True)


def is_same_mark(exported: float | None, shown: float) -> bool:
    return exported is not None and abs(exported - shown) <= MARK_TOLERANCE


def describe_reviews(reviews: list[Review]) -> list[str]:
    """Return a line for each status. A remedy that several reviews share is given once."""
    texts_by_status: dict[str, list[str]] = {}
    for (status, text), group in groupby(reviews, attrgetter("status", "text")):
        if cells := [review.cell for review in group if review.cell]:
            text = f"{', '.join(cells)} {'was' if len(cells) == 1 else 'were'} {text}"
        texts_by_status.setdefault(status, []).append(text)
    lines = []
    for status, texts in texts_by_status.items():
        sentences = [sentence for text in texts for sentence in re.split(r"(?<=\.) ", text)]
        unique = reversed(dict.fromkeys(reversed(sentences)))
        heading = status if status.endswith("?") else f"{status}."
        lines.append(sanitize_line(" ".join([heading, *unique])))
    return lines
