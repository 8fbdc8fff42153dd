"""Plots as data. `figure.py` draws them with Matplotlib, and `web/chart.js` as SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..maths import em
from ..maths.numerics import Array

# On a light and on a dark background. After Okabe and Ito's, which suit colour-blind readers.
PALETTE = {
    "blue": ("#0072b2", "#56b4e9"),
    "orange": ("#d98e00", "#f5b027"),
    "green": ("#00875f", "#2fd0a0"),
    "red": ("#c94f00", "#ff7f50"),
    "purple": ("#a8538a", "#e29ac6"),
    "black": ("#16191d", "#eef1f5"),
    "grey": ("#737b85", "#9aa4b0"),
}
HIDDEN_BACKGROUND, HIDDEN_INK = np.array([0.13, 0.24, 0.38]), np.array([0.75, 0.9, 1.0])
SHARE_LIMITS = (-0.04, 1.06)

LineStyle = Literal["solid", "dash", "dot"]
MarkerStyle = Literal["circle", "circle-open", "square", "star", "x"]


@dataclass
class Trace:
    """A line, markers, a filled polygon, or `label` as text at one point. NaN breaks a line."""

    x: ArrayLike
    y: ArrayLike
    color: str
    label: str = ""
    style: LineStyle | MarkerStyle | Literal["area", "bar", "text"] = "solid"
    size: float = 1  # Relative to the usual line width or marker size.

    def __post_init__(self) -> None:
        self.x, self.y = (np.array(values, float).ravel() for values in (self.x, self.y))


@dataclass
class Axis:
    label: str
    limits: tuple[float, float] | None = None
    is_log: bool = False
    ticks: Mapping[float, str] | None = None


@dataclass
class Plot:
    title: str
    x: Axis
    y: Axis
    traces: Sequence[Trace]
    has_equal_scales: bool = False


@dataclass
class ImageGrid:
    title: str
    images: Array  # (count, height, width, RGBA), as bytes
    column_count: int = 1
    captions: Sequence[str] = ()
    guide_box: tuple[float, float, float, float] | None = None  # Left, top, right, bottom pixel.


def compute_densities(mixture: em.Mixture, low: float, high: float) -> tuple[Array, Array, Array]:
    """Return values of y, at least from `low` to `high`, and both weighted densities there."""
    # Points about each mean resolve its peak however wide the plot is.
    near_means = np.ravel(mixture.mu + np.linspace(-4, 4, 65))
    y = np.union1d(np.linspace(low, high, 60), near_means)
    first, second = np.exp(em.log_joint(y, mixture))
    return y, first, second


def build_area(x: Array, low: ArrayLike, high: ArrayLike, color: str, label: str = "") -> Trace:
    """Return the region between the curves `low` and `high`."""
    lows, highs = np.broadcast_to(low, x.shape), np.broadcast_to(high, x.shape)
    return Trace(np.append(x, x[::-1]), np.append(highs, lows[::-1]), color, label, "area")


def build_segments(starts: Array, ends: Array, color: str, label: str = "") -> Trace:
    """Return separate segments from each row (x, y) of `starts` to that row of `ends`."""
    x, y = np.stack([starts, ends, np.full_like(starts, np.nan)], axis=1).reshape(-1, 2).T
    return Trace(x, y, color, label, size=0.65)


def build_share_plot(title: str, names: list[str], lost: Array, labels: tuple[str, str]) -> Plot:
    """Return a bar of height 1 for each name, split into the share lost and the share kept."""
    traces = []
    for index, share in enumerate(lost):
        x = index + np.array([-0.3, -0.3, 0.3, 0.3])
        lost_label, kept_label = ("", "") if index else labels
        traces += [
            Trace(x, [0, share, share, 0], "red", lost_label, "bar"),
            Trace(x, [share, 1, 1, share], "blue", kept_label, "area"),
            Trace(index, share + 0.1 if share < 0.8 else 1.08, "black", f"{share:.1%}", "text"),
        ]
    x_axis = Axis("", (-0.5, len(names) - 0.5), ticks=dict(enumerate(names)))
    y_axis = Axis("share", (0, 1.16), ticks={0: "0", 0.5: "0.5", 1: "1"})
    return Plot(title, x_axis, y_axis, traces)


def compute_ellipse(axes: Array, variances: Array) -> tuple[Array, Array]:
    """Return x and y of the one-standard-deviation ellipse with these axes (columns)."""
    angle = np.linspace(0, 2 * np.pi, 121)
    x, y = axes * np.sqrt(variances) @ np.array([np.cos(angle), np.sin(angle)])
    return x, y


def compute_staircase(x: Array, y: Array) -> tuple[Array, Array]:
    """Return the path (x0, y0), (x1, y0), (x1, y1), ... along one axis and then the other."""
    return np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1]


def render_images(X: Array, M: Array | int, hidden_contrast: float = 1) -> Array:
    """Return square RGBA images, one for each row of X: grey where M is 1, and blue where not."""
    values, side = X[..., None], round(X.shape[-1] ** 0.5)
    hidden = HIDDEN_BACKGROUND + hidden_contrast * values * (HIDDEN_INK - HIDDEN_BACKGROUND)
    rgb = np.where(np.expand_dims(M, -1) == 1, values, hidden)
    rgba = np.concatenate([rgb, np.ones_like(values)], axis=-1)
    return np.round(255 * rgba).astype(np.uint8).reshape(-1, side, side, 4)
