"""Runs on MarkUs: turns the rubric's marks into its pytest markers."""

import json
from functools import cache
from pathlib import Path

import pytest

from autograder.report import compute_marks, render_feedback
from autograder.settings import load_settings
from course.submissions.files import walk_directory
from course.submissions.hosted import grade_files
from course.submissions.versions import Selection


@cache
def grade_directory(directory: Path) -> Selection:
    """Grade the student's files, which MarkUs puts in one directory with the bundle's.

    The test files of one group run in one process, so one grading serves them all.
    """
    bundle_names = json.loads((directory / "autograder" / "ours.json").read_text(encoding="utf-8"))
    files = [file for file in walk_directory(directory) if file.parts[0] not in bundle_names]
    return grade_files(files, load_settings())


def award_marks(test: pytest.Item, task: str, directory: Path) -> None:
    """Give a test its marks. It passes or fails: MarkUs gives a skipped test full marks."""
    selection, settings = grade_directory(directory), load_settings()
    report, header = selection.report, selection.render_header()
    test.add_marker(pytest.mark.markus_marks_earned(compute_marks(report, settings)[task]))
    test.add_marker(pytest.mark.markus_message(header))
    if not report.has_passed(task):
        pytest.fail(render_feedback(report, settings, task) or header, pytrace=False)
