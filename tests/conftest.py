"""Lets pytest grade one file: the mixture.py beside this directory, or the one in SUBMISSION."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import util
from autograder import printed_values, rubric
from autograder.execution.launcher import Launcher, LaunchError
from autograder.execution.sandbox import PROJECT_ROOT
from autograder.report import METHODS_BY_VALUES_TASK, Report, render_feedback, render_report
from autograder.settings import DEFAULT_SETTINGS_PATH, OPTIONAL_TASK, Settings, load_settings
from checking import compute_expected_result
from util import InputError, escape_non_ascii

SUBMISSION = os.environ.get("SUBMISSION")
GRADED_PATH = (
    Path(SUBMISSION).expanduser().absolute() if SUBMISSION else PROJECT_ROOT / "mixture.py"
)
PRINT_TIMEOUT = 60

SETTINGS = pytest.StashKey[Settings]()
REPORT = pytest.StashKey[Report]()
PRINT_ERRORS = pytest.StashKey[list[str]]()


def pytest_configure(config):
    if SUBMISSION == "":  # probably a script's error; grading this mixture.py could give it 10
        raise pytest.UsageError("SUBMISSION is empty. Set it to the file to grade, or unset it.")
    if not GRADED_PATH.is_file():
        raise pytest.UsageError(escape_non_ascii(f"There is no file to grade at {GRADED_PATH}"))
    try:
        path = Path(os.environ.get("GRADING_SETTINGS") or DEFAULT_SETTINGS_PATH)
        config.stash[SETTINGS] = load_settings(path)
    except InputError as error:
        raise pytest.UsageError(escape_non_ascii(str(error))) from None
    config.stash[PRINT_ERRORS] = []


def pytest_ignore_collect(collection_path, config):
    if collection_path == Path(__file__).with_name("project") and SUBMISSION:
        return True
    if collection_path == Path(__file__).with_name("test_part4.py"):
        return OPTIONAL_TASK not in config.stash[SETTINGS].code_weights
    return None


def pytest_collection_finish(session):
    """If only the assignment is being tested, the table of marks replaces the tracebacks."""
    if all("graded_report" in getattr(item, "fixturenames", ()) for item in session.items):
        session.config.option.tbstyle = "no"
        if terminal := session.config.pluginmanager.get_plugin("terminalreporter"):
            terminal.reportchars = "E"


@pytest.fixture(scope="session")
def graded_report(pytestconfig):
    """Grade the file, once."""
    try:
        with Launcher() as launcher:
            rubric.precompute_results(compute_expected_result)
            launcher.require_unreadable([GRADED_PATH] if SUBMISSION else [])
            source, settings = rubric.read_source(GRADED_PATH), pytestconfig.stash[SETTINGS]
            report = rubric.grade_source(source, launcher, compute_expected_result, settings)
    except (InputError, LaunchError, OSError) as error:
        pytest.exit(escape_non_ascii(f"Nothing was graded: {error}"), pytest.ExitCode.USAGE_ERROR)
    pytestconfig.stash[REPORT] = report
    return report


@pytest.fixture
def require_full_marks(graded_report, pytestconfig):
    """Return a function that fails the test if its task lost marks."""

    def check_task(task):
        if task not in pytestconfig.stash[SETTINGS].code_weights:
            pytest.skip(f"{task} is worth 0 marks")
        if not graded_report.has_passed(task):
            feedback = render_feedback(graded_report, pytestconfig.stash[SETTINGS], task)
            pytest.fail(feedback or "\n".join(map(str, graded_report.diagnostics)), pytrace=False)

    return check_task


@pytest.fixture
def require_printed_values(graded_report, pytestconfig):
    """Return a function that fails the test if a Part's print function does not work."""

    def check_part(part):
        if SUBMISSION:
            pytest.skip("a submission's own code runs only in the sandbox")
        if not graded_report.has_passed(f"part_{part}_values"):
            pytest.skip("the table of marks explains why these values are wrong")
        if error := find_print_error(part):
            message = f"print_part_{part}_values {error}"
            pytestconfig.stash[PRINT_ERRORS].append(escape_non_ascii(message))
            pytest.fail(message, pytrace=False)

    return check_part


def find_print_error(part):
    """Run the print function of Part `part`. Return how it differs from the reference, or None."""
    command = [sys.executable, "-c", f"import mixture; mixture.print_part_{part}_values()"]
    try:
        process = subprocess.run(
            command,
            cwd=PROJECT_ROOT,
            env=os.environ | {"MPLBACKEND": "agg", "PYTHONBREAKPOINT": "0", "PYTHONUTF8": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PRINT_TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        return f"exceeded the {PRINT_TIMEOUT} s timeout."
    if process.returncode:
        return f"failed: {process.stderr.strip().rpartition('\n')[2]}"
    printed = dict(line.rpartition(" ")[::2] for line in process.stdout.splitlines())
    for method in METHODS_BY_VALUES_TASK[f"part_{part}_values"]:
        name, entries = util.PRINTED_ENTRIES[method]
        for label in (f"{name}{list(entry)}" for entry in entries):
            expected, actual = printed_values.REFERENCE_VALUES[label], printed.get(label, "nothing")
            is_number = actual.replace(".", "", 1).isdecimal()
            if not is_number or abs(float(actual) - expected) > printed_values.TOLERANCE:
                return f"printed {actual} for {label}; expected {expected}."
    return None


def pytest_terminal_summary(terminalreporter, config):
    if report := config.stash.get(REPORT, None):
        terminalreporter.section("marks")
        terminalreporter.write_line(render_report(report, config.stash[SETTINGS], str(GRADED_PATH)))
    for message in config.stash.get(PRINT_ERRORS, []):
        terminalreporter.write_line(f"\n{message}\nThat costs no marks, but you need its output.")
