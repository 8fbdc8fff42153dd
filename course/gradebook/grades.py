"""One pure function from a student's history and the settings to a grade."""

from functools import cached_property
from typing import NamedTuple

from autograder.report import Status, compute_marks
from autograder.settings import Settings, WrittenDeduction
from course.gradebook import attempts, fields, reviews
from course.gradebook.facts import Decision, Kind, Student
from course.gradebook.reviews import Review
from course.platforms.roster import TOTAL
from course.tables import parse_number
from util import InputError

SETTLED = "settled by hand"
NOTHING_SUBMITTED = "nothing handed in"


class Work(NamedTuple):
    """Identifies the work that decisions are about."""

    code: str
    written: str
    lateness: str

    def get_subject(self, name: str, settings: Settings) -> str:
        """Return the part that a value in the field `name` is about; "" if it is about none."""
        if name.removesuffix(f"_{fields.COMMENT}") in settings.written_weights:
            return self.written
        if name in fields.list_overrides(settings):
            return self.code
        if name in (fields.PENALTY, fields.DAYS_LATE):
            return "/".join(self)
        return f"{self.code}/{self.written}" if name in (fields.EXCUSED, fields.COMMENT) else ""


class Grade:
    """Total = (code + written) * (1 - penalty) + bonus. It is final if `reviews` is empty."""

    # `compute_grade` sets these.
    reviews: list[Review]  # the open ones
    stale_fields: set[str]
    exclusion: str  # why no mark is released: excused, left out, a test account, or no work
    status: str

    def __init__(self, student: Student, settings: Settings) -> None:
        self.student, self.settings = student, settings
        self.code = attempts.select_current(student.submissions, Kind.CODE)
        self.written = attempts.select_current(student.submissions, Kind.WRITTEN)
        self.selection, self.result = attempts.select_code(self.code.submission, student, settings)
        self.automatic_marks = compute_marks(self.selection.report, settings)
        self.values = {  # each field's current value, if it is not blank
            name: value
            for name, decisions in student.group_decisions().items()
            if (value := compute_value(name, decisions))
        }
        self.apply_typed_marks()
        self.apply_lateness()
        marks = self.code_total + sum(self.written_marks.values())
        self.total = marks * (1 - self.penalty / 100) + self.get_number(fields.BONUS)

    def apply_typed_marks(self) -> None:
        settings, maxima = self.settings, fields.list_maxima(self.settings)
        self.errors: dict[str, str] = {}  # why the settings no longer allow a field's value
        for name in filter(self.values.__contains__, maxima):
            try:
                fields.validate_value(name, self.values[name], maxima[name], settings)
            except InputError as error:
                self.errors[name] = str(error)
        typed = self.values.keys() - self.errors.keys()
        self.code_marks = {
            task: self.get_number(task) if task in typed else mark
            for task, mark in self.automatic_marks.items()
        }
        self.code_total = sum(self.code_marks.values())
        if fields.CODE_TOTAL in typed:
            self.code_total = self.get_number(fields.CODE_TOTAL)
        self.written_marks: dict[str, float] = {}
        self.deductions: list[WrittenDeduction] = []
        for task in filter(typed.__contains__, settings.written_weights):
            mark = parse_number(self.values[task])
            if mark is None:
                deductions = [settings.deductions[code] for code in self.values[task].split()]
                mark = max(0.0, maxima[task] - sum(deduction.marks for deduction in deductions))
                self.deductions += deductions
            self.written_marks[task] = mark

    def apply_lateness(self) -> None:
        """A count of days is None if it is unknown. The penalty is in percent."""
        policy, student = self.settings.late_policy, self.student
        submissions = attempts.list_timed_submissions(self.code, self.written)
        flags = [attempts.find_lateness(submission, student) for submission in submissions]
        late_flags = [flag for flag in flags if flag and flag.is_late]
        self.is_flagged_late = bool(late_flags)
        lateness = attempts.describe_lateness(submissions, late_flags)
        self.work = Work(self.code.digest, self.written.digest, lateness)
        days = [attempts.count_days_late(s, student, policy) for s in submissions if policy]
        self.platform_days = None if None in days else max(filter(None, days), default=0)
        self.days_late = self.platform_days
        if fields.DAYS_LATE in self.values:
            self.days_late = int(self.get_number(fields.DAYS_LATE))
        self.charged_days = max(0, (self.days_late or 0) - self.get_number(fields.EXTENSION))
        self.penalty = self.get_number(fields.PENALTY)
        if policy and fields.PENALTY not in self.values:
            self.penalty = min(policy.max_percent, policy.percent_per_day * self.charged_days)

    def get_number(self, name: str) -> float:
        return parse_number(self.values.get(name, "").removesuffix("%")) or 0.0

    @property
    def parts(self) -> dict[str, float]:
        """The total, and each task's mark after the penalty, as a platform takes them."""
        factor, marks = 1 - self.penalty / 100, self.code_marks | self.written_marks
        return {task: factor * mark for task, mark in marks.items()} | {TOTAL: self.total}

    @property
    def automatic_total(self) -> float:
        return sum(self.automatic_marks.values())

    @property
    def has_only_code_total(self) -> bool:
        return abs(self.code_total - sum(self.code_marks.values())) > 1e-4

    @property
    def is_code_final(self) -> bool:
        return not (self.exclusion or any(review.affects_code for review in self.reviews))

    @cached_property
    def code_feedback(self) -> str:
        return (self.result and self.result.feedback) or self.selection.render_text(self.settings)


def compute_grade(student: Student, settings: Settings) -> Grade:
    """Return the marks, with the reviews that neither `accept` nor an override has closed."""
    grade, decisions = Grade(student, settings), student.group_decisions()
    accepted = {key for decision in decisions[fields.ACCEPT] for key in decision.reviews}
    overrides = grade.values.keys() & fields.list_overrides(settings)
    overridden = {key for name in overrides for key in decisions[name][-1].reviews}
    stale_reviews = dict(reviews.list_stale_reviews(grade, decisions))
    code_reviews = list(reviews.list_code_reviews(grade))
    all_reviews = [
        *reviews.list_value_reviews(grade, decisions),
        *stale_reviews.values(),
        *(review for review in code_reviews if review.key not in overridden),
        *reviews.list_written_reviews(grade),
        *reviews.list_roster_reviews(grade),
    ]
    grade.reviews = [r for r in all_reviews if not (r.is_acceptable and r.key in accepted)]
    grade.stale_fields = {name for name, r in stale_reviews.items() if r.key not in accepted}
    grade.exclusion = find_exclusion(grade)
    if grade.exclusion:
        grade.reviews, grade.status = [], grade.exclusion
    elif grade.reviews:
        grade.status = grade.reviews[0].status
    else:
        grade.status = SETTLED if code_reviews else Status.GRADED
    return grade


def compute_value(name: str, decisions: list[Decision]) -> str:
    """Return what the field `name` holds after its `decisions`. `accept` is always blank."""
    if not fields.is_text_field(name):
        return decisions[-1].value if decisions and name != fields.ACCEPT else ""
    text = ""
    for decision in decisions:
        text = fields.merge_text(text, decision.previous, decision.value)
    return text


def find_exclusion(grade: Grade) -> str:
    excused, enrollment = grade.values.get(fields.EXCUSED), grade.student.enrollment
    if excused == fields.LEFT_OUT and fields.EXCUSED not in grade.stale_fields:
        return fields.LEFT_OUT
    if excused == fields.YES or enrollment.is_excused:
        return fields.EXCUSED
    if enrollment.is_test_account:
        return "test account"
    has_marks = grade.values.keys() & {*fields.list_maxima(grade.settings), fields.BONUS}
    return "" if grade.student.submissions or has_marks else NOTHING_SUBMITTED
