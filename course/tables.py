"""Read tables as spreadsheets save them, and write CSV in which text stays text."""

__lazy_modules__ = ["charset_normalizer", "openpyxl"]

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import openpyxl

from course.names import extract_letters
from util import InputError

MAX_TABLE_BYTES = 50 * 2**20
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MAX_TITLE_ROWS = 20
NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(E[+-][0-9][0-9])?")
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mai|mär|okt|dez)[a-z]{0,6}"
# What a spreadsheet turns into a date, a rounded number or a Boolean.
CONVERTIBLE = re.compile(
    rf"\d{{12,}}|\d+([.,:/eE-]\d+)+|{MONTH}[ .-]?\d{{1,4}}|\d\d?[ .-]?{MONTH}[ .-]?\d*|true|false",
    re.I,
)
FORMULA_PREFIXES = "=", "+", "-", "@"

type Rows = list[list[str]]
type HeaderTest = Callable[[Rows], object]  # whether the first of the rows is the header


@dataclass
class Table:
    name: str
    rows: Rows  # all of them, with any above the header
    header_index: int
    delimiter: str = ","

    @cached_property
    def header(self) -> list[str]:
        return [heading.strip() for heading in self.rows[self.header_index]]

    @cached_property
    def header_keys(self) -> list[str]:
        return list(map(extract_letters, self.header))

    @cached_property
    def body(self) -> dict[int, list[str]]:
        """The trimmed cells of each filled row below the header, by the row's index."""
        body, width = {}, len(self.header)
        for index in range(self.header_index + 1, len(self.rows)):
            cells = [cell.strip() for cell in self.rows[index]]
            if any(cells[width:]):
                raise InputError(
                    f"{self.locate_row(index)}: there are more cells than headings. "
                    f"A cell that holds {self.delimiter!r} needs double quotes around it."
                )
            if any(cells):
                body[index] = cells[:width] + [""] * (width - len(cells))
        return body

    def find_column(self, heading: str) -> int | None:
        """Return the index of `heading`, in any case or spacing."""
        key = extract_letters(heading)
        return self.header_keys.index(key) if key in self.header_keys else None

    def find_columns(self, *headings: str) -> list[int]:
        """Return the indices of those `headings` that are present."""
        return [index for index in map(self.find_column, headings) if index is not None]

    def locate_row(self, index: int) -> str:
        return f"{self.name}, row {index + 1}"


def read_table_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"There is no file {path}")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_TABLE_BYTES >> 20} MB.")
    return path.read_bytes()


def parse_tables(name: str, content: bytes, is_header: HeaderTest) -> list[Table]:
    """Return the table in CSV or TSV `content`, or one for each worksheet that has a header."""
    if content.startswith(b"PK\x03\x04"):
        worksheets = parse_workbook(name, content)
        indices = [find_header(rows, is_header) for rows in worksheets]
        return [
            Table(name, rows, index)
            for rows, index in zip(worksheets, indices, strict=True)
            if index is not None
        ]
    # Its own ranking takes UTF-8 that holds symbols such as "≤" for cp1252, so ours is used.
    matches = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=100)
    texts = (str(m) for name in ENCODINGS for m in matches if name in m.could_be_from_charset)
    if (text := next(texts, None)) is None:
        raise InputError(f'{name} is not readable text. Save it as "CSV UTF-8" or as .xlsx.')
    csv.field_size_limit(MAX_TABLE_BYTES)
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        index = find_header(list(islice(reader, 2 * MAX_TITLE_ROWS)), is_header)
        if index is not None:
            return [Table(name, parse_csv(name, text, delimiter), index, delimiter)]
    return []


def find_header(rows: Rows, is_header: HeaderTest) -> int | None:
    for index, row in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        if sum(map(bool, row)) > 1 and is_header(rows[index : index + MAX_TITLE_ROWS]):
            return index
    return None


def parse_csv(name: str, text: str, delimiter: str) -> Rows:
    rows: Rows = []
    try:
        # Without `strict`, an unclosed quote would absorb the rows below it.
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True):
            rows.append(row)
    except csv.Error:
        raise InputError(
            f"{name}, row {len(rows) + 1}: a cell starts with a double quote, "
            "and does not end with one."
        ) from None
    return rows


def parse_workbook(name: str, content: bytes) -> list[Rows]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about formatting that it does not load
            workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            worksheets: list[Any] = workbook.worksheets
            for worksheet in worksheets:
                worksheet.reset_dimensions()  # some programs record too few rows
            return [[list(map(format_cell, row)) for row in sheet.rows] for sheet in worksheets]
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(f"{name} is not a readable .xlsx workbook: {error}") from None


def read_save_time(content: bytes) -> str:
    """Return when a workbook was saved, in ISO format; "" if `content` does not say."""
    with suppress(zipfile.BadZipFile, LookupError), zipfile.ZipFile(io.BytesIO(content)) as archive:
        times = re.findall(rb":modified[^>]*>([-:T\d]+)", archive.read("docProps/core.xml"))
        return times[0].decode()
    return ""


def format_cell(cell: Any) -> str:
    if type(cell.value) not in (int, float):
        return "" if cell.value is None else str(cell.value)
    if "%" in cell.number_format:
        return f"{100 * cell.value:.15g}%"
    return f"{cell.value:.15g}"


def has_headings(row: list[str], *headings: str) -> bool:
    return set(map(extract_letters, headings)) <= set(map(extract_letters, row))


@lru_cache(4096)
def parse_number(text: str) -> float | None:
    """Parse 1.5 or 1,5, or return None. Marks are too small to have a thousands separator."""
    text = unicodedata.normalize("NFKC", text).strip().removeprefix("'").replace(",", ".")
    return float(text) if NUMBER.fullmatch(text) else None


@lru_cache(4096)
def format_number(number: float) -> str:
    return f"{round(number, 4) + 0.0:.4f}".rstrip("0").rstrip(".")


def format_count(count: float, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:g} {noun}s"


def escape_formula(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(FORMULA_PREFIXES) else text


def escape_text(text: str) -> str:
    """Prefix `'` to text that a spreadsheet would run as a formula, or convert."""
    return f"'{text}" if CONVERTIBLE.fullmatch(text) else escape_formula(text)


def unescape_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and escape_text(cell[1:]) == cell else cell


def is_lossy_copy(original: str, saved: str) -> bool:
    """Whether `saved` is `original` after Excel's default CSV replaced what it cannot encode."""
    if original.isascii() or len(original) != len(saved):
        return False
    return all(
        old == new or (new.isascii() and not old.encode("cp1252", "ignore"))
        for old, new in zip(original, saved, strict=True)
    )


def is_conversion(original: str, saved: str) -> bool:
    """Whether a spreadsheet could have turned the name `original` into `saved`."""
    if CONVERTIBLE.fullmatch(original) or original.startswith(FORMULA_PREFIXES):
        return not saved[:1].isalpha() or saved.isupper() or "-" in saved or ":" in saved
    is_misdecoded = saved == original.encode().decode("cp1252", "replace")
    return is_misdecoded or ("?" in saved and is_lossy_copy(original, saved))


def format_csv(
    rows: Iterable[Sequence[str | float]], delimiter: str = ",", newline: str = "\r\n"
) -> str:
    """Unlike csv.writer, quote the delimiters that a spreadsheet in another locale splits at."""
    needs_quotes = re.compile(rf'["\r\n;\t{delimiter}]|,\s*[=+@-]').search

    def format_field(cell: str | float) -> str:
        if not isinstance(cell, str):
            return format_number(cell)
        return '"' + cell.replace('"', '""') + '"' if cell and needs_quotes(cell) else cell

    return "".join(delimiter.join(map(format_field, row)) + newline for row in rows)


def encode_for_excel(text: str) -> bytes:
    """Without a byte-order mark, Excel misreads accented letters."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")
