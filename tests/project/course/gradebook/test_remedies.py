"""Messages state the remedy that an instructor most likely needs, and its effect."""

import shutil

import pytest

from tests.project.course.helpers import (
    LATE_POLICY,
    add_download,
    make_code,
    read_tree,
    run_command,
    run_release,
    type_cells,
    type_written_marks,
    write_files,
    write_settings,
)

pytestmark = pytest.mark.usefixtures("graded_sources")


def test_stale_override_shows_the_mark_that_blanking_it_gives(tmp_path):
    results_directory = tmp_path / "marks"
    add_download(results_directory, {"leeann_101_5001_mixture.py": make_code(4)})
    type_written_marks(results_directory, 1.5)
    type_cells(results_directory, "leeann_101", update_pi=1)
    add_download(results_directory, {"leeann_101_5002_mixture.py": make_code(10)})
    with pytest.raises(SystemExit, match="Or blank it: the autograder gives this code 10"):
        run_release(results_directory)
    type_cells(results_directory, "leeann_101", update_pi="")
    assert run_release(results_directory) == {"leeann_101": 17.5}


def test_sheets_names_a_marker_who_has_no_task_left(tmp_path, capsys):
    results_directory = tmp_path / "marks"
    add_download(results_directory, {"leeann_101_5001_mixture.py": make_code(4)})
    run_command("sheets", results_directory, "ann=question_1", "cy=question_3")
    assert "no task now" not in capsys.readouterr().out
    run_command("sheets", results_directory, "ann=question_1")
    assert "cy has no task now" in capsys.readouterr().out


def test_task_left_blank_in_a_review_keeps_the_autograders_mark(tmp_path):
    results_directory = tmp_path / "marks"
    files = {"ann/mixture.py": make_code(10), "ann/mixture (1).py": make_code(4)}
    add_download(results_directory, files, "--layout", "folders")
    with pytest.raises(SystemExit, match="A task left blank keeps the autograder's mark"):
        run_release(results_directory, "--code-only")
    type_cells(results_directory, "ann", update_pi=1)
    assert run_release(results_directory, "--code-only") == {"ann": 9}


def test_stale_days_late_shows_the_platforms_days(tmp_path, capsys):
    results_directory, settings = tmp_path / "marks", write_settings(tmp_path, LATE_POLICY)
    name = "A3_alee_attempt_2027-03-{}-10-00-00_mixture.py"
    add_download(results_directory, {name.format("07"): make_code(4)}, *settings)
    type_cells(results_directory, "alee", days_late=1)
    add_download(results_directory, {name.format("08"): make_code(10)})
    with pytest.raises(SystemExit, match="Or blank it: the platform has 3"):
        run_release(results_directory, "--code-only")
    type_cells(results_directory, "alee", days_late="")
    assert run_release(results_directory, "--code-only") == {"alee": 7}
    assert f"The settings are from {settings[1]}" in capsys.readouterr().out


def test_log_and_objects_restore_a_class_in_an_empty_directory(results, tmp_path):
    write_files(results / "work" / "ann", {"answers.pdf": "annotated", "added.pdf": "added"})
    type_written_marks(results)
    expected = run_release(results, "--leave-out", "cy")
    restored = tmp_path / "restored"
    shutil.copytree(results / "objects", restored / "objects")
    shutil.copy(results / "gradebook.sqlite3", restored)
    assert run_release(restored) == expected
    assert read_tree(restored / "release") == read_tree(results / "release")
