"""A results directory of format 3 keeps opening with the same totals and feedback.

formats/format_3.zip is frozen. It holds the log and objects of a synthetic Blackboard term, with
real reports, a workbook, an annotation, late work and an undo; and every diagnostic code's name.
After rewording a message, edit format_3_feedback.txt to match. Never rename a code.
"""

import shutil
from pathlib import Path

from autograder.failure import CODES_BY_NAME
from tests.project.course.helpers import read_text, read_zip, run_release

FORMATS_DIRECTORY = Path(__file__).parent / "formats"


def test_totals_and_feedback_stay_the_same(tmp_path, graded_sources):
    shutil.unpack_archive(FORMATS_DIRECTORY / "format_3.zip", tmp_path)
    totals = run_release(tmp_path / "marks")
    assert totals == {"ann": 17.5, "bo": 11.25, "cy": 8.5, "di": 13.5, "ed": "nothing handed in"}
    directory = tmp_path / "marks" / "release" / "feedback"
    feedback = "".join(map(read_text, sorted(directory.glob("*.txt"))))
    assert feedback == read_text(FORMATS_DIRECTORY / "format_3_feedback.txt")
    assert read_text(directory / "ann" / "answers.pdf") == "%PDF synthetic ann, annotated"
    assert not graded_sources


def test_every_code_that_a_stored_report_can_name_still_exists():
    names = read_zip(FORMATS_DIRECTORY / "format_3.zip")["diagnostic-codes.txt"].decode().split()
    assert names and set(names) - CODES_BY_NAME.keys() == set()
