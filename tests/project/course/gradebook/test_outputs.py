"""grades.csv and the upload files are output only, and text in every file stays text."""

import pytest

from tests.project.course.exports import CANVAS_NAMES
from tests.project.course.helpers import (
    CODE_TASKS,
    add_download,
    add_file,
    edit_row,
    make_code,
    read_grades,
    read_rows,
    read_text,
    run_release,
    type_cells,
    write_rows,
)

pytestmark = pytest.mark.usefixtures("graded_sources")


@pytest.fixture
def canvas_results(tmp_path):
    add_download(tmp_path / "marks", dict(zip(CANVAS_NAMES, map(make_code, [10, 4]), strict=True)))
    return tmp_path / "marks"


def test_early_upload_leaves_out_open_reviews(results):
    assert read_rows(results / "markus.csv") == [
        ["Group name", *CODE_TASKS],
        ["", "2", "2", "1", "3", "1", "1"],
        ["ann", "2", "2", "1", "3", "1", "1"],
        ["bo", "2", "2", "0", "0", "0", "0"],
    ]


@pytest.mark.parametrize("name", ["grades.csv", "markus.csv"])
def test_old_version_saved_over_an_output_is_rewritten(results, name):
    old_rows = read_rows(results / name)
    add_file(results, "bo.py", make_code(8))
    current_rows = read_rows(results / name)
    write_rows(results / name, old_rows, delimiter=";")
    assert run_release(results, "--code-only", "--leave-out", "cy")["bo"] == 8
    assert read_rows(results / name)[:3] == current_rows[:3]


@pytest.mark.parametrize(
    "name, student, cells, target",
    [
        ("canvas.csv", "wubo", {"Days late": 2}, "days_late"),
        ("canvas.csv", "wubo", {"Mixture of Bernoullis": 8}, "a task such as update_pi"),
        ("grades.csv", "wubo_102", {"update_pi": 1}, "update_pi"),
        ("grades.csv", "wubo_102", {"total": 10}, "a task such as update_pi"),
        ("grades.csv", "wubo_102", {"status": "checked"}, "accept"),
        ("grades.csv", "wubo_102", {"remark": "ask her"}, "note"),
    ],
)
def test_typed_value_in_an_output_stops_and_names_its_cell(
    canvas_results, name, student, cells, target
):
    edit_row(canvas_results / name, student, **cells)
    typed = (canvas_results / name).read_bytes()
    with pytest.raises(
        SystemExit, match=rf"{name}, row 3: .*102's .*by-hand\.csv.* under {target}"
    ):
        run_release(canvas_results, "--code-only")
    assert (canvas_results / name).read_bytes() == typed


def test_value_that_is_also_typed_in_the_sheet_stops_nothing(results):
    edit_row(results / "grades.csv", "bo", update_pi=1, total=3)
    type_cells(results, "bo", update_pi=1)
    assert run_release(results, "--code-only", "--leave-out", "cy")["bo"] == 3


def test_row_added_to_an_output_stops(results):
    write_rows(
        results / "grades.csv", [*read_rows(results / "grades.csv"), ["di_4", "graded", "10"]]
    )
    with pytest.raises(SystemExit, match="row 5: di_4's total is '10'"):
        run_release(results, "--code-only")


def test_unusual_names_get_distinct_files_and_stay_text(tmp_path, capsys):
    names = ["=1+1", "-minus", "Zoë", "zoë", "con", "jr.", "a?b", "a*b", "a;=1+1;b", "e\x1b[2J"]
    results = tmp_path / "marks"
    files = {f"{name}/mixture\x1b[2J.py": make_code(tag=name) for name in names}
    add_download(results, files, "--layout", "folders")
    assert {read_text(path) for path in results.glob("work/*/*.py")} == set(files.values())
    assert {"'=1+1", "'-minus"} <= {row[0] for row in read_rows(results / "by-hand.csv")}
    assert {"'=1+1", "-minus"} <= {row[0] for row in read_rows(results / "markus.csv")}
    assert len(run_release(results, "--code-only")) == len(names)
    assert add_download(results, files, "--layout", "folders") == read_grades(results)
    for path in results.rglob("*.csv"):
        assert '"a;=1+1;b"' in read_text(path)
    texts = [read_text(path) for path in results.rglob("*.txt")]
    assert not any("\x1b" in text for text in [*texts, *capsys.readouterr()])


def test_error_holds_no_control_characters(tmp_path):
    with pytest.raises(SystemExit, match=r"In a\?_12_34_56_mixture"):
        add_download(tmp_path / "marks", {"a\x1b_12_34_56_mixture.py": make_code()})
