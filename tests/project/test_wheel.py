"""The built wheel, used from another directory as an instructor who installed it would."""

import os
import subprocess
import sys
import zipfile

import pytest

from autograder.execution.sandbox import PROJECT_ROOT
from tests.project.submissions import SOLUTION


def test_wheel_builds_a_kit_and_grades_a_class(tmp_path):
    builder = pytest.importorskip("hatchling.builders.wheel", reason="needs the dev extra")
    (wheel,) = builder.WheelBuilder(str(PROJECT_ROOT)).build(
        directory=str(tmp_path), versions=["standard"]
    )
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "installed")
        assert not [name for name in archive.namelist() if name.startswith("tests/")]
    (tmp_path / "class" / "ann").mkdir(parents=True)
    (tmp_path / "class" / "ann" / "mixture.py").write_text(SOLUTION, encoding="utf-8")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    for command in "kit kit --lab", "grade class --out marks --unconfined":
        arguments = [sys.executable, "-m", "course", *command.split()]
        subprocess.run(arguments, cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "kit" / "hidden_variables" / "README.md").exists()
    assert (tmp_path / "kit" / "tests" / "test_part1.py").exists()
    assert "ann,graded,10," in (tmp_path / "marks" / "grades.csv").read_text(encoding="utf-8-sig")
