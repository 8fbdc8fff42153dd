"""From a synthetic download to a gradebook, with the real grader and the real slide."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from autograder.report import Status
from autograder.settings import list_graded_methods
from course import grading
from course.distribution.starter import create_starter
from tests.project.course.helpers import (
    AMBIGUOUS,
    CODE_TASKS,
    GRADED,
    SETTINGS,
    add_download,
    make_zip,
    read_rows,
    read_text,
    run_command,
    run_grade,
    type_cells,
    write_files,
)
from tests.project.submissions import SOLUTION, build_submission

STARTER = create_starter(SOLUTION, list_graded_methods(SETTINGS))
WRONG = build_submission(update_pi="return n / N")


def test_mixed_class(tmp_path):
    cell = {"cell_type": "code", "metadata": {}, "source": SOLUTION.splitlines(keepends=True)}
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    files = {
        "=1+1/mixture.py": SOLUTION,
        "Zoë/mixture.py": WRONG,
        "007/mixture.py": "print 'old'",
        "none/report.pdf": "",
        "two/two.zip": make_zip({"mixture.py": STARTER, "mixture.ipynb": notebook}),
        "large/mixture.py": WRONG,
        "large/final.txt": SOLUTION + "#" * 2**21,
    }
    results = tmp_path / "marks"
    assert add_download(results, files) == {
        "007": (Status.CANNOT_LOAD, 0),
        "'=1+1": (GRADED, 10),
        "large": (AMBIGUOUS, 10),
        "none": (Status.NO_USABLE_FILE, 0),
        "two": (AMBIGUOUS, 10),
        "Zoë": (GRADED, 7),
    }
    header = ["student", "status", "total", "out_of", *CODE_TASKS, "late"]
    assert read_rows(results / "grades.csv")[0] == header
    summary = read_text(results / "summary.txt")
    assert "1  update_pi: " in summary and "007: review: cannot load" in summary
    assert summary.endswith("starter (no effect on marks)\n  007\n")
    with Image.open(results / "lecture.png") as image:
        assert image.size == (1920, 1080)


def test_grading_stops_where_it_cannot_confine(tmp_path, monkeypatch):
    monkeypatch.setattr(grading, "is_confined", lambda features: False)
    source = write_files(tmp_path / "download", {"ann/mixture.py": SOLUTION})
    with pytest.raises(SystemExit, match="--unconfined"):
        run_command("grade", source, "--out", tmp_path / "marks")
    assert not (tmp_path / "marks").exists()
    assert run_grade(source, tmp_path / "marks") == {"ann": (GRADED, 10)}


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_second_command_is_refused_and_sigterm_leaves_nothing(tmp_path):
    endless = build_submission(update_pi="while True: pass")
    source, results = write_files(tmp_path / "download", {"ann.py": endless}), tmp_path / "marks"
    command = [sys.executable, "-m", "course", "grade", source, "--out", results, "--unconfined"]
    with subprocess.Popen(
        command, cwd=Path(grading.__file__).parents[1], stdout=subprocess.PIPE
    ) as first:
        while not any(results.glob(".pending/*")):
            assert first.poll() is None
            time.sleep(0.01)
        with pytest.raises(SystemExit, match="Another command"):
            run_grade(source, results)
        first.terminate()
    assert first.returncode == 130 and not results.exists()


def test_slide_names_nobody_and_counts_deductions(tmp_path, monkeypatch):
    texts = []
    monkeypatch.setattr(
        ImageDraw.ImageDraw, "text", lambda _, xy, text, *a, **k: texts.append(text)
    )
    files = {"annika.py": WRONG, "boris.py": WRONG, "cyril.py": SOLUTION, "dimitri.py": ""}
    add_download(tmp_path / "marks", files)
    type_cells(tmp_path / "marks", "*", derivation_1="d1a")
    type_cells(tmp_path / "marks", "boris", derivation_2="d2a")
    add_download(tmp_path / "marks", files)
    assert "The code, from 3 students" in texts and "33%" in texts
    assert {text.partition(": ")[0] for text in texts if ": " in text} == {
        "update_pi",
        "derivation_1",
    }
    assert not any(name[:-3] in text for name in files for text in texts)
