"""What each student reads at release: the marks, the comments and the arithmetic of the total."""

import re
from collections.abc import Iterator

from course.gradebook import fields
from course.gradebook.facts import Student
from course.gradebook.grades import Grade
from course.names import sanitize_line
from course.tables import format_count, format_number

FEEDBACK_DIRECTORY = "feedback"


def render_final_feedback(student: Student, grade: Grade, annotated_names: list[str]) -> str:
    lines = [grade.settings.title, "", f"Student: {student.label}", "", *list_mark_lines(grade)]
    if comment := grade.values.get(fields.COMMENT):
        lines += ["", "From your marker:", *indent_lines(comment)]
    if annotated_names:
        lines += ["", f"Your marker's copies come with this: {', '.join(annotated_names)}"]
    if student.submissions:  # any review has been settled
        report = re.sub(r"\n(Status|Confinement): .*", "", grade.code_feedback)
        report = report.replace(f"\n{'Total':20}", "\nTotal of autograder ")
        lines += ["", "---- The autograder's report on your code ----", "", *report.splitlines()]
    return "\n".join(map(sanitize_line, map(str.expandtabs, lines))) + "\n"


def list_mark_lines(grade: Grade) -> Iterator[str]:
    """Yield each task's mark with its deductions and comment, and the arithmetic of the total."""
    settings = grade.settings
    if grade.has_only_code_total:
        yield format_mark("Code", grade.code_total, settings.code_total, "set by a marker")
    else:
        for task, maximum in settings.code_weights.items():
            mark, automatic = grade.code_marks[task], grade.automatic_marks[task]
            note = f"set by a marker; the autograder gave {format_number(automatic)}"
            yield format_mark(task, mark, maximum, note if mark != automatic else "")
    for task, maximum in settings.written_weights.items():
        if task in grade.written_marks:
            yield format_mark(task, grade.written_marks[task], maximum)
        else:
            yield f"{task:28}not marked"
        for deduction in grade.deductions:
            if deduction.task == task:
                yield f"    -{format_number(deduction.marks)}  {deduction.text}"
        yield from indent_lines(grade.values.get(fields.get_comment_field(task), ""))
    if explanation := explain_penalty(grade):
        yield f"{'Penalty':28}{format_number(grade.penalty):>5}%        {explanation}"
    if bonus := grade.get_number(fields.BONUS):
        yield f"{'Bonus':28}{format_number(bonus):>6}"
    arithmetic = explain_total(grade, bonus) if grade.penalty or bonus else ""
    yield format_mark("Total", grade.total, settings.total, arithmetic)


def explain_penalty(grade: Grade) -> str:
    policy = grade.settings.late_policy
    if fields.PENALTY in grade.values:
        return "set by a marker" if grade.penalty or grade.days_late else ""
    if not (policy and grade.days_late):
        return ""
    text = f"{format_count(grade.days_late, 'day')} late"
    if extension := grade.get_number(fields.EXTENSION):
        text += f", less an extension of {format_count(extension, 'day')}"
    text += f": {grade.charged_days:g} x {policy.percent_per_day:g}%"
    is_capped = grade.charged_days * policy.percent_per_day > policy.max_percent
    return f"{text}, at most {policy.max_percent:g}%" if is_capped else text


def explain_total(grade: Grade, bonus: float) -> str:
    text = f"{format_number(grade.code_total)} code"
    if grade.settings.written_weights:
        text = f"({text} + {format_number(sum(grade.written_marks.values()))} written)"
    if grade.penalty:
        text += f" x {format_number(1 - grade.penalty / 100)}"
    return f"= {text} + {format_number(bonus)} bonus" if bonus else f"= {text}"


def format_mark(name: str, mark: float, maximum: float, note: str = "") -> str:
    return f"{name:28}{format_number(mark):>6} / {format_number(maximum):4} {note}".rstrip()


def indent_lines(text: str) -> list[str]:
    return [f"    {line}" for line in text.splitlines()]
