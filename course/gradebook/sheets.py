"""Find the sheets in a results directory, and import those that people have changed."""

import re
from pathlib import Path

from course.gradebook import fields
from course.gradebook.book import Gradebook
from course.gradebook.facts import compute_hash
from course.gradebook.fields import MAIN_SHEET
from course.gradebook.merging import Problem, SheetMerge, is_same_sheet
from course.gradebook.outputs import OUTPUT_FILES, ROSTER_FILE, check_output_file
from course.names import extract_letters
from course.platforms.markus import MarkusRoster
from course.tables import Rows, parse_tables, read_save_time, read_table_bytes
from util import InputError

# Spreadsheets and mail programs add to both ends of a name. Lock files start with "." or "~".
SHEET_NAME = re.compile(r"by[-_ ]?hand", re.I)
READABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm"}
UNREADABLE_SUFFIXES = {".xls", ".xlsb", ".ods", ".fods", ".numbers", ".gsheet"}
OWN_DIRECTORY = re.compile(r"objects|work|feedback|(previous-)?release|earlier-\d+|\..*")


def import_sheets(book: Gradebook, is_rescaled: bool = False) -> list[Problem]:
    """Record each changed cell of every sheet as a decision, and return the problems found."""
    problems = []
    for path in list_sheet_paths(book.directory):
        name = path.relative_to(book.directory).as_posix()
        try:
            content = read_table_bytes(path)
            content_hash = book.hashes_at_start[name] = compute_hash(content)
            if is_unchanged(book, name, content_hash):
                continue
            new_problems = import_file(book, name, content, is_rescaled)
        except InputError as error:
            new_problems = [Problem(str(error))]
        if not new_problems:
            book.store.append("sheet_file", name, content_hash, False)
        problems += new_problems
    return problems


def list_sheet_paths(directory: Path) -> list[Path]:
    """Return the main sheet first, as the others must agree with it, and the outputs last."""
    paths = []
    for entry in directory.iterdir():
        if not entry.is_dir():
            paths.append(entry)
        elif not OWN_DIRECTORY.fullmatch(entry.name):
            paths += [path for path in entry.iterdir() if SHEET_NAME.search(path.name)]
    paths = [
        path
        for path in paths
        if path.suffix.lower() in READABLE_SUFFIXES | UNREADABLE_SUFFIXES
        and not path.name.startswith((".", "~"))
        and path.name not in (ROSTER_FILE, "summary.txt")
        and path.is_file()
    ]
    main_path = directory / MAIN_SHEET
    return sorted(paths, key=lambda path: (path != main_path, path.name in OUTPUT_FILES, path))


def is_unchanged(book: Gradebook, name: str, content_hash: str) -> bool:
    """Whether the file is as it was last read, or last written."""
    records = book.store.select("sheet_file", "name = ?", name)
    return content_hash in {was_written: value for _, value, was_written in records}.values()


def import_file(book: Gradebook, name: str, content: bytes, is_rescaled: bool) -> list[Problem]:
    keys = {*map(extract_letters, fields.list_fields(book.settings)), fields.REVISION}

    def is_header(rows: Rows) -> bool:
        headings = {*keys, fields.STUDENT}.intersection(map(extract_letters, rows[0]))
        return len(headings) > 1 and bool(headings & {fields.STUDENT, fields.REVISION})

    if name in OUTPUT_FILES:
        return list(map(Problem, check_output_file(book, name, content)))
    if Path(name).suffix.lower() in UNREADABLE_SUFFIXES:
        raise InputError(f"{name} cannot be read. Save it as .xlsx or CSV, and move it away.")
    if SHEET_NAME.search(name) and "/" not in name:
        if not (tables := parse_tables(name, content, is_header)):
            raise InputError(f"{name}: found no row of headings. Expected those of {MAIN_SHEET}.")
        book.store.write_object(content)
        merge = SheetMerge(book, name, is_rescaled, is_older_save(book, name, content))
        return merge.merge_tables(tables)
    if "/" in name or has_mark_columns(name, content, keys):
        raise InputError(
            f"{name} looks like a sheet of marks, but is not read. Put it in {book.directory} "
            "with by-hand in its name, or move it away."
        )
    return []


def is_older_save(book: Gradebook, name: str, content: bytes) -> bool:
    """Whether a save of the same workbook that is later than `content` has been imported."""
    save_time = read_save_time(content)
    return bool(save_time) and any(
        save_time < read_save_time(book.store.read_object(content_hash))
        for other_name, content_hash, _ in book.store.select("sheet_file", "NOT was_written")
        if is_same_sheet(other_name, name)
    )


def has_mark_columns(name: str, content: bytes, keys: set[str]) -> bool:
    def is_header(rows: Rows) -> bool:
        has_field = not keys.isdisjoint(map(extract_letters, rows[0]))
        return has_field and not MarkusRoster.matches_header(rows)  # its export has the tasks

    try:
        return bool(parse_tables(name, content, is_header))
    except InputError:
        return not name.lower().endswith(".txt")
