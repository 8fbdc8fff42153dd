"""Draw images, and show a figure in a window or a notebook, or save it.

Matplotlib is imported only when something is drawn, as importing it takes longer than a check.
"""

from __future__ import annotations

import io
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import util
from experiments.dataset import Scores
from experiments.invocation import call_method, copy_model
from util import Array, InputError, Method, ModelLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FIGURE_DIRECTORY = Path("figures")
HIDDEN_COLOUR = "#4a6785"


def arrange_rows(rows: Array, column_count: int | None = None) -> Array:
    """Tile square images, given one a row, into a grid whose gaps have the value 2."""
    side = math.isqrt(rows.shape[1])
    column_count = 5 if len(rows) == 10 else column_count
    return util.arrange(rows.reshape(-1, side, side), column_count, gap=2)


def draw_images(axes: Axes, title: str, rows: Array, column_count: int | None = None) -> None:
    """Draw square images, given one a row, replacing those before. NaN pixels are blue."""
    from matplotlib import colormaps

    axes.set(title=title, xticks=[], yticks=[])
    if len(rows) == 0:
        axes.text(0.5, 0.5, "There are none.", ha="center", transform=axes.transAxes)
        return
    grid = arrange_rows(rows, column_count)
    if axes.images:
        axes.images[0].set_data(grid)
        return
    colours = colormaps["gray"].with_extremes(bad=HIDDEN_COLOUR, over="0.45")  # over: the gaps
    axes.imshow(grid, cmap=colours, vmin=0, vmax=1.001, interpolation="nearest")


def circle_pixels(axes: Axes, is_marked: Array) -> None:
    """Circle the pixels that are true in `is_marked`, which has a row for each image drawn."""
    if len(is_marked):
        y, x = np.nonzero(arrange_rows(is_marked) == 1)
        axes.scatter(x, y, s=220, c="none", edgecolors="#e69f00", linewidths=2, clip_on=False)


def draw_completions(axes: Axes, model: ModelLike, X: Array) -> None:
    """Draw three rows: the top halves of X, the model's completions, and X itself."""
    M = np.zeros(X.shape, dtype=int)
    M[:, : X.shape[1] // 2] = 1
    theta = model.params.theta.clip(util.MIN_PROBABILITY, 1 - 1e-15)  # as in training
    model = copy_model(model, model.params.pi.copy(), theta)
    title, means = "Test digits, completed from their top halves", np.full(X.shape, np.nan)
    try:  # unfinished work on Part 2 must not spoil Part 1's figure
        means = call_method(model, Method.PREDICTIVE_MEANS, X.shape, X.copy(), M.copy()).clip(0, 1)
    except NotImplementedError:
        title = "The completions need Part 2.\nThey will appear here once you have written it."
    except InputError:
        title = "The completions need Part 2.\nIt does not work yet: run python checking.py."
    rows = np.concatenate([np.where(M, X, np.nan), np.where(M, X, means), X])
    draw_images(axes, title, rows, len(X))
    row_height = math.isqrt(X.shape[1]) + 1
    axes.set_yticks(row_height * np.array([0.5, 1.5, 2.5]), ["seen", "completed", "true"])
    axes.tick_params(length=0)


def draw_digit_means(axes: Axes, title: str, scores: Scores) -> None:
    means = {d: mean for d, mean in scores.compute_digit_means().items() if np.isfinite(mean)}
    axes.bar(list(means), list(means.values()))
    axes.set(title=title, xlabel="digit", xticks=range(10), ylabel="nats, mean")


def draw_digit_counts(axes: Axes, title: str, counts: Array) -> None:
    axes.bar(range(len(counts)), counts)
    axes.set(title=title, xlabel="digit", xticks=range(10), ylabel="samples")


def save_figure(figure: Figure, path: Path) -> None:
    """Write `figure` and print its path. A failure is printed, so that the model is not lost."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path)
    except OSError as error:
        print(util.escape_non_ascii(f"Could not save the figure: {error}"), file=sys.stderr)
    else:
        print(util.escape_non_ascii(f"Saved the figure as {path.resolve()}"))


def has_window(figure: Figure) -> bool:
    return figure.canvas.required_interactive_framework is not None


class Window:
    """One figure, shown as it changes: in a window, a notebook cell or, failing those, a PNG."""

    def __init__(self, name: str, title: str, size: tuple[float, float]) -> None:
        import matplotlib.pyplot as plt

        self.name = name
        self.figure = plt.figure(figsize=size)
        self.figure.suptitle(title, fontweight="bold")
        backend = plt.get_backend().lower()
        self.is_in_notebook = any(w in backend for w in ("inline", "ipympl", "widget", "nbagg"))
        self.is_on_screen = has_window(self.figure)
        self.display_handle: Any = None  # IPython's, which is not a dependency
        self.next_draw_time = 0.0
        if self.is_on_screen and self.figure.canvas.manager:
            self.figure.canvas.manager.set_window_title(title)
            self.figure.show()
            if hasattr(sys, "ps1"):
                plt.install_repl_displayhook()  # keeps the window alive at IPython's prompt
        else:
            plt.close(self.figure)  # or pyplot would keep it, and a notebook show it twice

    def is_visible(self) -> bool:
        """Process the window's events, and return whether the figure can still be seen."""
        import matplotlib.pyplot as plt

        if self.is_on_screen and plt.fignum_exists(self.figure.number):
            self.figure.canvas.flush_events()
            self.is_on_screen = plt.fignum_exists(self.figure.number)
            return self.is_on_screen
        return self.is_in_notebook

    def should_redraw(self) -> bool:
        """Return whether a redraw now would keep drawing within an eighth of the run."""
        return self.is_visible() and time.perf_counter() >= self.next_draw_time

    @contextmanager
    def update_figure(self) -> Iterator[Figure]:
        """Yield the figure, and show it once it has been changed."""
        started = time.perf_counter()
        yield self.figure
        if self.is_in_notebook:
            self.show_in_notebook()
        elif self.is_visible():
            self.figure.canvas.draw()
        self.next_draw_time = started + 8 * (time.perf_counter() - started)

    def show_in_notebook(self) -> None:
        from IPython.display import Image, display

        png = io.BytesIO()
        self.figure.savefig(png, format="png", dpi=80)
        self.display_handle = self.display_handle or display(display_id=True)
        self.display_handle.update(Image(png.getvalue()))

    def save_if_hidden(self) -> None:
        """Save the figure if there is no display, or the window was closed."""
        if not self.is_visible():
            save_figure(self.figure, FIGURE_DIRECTORY / f"{self.name}.png")
