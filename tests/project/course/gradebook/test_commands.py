"""grade, undo and show, and the settings and the log that they share."""

import os
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from course.gradebook import importing, session
from course.gradebook.store import COLUMNS_BY_TABLE, open_store
from tests.project.course.exports import CANVAS, CANVAS_NAMES
from tests.project.course.helpers import (
    CLASS_FILES,
    CLASS_MARKS,
    GRADED,
    LATE_POLICY,
    WRITTEN_TASKS,
    add_download,
    add_file,
    edit_workbook,
    make_code,
    read_grades,
    read_text,
    read_tree,
    run_command,
    run_grade,
    run_release,
    start_term,
    type_cells,
    type_written_marks,
    write_files,
    write_roster,
    write_settings,
)

pytestmark = pytest.mark.usefixtures("graded_sources")


def run_overwrite(results, *options):
    return run_grade(results.parent / "download", results, "--overwrite", *options)


def test_late_file_changes_one_student(results, capsys):
    assert add_file(results, "Bo.py", make_code(8)) == CLASS_MARKS | {"bo": (GRADED, 8)}
    assert "bo: 4 -> 8" in capsys.readouterr().out
    assert read_tree(results / "work" / "bo") == {
        "Bo.py": make_code(8).encode(),
        "earlier/code-1/mixture.py": make_code(4).encode(),
    }


def test_unchanged_files_are_graded_once_and_stored_once(results, graded_sources):
    objects = set(read_tree(results / "objects"))
    add_download(
        results, CLASS_FILES | {"bo/mixture.py": make_code(8), "di/mixture.py": make_code(10)}
    )
    assert len(graded_sources) == 4
    assert len(set(read_tree(results / "objects")) - objects) == 1


def test_new_work_needs_update_or_overwrite(results):
    source = write_files(results.parent / "download", {"ann/mixture.py": make_code(2)})
    with pytest.raises(SystemExit, match="already holds results"):
        run_grade(source, results)
    assert read_grades(results) == CLASS_MARKS
    other_class = write_files(
        results.parent / "other", {"di.py": make_code(), "ed.py": make_code()}
    )
    with pytest.raises(SystemExit, match="Nobody in SOURCE"):
        run_grade(other_class, results, "--overwrite")


def test_overwrite_grades_everything_again_and_drops_nothing(results, graded_sources):
    add_file(results, "di.py", make_code(6), "--student", "di")
    add_file(results, "bo.py", make_code(8))
    type_cells(results, "bo", update_theta=1)
    shutil.rmtree(results / "work" / "di")
    shutil.rmtree(results.parent / "download" / "cy")
    graded_sources.clear()
    marks = run_overwrite(results, *write_settings(results.parent, update_pi=4))
    assert marks == CLASS_MARKS | {"ann": (GRADED, 12), "bo": (GRADED, 9), "di": (GRADED, 8)}
    assert len(graded_sources) == 5 and "4 / 4" in read_text(results / "feedback" / "di.txt")


def test_changed_weights_stop_a_command_until_they_are_asked_for(results, graded_sources):
    settings = write_settings(results.parent)
    run_release(results, "--code-only", "--leave-out", "cy", *settings)
    write_settings(results.parent, update_pi=4)
    with pytest.raises(SystemExit, match="update_pi was out of 2, and is now out of 4"):
        run_release(results, "--code-only")
    assert run_release(results, "--code-only", *settings) == {"ann": 12, "bo": 6}
    settings[1].unlink()
    assert run_release(results, "--code-only") == {"ann": 12, "bo": 6}
    assert len(graded_sources) == 3


def test_new_weights_are_reported_and_undone_even_after_a_release(results, capsys):
    run_release(results, "--code-only", "--leave-out", "cy", *write_settings(results.parent))
    write_settings(results.parent, update_pi=4)
    run_grade(results.parent / "download", results, "--overwrite")
    assert "bo: 4 -> 6" in capsys.readouterr().out
    assert run_release(results, "--code-only") == {"ann": 12, "bo": 6}
    run_command("undo", results)
    assert "bo: 6 -> 4" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="update_pi was out of 2, and is now out of 4"):
        run_release(results, "--code-only")


def test_unimported_marks_of_a_removed_task_are_kept(results):
    run_command("sheets", results, "marker")
    edit_workbook(results / "by-hand-marker.xlsx", "*", **dict.fromkeys(WRITTEN_TASKS, 1))
    run_command("sheets", results, *write_settings(results.parent, question_3=0))
    assert run_release(results, "--leave-out", "cy") == {"ann": 14, "bo": 8}
    assert run_release(results, *write_settings(results.parent)) == {"ann": 15, "bo": 9}


def test_other_default_settings_do_not_drop_the_late_policy(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "DEFAULT_SETTINGS_PATH", write_settings(tmp_path, LATE_POLICY)[1])
    add_download(tmp_path / "marks", CLASS_FILES)
    write_settings(tmp_path)
    with pytest.raises(SystemExit, match="the late policy is not the same"):
        run_release(tmp_path / "marks")


def test_undo_cancels_grades_in_turn_and_keeps_what_was_typed(results, capsys):
    type_written_marks(results)
    add_file(results, "bo.py", make_code(0))
    add_file(results, "typo.py", make_code(2))
    type_cells(results, "ann", question_1=1)
    run_command("undo", results)
    assert "typo" not in read_grades(results) and not (results / "work" / "typo").exists()
    run_command("undo", results)
    assert "bo: 0 -> 4" in capsys.readouterr().out
    assert run_release(results, "--leave-out", "cy") == {"ann": 19, "bo": 14}
    run_command("undo", results)
    with pytest.raises(SystemExit, match="no grade command left"):
        run_command("undo", results)
    run_grade(results.parent / "download", results)
    assert run_release(results) == {"ann": 19, "bo": 14}


def test_undo_restores_the_settings_the_roster_and_a_name(tmp_path):
    results = start_term(tmp_path, CANVAS_NAMES, CANVAS)
    before = run_release(results)
    options = (
        *write_settings(tmp_path, update_pi=4),
        *write_roster(tmp_path, CANVAS.replace("103", "104")),
    )
    add_download(
        results, {"x_104_5009_mixture.py": make_code(2)}, "--same", "wubo_102", "x_104", *options
    )
    run_command("undo", results)
    assert run_release(results) == before


def test_show_explains_the_total_and_changes_nothing(results, capsys):
    type_written_marks(results, 1)
    type_cells(results, "bo", update_pi=0)
    add_file(results, "bo.py", make_code(10))
    type_cells(results, "bo", update_pi=1)
    before = read_tree(results)
    capsys.readouterr()
    run_command("show", results, "BO")
    text = " ".join(capsys.readouterr().out.split())
    assert "mixture.py: from a download (folders); gets 4" in text
    assert "bo.py: given directly; gets 10 <- counts" in text
    assert "update_pi = 0 (out of 2), in by-hand.csv, row 3 <- replaced" in text
    assert "not imported yet update_pi = 1" in text and "Total 14 / 20" in text
    assert before.items() <= read_tree(results).items()
    with pytest.raises(SystemExit, match=r"no student 'anne'. Likeliest: ann"):
        run_command("show", results, "anne")


def test_every_export_can_be_deleted(results):
    type_written_marks(results)
    write_files(results / "work" / "ann", {"answers.pdf": "annotated"})
    run_release(results, "--leave-out", "cy")
    before = read_tree(results)
    for path in results.iterdir():
        if path.name not in ("gradebook.sqlite3", "objects"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    run_release(results)
    after = read_tree(results)
    assert {name for name in before | after if before.get(name) != after.get(name)} == {
        "gradebook.sqlite3"
    }


def test_update_retires_the_release(results):
    run_release(results, "--code-only", "--leave-out", "cy")
    with pytest.raises(SystemExit, match="holds feedback"):
        run_grade(results / "release" / "feedback", results, "--update")
    add_download(results, CLASS_FILES)
    assert (results / "release").exists()
    add_file(results, "bo.py", make_code(8))
    assert (
        not (results / "release").exists()
        and (results / "previous-release" / "totals.csv").exists()
    )


def test_release_that_is_open_elsewhere_is_named(results, monkeypatch, capsys):
    def refuse_rename(path, target):
        raise PermissionError(13, "in use", path)

    run_release(results, "--code-only", "--leave-out", "cy")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", refuse_rename)
        add_file(results, "bo.py", make_code(8))
        assert "\n  release\n" in capsys.readouterr().err
        with pytest.raises(SystemExit, match="earlier release is open"):
            run_release(results, "--code-only")
    assert run_release(results, "--code-only")["bo"] == 8


@pytest.mark.parametrize("content", [None, b"", b"junk" * 500, "truncated"])
def test_damaged_log_is_never_replaced(results, content):
    path = results / "gradebook.sqlite3"
    if content is None:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:9000] if content == "truncated" else content)
    before = read_tree(results)
    with pytest.raises(SystemExit, match=r"gradebook\.sqlite3 is damaged"):
        run_overwrite(results)
    assert read_tree(results) == before


def test_log_refuses_updates_and_deletions(results):
    type_cells(results, "bo", update_pi=1)
    write_files(results / "work" / "ann", {"answers.pdf": "annotated"})
    add_download(results, CLASS_FILES)
    with closing(sqlite3.connect(results / "gradebook.sqlite3")) as connection:
        for table, columns in COLUMNS_BY_TABLE.items():
            column = re.match(r"\w+", columns)[0]
            for statement in f"DELETE FROM {table}", f"UPDATE {table} SET {column} = {column}":
                with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                    connection.execute(statement)


def test_second_command_is_refused_until_the_exports_are_written(results):
    with open_store(results) as store:
        store.commit()
        with pytest.raises(SystemExit, match="Another command"):
            add_file(results, "bo.py", make_code(8))


def test_interruption_changes_nothing(results, monkeypatch):
    def raise_interrupt(*arguments):
        raise KeyboardInterrupt

    before = read_tree(results)
    monkeypatch.setattr(importing, "serialize_report", raise_interrupt)
    with pytest.raises(SystemExit, match="130"):
        add_file(results, "bo.py", make_code(8))
    assert before.items() <= read_tree(results).items()


def test_file_that_is_open_elsewhere_is_repaired_by_the_next_command(results, monkeypatch, capsys):
    def replace_file(source, target, real=os.replace):
        if Path(target).name in ("grades.csv", "by-hand.csv", "answers.pdf"):
            raise PermissionError(13, "in use", target)
        real(source, target)

    type_cells(results, "bo", update_pi=1)
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_file)
        add_download(
            results, CLASS_FILES | {"cy/mixture.py": make_code(8), "ann/answers.pdf": "second"}
        )
    assert "grades.csv" in capsys.readouterr().err
    assert run_release(results, "--code-only") == {"ann": 10, "bo": 3, "cy": 8}
    assert read_grades(results)["cy"] == (GRADED, 8)
    assert read_tree(results / "work" / "ann")["answers.pdf"] == b"second"
    assert not (results / "release" / "feedback" / "ann").exists()


def test_sections_are_several_sources(tmp_path):
    names = ["ann/mixture.py", "bo/mixture.py", "late/cy/mixture.py"]
    source = write_files(tmp_path / "download", dict.fromkeys(names, make_code()))
    assert list(run_grade([source, source / "late"], tmp_path / "marks")) == ["ann", "bo", "cy"]
    write_files(source, {"late/ann/mixture.py": make_code(4)})
    with pytest.raises(SystemExit, match="ann is in two SOURCEs"):
        run_grade([source, source / "late"], tmp_path / "again")


def test_one_seed_serves_a_run_and_is_recorded(tmp_path):
    add_download(tmp_path / "marks", CLASS_FILES, "--seed", 77)
    paths = [tmp_path / "marks" / "summary.txt", *(tmp_path / "marks" / "feedback").iterdir()]
    assert len(paths) == 4 and all("Seed: 77\n" in read_text(path) for path in paths)


def test_late_file_that_holds_no_work_is_refused(results):
    with pytest.raises(SystemExit, match=r"no written work.*answers\.xyz"):
        add_file(results, "answers.xyz", "", "--student", "ann")


@pytest.mark.parametrize(
    "name, message",
    [("nowhere", "no file or directory"), ("bad.zip", "not a whole zip"), ("a.tar.gz", "Unpack")],
)
def test_bad_download_is_named_and_leaves_no_directory(tmp_path, name, message):
    write_files(tmp_path, {"bad.zip": "junk", "a.tar.gz": "junk"})
    with pytest.raises(SystemExit, match=message):
        run_grade(tmp_path / name, tmp_path / "marks")
    assert not (tmp_path / "marks").exists()


def test_objects_are_flushed_before_the_rename_and_the_commit(results, monkeypatch):
    log_content, flushed = (results / "gradebook.sqlite3").read_bytes(), {}

    def record_flush(descriptor):
        assert (results / "gradebook.sqlite3").read_bytes() == log_content
        flushed[os.fstat(descriptor).st_ino] = set(os.listdir(results / "objects"))

    old_names = set(os.listdir(results / "objects"))
    monkeypatch.setattr(os, "fsync", record_flush)
    add_file(results, "bo.py", make_code(8))
    (new_name,) = set(os.listdir(results / "objects")) - old_names
    assert flushed[(results / "objects" / new_name).stat().st_ino] == old_names
