"""The views that run the student's mixture.py, when it is wrong, broken or reloaded."""

import json
import sys

import pytest

import checking
from hidden_variables import cli
from hidden_variables.maths import student
from hidden_variables.maths.domain import LabError

from ..submissions import SOLUTION, TEXTBOOK, build_submission

SMALL = ["digits", "--components", "3", "--images", "50", "--steps", "2", "--json"]
NO_PI = build_submission(compute_posterior="log_joint = (M * X) @ on + (M * (1 - X)) @ off")
NO_MASK = build_submission(compute_posterior="log_joint = log(pi) + X @ on + (1 - X) @ off")


@pytest.fixture
def load_source(write_mixture):
    """Make this source the module `mixture`, as an edit and a reload do."""

    def load_source(source):
        write_mixture(source)
        sys.modules.pop("mixture", None)

    return load_source


@pytest.mark.parametrize("command", [SMALL, ["draw", "--json"]], ids=["digits", "draw"])
@pytest.mark.parametrize("source", [NO_PI, NO_MASK], ids=["no pi", "no mask"])
def test_wrong_code_gets_the_real_verdict_and_no_numbers(load_source, capsys, command, source):
    load_source(source)
    assert not checking.check_e_step()
    verdict = capsys.readouterr().out.strip()
    assert cli.main(command) == 2
    printed = capsys.readouterr()
    assert verdict in printed.err
    assert not printed.out


def test_nothing_is_remembered_across_a_reload(load_source):
    for source, status in [(SOLUTION, 0), (NO_PI, 2), (SOLUTION, 0)]:
        load_source(source)
        assert cli.main(SMALL) == status


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (SOLUTION + "def broken(:\n", "SyntaxError"),
        (SOLUTION + "import nmupy\n", "nmupy"),
        (build_submission(update_pi="return cuonts"), "cuonts"),
        (
            build_submission(update_pi="assert len(R) != 50, 'fifty'\n" + TEXTBOOK["update_pi"]),
            "fifty",
        ),
    ],
    ids=["syntax", "import", "name", "only on MNIST"],
)
def test_an_exception_is_named_once_with_no_traceback(load_source, capsys, source, cause):
    load_source(source)
    assert cli.main(SMALL) == 2
    message = capsys.readouterr().err
    assert cause in message
    assert "Traceback" not in message
    lines = [line for line in message.splitlines() if line.strip()]
    assert len(lines) == len(set(lines)) < 20


def test_the_parts_add_up_when_an_update_also_stores_its_result(load_source, capsys):
    store = "self.params.pi = (n + alpha - 1) / (N + K * (alpha - 1))"
    load_source(build_submission(update_pi=f"{store}\nreturn self.params.pi"))
    assert cli.main(SMALL) == 0
    assert json.loads(capsys.readouterr().out)["readouts"]["identity_residual"] < 1e-9


@pytest.mark.parametrize("command", ["draw", "digits --components 1000"])
def test_a_method_that_would_fill_the_memory_is_named_before_training(load_source, capsys, command):
    load_source(
        build_submission(
            update_theta="return ((R[:, :, None] * X[:, None]).sum(0) + a - 1) / (n + a + b - 2)"
        )
    )
    assert cli.main([*command.split(), "--json"]) == 2
    assert capsys.readouterr().err.startswith("error: update_theta builds an array")


def test_the_students_printing_stays_out_of_the_json(load_source, capsys):
    load_source(
        build_submission(
            posterior_predictive_means="print('here')\nreturn self.compute_posterior(X, M) @ theta"
        )
    )
    assert cli.main(SMALL) == 0
    assert "here" not in capsys.readouterr().out


@pytest.mark.parametrize("result", [[0.5, float("nan")], [0.5, 1.5], [1.0]])
def test_a_result_that_is_not_probabilities_names_its_method(result):
    with pytest.raises(LabError, match="update_pi"):
        student.as_probabilities("update_pi", result, (2,))
