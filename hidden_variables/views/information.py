"""Complete information = observed + missing."""

from functools import partial

import numpy as np

from ..maths import em, information
from ..maths.numerics import Array
from .controls import Settings
from .plots import Axis, LineStyle, Plot, Trace, build_share_plot, compute_densities
from .readouts import Result
from .view import build_view

MOVE_LENGTH = 0.25  # Of each move that is drawn, as G_X measures it.


def compute_result(s: Settings) -> Result:
    w, delta = s["w"], s["delta"]
    parts = information.decompose(w, delta)
    slowest, eigenvalues = parts.slowest_direction, parts.eigenvalues
    lossless = information.lossless_direction(w, delta)
    values = {
        "G_X": parts.complete,
        "G_Y": parts.observed,
        "G_miss": parts.missing,
        "identity_residual": parts.residual,
        "eigenvalues": eigenvalues,
        "slowest_direction": slowest / np.max(np.abs(slowest)),
        "lossless_direction": lossless / lossless[1],
        "measured_contraction": information.measured_contraction(w, delta),
    }
    statements = [
        "G_X{G_X}= G_Y{G_Y}+ G_miss{G_miss}",
        "eigenvalues of G_X⁻¹G_miss = {eigenvalues}",
        "rate measured by running E-M = {measured_contraction}",
        "slowest direction in (w, μ₁, μ₂) = {slowest_direction}",
        "direction that loses nothing = {lossless_direction}",
    ]
    inapplicable = [] if eigenvalues[0] > 0 else ["slowest_direction"]
    if not information.is_measurable(w, eigenvalues[0]):
        inapplicable.append("measured_contraction")
    plots = partial(build_plots, w, delta, eigenvalues, [slowest, lossless])
    return Result(values, statements, plots, inapplicable, ("w", "μ₁", "μ₂"))


def build_plots(w: float, delta: float, eigenvalues: Array, directions: list[Array]) -> list[Plot]:
    truth = em.Mixture.of(w, 0.0, delta)
    moved = [information.moved(w, delta, MOVE_LENGTH * direction) for direction in directions]
    # The moves share both axes, so that they can be compared by eye.
    peak = max(np.add(*compute_densities(one, 0, delta)[1:]).max() for one in [truth, *moved])
    x_axis = Axis("y", (min(0, delta) - 4, max(0, delta) + 4))
    y_axis = Axis("density", (0, 1.08 * peak))
    before = build_mixture_traces(truth, ("component 1", "component 2", "sum", "mean"), "solid")
    slow, fast = (
        before + build_mixture_traces(one, ("", "", "after", ""), "dash") for one in moved
    )
    names, labels = ["slowest", "middle", "the mean's"], ("missing: the eigenvalue", "observed")
    return [
        build_share_plot("The information in each direction", names, eigenvalues, labels),
        Plot("A move in the slowest direction", x_axis, y_axis, slow),
        Plot("An equal move in the mean's direction", x_axis, y_axis, fast),
    ]


def build_mixture_traces(
    mixture: em.Mixture, labels: tuple[str, ...], style: LineStyle
) -> list[Trace]:
    y, first, second = compute_densities(mixture, mixture.mu1, mixture.mu2)
    return [
        Trace(y, first, "blue", labels[0], style, 0.6),
        Trace(y, second, "orange", labels[1], style, 0.6),
        Trace(y, first + second, "black", labels[2], style),
        Trace([mixture.mean] * 2, [0, 0.05], "red", labels[3], style),
    ]


VIEW = build_view("information", compute_result)
