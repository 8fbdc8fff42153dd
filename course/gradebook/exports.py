"""Commit a command's batch, and bring every file in the results directory up to date."""

import os
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from course.gradebook import migration, slide, work
from course.gradebook.annotations import import_annotations
from course.gradebook.book import Gradebook
from course.gradebook.facts import compute_hash
from course.gradebook.feedback import FEEDBACK_DIRECTORY
from course.gradebook.fields import MAIN_SHEET
from course.gradebook.outputs import OUTPUT_FILES, ROSTER_FILE, render_outputs
from course.gradebook.revisions import render_main_sheet
from course.gradebook.summary import SUMMARY_FILE, render_summary
from course.names import create_list_error
from course.platforms.roster import TOTAL

RELEASE_DIRECTORY, PREVIOUS_RELEASE_DIRECTORY = "release", "previous-release"


def commit_and_export(
    book: Gradebook,
    command: str,
    extra_sheets: Mapping[str, bytes] | None = None,
    work_state: work.DiskState | None = None,
) -> None:
    """`work_state` is the result of `import_annotations`, if the command has already called it."""
    work_state = import_annotations(book) if work_state is None else work_state
    if column := book.get_columns(book.roster).get(TOTAL):
        book.update_option("column", column.key)
    sheets = render_outputs(book) | dict(extra_sheets or {})
    sheets[MAIN_SHEET] = render_main_sheet(book)
    for name, content in sheets.items():
        if book.hashes_at_start.get(name) != (content_hash := compute_hash(content)):
            book.store.append("sheet_file", name, content_hash, True)
    book.finish_batch(command)
    book.store.commit()

    migration.rename_record(book.directory)
    commands = [b.command for b in book.batches if b.command in ("grade", "undo", "release")]
    is_release_current = commands[-1:] in ([], ["release"])
    locked_paths = [] if is_release_current or move_release(book.directory) else [RELEASE_DIRECTORY]
    files = dict.fromkeys(OUTPUT_FILES, b"") | sheets
    files[ROSTER_FILE] = book.roster.content
    files[SUMMARY_FILE] = render_summary(book).encode()
    files[slide.SLIDE_FILE] = slide.update_slide(book)
    for student in book.students.values():
        name = f"{FEEDBACK_DIRECTORY}/{student.directory_name}.txt"
        files[name] = b""
        if student.submissions:
            text = book.get_grade(student).code_feedback
            files[name] = f"Student: {student.label}\n{text}\n".encode()
    locked_paths += [n for n in files if not update_file(book, n, files[n], is_sheet=n in sheets)]
    locked_paths += work.export_work(book, work_state)
    if locked_paths:
        problem = "The gradebook is up to date, but these files are open or were just changed"
        remedy = "Close them, and run the command again. What you typed in them will count."
        print(create_list_error(problem, locked_paths, remedy), file=sys.stderr)
    else:
        book.store.append("completion", len(book.batches))


def update_file(book: Gradebook, name: str, content: bytes, is_sheet: bool) -> bool:
    """Write the file, or remove it if `content` is empty. Return False if that must wait."""
    path, old_content = os.path.join(book.directory, name), b""
    try:
        with suppress(FileNotFoundError), open(path, "rb") as file:
            old_content = file.read()
        if old_content == content:
            return True
        if is_sheet and old_content and compute_hash(old_content) != book.hashes_at_start.get(name):
            return False  # somebody saved it while this command ran
        if content:
            book.store.replace_file(path, content)
        else:
            os.unlink(path)
    except PermissionError:  # Windows does not replace a file that is open
        return False
    return True


def move_release(directory: Path) -> bool:
    """Rename an outdated release, so that it is not uploaded. Return False if that must wait."""
    try:
        if (directory / RELEASE_DIRECTORY).exists():
            shutil.rmtree(directory / PREVIOUS_RELEASE_DIRECTORY, ignore_errors=True)
            (directory / RELEASE_DIRECTORY).rename(directory / PREVIOUS_RELEASE_DIRECTORY)
    except OSError:  # on Windows, a file in either directory is open
        return False
    return True
