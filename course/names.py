"""How a student is named, and how names are compared, printed and used as file names."""

import itertools
import ntpath
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from util import InputError

# Control codes, line breaks, changes of writing direction, and undecodable bytes.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
NUMERIC_IDENTIFIER = re.compile(r"0*(\d+)([.,]0+)?")
MAX_LISTED_ITEMS = 10


@dataclass(frozen=True)
class Identity:
    name: str
    platform: str = ""  # "" for plain directories and files, which is what MarkUs gives
    id: str = ""

    @cached_property
    def label(self) -> str:
        """The name, with the id if there is one, so that two people with one name stay two."""
        label = f"{self.name}_{self.id}" if self.id else self.name
        return sanitize_line(unicodedata.normalize("NFC", label))


def sanitize_line(text: str) -> str:
    return text if text.isprintable() else UNPRINTABLE.sub("?", text)


def normalize_identifier(name: str) -> str:
    """Return `name` without differences of case and spacing, or a leading `'` or `#`."""
    return " ".join(unicodedata.normalize("NFC", name).strip().lstrip("'#").casefold().split())


def strip_zeros(identifier: str) -> str:
    """Return a numeric `identifier` as a spreadsheet saves it, and any other unchanged."""
    number = NUMERIC_IDENTIFIER.fullmatch(identifier)
    return number[1] if number else identifier


def extract_letters(name: str) -> str:
    """Return the letters and digits of `name`, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def split_words(name: str) -> list[str]:
    """Return the words of `name`, each as `extract_letters` gives it."""
    return list(filter(None, map(extract_letters, re.split(r"[\s_,.()-]+", name))))


def sort_words(name: str) -> str:
    """Return one key for "Lee, Ann" and "Ann Lee"."""
    return " ".join(sorted(filter(None, map(extract_letters, re.split(r"[\s,]+", name)))))


def create_file_name(stem: str, suffix: str, used_names: Collection[str]) -> str:
    """Return a name that every system accepts, and whose case-folded form is not used."""
    stem, suffix = sanitize_file_name(stem, suffix)
    names = (f"{stem} ({n}){suffix}" if n > 1 else stem + suffix for n in itertools.count(1))
    return next(name for name in names if name.casefold() not in used_names)


@lru_cache(256)
def sanitize_file_name(stem: str, suffix: str) -> tuple[str, str]:
    invalid = r'[<>:"/\\|?*]|[. ]$'
    stem = sanitize_line(stem).encode()[:150].decode(errors="ignore")
    stem = re.sub(rf"{invalid}|^[.~]", "_", stem) or "_"
    suffix = re.sub(invalid, "_", sanitize_line(suffix[:10]))
    return f"_{stem}" if ntpath.isreserved(stem + suffix) else stem, suffix


def create_list_error(
    problem: str, items: Sequence[str], *remedies: str, limit: int | None = MAX_LISTED_ITEMS
) -> InputError:
    """Return an error that states `problem`, the first `limit` of `items`, and `remedies`."""
    lines = [f"  {sanitize_line(item)}" for item in items[:limit]]
    if len(items) > len(lines):
        lines.append(f"  ... and {len(items) - len(lines)} more")
    return InputError("\n".join([f"{problem}:", *lines, *remedies]))
