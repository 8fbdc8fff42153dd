"""Decoding a stimulus while ignoring the correlation between neurons."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from ..maths import decoder
from .controls import Settings
from .plots import SHARE_LIMITS, Axis, Plot, Trace, build_segments, compute_ellipse
from .readouts import Result
from .view import build_view

EFFICIENCY_AXIS = Axis("efficiency", SHARE_LIMITS)
HALF_TURN = np.linspace(0, math.pi, 121)
ANGLE_TICKS = dict(zip(HALF_TURN[::30].tolist(), ["0", "π/4", "π/2", "3π/4", "π"], strict=True))
CURVES_DRAWN = 8
MIN_B, MAX_B = 0.01, 0.6


def compute_result(s: Settings) -> Result:
    statements = [
        "efficiency {efficiency} = 1 − fraction lost {loss}",
        "Fisher information gᵀV⁻¹g = {information}",
    ]
    if s["pair"]:
        rho, u = s["pair_rho"], s["pair_u"]
        return Result(decoder.pair(rho, u)._asdict(), statements, partial(plot_pair, rho, u))
    a = s["a"] if s["tuning"] == "bump" else None
    b = s["b"] if s["correlation"] == "gaussian" else None
    if b is None:
        statements.append("Σg = {sum_g}; a uniform kernel loses nothing when it is 0")
    decoding = decoder.ring(s["n"], s["rho"], s["u"], a, b)
    return Result(decoding._asdict(), statements, partial(plot_ring, s, a, b, decoding.efficiency))


def plot_pair(rho: float, u: float) -> list[Plot]:
    g, V = decoder.pair_signal(u), np.array([[1, rho], [rho, 1]])
    reduced_u = u if 0 <= u <= math.pi else math.atan2(math.sin(u), math.cos(u)) % math.pi
    directions, variances = np.array([[1, -1], [1, 1]]) / math.sqrt(2), np.array([1 + rho, 1 - rho])
    axes_of_V = build_segments(-3 * directions.T, 3 * directions.T, "grey", "eigenvectors of V")
    noise = [
        replace(axes_of_V, style="dash"),
        Trace(*compute_ellipse(directions, variances), "blue", "noise, V"),
    ]
    for (x, y), color, label in [(V @ g, "purple", "Vg"), (g, "orange", "signal, g")]:
        noise += [Trace([0, x], [0, y], color, label, size=1.3), Trace(x, y, color, style="circle")]
    first, second = decoder.pair_tuning(HALF_TURN)
    tuning = [
        Trace(HALF_TURN, first, "blue", "neuron 1"),
        Trace(HALF_TURN, second, "green", "neuron 2", "dash"),
        Trace([reduced_u] * 2, [-1, 1], "orange", "current u", size=0.7),
    ]
    efficiency = [
        Trace(HALF_TURN, [decoder.pair(rho, angle).efficiency for angle in HALF_TURN], "blue"),
        Trace(reduced_u, decoder.pair(rho, u).efficiency, "orange", "current u", "circle", 1.2),
    ]
    axes = Axis("neuron 1", (-1.7, 1.7)), Axis("neuron 2", (-1.7, 1.7))
    u_axis = Axis("stimulus u, modulo π", ticks=ANGLE_TICKS)
    return [
        Plot("Nothing is lost when g lies along an axis of V", *axes, noise, has_equal_scales=True),
        Plot("The tuning curves", u_axis, Axis("response r"), tuning),
        Plot("Efficiency at each stimulus", u_axis, EFFICIENCY_AXIS, efficiency),
    ]


def plot_ring(s: Settings, a: float | None, b: float | None, efficiency: float) -> list[Plot]:
    """`a` is None for cosine tuning, and `b` for uniform correlation."""
    n = s["n"]
    stimuli, distances = np.linspace(0, 1, 161), np.linspace(-0.5, 0.5, 301)
    neurons = np.unique(np.arange(CURVES_DRAWN) * n // CURVES_DRAWN)
    # One trace holds all the curves, with a NaN after each.
    x = np.tile(np.append(stimuli, np.nan), len(neurons))
    y = [np.append(decoder.tuning_curve(stimuli - neuron / n, a), np.nan) for neuron in neurons]
    tuning = [
        Trace(x, np.array(y), "blue", f"{len(neurons)} of the neurons", size=0.6),
        Trace([s["u"] % 1] * 2, [np.nanmin(y), 1], "orange", "current u"),
    ]
    signal = decoder.ring_signal(n, s["u"], a)
    drawn = np.arange(0, n, n // 2000 + 1)
    slopes = [Trace(drawn / n, signal.size * signal.shape[drawn], "blue", "one for each neuron")]
    if n <= 40:
        slopes.append(replace(slopes[0], label="", style="circle", size=0.7))
    kernel = [Trace(distances, decoder.kernel(distances, b), "blue", "by distance")]
    return [
        Plot("The tuning curves", Axis("stimulus u"), Axis("r, over its peak"), tuning),
        Plot("Their slopes are the signal", Axis("position on the ring"), Axis("g"), slopes),
        Plot("The noise that two neurons share", Axis("distance"), Axis("K", SHARE_LIMITS), kernel),
        plot_efficiency_by_width(signal, s["rho"], a, b, efficiency),
    ]


def plot_efficiency_by_width(
    signal: decoder.Signal, rho: float, a: float | None, b: float | None, current: float
) -> Plot:
    widths = np.linspace(MIN_B, MAX_B, 60)
    is_log = b is not None and not MIN_B <= b <= MAX_B  # A typed value may be past the slider.
    if b is not None and is_log:
        widths = np.union1d(widths[::2], np.geomspace(min(b, MIN_B), max(b, MAX_B), 30))
    curve = decoder.efficiency_by_width(signal, rho, widths)
    traces = [Trace(widths, curve, "grey" if b is None else "blue", "Gaussian kernel")]
    if a is not None and widths[0] <= a <= widths[-1]:
        traces.append(Trace([a, a], [0, 1], "purple", "b = a", "dot", 0.8))
    if b is None:
        traces.append(Trace([MIN_B, MAX_B], [current] * 2, "orange", "uniform kernel", "dash"))
    else:
        traces.append(Trace(b, current, "orange", "current b", "circle", 1.2))
    x_axis = Axis("correlation width b", is_log=is_log)
    return Plot("Efficiency at each width", x_axis, EFFICIENCY_AXIS, traces)


VIEW = build_view("decoder", compute_result)
