"""hidden_variables.show."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import hidden_variables
from hidden_variables.maths.domain import LabError

from .helpers import compute_results


@pytest.mark.parametrize(
    ("options", "command"),
    [
        ({"theta": np.float64(0.5), "null": False}, "rate --theta 0.5"),
        ({"null": True, "theta": None}, "rate --null"),
        ({"y": np.array([-1e-3, 2]), "steps": 3}, "em --y -1e-3 2 --steps 3"),
        ({"model": "mean", "u": 2}, "misspecified --model mean --u 2"),
    ],
)
def test_its_options_are_those_of_the_command_line(options, command, capsys):
    hidden_variables.show(command.split()[0], json=True, **options)
    assert json.loads(capsys.readouterr().out)["readouts"] == compute_results(command)


def test_a_bad_option_is_an_error_that_names_it():
    with pytest.raises(LabError, match="does not take '--thta'"):
        hidden_variables.show("rate", thta=1)


def test_a_notebook_gets_a_figure_and_the_command_for_live_controls(monkeypatch, capsys):
    images, shell = [], SimpleNamespace(kernel=object())
    display = SimpleNamespace(Image=lambda data, retina: data, display=images.append)
    ipython = SimpleNamespace(get_ipython=lambda: shell, version_info=(9, 0))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    hidden_variables.show("rate", theta=0.5)
    assert [image[:4] for image in images] == [b"\x89PNG"]
    assert "python -m hidden_variables rate --theta 0.5" in capsys.readouterr().out
