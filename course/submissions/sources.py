"""Open a SOURCE, which is a directory, a zip or one file, and list what each student submitted."""

import re
import zipfile
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path

from course.archives import is_zip
from course.names import Identity
from course.platforms import detect_platform
from course.platforms.platform import Attempt, NameTest
from course.submissions.files import READ_ERRORS, File, walk_archive, walk_directory
from course.submissions.layouts import (
    Download,
    group_files_by_student,
    is_assignment_name,
    parse_owner,
)
from util import InputError

MAX_ARCHIVE_BYTES = 8 * 2**30
MAX_FILE_COUNT = 300_000


def open_source(
    source: Path,
    stack: ExitStack,
    is_known: NameTest,
    excluded_paths: Collection[Path] = (),
    layout: str | None = None,
    student_name: str | None = None,
) -> Download:
    """An archive stays open until `stack` closes. With `student_name`, all is that student's."""
    path = source.resolve()
    if path.is_dir():
        files = limit_files(walk_directory(path, excluded_paths), source)
    elif path.is_file():
        files = [File((path.name,), path.stat().st_size, partial(open, path, "rb"))]
    else:
        raise InputError(f"There is no file or directory {source}")
    if student_name:
        return Download("", {Identity(student_name): {Attempt(): files}}, [])

    if len(files) == 1 and files[0].open and is_zip(path / files[0].name) and path.is_dir():
        path = path if is_known(path.name) else path / files[0].name
    if path.is_dir():
        name = path.name
    elif is_named_by_parent(path, is_known):
        name = path.parent.name
    elif is_zip(path) and not detect_platform(path.name):
        name = parse_owner(path.name)
        files = limit_files(walk_archive(stack.enter_context(open_archive(path))), source)
    elif detect_platform(path.name):
        name = ""
    elif re.search(r"\.(tar|t?gz|bz2|xz|7z|rar)$", path.name, re.I):
        raise InputError(f"Only .zip archives are read. Unpack {source} and give the directory.")
    else:
        return Download("", {Identity(parse_owner(path.name)): {Attempt(): files}}, [])

    try:
        download = group_files_by_student(name, remove_results(files), layout, is_known)
    except InputError as error:
        raise InputError(f"Nothing in {source} was marked.\n{error}") from None
    if not download.students:
        raise InputError(
            f"Found no submissions in {source} (layout: {download.layout}).\n"
            "Expected <name>/mixture.py, <name>.py, or a platform's own download."
        )
    return download


def is_named_by_parent(path: Path, is_known: NameTest) -> bool:
    owner = parse_owner(path.name)
    if detect_platform(path.parent.name, is_directory=True):
        return True
    if is_zip(path) or is_known(owner) or detect_platform(path.name):
        return False
    return is_assignment_name(owner) or is_known(path.parent.name)


def limit_files(listing: Iterable[File], source: Path) -> list[File]:
    files = list(islice(listing, MAX_FILE_COUNT + 1))
    if len(files) > MAX_FILE_COUNT:
        raise InputError(f"{source} has more than the limit of {MAX_FILE_COUNT:,} files.")
    return files


def open_archive(path: Path) -> zipfile.ZipFile:
    if path.stat().st_size > MAX_ARCHIVE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_ARCHIVE_BYTES >> 30} GB.")
    try:
        return zipfile.ZipFile(path)
    except READ_ERRORS as error:
        raise InputError(f"{path} is not a whole zip archive: {error}") from None


def remove_results(files: list[File]) -> list[File]:
    """Remove any results directory that was written inside the download."""
    paths = {file.parts for file in files}
    signs = ("summary.txt",), ("feedback", "")
    candidates = {path[:-1] for path in paths if path[-1] == "grades.csv"}
    roots = [root for root in candidates if all(root + sign in paths for sign in signs)]
    return [file for file in files if not any(file.parts[: len(root)] == root for root in roots)]
