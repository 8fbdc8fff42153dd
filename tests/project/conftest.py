import compileall
import ctypes
import os
import shutil
import subprocess
import sys
import types
from dataclasses import replace

import pytest

import mixture
import util
from autograder import rubric
from autograder.diagnostics.source import StudentModule
from autograder.execution.launcher import Launcher
from autograder.invocation import LocalCode
from autograder.settings import load_settings
from checking import compute_expected_result
from course.archives import write_bundle
from course.distribution.kit import build_kit

os.environ["MPLBACKEND"] = "agg"  # the tests must not open windows


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="session")
def settings():
    return load_settings()


@pytest.fixture(scope="session")
def part_4_settings(settings):
    return replace(settings, code_weights={**settings.code_weights, "update_theta_partial": 2})


@pytest.fixture(scope="session")
def launcher():
    with Launcher() as launcher:
        yield launcher


@pytest.fixture(scope="session")
def grade(launcher, settings):
    """Return a function that grades a source, given as text or bytes."""

    def grade_source(source, seed=0, settings=settings):
        source = source.encode() if isinstance(source, str) else source
        return rubric.grade_source(source, launcher, compute_expected_result, settings, seed)

    return grade_source


@pytest.fixture
def confined():
    """Skip the test if the kernel has no Landlock. The sandbox under test has no say in that."""
    if sys.platform != "linux" or ctypes.CDLL(None).syscall(444, None, 0, 1) < 1:
        pytest.skip("this kernel has no Landlock")


@pytest.fixture
def load_code(monkeypatch):
    """Return a function that runs a source in this process, and returns its LocalCode."""

    def load_source(source):
        module = types.ModuleType("submission")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(compile(source, "mixture.py", "exec"), vars(module))
        student = StudentModule(module)
        student.text = source
        return LocalCode(student)

    return load_source


@pytest.fixture(scope="session")
def compiled_kit(tmp_path_factory, settings):
    directory = tmp_path_factory.mktemp("kit")
    write_bundle(build_kit(settings), directory)
    for package in "autograder", "experiments":
        compileall.compile_dir(directory / package, quiet=1)
    return directory


@pytest.fixture
def run_in_kit(tmp_path, compiled_kit):
    """Return a function that runs Python in a new kit, with `source` (if any) as mixture.py."""
    shutil.copytree(compiled_kit, tmp_path, dirs_exist_ok=True)

    def run_python(source, *arguments, **options):
        if source:
            (tmp_path / "mixture.py").write_text(source)
        command = [sys.executable, "-B", *arguments]
        return subprocess.run(command, cwd=tmp_path, text=True, capture_output=True, **options)

    return run_python


@pytest.fixture
def few_images(monkeypatch, tmp_path):
    """Make the experiments read only the first 300 images, and save figures in `tmp_path`."""
    read_idx = util.read_idx
    monkeypatch.setattr(
        util, "read_idx", lambda name, kind, count, *rest: read_idx(name, kind, count or 300, *rest)
    )
    monkeypatch.chdir(tmp_path)
    return util.read_mnist_images(mixture.TRAIN_IMAGES_FILE, binary=True)
