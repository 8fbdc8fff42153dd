"""What grouping and censoring lose."""

from functools import partial

import numpy as np

from ..maths import coarsening
from ..maths.numerics import Array, phi
from .controls import Settings
from .plots import Axis, Plot, Trace, build_area, build_segments, build_share_plot, compute_ellipse
from .readouts import Result
from .view import build_view

SAMPLE_SIZE = 50  # For the ellipses.
MAX_Z = 4.0  # The density is drawn this many sigmas each way.
MIN_REACH, MAX_REACH = 0.16, 4.0  # The ellipses' plot reaches this many sigmas each way.
SWEPT_WIDTHS = np.linspace(0.25, 4, 21)  # In units of sigma.


def compute_result(s: Settings) -> Result:
    mu, sigma = s["mu"], s["sigma"]
    if s["censor"]:
        parts = coarsening.censor(mu, sigma, s["cutoff"])
    else:
        parts = coarsening.group(mu, sigma, s["width"])
    values = {
        "g_X": coarsening.COMPLETE / sigma**2,
        "g_T": parts.kept / sigma**2,
        "loss": parts.lost / sigma**2,
        "identity_residual": parts.residual,
        "lost_fraction_mu": parts.lost_fractions[0],
        "lost_fraction_sigma": parts.lost_fractions[1],
    }
    statements = [
        "g_X{g_X}= g_T{g_T}+ loss{loss}",
        "fraction lost about μ = {lost_fraction_mu}",
        "fraction lost about σ = {lost_fraction_sigma}",
    ]
    if s["censor"]:
        values["censored_fraction"] = coarsening.censored_fraction(mu, sigma, s["cutoff"])
        statements.append("fraction censored, Q(z) = {censored_fraction}")
    else:
        laws = coarsening.small_bin_laws(sigma, s["width"])
        values["small_bin_law_mu"], values["small_bin_law_sigma"] = laws
        statements[1] += "; the small-bin law h²/12σ² gives {small_bin_law_mu}"
        statements[2] += "; the small-bin law h²/6σ² gives {small_bin_law_sigma}"
    return Result(values, statements, partial(build_plots, s, parts), matrix_labels=("μ", "σ"))


def build_plots(s: Settings, parts: coarsening.Coarsened) -> list[Plot]:
    labels = ("loss", "kept, g_T")
    plots = [
        plot_cells(s),
        build_share_plot("Each bar is g_X", ["about μ", "about σ"], parts.lost_fractions, labels),
        plot_ellipses(parts.kept, "censored" if s["censor"] else "grouped"),
    ]
    return plots if s["censor"] else [*plots, plot_loss_by_width(s, parts.lost_fractions)]


def plot_cells(s: Settings) -> Plot:
    mu, sigma = s["mu"], s["sigma"]
    z = np.linspace(-MAX_Z, MAX_Z, 121)
    if s["censor"]:
        cutoff = coarsening.standard_cutoff(mu, sigma, s["cutoff"])
        tail = np.linspace(np.clip(cutoff, -MAX_Z, MAX_Z), MAX_Z, 81)
        cells = build_area(tail, 0, phi(tail), "orange", f"recorded as c, at z = {cutoff:.4g}")
    elif s["width"] < 0.03 * sigma:
        cells = build_area(z, 0, phi(z), "orange", "bins too narrow to draw")
    else:
        edges = coarsening.bin_edges(mu, sigma, s["width"], MAX_Z)
        feet = np.outer(edges[np.abs(edges) <= MAX_Z], [1, 0])
        cells = build_segments(feet, feet + np.array([0, 0.42]), "orange", "bin edges")
    axes = Axis("z = (x − μ) / σ", (-MAX_Z, MAX_Z)), Axis("density", (0, 0.42))
    return Plot("What is recorded", *axes, [cells, Trace(z, phi(z), "blue", "density")])


def plot_ellipses(kept: Array, label: str) -> Plot:
    full = compute_ellipse(np.eye(2), 1 / (SAMPLE_SIZE * np.diag(coarsening.COMPLETE)))
    # With next to no information in some direction, the ellipse is a strip that leaves the plot.
    eigenvalues, directions = np.linalg.eigh(SAMPLE_SIZE * kept)
    reduced = compute_ellipse(directions, 1 / np.maximum(eigenvalues, 1e-6))
    reach = 1.1 * np.clip(np.max(np.abs(reduced)), MIN_REACH, MAX_REACH)
    if np.max(np.abs(reduced)) > reach:
        label += " (runs off the plot)"
    traces = [Trace(*full, "black", "exact"), Trace(*reduced, "orange", label, "dash")]
    axes = Axis("error in μ, over σ", (-reach, reach)), Axis("error in σ, over σ", (-reach, reach))
    title = f"The least errors from {SAMPLE_SIZE} observations"
    return Plot(title, *axes, traces, has_equal_scales=True)


def plot_loss_by_width(s: Settings, current: Array) -> Plot:
    ratio, offset = s["width"] / s["sigma"], s["mu"] / s["sigma"]
    # The current width is among those swept, so that its marker lies on the curve.
    h = np.union1d(SWEPT_WIDTHS, np.clip(ratio, SWEPT_WIDTHS[0], SWEPT_WIDTHS[-1]))
    offset = np.clip(offset, -1e99, 1e99)
    lost = np.array([[0, 0], *(coarsening.group(offset, 1, width).lost_fractions for width in h)])
    h = np.append(0, h)
    traces = [
        Trace(h, h**2 / 12, "blue", "h²/12σ²", "dot", 0.8),
        Trace(h, h**2 / 6, "red", "h²/6σ²", "dot", 0.8),
        Trace(h, lost[:, 0], "blue", "about μ"),
        Trace(h, lost[:, 1], "red", "about σ"),
        Trace([min(ratio, 100)] * 2, current, "black", style="circle"),
    ]
    axes = Axis("bin width h / σ", (0, SWEPT_WIDTHS[-1])), Axis("fraction lost", (0, 1.05))
    return Plot("Coarse bins lose less than the laws say", *axes, traces)


VIEW = build_view("coarsening", compute_result)
