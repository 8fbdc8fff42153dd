"""Sheets as people save, copy and return them: only changed cells are decisions."""

import csv
import itertools
import random
import re
import shutil
from pathlib import Path

import openpyxl
import pytest

from course.gradebook import commands
from tests.project.course.exports import (
    BLACKBOARD,
    BLACKBOARD_NAMES,
    BLACKBOARD_UPLOAD,
    fill_upload,
)
from tests.project.course.helpers import (
    CODE_TASKS,
    WRITTEN_TASKS,
    add_download,
    add_file,
    edit_row,
    make_code,
    read_feedback,
    read_row,
    read_rows,
    read_text,
    read_tree,
    read_upload,
    run_release,
    start_term,
    type_cells,
    type_written_marks,
    write_files,
    write_rows,
    write_settings,
)

pytestmark = pytest.mark.usefixtures("graded_sources")

COMMENT = 'Très bien; "see" me,\nplease'
TOTALS = {"007": 17.5, "'=1+1": 12.15, "Zoë": 9}


@pytest.fixture
def marked(tmp_path):
    files = {
        "007/mixture.py": make_code(10),
        "=1+1/mixture.py": make_code(6),
        "Zoë/mixture.py": "?",
    }
    results = tmp_path / "marks"
    add_download(results, files)
    type_written_marks(results, 1.5)
    type_cells(results, "'=1+1", penalty_percent=10)
    type_cells(results, "Zoë", update_pi=1.5, comment=COMMENT)
    return results


def copy_sheet(results, name):
    return Path(shutil.copy(results / "by-hand.csv", results / name))


def test_totals_and_feedback(marked):
    header = read_rows(marked / "by-hand.csv")[0]
    assert header[:14] == ["student", *WRITTEN_TASKS, *CODE_TASKS, "penalty_percent", "comment"]
    assert header[-1] == "revision"
    assert run_release(marked) == TOTALS
    assert read_rows(marked / "release" / "totals.csv")[2] == ["'=1+1", "6", "7.5", "12.15", "20"]
    header, maxima, *rows = read_rows(marked / "release" / "markus.csv")
    assert header[1:] == [*CODE_TASKS, *WRITTEN_TASKS] and maxima[0] == ""
    assert [sum(map(float, row[1:])) for row in rows] == pytest.approx(list(TOTALS.values()))
    text = read_feedback(marked, "Zoë")
    assert "update_pi 1.5 / 2 set by a marker; the autograder gave 0" in text
    assert "question_3 1.5 / 2 Total 9 / 20" in text and " ".join(COMMENT.split()) in text
    assert "review" not in text


def write_workbook(path, rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append([float(c) if re.fullmatch(r"\d+\.?\d*", c) else c for c in row])
    for cell in itertools.chain(*workbook.active.rows):
        cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    workbook.save(path)


@pytest.mark.parametrize("seed", range(25))
def test_any_split_between_markers_and_any_way_of_saving_gives_the_same(marked, seed):
    rng = random.Random(seed)
    header, *rows = read_rows(marked / "by-hand.csv")
    names = ["by-hand.csv", "by-hand-ann.CSV", "Copy of by-hand (1).txt", "by hand.xlsx"]
    owners = {
        (row[0], task): rng.sample(names, rng.randint(1, 2))
        for row in rows
        for task in WRITTEN_TASKS
    }
    for name in names:
        decimal_mark, respell = rng.choice(".,"), rng.choice([str, str.upper, " {} ".format])
        copy = []
        for row in rows:
            cells = dict(zip(header, row, strict=True))
            for task in WRITTEN_TASKS:
                cells[task] = cells[task].replace(".", decimal_mark) * (
                    name in owners[row[0], task]
                )
            if name != "by-hand.csv" and rng.random() < 0.5:
                cells |= {"penalty_percent": "", "update_pi": "", "comment": ""}
            cells["student"] = rng.choice([row[0], row[0].lstrip("0'"), respell(row[0])])
            cells["penalty_percent"] += rng.choice(["", "%", " %"]) * bool(cells["penalty_percent"])
            copy.append([*cells.values(), "anything"])
        width = len(header) + 1
        copy = [[*map(respell, header), "Notes"], *rng.sample([*copy, [""] * width], 4)]
        order = rng.sample(range(width), width)
        saved = rng.choice([[], [["Marks for A3"], []]]) + [[row[i] for i in order] for row in copy]
        if name.endswith("xlsx"):
            write_workbook(marked / name, saved)
            continue
        write_rows(
            marked / name,
            saved,
            rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
            delimiter=rng.choice(",;\t"),
            lineterminator=rng.choice(["\n", "\r\n"]),
            quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
        )
    assert run_release(marked) == run_release(marked) == TOTALS
    assert read_feedback(marked, "Zoë").count("Très bien") == 1
    assert "anything" not in read_feedback(marked, "Zoë")


@pytest.mark.parametrize(
    "cells, message",
    [
        ({"question_1": "2.5"}, "question_1 is '2.5', which is not between 0 and 2"),
        ({"question_1": "-1"}, "not between"),
        ({"question_1": "01.05.27"}, "not a number"),
        ({"question_1": "nan"}, "not a number"),
        ({"update_pi": "1/2"}, "not a number"),
        ({"penalty_percent": "0.1"}, "could mean 10% or 0.1%"),
        ({"penalty_percent": "110"}, "not between 0 and 100"),
        ({"days_late": "1.5"}, "not a whole number"),
        ({"accept": "maybe"}, "neither yes nor blank"),
        ({"comment": "#NAME?"}, "Type it again"),
        ({"question_1_comment": "Fehler:501"}, "Type it again"),
        ({"automatic_total": "9"}, "output only"),
        ({"student": "Zoë"}, "the revision is that of 007"),
        ({"student": "di"}, "the revision is that of 007"),
        ({"revision": "r0"}, "not from this directory"),
        ({"student": "008", "revision": ""}, "There is no student '008'. Likeliest: 007"),
        ({"student": "", "revision": ""}, "The student's cell is blank"),
        ({"student": "1,23E+11", "revision": ""}, "A spreadsheet has rounded"),
    ],
)
def test_bad_cell_gets_its_file_row_and_cause_and_nothing_is_written(marked, cells, message):
    type_cells(marked, "007", **cells)
    before = {name: content for name, content in read_tree(marked).items() if "objects" not in name}
    for run in run_release, lambda results: add_file(results, "007.py", make_code(2)):
        with pytest.raises(SystemExit, match=rf"by-hand\.csv, row 2: .*{message}"):
            run(marked)
    assert before.items() <= read_tree(marked).items()


@pytest.mark.parametrize(
    "name, content, message",
    [
        (
            "by-hand-2.csv",
            b"student,question_1\n007,1\n",
            r"row 2: .* but by-hand\.csv, row 2 has 1\.5",
        ),
        ("by-hand-2.csv", b"student,question_1\n007,1,5\n", "row 2: there are more cells than"),
        (
            "by-hand-2.csv",
            b'student,comment\n007,"Good\nZoe,x\n',
            "row 2: a cell starts with a double",
        ),
        ("by-hand-2.csv", b"student,comment,Penalty\n007,,10\n", "If it means penalty_percent"),
        ("by-hand-2.csv", b"student,comment,comment_bob\n007,,Hi\n", "'comment_bob' is filled"),
        ("by-hand-2.csv", b"student,comment,\n007,,Hi\n", "'' is filled"),
        ("by-hand-2.csv", b"student,bonus\n007,1\n", r"only by-hand\.csv sets that"),
        ("by-hand-2.csv", b"007,1,2\n", "found no row of headings"),
        ("by-hand-2.xlsx", b"PK\x03\x04", "not a readable .xlsx"),
        ("by-hand.ods", b"", "cannot be read"),
        ("tom-marks.csv", b"student,question_1\n007,1\n", "looks like a sheet"),
        ("returned/by-hand.csv", b"student,question_1\n007,1\n", "looks like a sheet"),
    ],
)
def test_bad_copy_is_named(marked, name, content, message):
    write_files(marked, {name: content})
    with pytest.raises(SystemExit, match=f"{name}.*{message}"):
        run_release(marked)


def test_release_lists_everything_in_the_way_at_once(marked):
    type_cells(marked, "Zoë", update_pi="")
    type_cells(marked, "007", question_1="x")
    type_cells(marked, "'=1+1", question_2="")
    with pytest.raises(SystemExit) as stop:
        run_release(marked)
    for text in "question_1 is 'x'", "=1+1 has no mark for question_2", "review: cannot load":
        assert text in str(stop.value)
    assert "007 has no mark" not in str(stop.value) and not (marked / "release").exists()


@pytest.mark.parametrize("is_imported_between", [True, False])
def test_blanked_penalty_is_not_revived_by_a_copy(marked, is_imported_between):
    copy_sheet(marked, "by-hand-ann.csv")
    if is_imported_between:
        run_release(marked)
    type_cells(marked, "'=1+1", penalty_percent="")
    if is_imported_between:
        assert run_release(marked)["'=1+1"] == 13.5
    else:
        with pytest.raises(SystemExit, match=r"by-hand-ann\.csv, row 3: =1\+1's penalty_percent"):
            run_release(marked)


def test_regrade_is_typed_once_and_stale_copies_say_nothing(marked):
    copy_sheet(marked, "by-hand-ann.csv")
    run_release(marked)
    copy_sheet(marked, "by-hand-later.csv")
    type_cells(marked, "007", question_1=2)
    assert run_release(marked)["007"] == 18
    shutil.copy(marked / "by-hand-ann.csv", marked / "by-hand-ann (1).csv")
    shutil.copy(marked / "by-hand-ann.csv", marked / "by-hand.csv")
    assert run_release(marked)["007"] == 18


def test_marker_can_correct_a_mark_unless_it_was_regraded_meanwhile(results):
    copy = copy_sheet(results, "by-hand-ann.csv")
    for mark in 0, 2, 1:
        edit_row(copy, "*", **dict.fromkeys(WRITTEN_TASKS, mark))
        assert run_release(results, "--leave-out", "cy")["ann"] == 10 + 5 * mark
    type_cells(results, "ann", question_1=0)
    run_release(results)
    edit_row(copy, "ann", question_1=2)
    with pytest.raises(SystemExit, match=r"ann's question_1 is '2', but by-hand\.csv, row 2 has 0"):
        run_release(results)
    type_cells(results, "ann", question_1=2)
    assert run_release(results)["ann"] == 16


@pytest.mark.parametrize("name", ["by-hand.csv", "by-hand-ann.csv"])
@pytest.mark.parametrize(
    "field, first, second",
    [("question_1", "1", "2"), ("question_1", "1.5", "2"), ("comment", "Wrong.", "Right.")],
)
def test_older_save_of_a_sheet_does_not_undo_a_correction(marked, name, field, first, second):
    run_release(marked)
    saves = []
    copy = Path(shutil.copy(marked / "by-hand.csv", marked.parent / "copy.csv"))
    for value in first, second:
        edit_row(copy, "007", **{field: value, "note": "read"})
        saves.append(copy.read_bytes())
        shutil.copy(copy, marked / name)
        expected = run_release(marked)
    (marked / name).write_bytes(saves[0])
    with pytest.raises(SystemExit, match=rf"(?s)007's {field} is .* older version.*Move {name}"):
        run_release(marked)
    (marked / name).unlink()
    assert run_release(marked) == expected
    assert read_row(marked / "by-hand.csv", "007")[field] == second


def test_task_can_be_removed_after_it_was_marked(marked):
    edit_row(copy_sheet(marked, "by-hand-ann.csv"), "007", question_3_comment="Unclear.")
    assert run_release(marked, *write_settings(marked.parent, question_3=0))["007"] == 16
    assert "Unclear" not in read_feedback(marked, "007")


def test_marks_raised_in_a_workbook_survive_another_copy(marked):
    run_release(marked)
    rows = read_rows(marked / "by-hand.csv")
    write_workbook(
        marked / "by-hand.xlsx", [[c.replace("1.5", "2") for c in row] for row in rows[:2]]
    )
    copy_sheet(marked, "by-hand-2.csv")
    assert run_release(marked)["007"] == 20


@pytest.mark.parametrize("has_revision", [True, False])
def test_marks_from_a_copy_that_was_away_are_about_the_old_pdf(results, has_revision):
    rows = read_rows(results / "by-hand.csv")
    add_file(results, "ann.pdf", "second")
    write_rows(results / "by-hand-1.csv", [row if has_revision else row[:6] for row in rows])
    edit_row(results / "by-hand-1.csv", "*", **dict.fromkeys(WRITTEN_TASKS, 1))
    with pytest.raises(SystemExit, match="ann is under review: new written work") as stop:
        run_release(results, "--leave-out", "cy")
    assert "bo" not in str(stop.value).split()
    type_cells(results, "ann", accept="yes")
    assert run_release(results) == {"ann": 15, "bo": 9}


def test_sheet_that_stays_open_across_commands_keeps_counting(marked):
    open_sheet = Path(shutil.copy(marked / "by-hand.csv", marked.parent / "open.csv"))
    run_release(marked)
    for cells, total in [({"penalty_percent": 20}, 10.8), ({"penalty_percent": "(none)"}, 13.5)]:
        edit_row(open_sheet, "'=1+1", **cells)
        shutil.copy(open_sheet, marked / "by-hand.csv")
        assert run_release(marked)["'=1+1"] == total


def test_cell_that_returns_to_its_revisions_value_is_ambiguous(marked):
    old_rows = read_rows(marked / "by-hand.csv")
    run_release(marked)
    write_rows(marked / "by-hand.csv", old_rows)
    type_cells(marked, "'=1+1", penalty_percent="")
    with pytest.raises(SystemExit, match="penalty_percent is '', as in an older version"):
        run_release(marked)
    (marked / "by-hand.csv").unlink()
    assert run_release(marked) == TOTALS


def test_value_can_be_typed_blanked_and_typed_again(marked):
    for penalty, total in [(10, 15.75), ("", 17.5), (10, 15.75), ("", 17.5)]:
        type_cells(marked, "007", penalty_percent=penalty)
        assert run_release(marked)["007"] == total


def test_comments_from_several_sheets_all_reach_the_student(marked):
    for name in "ann", "bo":
        edit_row(copy_sheet(marked, f"by-hand-{name}.csv"), "007", comment=f"- From {name}.")
    run_release(marked)
    edit_row(marked / "by-hand-ann.csv", "007", comment="Corrected.", note_ann="private")
    run_release(marked)
    assert "From your marker: - From bo. Corrected. ----" in read_feedback(marked, "007")
    row = read_row(marked / "by-hand.csv", "007")
    assert (row["comment"], row["note_ann"]) == ("'- From bo.\nCorrected.", "private")
    type_cells(marked, "007", comment="Only this.")
    run_release(marked)
    assert "From your marker: Only this. ----" in read_feedback(marked, "007")


@pytest.mark.parametrize("step", ["grade_submissions", "commit_and_export"])
def test_sheet_saved_while_a_command_runs_is_not_overwritten(results, monkeypatch, capsys, step):
    function = getattr(commands, step)

    def run_after_typing(*arguments):
        type_cells(results, "ann", update_pi=1)
        function(*arguments)

    monkeypatch.setattr(commands, step, run_after_typing)
    add_file(results, "cy.py", make_code(8))
    assert ("by-hand.csv" in capsys.readouterr().err) == (step == "commit_and_export")
    assert run_release(results, "--code-only") == {"ann": 9, "bo": 4, "cy": 8}


def test_semicolons_and_decimal_commas_are_kept(marked):
    write_rows(marked / "by-hand.csv", read_rows(marked / "by-hand.csv"), delimiter=";")
    assert run_release(marked) == run_release(marked) == TOTALS
    assert "007;1,5;1,5;" in read_text(marked / "by-hand.csv")


@pytest.mark.parametrize(
    "name, converted",
    [("mar15", "15-Mar"), ("1.10", "1.1"), ("123456789012", "1.23457E+11"), ("李明", "??")],
)
def test_name_that_a_spreadsheet_converts_is_found_by_its_revision(tmp_path, name, converted):
    results = tmp_path / "marks"
    add_download(results, {f"{name}.py": make_code(), "bo.py": make_code()})
    label = f"'{name}" if name.isascii() else name
    edit_row(results / "grades.csv", label, student=converted)
    type_cells(results, label, student=converted, update_pi=0)
    assert run_release(results, "--code-only")[label] == 8


def test_marks_can_be_typed_for_a_student_who_handed_in_on_paper(tmp_path):
    results = start_term(tmp_path, BLACKBOARD_NAMES, BLACKBOARD)
    write_rows(results / "by-hand-paper.csv", [["student", *WRITTEN_TASKS], ["Cy Roy", *[1] * 5]])
    with pytest.raises(SystemExit, match="croy is under review: marks but no work"):
        run_release(results)  # as their code may be waiting in an inbox
    assert "roster" not in read_row(results / "by-hand.csv", "croy")["review"]
    type_cells(results, "croy", update_pi=0)
    assert run_release(results)["croy"] == 5
    assert read_upload(results) == fill_upload(BLACKBOARD_UPLOAD, 17.5, 11.5, 5)


def test_row_can_be_typed_before_its_students_work_is_added(results):
    write_rows(results / "by-hand.csv", [["student", "penalty_percent"], ["di", 50]])
    with pytest.raises(SystemExit, match="There is no student 'di'"):
        add_file(results, "bo.py", make_code(8))
    add_file(results, "di.py", make_code(8), "--student", "di")
    assert run_release(results, "--code-only", "--leave-out", "cy")["di"] == 4


def test_excels_default_csv_does_not_spoil_a_comment_that_it_cannot_encode(marked):
    type_cells(marked, "007", comment="θ and π, très bien")
    run_release(marked)
    text = read_text(marked / "by-hand.csv").replace("θ", "?").replace("π", "p")
    (marked / "by-hand.csv").write_bytes(text.encode("cp1252"))
    assert run_release(marked) == TOTALS
    assert "θ and π, très bien" in read_feedback(marked, "007")
