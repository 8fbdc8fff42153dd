"""Results directories of formats 1 and 2 keep their totals.

Each archive in formats/ holds synthetic downloads, the directory marks/ as version 1.0.0 or 2.0.0
wrote it and as it was then edited, and the totals that version 2.0.0 released from it.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from course.gradebook.reviews import Reason
from tests.project.course.helpers import (
    add_file,
    make_code,
    read_row,
    read_rows,
    read_text,
    read_tree,
    read_zip,
    run_grade,
    run_release,
    type_cells,
)

RELEASE_OPTIONS = {
    "format_1_canvas": ["--code-only"],
    "format_1_markus": [],
    "format_2_plain": [],
    "format_2_canvas": [],
}


def unpack_results(directory, name):
    shutil.unpack_archive(Path(__file__).parent / "formats" / f"{name}.zip", directory)
    return directory / "marks"


def assert_same_totals(results, *options):
    run_release(results, *options)
    expected = read_rows(results.parent / "expected-totals.csv")
    assert read_rows(results / "release" / "totals.csv") == expected


@pytest.mark.parametrize("name", RELEASE_OPTIONS)
def test_totals_stay_the_same_and_no_file_is_lost(tmp_path, name, graded_sources):
    results = unpack_results(tmp_path, name)
    before = read_tree(results)
    for _ in range(2):
        assert_same_totals(results, *RELEASE_OPTIONS[name])
    derived = "summary.txt", "feedback/", "release/"
    kept = {content for path, content in before.items() if not path.startswith(derived)}
    assert kept <= set(read_tree(results).values()) and not graded_sources


@pytest.mark.parametrize("option", ["--update", "--overwrite"])
@pytest.mark.parametrize("name", ["format_2_plain", "format_2_canvas"])
def test_first_download_again_changes_no_total(tmp_path, name, option):
    """This runs the real grader."""
    results = unpack_results(tmp_path, name)
    run_grade(
        tmp_path / "download",
        results,
        option,
        "--layout",
        "folders" if "plain" in name else "canvas",
    )
    assert_same_totals(results)


def test_annotated_and_earlier_files_stay_in_work(tmp_path, graded_sources):
    results = unpack_results(tmp_path, "format_2_plain")
    run_grade(tmp_path / "download", results, "--update", "--layout", "folders")
    assert read_tree(results / "work" / "gus")["answers.pdf"] == b"%PDF gus, annotated"
    assert {b"%PDF ann", b"%PDF ann second"} <= set(read_tree(results / "work" / "ann").values())


def test_term_goes_on_with_a_regrade_and_an_old_copy(tmp_path, graded_sources):
    results = unpack_results(tmp_path, "format_2_plain")
    run_release(results)
    type_cells(results, "bo", penalty_percent="", derivation_1=2)
    assert run_release(results)["bo"] == 17
    assert add_file(results, "di.py", make_code(10))["di"][0] == Reason.STALE_OVERRIDE


def test_reviews_that_were_open_stay_open(tmp_path):
    results = unpack_results(tmp_path, "format_2_reopened")
    with pytest.raises(SystemExit) as stop:
        run_release(results)
    assert re.findall(r"(\w+) is under review", str(stop.value)) == ["ann", "bo", "cy", "di"]
    type_cells(results, "*", accept="yes")
    assert run_release(results) == {"ann": 15, "bo": 14, "cy": 12, "di": 5}


def test_total_typed_without_its_parts_is_shown_and_can_be_blanked(tmp_path):
    results = unpack_results(tmp_path, "format_1_canvas")
    run_release(results, "--code-only")
    assert read_rows(results / "release" / "canvas.csv")[0][-1] == "A3"
    assert "wubo_LATE_102_5002_mixture.py" in read_zip(results / "release" / "feedback.zip")
    assert read_row(results / "by-hand.csv", "wubo_102")["code_total"] == "8"
    type_cells(results, "wubo_102", code_total="")
    assert run_release(results, "--code-only")["wubo_102"] == 7


@pytest.mark.parametrize("content", ["", "{", '{"format": 2}'])
def test_damaged_record_stops_overwrite(tmp_path, content):
    results = unpack_results(tmp_path, "format_2_plain")
    (results / "record.json").write_text(content)
    before = read_tree(results)
    with pytest.raises(SystemExit, match=r"record\.json is damaged"):
        run_grade(tmp_path / "download", results, "--overwrite")
    assert read_tree(results) == before


def test_conflict_or_other_weights_stop_and_change_nothing(tmp_path):
    results = unpack_results(tmp_path, "format_2_plain")
    record = json.loads(read_text(results / "record.json"))
    record["weights"]["question_1"] = 3
    (results / "record.json").write_text(json.dumps(record))
    with pytest.raises(SystemExit, match="question_1 was out of 3"):
        run_release(results)
    type_cells(results, "ann", derivation_1=0)
    before = read_tree(results)
    with pytest.raises(
        SystemExit, match=r"ann's derivation_1 is '1.5', but by-hand.csv, row 2 has 0"
    ):
        run_release(results)
    assert read_tree(results) == before
