"""Begin a command: open the log, and apply the settings and the roster."""

import sys
from argparse import Namespace
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from autograder.settings import (
    DEFAULT_SETTINGS_PATH,
    Settings,
    list_graded_methods,
    load_settings,
    parse_settings,
)
from course.gradebook import migration
from course.gradebook.book import Gradebook
from course.gradebook.facts import Student, compute_hash
from course.gradebook.fields import list_maxima
from course.gradebook.merging import Problem
from course.gradebook.outputs import ROSTER_FILE
from course.gradebook.sheets import import_sheets
from course.gradebook.store import open_store
from course.names import create_list_error, sanitize_line
from course.platforms import moodle, parse_roster
from course.tables import format_csv, read_table_bytes
from util import InputError


@contextmanager
def open_gradebook(options: Namespace, may_be_new: bool = False) -> Iterator[Gradebook]:
    """Yield the gradebook in `options.out`, migrated if need be, with its settings."""
    directory = options.out
    no_results = InputError(f"{directory} holds no results. First run grade, with it as --out.")
    if not (may_be_new or directory.exists()):
        raise no_results
    with open_store(directory) as store:
        book = Gradebook(store, options.arguments)
        if store.is_new and migration.has_earlier_results(directory):
            migration.migrate_results(book, load_stored_settings(book, options.settings))
        elif store.is_new and not may_be_new:
            raise no_results
        book.settings = book.earlier_settings = load_stored_settings(book, options.settings)
        if options.command != "undo":  # which must work when the settings are what it undoes
            apply_settings(book, options.settings, getattr(options, "overwrite", False))
        yield book


def load_stored_settings(book: Gradebook, path: Path | None = None) -> Settings:
    text = book.options.get("settings")
    settings = parse_settings(text) if text else load_settings(path or DEFAULT_SETTINGS_PATH)
    if weights := book.options.get("weights"):
        return replace(settings, code_weights=weights[0], written_weights=weights[1])
    return settings


def apply_settings(book: Gradebook, given_path: Path | None, is_overwrite: bool) -> None:
    """Use the given file, or else the one given before, or else the default.

    A change that an accident could cause, such as a new installation, must be asked for.
    """
    stored = book.earlier_settings if "weights" in book.options else None
    own_path = str(given_path.resolve()) if given_path else book.options.get("settings_path", "")
    path = given_path or Path(own_path or DEFAULT_SETTINGS_PATH)
    if stored and not given_path and not path.is_file():
        print(sanitize_line(f"{path} is gone, so the settings are as they were."), file=sys.stderr)
        return
    settings = load_settings(path)
    if stored and not is_overwrite:
        is_other_file = book.options.get("settings_file") not in (None, str(path.resolve()))
        changes = list(list_settings_changes(stored, settings, is_other_file))
        needs_grading = set(list_graded_methods(settings)) - set(list_graded_methods(stored))
        if needs_grading or (changes and not given_path):
            remedy = "" if needs_grading else f"add --settings {path}, or "
            raise create_list_error(
                f"The class was marked with other settings than those in {path}",
                changes,
                f"Put them back. Or, to apply them, {remedy}run grade with --overwrite.",
            )
    if stored and list_maxima(stored).keys() - list_maxima(settings).keys():
        import_sheets(book)  # while the removed tasks' columns still count
    book.settings = settings
    record_option = book.set_option if given_path else book.update_option
    record_option("settings", path.read_text(encoding="utf-8-sig"))
    record_option("settings_path", own_path)
    record_option("settings_file", str(path.resolve()))
    record_option("weights", [dict(settings.code_weights), dict(settings.written_weights)])
    book.reset_derived_state()


def list_settings_changes(old: Settings, new: Settings, is_other_file: bool) -> Iterator[str]:
    """Yield the changes that do not apply by themselves."""
    old_weights, new_weights = ({**s.code_weights, **s.written_weights} for s in (old, new))
    for task in old_weights | new_weights:
        before, after = old_weights.get(task, 0), new_weights.get(task, 0)
        if before != after:
            yield f"{task} was out of {before:g}, and is now out of {after:g}"
    if old.late_policy != new.late_policy and (is_other_file or not new.late_policy):
        yield "the late policy is not the same"
    if old.deductions != new.deductions and is_other_file:
        yield "the deductions are not the same"


def apply_roster(
    book: Gradebook, path: Path | None = None, title: str | None = None
) -> dict[Student, set[str]]:
    """Record a new roster or title. Return each Moodle team's members by the earlier roster."""
    if title and title != book.options.get("title"):
        book.set_option("title", title)
        book.set_option("column", "")
        book.reset_derived_state()
    own_copy = book.directory / ROSTER_FILE
    if not path and own_copy.is_file():  # a fresh export may have been saved over it
        # After a kill, it may still hold an earlier roster.
        given = [batch.options["roster"][1] for batch in book.batches if "roster" in batch.options]
        known = book.options.get("roster", [])[1:] if book.were_exports_complete else given
        path = None if compute_hash(read_table_bytes(own_copy)) in known else own_copy
    if not path:
        return {}
    members = {
        student: {person.id for person in people}
        for student, people in book.registry.people.items()
        if people and book.roster.platform == moodle.NAME and book.roster.get_team(people[0])
    }
    roster = parse_roster(sanitize_line(path.name), read_table_bytes(path))
    if roster.content.startswith(b"PK"):  # so that roster.csv is a CSV file
        roster.content = format_csv(roster.table.rows).encode()
    book.set_roster(roster)
    return members


def validate_teams(
    book: Gradebook,
    earlier_members: Mapping[Student, set[str]],
    confirmed: Collection[Student] = (),
) -> None:
    """Moodle's teams are found by name, and a name may have passed to another team."""
    for student, members in earlier_members.items():
        people = book.registry.people[student]
        if people and student not in confirmed and members.isdisjoint(p.id for p in people):
            raise InputError(
                f"{student.label} has none of its earlier members. First give this roster to "
                "grade --update, with a fresh download."
            )


def import_edits(book: Gradebook) -> None:
    """Record what people have changed in roster.csv and the sheets."""
    validate_teams(book, apply_roster(book))
    require_valid_sheets(import_sheets(book))


def require_valid_sheets(problems: Iterable[Problem]) -> None:
    if texts := [problem.text for problem in problems]:
        raise create_list_error("Nothing was changed. To mend in the sheets", texts, limit=None)
