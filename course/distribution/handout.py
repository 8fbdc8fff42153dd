"""Fill in handout.md from the course's settings."""

import re
from pathlib import Path

from autograder.settings import KEYS_BY_SECTION, Settings, round_weight
from util import InputError

TEMPLATE_PATH = Path(__file__).parents[1] / "handout.md"

FIELD = re.compile(r"\{\{ *(\w+) *\}\}")
MARKDOWN_SYMBOL = re.compile(r"[\\`*_{}\[\]<>&#$~^@]")

TASKS_BY_PART = {
    "part_1": ["derivation_1", "update_pi", "update_theta", "part_1_values"],
    "part_2": ["derivation_2", "compute_posterior", "posterior_predictive_means", "part_2_values"],
    "part_3": ["question_1", "question_2", "question_3"],
    "part_4": ["update_theta_partial"],
}


def read_template() -> str:
    try:
        return TEMPLATE_PATH.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise InputError(f"{TEMPLATE_PATH}: save this file as UTF-8") from None


def render_handout(template: str, settings: Settings, includes_lab: bool) -> str:
    """Replace each {{field}}, and keep the optional passages that apply."""
    values = compute_field_values(settings)

    def get_value(field: re.Match[str]) -> str:
        if field[1] not in values:
            raise InputError(f"{TEMPLATE_PATH}: {field[0]} is not one of: {', '.join(values)}")
        return values[field[1]]

    page = select_passages(template, "lab", includes_lab)
    page = select_passages(page, "part 4", "update_theta_partial" in settings.code_weights)
    page = select_passages(page, "added questions", bool(settings.added_questions))
    return FIELD.sub(get_value, page)


def select_passages(text: str, name: str, is_kept: bool) -> str:
    """Keep or remove the lines between each `<!-- name -->` and `<!-- end name -->`."""
    parts = re.split(rf"(?s)<!-- {name} -->\n(.*?)<!-- end {name} -->\n", text)
    # A marker without its partner would show or hide the wrong part of the handout.
    if re.search(rf"(?i)<!-- *(end +)?{name} *-->", "".join(parts)):
        raise InputError(
            f"{TEMPLATE_PATH}: each <!-- {name} --> line needs one <!-- end {name} --> line"
        )
    return "".join(parts if is_kept else parts[::2])


def compute_field_values(settings: Settings) -> dict[str, str]:
    tasks = KEYS_BY_SECTION["code marks"] + KEYS_BY_SECTION["written marks"]
    weights = {**dict.fromkeys(tasks, 0), **settings.code_weights, **settings.written_weights}
    values = {task: format_marks(weight) for task, weight in weights.items()}
    for part, part_tasks in TASKS_BY_PART.items():
        values[part] = format_marks(sum(weights[task] for task in part_tasks))
    values["total"] = format_marks(settings.total)
    values["code"] = str(settings.code_total)
    values["written"] = str(round_weight(sum(settings.written_weights.values())))
    values["title"] = escape_markdown(settings.title)

    questions = [
        f"- **{escape_markdown(task)}.** {text} *({format_marks(weights[task])})*"
        for task, text in settings.added_questions.items()
    ]
    values["added_questions"] = "\n".join(questions)

    details = {"Course": settings.course_name, "Due": settings.due_date}
    if policy := settings.late_policy:
        details["Late work"] = (
            f"{policy.percent_per_day:g}% off for each day or part of a day after "
            f"{policy.deadline:%Y-%m-%d %H:%M}, and {policy.max_percent:g}% at most"
        )
    lines = [f"**{label}:** {escape_markdown(text)}" for label, text in details.items() if text]
    values["course_and_due"] = "\n\n".join(lines)
    return values


def format_marks(marks: float) -> str:
    marks = round_weight(marks)
    return "1 mark" if marks == 1 else f"{marks} marks"


def escape_markdown(text: str) -> str:
    """Escape what Markdown would take for formatting, HTML or mathematics."""
    escaped = MARKDOWN_SYMBOL.sub(r"\\\g<0>", text)
    return escaped.replace(r"\$", r"<span>\$</span>")  # Jupyter pairs up even escaped dollars
