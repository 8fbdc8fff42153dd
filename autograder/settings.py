"""Parse a settings file: the course's details, its tasks' weights, and the marking policies."""

import configparser
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

from util import InputError, Method

DEFAULT_SETTINGS_PATH = Path(__file__).with_name("settings.ini")

KEYS_BY_SECTION = {
    "course": ["name", "due", "title"],
    "code marks": [
        "update_pi",
        "update_theta",
        "part_1_values",
        "compute_posterior",
        "posterior_predictive_means",
        "part_2_values",
        "update_theta_partial",
    ],
    "written marks": ["derivation_1", "derivation_2", "question_1", "question_2", "question_3"],
}
OPTIONAL_TASK = Method.UPDATE_THETA_PARTIAL
OPTIONAL_SECTIONS = "questions", "late", "deductions", "marking guide"
LATE_KEYS = "deadline", "percent_per_day", "max_percent"
# The other columns of the mark sheets, without their underscores.
RESERVED_NAME = re.compile(
    r"student|status|total|outof|late|work|review|revision|bonus|excused|accept|dayslate"
    r"|extensiondays|penaltypercent|(code|automatic)total|note.*|.*comment"
)


@dataclass(frozen=True)
class LatePolicy:
    deadline: datetime
    percent_per_day: float
    max_percent: float


@dataclass(frozen=True)
class WrittenDeduction:
    task: str
    marks: float
    text: str


@dataclass(frozen=True)
class Settings:
    """The weights map each task to its marks. A task that is worth 0 is absent from them."""

    course_name: str
    title: str
    due_date: str
    code_weights: Mapping[str, float]
    written_weights: Mapping[str, float]
    added_questions: Mapping[str, str] = field(default_factory=dict)  # by written task
    late_policy: LatePolicy | None = None
    deductions: Mapping[str, WrittenDeduction] = field(default_factory=dict)  # by code
    marking_guide: Mapping[str, str] = field(default_factory=dict)  # by written task

    @cached_property
    def code_total(self) -> float:
        return round_weight(sum(self.code_weights.values()))

    @cached_property
    def total(self) -> float:
        return round_weight(self.code_total + sum(self.written_weights.values()))


def list_graded_methods(settings: Settings) -> list[Method]:
    return [m for m in Method if m is not OPTIONAL_TASK or m in settings.code_weights]


def load_settings(path: Path = DEFAULT_SETTINGS_PATH) -> Settings:
    """Return the settings in the file `path`. Raise InputError that names the file and cause."""
    try:
        return parse_settings(path.read_text(encoding="utf-8-sig"))
    except UnicodeError:
        raise InputError(f"{path}: save this file as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_settings(text: str) -> Settings:
    """Return the settings in the INI `text`. Raise InputError that names the line or the key."""
    parser = parse_ini(text)
    validate_keys(parser)
    course = parser["course"]
    if not course["title"]:
        raise InputError("title is blank")
    code_weights = parse_weights(parser["code marks"])
    if not code_weights:
        raise InputError("at least one task in [code marks] must be worth more than 0")
    written_weights = parse_weights(parser["written marks"])
    added_tasks = [t for t in written_weights if t not in KEYS_BY_SECTION["written marks"]]
    return Settings(
        course["name"],
        course["title"],
        course["due"],
        code_weights,
        written_weights,
        {task: parser["questions"].get(task, "") for task in added_tasks},
        parse_late_policy(parser["late"]),
        parse_deductions(parser["deductions"], list(parser["written marks"])),
        dict(parser["marking guide"]),
    )


def parse_ini(text: str) -> configparser.ConfigParser:
    # configparser would join an indented line to the value above it.
    lines = [line.strip() for line in text.splitlines()]
    for line_number, line in enumerate(lines, 1):
        # "Assignment #3" is text, but "Assignment # 3" could be text or a comment.
        if not line.startswith(("#", ";")) and re.search(r"=.*\s[#;]\s", line):
            raise InputError(
                f"line {line_number} seems to end in a comment; put the comment on its own line"
            )
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_file(lines)
    except (configparser.DuplicateOptionError, configparser.DuplicateSectionError) as error:
        raise InputError(f"line {error.lineno} repeats a name from an earlier line") from None
    except configparser.MissingSectionHeaderError as error:
        raise InputError(f"line {error.lineno} comes before the first [section]") from None
    except configparser.ParsingError as error:
        raise InputError(f"line {error.errors[0][0]} is not of the form name = value") from None
    parser.read_dict({section: {} for section in OPTIONAL_SECTIONS})
    return parser


def validate_keys(parser: configparser.ConfigParser) -> None:
    """Raise InputError on a missing or unknown section or key, so that no typo is ignored."""
    for section, keys in KEYS_BY_SECTION.items():
        if section not in parser:
            raise InputError(f"the section [{section}] is missing")
        for key in parser[section]:
            if key not in keys and section != "written marks":
                raise InputError(f"[{section}] takes {', '.join(keys)}; got {key!r}")
        for key in keys:
            if key not in parser[section] and key != OPTIONAL_TASK:
                raise InputError(f"[{section}] has no line for {key}")
    sections = [*KEYS_BY_SECTION, *OPTIONAL_SECTIONS]
    for section in parser.sections():
        if section not in sections:
            raise InputError(f"[{section}] is not one of the sections: {', '.join(sections)}")

    written_tasks = list(parser["written marks"])
    added_tasks = [task for task in written_tasks if task not in KEYS_BY_SECTION["written marks"]]
    names = [task.replace("_", "") for task in KEYS_BY_SECTION["code marks"] + written_tasks]
    for task in added_tasks:
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,25}", task):
            raise InputError(f"a task's name must be like question_4, with no spaces; got {task!r}")
        if names.count(name := task.replace("_", "")) > 1 or RESERVED_NAME.fullmatch(name):
            raise InputError(f"{task} is the name of another column of the mark sheets")
    allowed_keys = {"questions": added_tasks, "late": LATE_KEYS, "marking guide": written_tasks}
    for section, allowed in allowed_keys.items():
        for key in parser[section]:
            if key not in allowed:
                choices = ", ".join(allowed) or "only tasks that you added to [written marks]"
                raise InputError(f"[{section}] takes {choices}; got {key!r}")


def parse_weights(section: configparser.SectionProxy) -> dict[str, float]:
    """Return the weight of each task in `section` that is worth more than 0."""
    tasks = dict.fromkeys([*KEYS_BY_SECTION[section.name], *section])
    weights = {task: parse_amount(task, section.get(task, "0")) for task in tasks}
    return {task: weight for task, weight in weights.items() if weight > 0}


def parse_amount(name: str, text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,3}|[0-9]{0,3}\.[0-9]{1,2}", text):
        raise InputError(
            f"{name} must be a number such as 2 or 1.25, below 1000 and with two decimals "
            f"at most; got {text!r}"
        )
    return round_weight(float(text))


def parse_late_policy(section: configparser.SectionProxy) -> LatePolicy | None:
    """Return None if `section` has no values. Without `max_percent`, the penalty can reach 100."""
    if not any(section.values()):
        return None
    text = section.get("deadline", "")
    try:
        deadline = datetime.fromisoformat(text)
    except ValueError:
        deadline = None
    if deadline is None or deadline.tzinfo or ":" not in text:
        raise InputError(f"deadline must be a date and time such as 2027-03-05 17:00; got {text!r}")
    texts = section.get("percent_per_day", ""), section.get("max_percent") or "100"
    percentages = []
    for key, text in zip(LATE_KEYS[1:], texts, strict=True):
        percentages.append(parse_amount(key, text.removesuffix("%").strip()))
        if percentages[-1] > 100 or (0 < percentages[-1] < 1 and not text.endswith("%")):
            raise InputError(
                f"{key} must be a percentage up to 100, such as 10 or 0.5%; got {text!r}"
            )
    return LatePolicy(deadline, *percentages)


def parse_deductions(
    section: configparser.SectionProxy, written_tasks: list[str]
) -> dict[str, WrittenDeduction]:
    deductions = {}
    for code, line in section.items():
        if not re.fullmatch(r"[a-z][a-z0-9_]*", code):
            raise InputError(f"a deduction's code must be a word such as d1a; got {code!r}")
        # In "task, 1,5, text" the 5 is a decimal, and must not pass for the start of the text.
        match = re.fullmatch(r"(\w+)\s*,\s*([^,]+?)\s*,(?!\d)\s*(\S.*)", line)
        if not match:
            raise InputError(f"{code} must have the form: task, 0.5, text; got {line!r}")
        if match[1] not in written_tasks:
            raise InputError(
                f"{code} is for {match[1]!r}; expected one of {', '.join(written_tasks)}"
            )
        deductions[code] = WrittenDeduction(match[1], parse_amount(code, match[2]), match[3])
    return deductions


def round_weight(weight: float) -> float:
    """Round a weight or a sum of weights, so that it prints as typed: 2 and 0.3, not 2.0."""
    weight = round(weight, 2)
    return int(weight) if weight == int(weight) else weight
