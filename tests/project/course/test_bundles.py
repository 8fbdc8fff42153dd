"""The kit, and the autograders for Gradescope and MarkUs."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from autograder.execution.launcher import ISSUED_UTIL_DIRECTORY
from autograder.execution.sandbox import PROJECT_ROOT
from autograder.settings import DEFAULT_SETTINGS_PATH
from course import archives
from course.__main__ import main
from course.distribution import bundles, starter
from course.distribution.starter import find_regions
from tests.project.corpus import LOOPING
from tests.project.reports import FULL_MARKS, SETTINGS
from tests.project.submissions import SOLUTION, build_submission, build_toronto_submission
from util import InputError

KIT = {"mixture.py", "checking.py", "util.py", "requirements.txt", "README.md"}
KIT |= {"autograder", "data", "experiments", "tests"}
LOOPING_SOURCE = build_submission(update_pi=LOOPING[0][1])
HALF_OF_PI = FULL_MARKS["update_pi"] / 2

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs bash, signals or resource limits")


def run_python(*args, cwd):
    return subprocess.run([sys.executable, *args], cwd=cwd, capture_output=True, text=True)


def list_names(directory):
    return {path.name for path in directory.iterdir()}


# ---- The kit ----


def test_fresh_kit_scores_zero_and_a_solved_one_full_marks(tmp_path):
    main(["kit", str(tmp_path)])
    assert list_names(tmp_path) == KIT
    assert not (tmp_path / "tests" / "project").exists()
    assert (tmp_path / "requirements.txt").read_text().count(">=") == 4
    for path in tmp_path.glob("**/*.py"):
        assert len(path.read_text().splitlines()) <= 400, path
    as_issued = tmp_path / ISSUED_UTIL_DIRECTORY / "util.py"
    assert as_issued.read_bytes() == (PROJECT_ROOT / "util.py").read_bytes()
    fresh = run_python("-m", "pytest", cwd=tmp_path)
    assert fresh.returncode == 1 and f" 0 / {SETTINGS.code_total}" in fresh.stdout
    assert "not written yet" in fresh.stdout
    assert "not written yet" in run_python("mixture.py", cwd=tmp_path).stderr
    (tmp_path / "mixture.py").write_text(SOLUTION)
    assert run_python("-m", "pytest", cwd=tmp_path).returncode == 0
    with pytest.raises(SystemExit, match="already exists"):
        main(["kit", str(tmp_path)])
    assert (tmp_path / "mixture.py").read_text() == SOLUTION


def test_zipped_kit_with_the_lab_is_whole(tmp_path):
    main(["kit", str(tmp_path / "kit.zip"), "--lab"])
    kit = tmp_path / "kit"
    shutil.unpack_archive(tmp_path / "kit.zip", kit)
    assert list_names(kit) == KIT | {"hidden_variables"}
    assert not list(kit.glob("**/*answers*"))
    for page in kit.glob("**/*.md"):
        for link in re.findall(r"\]\((?!http|#)(.*?)[#)]", page.read_text()):
            assert kit in (page.parent / link).resolve().parents and (page.parent / link).exists()
    assert run_python("-m", "hidden_variables", "em", "--json", cwd=kit).returncode == 0
    blank = run_python("-m", "hidden_variables", "digits", "--json", cwd=kit).stderr
    assert "not written yet" in blank and "Traceback" not in blank


def test_settings_file_reaches_the_handout_the_kits_grader_and_markus(tmp_path):
    text, path = DEFAULT_SETTINGS_PATH.read_text(), tmp_path / "course.ini"
    changes = {
        "compute_posterior": 0.5,
        "question_3": 0,
        "due": "3 March",
        "update_theta_partial": 2,
    }
    for name, value in changes.items():
        text = re.sub(f"(?m)^{name} =.*", f"{name} = {value}", text, count=1)
    path.write_text(text)
    for command in "kit", "markus":
        main([command, str(tmp_path / command), "--settings", str(path)])
    page = (tmp_path / "kit" / "README.md").read_text()
    assert "3 March" in page and "`compute_posterior` *(0.5 marks" in page and "Part 4" in page
    table = run_python("-m", "pytest", cwd=tmp_path / "kit").stdout
    assert re.search(r"(?s)compute_posterior +0 / 0.5\n.*update_theta_partial +0 / 2\n", table)
    criteria = (tmp_path / "markus" / "markus-criteria.yml").read_text()
    assert "compute_posterior:\n  type: flexible\n  max_mark: 0.5\n" in criteria
    assert "question_3" not in criteria and "update_theta_partial" in criteria

    path.write_text(text.replace("update_pi = 2", "update_pi = two"))
    with pytest.raises(SystemExit, match=r"course.ini: update_pi must be .*'two'$"):
        main(["kit", str(tmp_path / "other"), "--settings", str(path)])


# ---- What stops a build ----


def test_line_of_any_solution_stops_the_build(tmp_path):
    for region in find_regions(SOLUTION).values():
        line = max((line.partition("#")[0].strip() for line in region.lines), key=len)
        with pytest.raises(InputError, match="notes holds a line"):
            bundles.write_checked_bundle(
                {"notes": line.replace(" ", "  ").encode()}, SETTINGS, tmp_path / "kit"
            )
    assert not list_names(tmp_path)


def test_only_the_code_of_a_solution_counts_as_a_leak(monkeypatch):
    comment, code = "# Remember that pi must sum to 1.", "counts = R.sum(0) + self.prior.a_mix"
    lines = SOLUTION.splitlines()
    lines.insert(find_regions(SOLUTION)["update_pi"].first_line, f"        {code}  {comment}")
    monkeypatch.setattr(starter, "read_solution", lambda: "\n".join(lines))
    bundles.require_no_leaks({"notes": comment.encode()})
    with pytest.raises(InputError, match="notes holds a line"):
        bundles.require_no_leaks({"notes": code.encode()})


@pytest.mark.parametrize("command", ["kit", "gradescope", "markus"])
def test_solution_that_loses_marks_stops_the_build(tmp_path, monkeypatch, command):
    lines = SOLUTION.splitlines()
    lines.insert(find_regions(SOLUTION)["update_pi"].first_line, "        R = R * 2")
    monkeypatch.setattr(starter, "read_solution", lambda: "\n".join(lines))
    with pytest.raises(SystemExit, match=r"(?s)update_pi +0 /.*must get full marks"):
        main([command, str(tmp_path / "out.zip")])
    assert not list_names(tmp_path)


@posix_only
@pytest.mark.parametrize("out", ["kit.zip", "kit", "."])
def test_write_that_fails_half_way_leaves_nothing(tmp_path, out):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, limits[1]))  # simulates a full disk
    try:
        with pytest.raises(InputError, match="Could not write"):
            archives.write_bundle({"a": b"fits", "b": os.urandom(2**22 + 1)}, tmp_path / out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list_names(tmp_path)


@posix_only
def test_sigterm_leaves_no_draft(tmp_path, monkeypatch):
    def write_until_sigterm(files, directory):
        directory.mkdir()
        (directory / "util.py").write_bytes(b"half a kit")
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(archives, "write_directory", write_until_sigterm)
    monkeypatch.setattr(bundles, "require_right_solution", lambda settings: None)
    with pytest.raises(SystemExit):
        main(["kit", str(tmp_path / "kit")])
    assert not list_names(tmp_path)


# ---- Gradescope ----


@pytest.fixture(scope="module")
def gradescope_zip(tmp_path_factory):
    path = tmp_path_factory.mktemp("gradescope") / "bundle.zip"
    main(["gradescope", str(path)])
    return path


@posix_only
@pytest.mark.parametrize(
    "files, score",
    [
        ({"mixture.py": SOLUTION, "util.py": "1 / 0"}, SETTINGS.code_total),
        ({"hw/Mixture (1).py": LOOPING_SOURCE}, SETTINGS.code_total - HALF_OF_PI),
        ({"mixture.py": build_toronto_submission()}, SETTINGS.code_total),
        ({"mixture.py": "print '<b>old</b>'"}, 0),
        ({}, 0),
    ],
)
def test_gradescope_bundle_in_its_layout(tmp_path, gradescope_zip, files, score):
    with zipfile.ZipFile(gradescope_zip) as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert {"setup.sh", "mixture.py"} & set(archive.namelist()) == {"setup.sh"}
        archive.extractall(tmp_path / "source")
    shutil.copy(tmp_path / "source" / "run_autograder", tmp_path)
    (tmp_path / "submission" / "hw").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / "submission" / name).write_text(text)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = ["bash", "-c", f"ulimit -v {768 * 1024}; bash run_autograder"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    results = json.loads((tmp_path / "results" / "results.json").read_text())
    assert results["score"] == pytest.approx(score)
    assert sum(test["score"] for test in results["tests"]) == pytest.approx(score)
    assert {part["output_format"] for part in [results, *results["tests"]]} == {"text"}
    assert {test["name"]: test["max_score"] for test in results["tests"]} == FULL_MARKS


# ---- MarkUs ----

# As MarkUs does it: pytest.main once for each file, in one process, reading markers at teardown.
MARKUS = """
import json, os, sys, pytest
results = {}
class Plugin:
    def pytest_runtest_logreport(self, report):
        if report.when == "call":
            self.outcome = report.outcome
    def pytest_runtest_teardown(self, item):
        marks = [item.get_closest_marker(f"markus_marks_{n}").args[0] for n in ("earned", "total")]
        results[item.name.removeprefix("test_")] = [*marks, self.outcome]
        results["message"] = item.get_closest_marker("markus_message").args[0]
with open(os.devnull, "w") as sys.stdout:
    for file in sys.argv[1:]:
        pytest.main([file, "--strict-markers"], plugins=[Plugin()])
sys.stdout = sys.__stdout__
print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def markus_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("markus")
    main(["markus", str(directory)])
    return directory


def read_markus_groups(directory):
    (tester,) = json.loads((directory / "markus-settings.json").read_text())["testers"]
    assert (directory / tester["env_data"]["pip_requirements_file"]).is_file()
    return tester["test_data"]


def run_on_markus(bundle, directory, files):
    shutil.copytree(bundle, directory, dirs_exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text)
    scripts = [script for group in read_markus_groups(bundle) for script in group["script_files"]]
    results = json.loads(run_python("-c", MARKUS, *scripts, cwd=directory).stdout)
    return results.pop("message"), results


def test_markus_gives_part_marks_and_imports_no_student_file(tmp_path, markus_directory):
    decoys = dict.fromkeys(["util.py", "checking.py", "numpy.py"], "raise SystemExit('imported')")
    _, results = run_on_markus(markus_directory, tmp_path, decoys | {"mixture.py": LOOPING_SOURCE})
    expected = {task: [marks, marks, "passed"] for task, marks in FULL_MARKS.items()}
    assert results == expected | {"update_pi": [HALF_OF_PI, FULL_MARKS["update_pi"], "failed"]}


def test_markus_bundle_can_be_uploaded_and_installed(markus_directory):
    assert max(path.stat().st_size for path in markus_directory.glob("**/*")) < 5_000_000
    assert "pytest" not in (markus_directory / "requirements.txt").read_text()
    assert '"python_version": "3.13"' in (markus_directory / "markus-settings.json").read_text()


def test_markus_lists_only_the_students_own_files(tmp_path, markus_directory):
    message, results = run_on_markus(markus_directory, tmp_path, {"write-up.pdf": "%PDF"})
    assert results == {task: [0, marks, "failed"] for task, marks in FULL_MARKS.items()}
    assert "write-up.pdf" in message
    assert not [name for name in list_names(markus_directory) if name in message]


def test_markus_groups_run_show_hints_and_fill_the_criteria(markus_directory):
    text = (markus_directory / "markus-criteria.yml").read_text()
    criteria = re.findall(r"(\w+):\n  type: flexible\n  max_mark: (.*)\n", text)
    assert {name: float(marks) for name, marks in criteria} == {
        **SETTINGS.written_weights,
        **FULL_MARKS,
    }
    groups = read_markus_groups(markus_directory)
    assert [group["extra_info"]["criterion"] for group in groups] == list(FULL_MARKS)
    for group in groups:
        assert group["script_files"] == [f"test_{group['extra_info']['criterion']}.py"]
        assert group["category"] == ["instructor", "student"]
        assert group["extra_info"]["display_output"] == "instructors_and_students"
