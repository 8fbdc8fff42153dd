"""A decision belongs to the work that it judged, and the total follows from the decisions."""

import pytest

from autograder.report import Status
from course.gradebook.grades import SETTLED
from course.gradebook.reviews import Reason
from tests.project.course.helpers import (
    CLASS_FILES,
    add_download,
    add_file,
    make_code,
    read_feedback,
    read_rows,
    read_text,
    run_grade,
    run_release,
    type_cells,
    type_written_marks,
    write_rows,
    write_settings,
)

pytestmark = pytest.mark.usefixtures("graded_sources")


def release_code(results):
    return run_release(results, "--code-only", "--leave-out", "cy")


def test_comment_does_not_revive_an_override_of_older_code(results):
    type_cells(results, "bo", update_pi=0)
    assert add_file(results, "bo.py", make_code(10))["bo"] == (Reason.STALE_OVERRIDE, 8)
    assert "bo" not in [row[0] for row in read_rows(results / "markus.csv")]
    type_cells(results, "bo", comment="See question 3.", question_3=1)
    with pytest.raises(SystemExit, match="row 3: bo is under review: new code"):
        release_code(results)


@pytest.mark.parametrize(
    "cells, total", [({"update_pi": ""}, 10), ({"update_pi": 1}, 9), ({"accept": "Yes"}, 8)]
)
def test_new_value_or_accept_closes_a_stale_override(results, cells, total):
    type_cells(results, "bo", update_pi=0)
    add_file(results, "bo.py", make_code(10))
    type_cells(results, "bo", **cells)
    assert release_code(results)["bo"] == total


def test_comment_does_not_close_a_review(results):
    type_cells(results, "cy", comment="Nice derivation")
    with pytest.raises(SystemExit, match="cy is under review: cannot load"):
        run_release(results, "--code-only")
    type_cells(results, "cy", update_pi=1)
    assert run_release(results, "--code-only")["cy"] == 1
    assert add_download(results, CLASS_FILES)["cy"] == (SETTLED, 1)
    type_cells(results, "cy", update_pi="")
    with pytest.raises(SystemExit, match="cy is under review: cannot load"):
        run_release(results, "--code-only")


def test_accept_covers_only_the_reviews_that_its_row_showed(results):
    old_sheet = read_rows(results / "by-hand.csv")
    add_file(results, "cy.py", "also broken")
    write_rows(results / "by-hand.csv", old_sheet)
    type_cells(results, "cy", accept="yes")
    with pytest.raises(SystemExit, match="cy is under review: cannot load"):
        run_release(results, "--code-only")
    type_cells(results, "cy", accept="yes")
    assert run_release(results, "--code-only")["cy"] == 0
    assert add_file(results, "cy.py", "broken again")["cy"][0] == Status.CANNOT_LOAD


def test_late_pdf_keeps_the_code_and_reopens_every_written_mark(results):
    type_written_marks(results)
    assert add_file(results, "ann.pdf", "second")["ann"] == (Reason.STALE_WRITTEN, 10)
    assert release_code(results)["ann"] == 10
    type_cells(results, "ann", question_1=1)
    with pytest.raises(SystemExit, match=r"ann is under review: new written work.*question_2 = 2"):
        run_release(results)
    type_cells(results, "ann", accept="yes")
    assert run_release(results)["ann"] == 19


def test_identical_content_is_the_same_work(results):
    type_written_marks(results)
    type_cells(results, "ann", update_pi=1, penalty_percent=50)
    add_file(results, "ann.pdf", "first")
    add_file(results, "ann.py", make_code(10))
    assert run_release(results, "--leave-out", "cy")["ann"] == 9.5


def test_total_applies_the_penalty_before_the_bonus(results):
    type_written_marks(results, 1)
    type_cells(results, "ann", penalty_percent="10%", bonus="1,5")
    assert run_release(results, "--leave-out", "cy")["ann"] == 15
    assert "Total 15 / 20 = (10 code + 5 written) x 0.9 + 1.5 bonus" in read_feedback(
        results, "ann"
    )
    assert "ann: a bonus of 1.5, as an extra mark" in read_text(results / "release" / "notes.txt")
    type_cells(results, "ann", bonus="")
    assert run_release(results)["ann"] == 13.5
    assert "ann: no bonus now, so remove any" in read_text(results / "release" / "notes.txt")


def test_excused_student_blocks_nobody_and_is_remembered(results):
    type_written_marks(results)
    type_cells(results, "cy", excused="yes", question_1="")
    assert run_release(results)["cy"] == "excused"
    add_file(results, "cy.py", make_code(6))
    assert run_release(results)["cy"] == "excused"
    type_cells(results, "cy", excused="", question_1=2)
    assert run_release(results)["cy"] == 16


def test_leave_out_is_remembered_until_new_work_comes(results):
    release_code(results)
    add_file(results, "bo.py", make_code(6))
    assert run_release(results, "--code-only") == {"ann": 10, "bo": 6}
    add_file(results, "cy.py", make_code(8))
    with pytest.raises(SystemExit, match=r"cy is under .* excused = left out"):
        run_release(results, "--code-only")
    type_cells(results, "cy", excused="")
    assert run_release(results, "--code-only")["cy"] == 8


@pytest.mark.parametrize("task", ["update_pi", "question_1"])
@pytest.mark.parametrize("weight", [1, 4])
def test_mark_typed_out_of_another_maximum_is_stale(results, task, weight):
    type_written_marks(results, 0)
    type_cells(results, "bo", **{task: 1.5})
    settings = write_settings(results.parent, **{task: weight})
    assert add_download(results, CLASS_FILES, *settings)["bo"][0].startswith("review")
    type_cells(results, "bo", accept="yes" if weight == 1 else "")  # which cannot admit 1.5 of 1
    with pytest.raises(SystemExit, match=f"bo is under review.*{task}"):
        run_release(results, "--leave-out", "cy")
    type_cells(results, "bo", **{task: 1})
    assert run_release(results)["bo"] == (3 if task == "update_pi" else 5)


def test_rescaled_says_that_typed_marks_are_out_of_the_new_weights(results):
    type_written_marks(results, 1)
    run_release(results, "--leave-out", "cy")
    type_cells(results, "bo", question_1=3)
    settings = write_settings(results.parent, question_1=4)
    run_grade(results.parent / "download", results, "--overwrite", "--rescaled", *settings)
    assert run_release(results) == {"ann": 15, "bo": 11}
