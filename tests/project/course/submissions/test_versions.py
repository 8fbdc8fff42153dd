"""A student is `graded` only if nothing else that they handed in could be later or better."""

import os
import stat
import zipfile
from pathlib import Path

import pytest

from autograder.report import Status
from course.submissions import versions
from tests.project.course.helpers import (
    AMBIGUOUS,
    GRADED,
    make_code,
    make_zip,
    run_grade,
    write_files,
)

pytestmark = pytest.mark.usefixtures("graded_sources")
RIGHT, WRONG = make_code(10), make_code(4)


def grade_student(tmp_path, files):
    files = {f"ann/{name}": text for name, text in files.items()} | {"bo/mixture.py": RIGHT}
    return run_grade(
        write_files(tmp_path / "download", files), tmp_path / "marks", "--layout", "folders"
    )["ann"]


@pytest.mark.parametrize(
    "other, text, total",
    [
        ("mixture (1).py", RIGHT, 10),
        ("old/mixture.py", RIGHT, 10),
        ("final.py", RIGHT, 10),
        ("mixture.txt", RIGHT, 10),
        ("no extension", RIGHT, 10),
        ("Untitled.ipynb", RIGHT, 10),
        ("a3.zip", make_zip({"mixture.py": RIGHT}), 10),
        ("mixture (2).py", make_code(0), 4),
        ("final.py", RIGHT.encode("utf-16"), 4),
        ("a3.zip", make_zip({"inner.zip": make_zip({"mixture.py": RIGHT})}), 4),
        ("a3.zip", make_zip({"mixture.py": RIGHT})[:50], 4),
        ("a3.rar", "", 4),
        ("mixture.docx", "", 4),
        ("final.py", "#" * 51 * 2**20, 4),
        ("final.txt", RIGHT + "\n#" * 2**20, 10),
        ("final.txt", RIGHT + "#" * 51 * 2**20, 4),
    ],
    ids=range(16),
)
def test_other_work_sets_review_status_and_keeps_best_mark(tmp_path, other, text, total):
    assert grade_student(tmp_path, {"mixture.py": WRONG, other: text}) == (AMBIGUOUS, total)
    assert other in (tmp_path / "marks" / "feedback" / "ann.txt").read_text(encoding="utf-8")


def test_equal_marks_and_the_rest_of_the_kit_need_no_review(tmp_path):
    files = {
        "mixture.py": WRONG,
        "old/mixture.py": make_code(4, "older"),
        "plots.py": "",
        "a.pdf": RIGHT,
    }
    kit = [
        "util.py",
        "tests/feedback/cases.py",
        "autograder/cases.py",
        "data/train-images-idx3-ubyte.gz",
    ]
    assert grade_student(tmp_path, files | dict.fromkeys(kit, RIGHT)) == (GRADED, 4)


def test_a_version_that_cannot_load_is_not_equal_to_a_blank_one(tmp_path):
    assert grade_student(tmp_path, {"mixture.py": make_code(0), "mixture (1).py": "?"}) == (
        AMBIGUOUS,
        0,
    )


def test_more_versions_than_the_limit(tmp_path):
    files = {f"v{n}/mixture.py": make_code(4, n) for n in range(versions.MAX_VERSIONS + 1)}
    files = {f"old/{name.replace('v', 'version ')}": text for name, text in files.items()}
    assert grade_student(tmp_path, files) == (AMBIGUOUS, 4)


@pytest.mark.parametrize("limit", ["MAX_FILES_PER_STUDENT", "MAX_BYTES_PER_STUDENT"])
def test_files_past_a_limit_set_review_status(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(versions, limit, 1)
    assert grade_student(tmp_path, {"mixture.py": WRONG, "notes.txt": ""}) == (AMBIGUOUS, 4)


@pytest.mark.parametrize("final, draft", [(501, 502), (502, 501)])
def test_canvas_attachment_numbers_rank_nothing(tmp_path, final, draft):
    files = {f"ann_101_{final}_hw3_final.py": RIGHT, f"ann_101_{draft}_hw3_draft.py": WRONG}
    assert run_grade(write_files(tmp_path / "download", files), tmp_path / "marks") == {
        "ann_101": (AMBIGUOUS, 10)
    }
    feedback = (tmp_path / "marks" / "feedback" / "ann_101.txt").read_text(encoding="utf-8")
    assert "hw3_final.py gets 10" in feedback and "hw3_draft.py gets 4" in feedback


def test_the_last_attempt_counts_even_if_it_is_worse(tmp_path):
    name = "A3_ann_attempt_2025-10-{}-09-00-00_mixture.py"
    source = write_files(
        tmp_path / "download", {name.format("09"): RIGHT, name.format("10"): WRONG}
    )
    assert run_grade(source, tmp_path / "marks") == {"ann": (GRADED, 4)}


def test_directory_that_cannot_be_opened(tmp_path, monkeypatch):
    def list_directory(path, real=Path.iterdir):  # permissions would not stop the root user
        if path.name == "final":
            raise PermissionError
        return real(path)

    monkeypatch.setattr(Path, "iterdir", list_directory)
    assert grade_student(tmp_path, {"mixture.py": WRONG, "final/mixture.py": RIGHT}) == (
        AMBIGUOUS,
        4,
    )


def test_links_oversized_files_and_damaged_zips_in_an_archive(tmp_path):
    inner = make_zip({"kit/mixture.py": RIGHT})
    files = {"big/mixture.py": "#" * 51 * 2**20, "good/a3.zip": inner, "torn/a3.zip": inner[:50]}
    path = write_files(tmp_path / "download.zip", files)
    with zipfile.ZipFile(path, "a") as archive:
        link = zipfile.ZipInfo("link/mixture.py")
        link.external_attr = stat.S_IFLNK << 16
        archive.writestr(link, "../good/mixture.py")
    unusable = dict.fromkeys(["big", "link", "torn"], (Status.NO_USABLE_FILE, 0))
    assert run_grade(path, tmp_path / "marks", "--layout", "folders") == unusable | {
        "good": (GRADED, 10)
    }


@pytest.mark.skipif(os.name != "posix", reason="makes links")
def test_links_in_a_directory_are_not_followed(tmp_path):
    path = write_files(tmp_path / "download", {"ann/mixture.py": RIGHT, "bo/report.pdf": ""})
    (path / "bo" / "mixture.py").symlink_to(path / "ann" / "mixture.py")
    (path / "cy").symlink_to(path / "ann")
    marks = run_grade(path, tmp_path / "marks")
    assert marks == {
        "ann": (GRADED, 10),
        "bo": (Status.NO_USABLE_FILE, 0),
        "cy": (Status.NO_USABLE_FILE, 0),
    }
