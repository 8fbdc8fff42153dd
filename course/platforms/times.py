"""Parse the times that platforms write in the instructor's language."""

import re
from contextlib import suppress
from datetime import datetime

from course.names import extract_letters

# How each month starts in English, French, Spanish, Portuguese, German, Dutch and Italian.
MONTH_PREFIXES = (
    "jan|ene|gen", "fe[bv]", "mar|maa|mr[tz]", "a[pvb]r", "ma[yig]|mei", "jun|juin|giu",
    "jul|juil|lug", "aug|aou|ago", "se[pt]", "o[ckut]t", "nov", "d[ei][cz]",
)  # fmt: skip
CLOCK = re.compile(
    r"(?P<hour>\d\d?)\s?[:_h]?\s?(?P<minute>\d\d)\s*(?:(?P<half>[ap])\.?\s?m\.?)?$", re.I
)


def parse_time(text: str) -> str:
    """Return "Oct 10, 2025 122 PM" or "12 mars 2026 13h22" in ISO format; "" if it is ambiguous."""
    date = re.match(r"20\d\d-\d\d-\d\d|.*?(?<!\d)20\d\d(?!\d)", text)
    clock = CLOCK.search(text[date.end() :].strip()) if date else None
    if not (date and clock) or re.search(r"[^\x00-\xff\s]", text):  # another script's AM and PM
        return ""
    numbers = list(map(int, re.findall(r"\d+", date[0])))
    words = [extract_letters(word) for word in re.findall(r"[^\W\d]+", date[0])]
    months = [n for w in words for n, prefix in enumerate(MONTH_PREFIXES, 1) if re.match(prefix, w)]
    if months and len(numbers) == 2:  # a weekday, such as "mardi", may precede the month
        numbers = [numbers[1], months[-1], numbers[0]]
    elif len(numbers) != 3 or numbers[0] < 2000:
        return ""
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].lower() == "p")
    with suppress(ValueError, OverflowError):
        year, month, day = numbers
        return datetime(year, month, day, hour, int(clock["minute"])).isoformat(" ")
    return ""
