"""Markers' workbooks, deduction codes, and written tasks that the settings add or remove."""

import re
import shutil
from urllib.parse import unquote

import openpyxl
import pytest

from course.archives import create_zip
from tests.project.course.helpers import (
    add_download,
    add_file,
    edit_workbook,
    make_code,
    read_feedback,
    read_rows,
    read_text,
    read_zip,
    run_command,
    run_release,
    type_cells,
    type_written_marks,
    write_settings,
)

pytestmark = pytest.mark.usefixtures("graded_sources")

MARKERS = "ann=derivation_1,derivation_2", "bo=question_1,question_2,question_3"


@pytest.fixture
def sheets(results):
    add_file(results, "cy.py", make_code(6))
    run_command("sheets", results, *MARKERS)
    return results


def read_worksheet(path):
    return list(openpyxl.load_workbook(path).worksheets[0].values)


def fill_workbooks(results):
    edit_workbook(results / "by-hand-ann.xlsx", "*", derivation_1=2, derivation_2="1,5")
    edit_workbook(results / "by-hand-bo.xlsx", "*", question_1=1, question_2=1, question_3=0.5)


def test_workbook_has_only_its_markers_cells_with_links_validation_and_the_guide(sheets):
    marks, guide = openpyxl.load_workbook(sheets / "by-hand-ann.xlsx").worksheets
    tasks = ["derivation_1", "derivation_1_comment", "derivation_2", "derivation_2_comment"]
    assert next(marks.values) == ("student", "work", *tasks, "note_ann", "review", "revision")
    assert marks.freeze_panes == "B2" and marks["A2"].number_format == "@"
    assert read_text(sheets / unquote(marks["B2"].hyperlink.target)) == "first"
    validations = {str(v.sqref): v.formula1 for v in marks.data_validations.dataValidation}
    assert validations.keys() == {"C2:C4", "E2:E4"} and "C2<=2" in validations["C2:C4"]
    codes = [row[0] for row in guide.values]
    assert "d1a" in codes and "q1a" not in codes
    assert any("Half is for pi" in (row[2] or "") for row in guide.values)


def test_deductions_and_comments_reach_the_student(sheets):
    fill_workbooks(sheets)
    cells = {
        "derivation_1": "D1a, d1c",
        "derivation_1_comment": "See line 3.",
        "note_ann": "secret",
    }
    edit_workbook(sheets / "by-hand-ann.xlsx", "ann", **cells)
    edit_workbook(
        sheets / "by-hand-bo.xlsx", "ann", question_2="q2a q2c", question_2_comment="- Why?"
    )
    assert run_release(sheets) == {"ann": 14, "bo": 10, "cy": 12}
    text = read_feedback(sheets, "ann")
    assert "derivation_1 1 / 2 -0.5 The constraint that pi sums to 1 is not used. -0.5 The" in text
    assert "See line 3. derivation_2" in text and "question_2 0 / 2" in text and "- Why?" in text
    assert "secret" not in text


def test_changing_a_deductions_size_changes_every_mark_that_used_it(sheets):
    fill_workbooks(sheets)
    edit_workbook(sheets / "by-hand-ann.xlsx", "*", derivation_1="d1a")
    edit_workbook(sheets / "by-hand-ann.xlsx", "cy", derivation_1=1.5)
    settings = write_settings(sheets.parent)
    assert run_release(sheets, *settings) == {"ann": 15.5, "bo": 9.5, "cy": 11.5}
    assert "   2  derivation_1: The constraint" in read_text(sheets / "summary.txt")
    write_settings(sheets.parent, d1a="derivation_1, 1.25, No multiplier.")
    assert run_release(sheets) == {"ann": 14.75, "bo": 8.75, "cy": 11.5}
    write_settings(sheets.parent, d1a="derivation_2, 1, Another task's.")
    with pytest.raises(SystemExit, match=r"ann is under .* derivation_1 is d1a"):
        run_release(sheets)


@pytest.mark.parametrize(
    "value, message",
    [
        ("q1a", "a deduction for it: d1a"),
        ("d1a d1a", "repeats"),
        ("1 d1a", "not a number"),
        (3, "between"),
    ],
)
def test_bad_cell_in_a_workbook_is_named(sheets, value, message):
    edit_workbook(sheets / "by-hand-ann.xlsx", "bo", derivation_1=value)
    typed = (sheets / "by-hand-ann.xlsx").read_bytes()
    with pytest.raises(
        SystemExit, match=rf"by-hand-ann\.xlsx, row 3: bo's derivation_1 .*{message}"
    ):
        run_command("sheets", sheets)
    assert (sheets / "by-hand-ann.xlsx").read_bytes() == typed


def test_running_it_again_imports_first_and_asks_again_about_new_work(sheets):
    fill_workbooks(sheets)
    add_file(sheets, "ann.pdf", "second")
    run_command("sheets", sheets)
    _, ann, bo, _ = read_worksheet(sheets / "by-hand-ann.xlsx")
    assert (ann[2], bo[2]) == (None, 2) and "derivation_1 was 2" in ann[-2]
    assert ann[1] == "ann.pdf, and earlier work"
    fill_workbooks(sheets)  # the same marks, typed again
    assert run_release(sheets)["ann"] == 16


def test_regrade_is_not_undone_by_a_workbook_that_comes_back_again(sheets):
    fill_workbooks(sheets)
    run_release(sheets)
    type_cells(sheets, "ann", derivation_2=2)
    run_release(sheets)
    edit_workbook(sheets / "by-hand-ann.xlsx", "bo", derivation_2=0)
    assert run_release(sheets) == {"ann": 16.5, "bo": 8.5, "cy": 12}


def test_markers_with_the_same_tasks_get_even_and_stable_shares(tmp_path):
    results = tmp_path / "marks"
    names = ["007", "=1+1", "mar15", *(f"s{number}" for number in range(7))]
    add_download(results, {f"{name}/mixture.py": make_code() for name in names})

    def write_shares(*markers):
        run_command("sheets", results, *markers)
        return [
            {row[0] for row in read_worksheet(results / f"by-hand-{m}.xlsx")[1:]} for m in "xyz"
        ]

    before = write_shares("x", "y", "z")
    assert sorted(map(len, before)) == [3, 3, 4] and set().union(*before) == set(names)
    add_file(results, "mixture.py", make_code(), "--student", "aa")
    after = write_shares()
    assert sorted(map(len, after)) == [3, 4, 4] and all(
        map(set.issubset, before, after, strict=True)
    )
    cells = openpyxl.load_workbook(results / "by-hand-x.xlsx").worksheets[0]["A"]
    assert {cell.data_type for cell in cells} == {"s"}


@pytest.mark.parametrize(
    "markers, message",
    [
        ([], "Name each marker"),
        (["ann=update_pi"], "the written tasks are"),
        (["../x=question_1"], "distinct name"),
        (["ann=question_1", "Ann=question_2"], "distinct name"),
        (["ann=question_1", "bo=question_1,question_2"], "both have question_1"),
    ],
)
def test_bad_markers_are_named(results, markers, message):
    with pytest.raises(SystemExit, match=message):
        run_command("sheets", results, *markers)


def test_settings_can_add_a_written_task_and_give_any_task_zero(results):
    type_written_marks(results, 1)
    type_cells(results, "cy", excused="yes")
    run_release(results)
    settings = write_settings(results.parent, update_pi=0, question_3="0\nquestion_4 = 3")
    run_command("sheets", results, "di=question_4", *settings)
    header = read_rows(results / "by-hand.csv")[0]
    assert "question_4_comment" in header and not {"update_pi", "question_3"} & set(header)
    with pytest.raises(SystemExit, match="ann has no mark for question_4"):
        run_release(results)
    edit_workbook(results / "by-hand-di.xlsx", "*", question_4=3)
    assert run_release(results) == {"ann": 15, "bo": 9, "cy": "excused"}
    assert "Total 15 / 19" in read_feedback(results, "ann")


def test_correction_can_come_back_as_a_numbered_copy(sheets):
    fill_workbooks(sheets)
    edit_workbook(sheets / "by-hand-ann.xlsx", "ann", derivation_1_comment="Wrong.")
    run_release(sheets)
    copy = shutil.copy(sheets / "by-hand-ann.xlsx", sheets / "by-hand-ann (1).xlsx")
    edit_workbook(copy, "ann", derivation_1=1, derivation_1_comment="Right.")
    assert run_release(sheets) == run_release(sheets) == {"ann": 15, "bo": 10, "cy": 12}
    assert "derivation_1 1 / 2 Right. derivation_2" in read_feedback(sheets, "ann")
    shutil.copy(sheets / "by-hand-ann.xlsx", sheets / "by-hand-ann (2).xlsx")
    with pytest.raises(SystemExit, match=r"\(2\)\.xlsx, row 2: .* older version"):
        run_release(sheets)


@pytest.mark.parametrize("name", ["by-hand-ann.xlsx", "by-hand-ann (1).xlsx"])
def test_draft_that_arrives_after_the_final_save_stops_the_command(sheets, name):
    draft = shutil.copy(sheets / "by-hand-ann.xlsx", sheets.parent / "draft.xlsx")
    edit_workbook(draft, "*", derivation_1=0, derivation_2="1,5")
    fill_workbooks(sheets)
    assert run_release(sheets)["ann"] == 16
    parts = read_zip(draft)
    parts["docProps/core.xml"] = re.sub(rb">20\d\d-", b">2020-", parts["docProps/core.xml"])
    (sheets / name).write_bytes(create_zip(parts))
    with pytest.raises(SystemExit, match=r"ann's derivation_1 is '0', as in an older version"):
        run_release(sheets)
    (sheets / name).unlink()
    assert run_release(sheets)["ann"] == 16


def test_workbook_and_its_copy_that_arrive_together_must_agree(sheets):
    fill_workbooks(sheets)
    copy = shutil.copy(sheets / "by-hand-ann.xlsx", sheets / "by-hand-ann (1).xlsx")
    edit_workbook(copy, "ann", derivation_1=1)
    with pytest.raises(SystemExit, match=r"derivation_1 is '2', but by-hand-ann \(1\)"):
        run_release(sheets)


def test_workbook_warns_of_autocomplete_and_shades_several_codes(sheets):
    marks = openpyxl.load_workbook(sheets / "by-hand-ann.xlsx").worksheets[0]
    assert all("autocomplete" in v.prompt for v in marks.data_validations.dataValidation)
    assert [str(rule.sqref) for rule in marks.conditional_formatting] == ["C2:C4", "E2:E4"]
