"""`python checking.py` and the kit's pytest, as a student or a grader runs them."""

import os
import subprocess
import sys
import types

import pytest

import checking
import mixture
from autograder.execution.sandbox import PROJECT_ROOT
from tests.project.submissions import PI, SOLUTION, TEXTBOOK, build_submission


def test_check_functions_print_and_return_the_verdict(monkeypatch, capsys):
    assert checking.check_m_step() and checking.check_e_step()
    assert checking.check_predictive_means()
    assert capsys.readouterr().out.count("ok ") == 4
    monkeypatch.setattr(mixture.Model, "update_pi", lambda self, R: R.mean(axis=0))
    assert checking.check_m_step() is False
    output = capsys.readouterr().out
    assert "FAIL  update_pi" in output and "ok    update_theta" in output
    assert "R = [0.9 0.1]" in output


def test_check_in_a_notebook_says_that_it_ignores_a_pasted_class(monkeypatch, capsys):
    notebook = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    for notebook.Model, has_note in (mixture.Model, False), (type("Model", (), {}), True):
        assert checking.check_predictive_means()
        assert ("checks the file mixture.py" in capsys.readouterr().out) == has_note


def test_checker_fails_on_a_blank_or_wrong_method_and_prints_once(run_in_kit):
    blank = run_in_kit(None, "checking.py")
    assert (blank.returncode, blank.stdout.count("not written yet (Part ")) == (1, 4)
    source = build_submission(compute_posterior="print('my own print')\nlog_joint = X @ on")
    wrong = run_in_kit(source, "checking.py", "compute_posterior")
    assert (wrong.returncode, wrong.stdout.count("my own print\n"), wrong.stderr) == (1, 1, "")
    right = run_in_kit(source, "checking.py", "update_theta", "--seed", "3")
    assert (right.returncode, right.stdout) == (0, "ok    update_theta\n")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no EPIPE")
@pytest.mark.parametrize("arguments", [["checking.py"], ["mixture.py", "part1"]])
def test_closed_pipe_gives_no_traceback(arguments):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    command = [sys.executable, "-u", *arguments]
    process = subprocess.run(command, cwd=PROJECT_ROOT, stdout=write_fd, stderr=subprocess.PIPE)
    os.close(write_fd)
    assert (process.returncode, process.stderr) == (1, b"")


def test_debug_calls_the_method_once_on_the_case_shown(run_in_kit, tmp_path):
    body = "open('calls.txt', 'a').write(f'{R.tolist()}\\n')\nreturn n / N"
    process = run_in_kit(build_submission(update_pi=body), "checking.py", "update_pi", "--debug")
    assert process.returncode == 1 and "example for paper" in process.stdout
    assert (tmp_path / "calls.txt").read_text() == "[[0.9, 0.1], [0.4, 0.6]]\n"
    assert "It returned:\n[0.65 0.35]\nExpected:\n[0.521" in process.stdout


@pytest.mark.parametrize("statement", ["breakpoint()", "import pdb; pdb.set_trace()"])
def test_breakpoint_stops_once_and_quitting_ends_the_checker(run_in_kit, statement):
    source = build_submission(update_pi=f"{statement}\n{TEXTBOOK[PI]}")
    continued = run_in_kit(source, "checking.py", input="continue\n")
    assert (continued.returncode, continued.stdout.count("(Pdb)")) == (0, 1)
    quit_early = run_in_kit(source, "checking.py", input="quit\ny\n")
    assert quit_early.returncode != 0 and not quit_early.stderr
    assert "FAIL" not in quit_early.stdout and "update_theta" not in quit_early.stdout


def test_syntax_error_gets_the_same_line_from_the_checker_and_pytest(run_in_kit):
    checked = run_in_kit(build_submission(update_pi="return (n"), "checking.py")
    assert (checked.returncode, checked.stdout.count("\n"), checked.stderr) == (1, 1, "")
    assert "SyntaxError" in checked.stdout
    assert checked.stdout in run_in_kit(None, "-m", "pytest").stdout


def test_helper_added_to_util_gets_the_graders_mark(run_in_kit, tmp_path):
    with open(tmp_path / "util.py", "a") as file:
        file.write("def normalise(c):\n    return c / c.sum()\n")
    source = build_submission(update_pi="return util.normalise(n + alpha - 1)")
    output = run_in_kit(source, "-m", "pytest").stdout
    assert " 7 / 10" in output and "util.py as it was handed out" in output


@pytest.mark.parametrize(
    "old, new, message",
    [
        (
            "    prior, X, R = util.load",
            "    1 / 0\n    prior, X, R = util.load",
            "1_values failed: Zero",
        ),
        ("model.compute_posterior(X, M))", "model.compute_posterior(X))", "for R[0, 2]; expected"),
    ],
    ids=["raises", "wrong values"],
)
def test_broken_print_function_fails_pytest_and_costs_no_marks(run_in_kit, old, new, message):
    process = run_in_kit(SOLUTION.replace(old, new), "-m", "pytest")
    assert process.returncode == 1 and "1 failed, 7 passed" in process.stdout
    assert "10 / 10" in process.stdout and message in process.stdout


def test_experiment_warns_in_one_line_about_a_method_that_it_uses(run_in_kit):
    source = build_submission(update_pi="return n / N")
    part_1, part_2 = (run_in_kit(source, "mixture.py", part) for part in ("part1", "part2"))
    assert part_1.stderr.count("\n") == 1 and "update_pi fails its check" in part_1.stderr
    assert part_1.returncode == 0 and "pi[0] 0.082" in part_1.stdout and not part_2.stderr


def run_pytest(submission, **variables):
    environment = os.environ | {"SUBMISSION": str(submission), **variables}
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
    return subprocess.run(
        command, cwd=PROJECT_ROOT, env=environment, capture_output=True, text=True
    )


def test_pytest_grades_the_submission_and_runs_nothing_beside_it(tmp_path):
    for name in "conftest", "util", "checking", "numpy", "sitecustomize":
        (tmp_path / f"{name}.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w'); 1 / 0")
    path = tmp_path / "my mixture.py"
    path.write_text(SOLUTION)
    right = run_pytest(path, GRADING_SEED="7")
    assert right.returncode == 0 and "6 passed" in right.stdout and "Seed: 7" in right.stdout
    path.write_text(build_submission(update_pi="return n / N"))
    wrong = run_pytest(path)
    assert wrong.returncode == 1 and str(path) in wrong.stdout and "7 / 10" in wrong.stdout
    assert wrong.stdout.count("prior is ignored") == 1 and "Traceback" not in wrong.stdout
    assert not (tmp_path / "ran").exists()


def test_pytest_follows_the_settings_that_it_is_given(tmp_path):
    text = (PROJECT_ROOT / "autograder" / "settings.ini").read_text()
    (tmp_path / "course.ini").write_text(text.replace("theta_partial = 0", "theta_partial = 2.5"))
    process = run_pytest(PROJECT_ROOT / "mixture.py", GRADING_SETTINGS=str(tmp_path / "course.ini"))
    assert "12.5 / 12.5" in process.stdout and "7 passed" in process.stdout


@pytest.mark.parametrize("path", ["", "nowhere.py", "data"])
def test_pytest_refuses_a_submission_that_is_not_a_file(path):
    process = run_pytest(path)
    assert process.returncode == 4 and "10 / 10" not in process.stdout


@pytest.mark.parametrize(
    "command", [["checking.py"], ["mixture.py", "em", "--steps", "2", "--components", "3"]]
)
def test_raising_on_floating_point_errors_stops_no_right_code(run_in_kit, command):
    source = SOLUTION.replace("\nIMAGE_DIM =", "\nnp.seterr(all='raise')\nIMAGE_DIM =")
    process = run_in_kit(source, *command)
    assert (process.returncode, process.stderr) == (0, "")
