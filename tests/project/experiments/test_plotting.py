"""The training figure's three routes: a window, a notebook cell and a file."""

import sys
import types

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import mixture
from experiments.plotting import Window

pytestmark = pytest.mark.usefixtures("few_images")


@pytest.fixture
def screen(monkeypatch):
    """Make Matplotlib's off-screen canvas pass for a window, which is always due a redraw."""
    plt.switch_backend("agg")  # first, or Matplotlib would look for that framework
    monkeypatch.setattr(FigureCanvasAgg, "required_interactive_framework", "test")
    monkeypatch.setattr(plt.Figure, "show", lambda figure: None)
    monkeypatch.setattr(Window, "should_redraw", Window.is_visible)
    yield
    plt.close("all")


def test_window_follows_the_steps_and_stays_open(screen, tmp_path):
    model = mixture.train_with_em(4, 3)
    components, completions, curve = plt.gcf().axes
    assert len(curve.lines[0].get_xdata()) == 3
    assert np.array_equal(components.images[0].get_array()[:28, :28].ravel(), model.params.theta[0])
    rows = [label.get_text() for label in completions.get_yticklabels()]
    assert rows == ["seen", "completed", "true"]
    assert not list(tmp_path.iterdir())


def test_closing_the_window_lets_training_finish_into_a_file(screen, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(FigureCanvasAgg, "flush_events", lambda canvas: plt.close("all"))
    mixture.train_with_em(4, 3)
    assert "step 3/3" in capsys.readouterr().out
    assert (tmp_path / "figures" / "training.png").exists()


def test_notebook_gets_one_cell_that_is_updated(monkeypatch, tmp_path):
    cells = []

    def create_cell(display_id):
        cells.append([])
        return types.SimpleNamespace(update=cells[-1].append)

    module = types.SimpleNamespace(display=create_cell, Image=bytes)
    monkeypatch.setitem(sys.modules, "IPython.display", module)
    monkeypatch.setattr(plt, "get_backend", lambda: "module://matplotlib_inline.backend_inline")
    mixture.train_with_em(4, 3)
    (images,) = cells
    assert images[0] != images[-1] and all(p.startswith(b"\x89PNG") for p in images)
    assert not list(tmp_path.iterdir()) and not plt.get_fignums()


@pytest.mark.parametrize(
    "error, words", [(NotImplementedError, "once you have written"), (ValueError, "checking.py")]
)
def test_panel_that_needs_part_2_says_so(screen, monkeypatch, error, words):
    def raise_error(*args):
        raise error

    monkeypatch.setattr(mixture.Model, "compute_posterior", raise_error)
    mixture.learn_from_labels()
    title = plt.gcf().axes[1].get_title()
    assert "need Part 2" in title and words in title
