"""The columns that people type in: their names, and the values that each accepts."""

import re
from functools import lru_cache

from autograder.settings import Settings
from course.tables import format_number, parse_number, unescape_text
from util import InputError

MAIN_SHEET = "by-hand.csv"

STUDENT, REVISION = "student", "revision"
PENALTY, COMMENT, BONUS = "penalty_percent", "comment", "bonus"
DAYS_LATE, EXTENSION, EXCUSED, ACCEPT = "days_late", "extension_days", "excused", "accept"
CODE_TOTAL = "code_total"  # replaces the sum of the code's tasks; shown only where it is used
AUTOMATIC_TOTAL, REVIEW, WORK = "automatic_total", "review", "work"  # output only
NOTE = "note"

YES, LEFT_OUT = "yes", "left out"
EXPLICIT_BLANK = "(none)"
MAX_DAYS = 365
# What a spreadsheet saves instead of text that it took for a formula: #NAME?, Err:509, #ERROR!
FORMULA_ERROR = re.compile(r"#[^\W\d_]+(/0)?[?!]|#N/A|(Err|Fehler) ?:5\d\d")


def get_comment_field(task: str) -> str:
    return f"{task}_{COMMENT}"


def list_fields(settings: Settings) -> list[str]:
    written = settings.written_weights
    return [
        *written,
        *settings.code_weights,
        PENALTY,
        COMMENT,
        *map(get_comment_field, written),
        BONUS,
        DAYS_LATE,
        EXTENSION,
        EXCUSED,
        ACCEPT,
    ]


def list_overrides(settings: Settings) -> list[str]:
    """Return the fields that replace the autograder's marks."""
    return [*settings.code_weights, CODE_TOTAL]


def list_maxima(settings: Settings) -> dict[str, float]:
    """Return the maximum of each field that holds a mark."""
    return {**settings.written_weights, **settings.code_weights, CODE_TOTAL: settings.code_total}


@lru_cache(None)
def is_text_field(field: str) -> bool:
    return field == COMMENT or field.endswith(f"_{COMMENT}") or field.startswith(NOTE)


def normalize_value(field: str, text: str) -> str:
    """Return one spelling for all the ways to type a value. Invalid text is left as it is."""
    if not text or text.casefold() == EXPLICIT_BLANK:
        return ""
    if is_text_field(field) or field == REVIEW:
        return "\n".join(unescape_text(text).splitlines())
    if field in (ACCEPT, EXCUSED):
        word = " ".join(text.casefold().split())
        return {"y": YES, "true": YES, "ex": YES, "no": "", "n": "", "false": ""}.get(word, word)
    is_percentage = field == PENALTY and text.endswith("%")
    number = parse_number(text[:-1] if is_percentage else text)
    if number is None:
        is_code_list = re.fullmatch(r"[A-Za-z]\w*([\s,;+]+[A-Za-z]\w*)*", text)
        return " ".join(re.findall(r"\w+", text.lower())) if is_code_list else text
    return format_number(number) + ("%" if is_percentage and 0 < number < 1 else "")


def validate_value(field: str, value: str, maximum: float | None, settings: Settings) -> None:
    """Raise InputError with a clause that says why the normalized `value` does not fit `field`."""
    if not value:
        return
    if is_text_field(field):
        if FORMULA_ERROR.fullmatch(value):
            raise InputError("a spreadsheet's error. Type it again, with no =, + or - first.")
    elif field in (ACCEPT, EXCUSED):
        if value != YES and (field, value) != (EXCUSED, LEFT_OUT):
            raise InputError("which is neither yes nor blank.")
    elif (number := parse_number(value.removesuffix("%") if field == PENALTY else value)) is None:
        if field not in settings.written_weights:
            raise InputError("which is not a number.")
        validate_codes(field, value.split(), settings)
    else:
        limits = {PENALTY: 100, BONUS: settings.total, DAYS_LATE: MAX_DAYS, EXTENSION: MAX_DAYS}
        limit = limits[field] if maximum is None else maximum
        if not 0 <= number <= limit:
            raise InputError(f"which is not between 0 and {limit:g}.")
        if field == PENALTY and 0 < number < 1 and not value.endswith("%"):
            readings = f"{100 * number:g}% or {number:g}%"
            raise InputError(f"which could mean {readings}. Type one of those.")
        if field in (DAYS_LATE, EXTENSION) and not number.is_integer():
            raise InputError("which is not a whole number of days.")


def validate_codes(task: str, codes: list[str], settings: Settings) -> None:
    valid_codes = [code for code, entry in settings.deductions.items() if entry.task == task]
    if not set(codes) <= set(valid_codes):
        choices = f", or a deduction for it: {' '.join(valid_codes)}" if valid_codes else ""
        raise InputError(f"which is not a number{choices}.")
    if len(set(codes)) < len(codes):
        raise InputError("which repeats a deduction.")


def merge_text(current: str, previous: str, typed: str) -> str:
    """Apply the edit from `previous` to `typed`, and keep the lines that other sheets added."""
    if current == previous:
        return typed
    removed = set(previous.splitlines()) - set(typed.splitlines())
    lines = [line for line in current.splitlines() if line not in removed]
    unchanged = {*previous.splitlines(), *lines}
    return "\n".join(lines + [line for line in typed.splitlines() if line not in unchanged])
