"""Corrections after the first marking: outdated files, undo, and a second release."""

import shutil

import openpyxl
import pytest

from course.gradebook.reviews import Reason
from tests.project.course.exports import MOODLE_NAMES
from tests.project.course.helpers import (
    CLASS_FILES,
    LATE_POLICY,
    add_download,
    add_file,
    edit_workbook,
    make_code,
    read_grades,
    read_row,
    read_text,
    run_command,
    run_release,
    start_term,
    type_cells,
    type_written_marks,
    write_files,
    write_roster,
    write_settings,
)

pytestmark = pytest.mark.usefixtures("graded_sources")

ANN, ON_TIME, LATE = "Ann Lee_11", "Submitted", "Submitted - 1 day 2 hours late"


def format_worksheet(status, day):
    return (
        "Identifier,Full name,Status,Grade,Maximum grade,Last modified (submission)\n"
        f"Participant 11,Ann Lee,{status},,20.00,{day} March 2026 9:00\n"
    )


def start_moodle_term(directory, worksheet):
    settings = write_settings(directory, LATE_POLICY)
    return start_term(directory, MOODLE_NAMES[:1], worksheet, *settings)


def test_outdated_worksheet_does_not_date_a_resubmission(tmp_path):
    outdated = format_worksheet(ON_TIME, 5)
    results = start_moodle_term(tmp_path, outdated)
    files = {MOODLE_NAMES[0]: make_code(10, "late")}
    add_download(results, files, *write_roster(tmp_path, outdated))
    with pytest.raises(SystemExit, match=r"how late\? .* fresh worksheet"):
        run_release(results)
    assert run_release(results, *write_roster(tmp_path, format_worksheet(LATE, 7))) == {ANN: 14}
    with pytest.raises(SystemExit, match=r"how late\? .* fresh worksheet"):
        run_release(results, *write_roster(tmp_path, outdated))


def test_worksheet_that_revealed_a_resubmission_also_dates_it(tmp_path):
    results = start_moodle_term(tmp_path, format_worksheet(ON_TIME, 5))
    roster = write_roster(tmp_path, format_worksheet(LATE, 7))
    with pytest.raises(SystemExit, match="later than the work"):
        run_release(results, *roster)
    add_download(results, {MOODLE_NAMES[0]: make_code(10, "late")}, *roster)
    assert run_release(results) == {ANN: 14}
    add_download(results, {MOODLE_NAMES[0].replace("Lee", "Li"): make_code(10, "late")}, *roster)
    assert list(run_release(results).values()) == [14]


def test_outdated_worksheet_does_not_cancel_an_extension(tmp_path):
    late, extended = format_worksheet(LATE, 7), format_worksheet(ON_TIME, 7)
    results = start_moodle_term(tmp_path, late)
    assert run_release(results, *write_roster(tmp_path, extended)) == {ANN: 17.5}
    with pytest.raises(SystemExit, match="how late"):
        run_release(results, *write_roster(tmp_path, late))
    assert run_release(results, *write_roster(tmp_path, extended)) == {ANN: 17.5}


def test_outdated_roster_does_not_cancel_an_excuse(tmp_path):
    export = (
        "Student,ID,Section,Mixture of Bernoullis (7)\n    Points Possible,,,20\n"
        '"Lee, Ann",101,A,{}\n"Wu, Bo",102,A,\n'
    )
    results = start_term(tmp_path, ["leeann_101_51_mixture.py", "wubo_102_52_mixture.py"], export)
    totals = run_release(results, *write_roster(tmp_path, export.format("EX")))
    assert totals["leeann_101"] == "excused"
    with pytest.raises(SystemExit, match=r"leeann_101 .* had an excuse"):
        run_release(results, *write_roster(tmp_path, export))
    type_cells(results, "leeann_101", accept="yes")
    assert run_release(results)["leeann_101"] == 17.5


def test_grade_that_adds_nothing_names_the_command_that_undo_would_cancel(results, capsys):
    add_file(results, "bo.py", make_code(8))
    assert "added nothing" not in capsys.readouterr().out
    add_download(results, CLASS_FILES)
    assert "bo.py" in capsys.readouterr().out.partition("Undo would cancel")[2]


def test_grade_and_undo_say_when_the_workbooks_are_out_of_date(results, capsys):
    run_command("sheets", results, "di")
    add_file(results, "bo.py", make_code(8))
    assert "Run sheets again" not in capsys.readouterr().out
    add_file(results, "bo.pdf", "answers")
    run_command("undo", results)
    assert capsys.readouterr().out.count("workbooks are out of date for\n  bo\n") == 2


def test_workbook_asks_to_check_a_comment_on_replaced_work(results):
    type_cells(results, "ann", question_1=0, question_1_comment="Missing.")
    add_file(results, "ann.pdf", "second")
    run_command("sheets", results, "di=question_1")
    assert "comments" in openpyxl.load_workbook(results / "by-hand-di.xlsx").active["F2"].value


def test_stale_marks_are_listed_together_with_those_of_the_current_work(results):
    type_written_marks(results, 2)
    add_file(results, "ann.pdf", "wrong file")
    review = read_row(results / "by-hand.csv", "ann")["review"]
    assert review.count("other written work") == 1 and "question_3 = 2" in review
    type_cells(results, "ann", question_1=0, accept="yes")
    run_command("undo", results)
    assert read_grades(results)["ann"][0] == Reason.STALE_WRITTEN
    assert "question_1 = 0 (this work had 2)" in read_row(results / "by-hand.csv", "ann")["review"]


@pytest.mark.parametrize("field", ["comment", "question_1_comment"])
def test_comment_about_undone_work_is_under_review(results, field):
    type_cells(results, "ann", question_2_comment="About her own work.")
    add_file(results, "ann.pdf", "another student's answers")
    type_cells(results, "ann", **{field: "Get well soon, Di."})
    run_command("undo", results)
    review = read_row(results / "by-hand.csv", "ann")["review"]
    assert "Get well soon, Di. was typed about work that has been undone" in review
    assert "her own work" not in review
    type_cells(results, "ann", **{field: ""})
    run_command("sheets", results, "di")
    assert not read_row(results / "by-hand.csv", "ann")["review"]


def test_numbered_copy_that_restores_a_mark_is_not_ignored(results):
    type_written_marks(results, 1)
    type_cells(results, "cy", accept="yes")
    run_command("sheets", results, "di")
    edit_workbook(results / "by-hand-di.xlsx", "ann", question_1=2)
    run_release(results)
    copy = shutil.copy(results / "by-hand-di.xlsx", results / "by-hand-di (1).xlsx")
    edit_workbook(copy, "ann", question_1=1)
    with pytest.raises(SystemExit, match=r"\(1\)\.xlsx, row 2: ann's question_1 .* older version"):
        run_release(results)


def test_students_change_marker_only_when_a_marker_is_added(tmp_path):
    results = tmp_path / "marks"
    add_download(results, {f"{name}/mixture.py": make_code() for name in "abcdef"})

    def write_shares(*markers):
        run_command("sheets", results, *markers)
        workbooks = map(openpyxl.load_workbook, sorted(results.glob("*.xlsx")))
        return ["".join(cell.value for cell in book.active["A"][1:]) for book in workbooks]

    assert write_shares("x", "y") == ["abc", "def"]
    for name in "ab":
        type_cells(results, name, excused="yes")
    assert write_shares() == ["c", "def"]
    assert write_shares("x", "y", "z") == ["c", "de", "f"]


def test_second_release_lists_changed_and_withdrawn_marks(results, capsys):
    type_written_marks(results, 1)
    type_cells(results, "cy", accept="yes")
    run_release(results)
    assert "Changed since" not in capsys.readouterr().out
    type_cells(results, "ann", question_1=2)
    run_release(results, "--leave-out", "bo")
    assert "last release\n  ann: 15 -> 16\n  bo: 9 -> left out\n\n" in capsys.readouterr().out
    run_release(results)
    assert "Changed since" not in capsys.readouterr().out
    assert "bo: no mark. Clear" in read_text(results / "release" / "notes.txt")


def test_release_names_an_annotated_copy_that_the_original_replaced(results):
    type_written_marks(results)
    type_cells(results, "cy", accept="yes")
    write_files(results / "work" / "ann", {"answers.pdf": "annotated"})
    run_release(results)
    assert "objects/" not in read_text(results / "release" / "notes.txt")
    write_files(results / "work" / "ann", {"answers.pdf": "first"})
    run_release(results)
    path = read_text(results / "release" / "notes.txt").partition("ann: answers.pdf, kept as ")[2]
    assert read_text(results / path.split()[0]) == "annotated"
