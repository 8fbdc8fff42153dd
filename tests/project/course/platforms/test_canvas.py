"""Canvas's names, test student and feedback archive."""

import ast
import io
import json

import pytest

from course.gradebook.reviews import Reason
from tests.project.course.exports import CANVAS, CANVAS_NAMES, CANVAS_UPLOAD, fill_upload
from tests.project.course.helpers import (
    GRADED,
    add_download,
    add_file,
    make_code,
    make_zip,
    read_rows,
    read_text,
    read_upload,
    read_zip,
    run_grade,
    run_release,
    start_term,
    type_cells,
    write_files,
    write_roster,
    write_rows,
)

pytestmark = pytest.mark.usefixtures("graded_sources")


def read_feedback_archive(results):
    return read_zip(results / "release" / "feedback.zip")


def test_feedback_opens_as_the_kind_of_file_that_it_is_named_for(tmp_path):
    names = ["a_1_501_mixture.py", "b_2_502_mixture.ipynb", "c_3_503_a3.zip"]
    texts = [make_code(), make_code(), make_zip({"mixture.py": make_code(), "c.pdf": "c"})]
    others = {"a_1_504_answers.pdf": "a", "d_4_505_answers.pdf": "d"}
    results = tmp_path / "marks"
    add_download(results, dict(zip(names, texts, strict=True)) | others)
    type_cells(results, "*", comment="Good.\rimport os\x0cexit()", accept="yes")
    write_files(results / "work", {"a_1/answers.pdf": "A", "b_2/new.pdf": "B", "c_3/c.pdf": "C"})
    run_release(results, "--code-only")
    archive = read_feedback_archive(results)
    script, notebook, inner = (archive.pop(name) for name in names)
    assert b"Good." in script and ast.parse(script).body == []
    assert "Good." in json.loads(notebook)["cells"][0]["source"]
    members = read_zip(io.BytesIO(inner))
    assert b"Good." in members["feedback.txt"] and members["c.pdf"] == b"C"
    assert archive == {"a_1_504_answers.pdf": b"A"}
    assert "  b_2: new.pdf\n  d_4: the feedback\n" in read_text(results / "release" / "notes.txt")


def test_anonymous_download_gives_no_gradebook(tmp_path):
    names = ["anon_101xZ_5001_mixture.py", "anon_102_5002_mixture.py"]
    with pytest.raises(SystemExit, match="anonymous download has no ids"):
        start_term(tmp_path, names, CANVAS)
    run_grade(tmp_path / "download.zip", tmp_path / "marks")
    run_release(tmp_path / "marks", "--code-only")
    assert sorted(read_feedback_archive(tmp_path / "marks")) == names
    assert not list((tmp_path / "marks").rglob("canvas.csv"))


def test_roster_tells_an_id_from_the_numbers_in_a_groups_name(tmp_path):
    results = start_term(tmp_path, ["team_7_2027_101_5001_mixture.py"], CANVAS)
    assert read_rows(results / "canvas.csv")[1][:2] == ["team_7_2027", "101"]


def test_numbered_groups_in_any_language_need_no_roster(tmp_path):
    names = ["equipo_7_101_5001_mixture.py", "equipo_8_102_5002_mixture.py"]
    marks = add_download(tmp_path / "marks", dict.fromkeys(names, make_code()))
    assert list(marks) == ["equipo_7_101", "equipo_8_102"]


@pytest.mark.parametrize(
    "name, row",
    [("studenttest", "Student, Test;9;"), ("testteilnehmer", f"Testteilnehmer;9;{'a1' * 20}")],
)
def test_test_student_is_left_out(tmp_path, name, row):
    export = CANVAS.replace("Student, Test;9;", row)
    results = start_term(tmp_path, [*CANVAS_NAMES, f"{name}_9_5003_mixture.py"], export)
    assert "2 marked, out of 10: mean 7.00" in read_text(results / "summary.txt")
    type_cells(results, f"{name}_9", question_1="")
    assert f"{name}_9" not in run_release(results)


def test_typed_excuse_is_uploaded_and_can_be_withdrawn(tmp_path):
    results = start_term(tmp_path, CANVAS_NAMES, CANVAS)
    type_cells(results, "wubo_102", excused="yes")
    run_release(results)
    assert read_upload(results) == fill_upload(CANVAS_UPLOAD, "17,5", "EX", "")
    type_cells(results, "wubo_102", excused="")
    run_release(results, *write_roster(tmp_path, CANVAS.format("17,5", "EX", "")))
    assert read_upload(results) == fill_upload(CANVAS_UPLOAD, "17,5", "11,5", "")


def test_last_student_is_no_test_student_if_others_have_such_logins(tmp_path):
    export = f"Student,ID,SIS Login ID,A3 (8)\nAnn,101,{'a1' * 20},\nBo,102,{'b2' * 20},\n"
    assert run_release(start_term(tmp_path, CANVAS_NAMES, export))["wubo_102"] == 11.5


GROUP_NAMES = ["red_101_5001_mixture.py"]


def test_excuse_of_the_submitter_does_not_drop_the_groups_mark(tmp_path):
    results = start_term(tmp_path, GROUP_NAMES, CANVAS)
    with pytest.raises(SystemExit, match=r"Lee, Ann is excused.* --same red_101 NEW"):
        run_release(results, *write_roster(tmp_path, CANVAS.format("EX", "", "")))
    run_release(results, "--same", "red_101", "bwu")
    assert read_upload(results) == fill_upload(CANVAS_UPLOAD, "", "17,5", "")
    assert not (results / "release" / "feedback.zip").exists()  # its names have the other id
    assert "Wu, Bo_102: the feedback" in read_text(results / "release" / "notes.txt")


@pytest.mark.parametrize(
    "name, options, expected",
    [("red", [], Reason.UNMATCHED), ("red", ["--student", "bwu"], GRADED), ("parkann", [], GRADED)],
)
def test_late_file_in_a_class_with_a_group_may_be_the_groups(tmp_path, name, options, expected):
    names = [f"{name}_101_5001_mixture.py", "roycy_103_5002_mixture.py"]
    results = start_term(tmp_path, names, CANVAS)
    assert add_file(results, "bwu.py", make_code(4), *options)["Wu, Bo_102"][0] == expected


def test_row_that_a_group_now_fills_is_not_to_be_cleared(tmp_path):
    results = start_term(tmp_path, [*GROUP_NAMES, CANVAS_NAMES[1]], CANVAS)
    run_release(results)
    download, same = {"red_102_6001_mixture.py": make_code()}, ["--same", "red_101", "red_102"]
    with pytest.raises(SystemExit, match="red_102 can continue only one student"):
        add_download(results, download, *same, "--same", "wubo_102", "red_102")
    add_download(results, download, *same)
    run_release(results, "--leave-out", "wubo_102")
    assert "Clear" not in read_text(results / "release" / "notes.txt")


def test_feedback_never_goes_under_the_id_of_an_earlier_submitter(tmp_path):
    results = tmp_path / "marks"
    add_download(results, {"red_101_501_mixture.py": make_code(), "red_101_502_a.pdf": "a"})
    write_files(results / "work" / "red_101", {"a.pdf": "first copy", "b.pdf": "second copy"})
    files = {"red_102_601_mixture.py": make_code(), "red_102_602_a-1.pdf": "a"}
    add_download(results, files, "--same", "red_101", "red_102")
    run_release(results, "--code-only")
    assert read_feedback_archive(results).keys() == files.keys()
    assert "red_102: b.pdf" in read_text(results / "release" / "notes.txt")


def add_row(results, student, **cells):
    write_rows(results / "by-hand.csv", [["student", *cells], [student, *cells.values()]])


@pytest.mark.parametrize("cells", [{"excused": "yes"}, {"extension_days": 2}])
def test_members_own_row_does_not_capture_the_groups_resubmission(tmp_path, cells):
    results = start_term(tmp_path, GROUP_NAMES, CANVAS)
    run_release(results)
    add_row(results, "bwu", **cells)
    download = {"red_102_6001_mixture.py": make_code(6)}
    with pytest.raises(SystemExit, match="--same red_101 red_102"):
        add_download(results, download)
    add_download(results, download, "--same", "red_101", "red_102")
    with pytest.raises(SystemExit, match="red_102 and Wu, Bo_102 are both"):
        run_release(results)
    assert run_release(results, "--leave-out", "Wu, Bo_102")["red_102"] == 13.5
    assert "left out, but their row gets red_102's" in read_text(results / "release" / "notes.txt")


def test_extension_for_a_member_with_no_work_stops_the_release(tmp_path):
    results = start_term(tmp_path, GROUP_NAMES, CANVAS)
    run_release(results)
    add_row(results, "bwu", extension_days=2)
    with pytest.raises(SystemExit, match="Wu, Bo_102 has extension_days, but no work"):
        run_release(results)
    assert run_release(results, "--leave-out", "Wu, Bo_102")["red_101"] == 17.5
