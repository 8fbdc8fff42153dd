"""Three wrong models, their leaves and their efficiency."""

import math
from functools import partial

import numpy as np

from ..maths import misspecified as maths
from ..maths.domain import LabError, check_positive, check_real
from ..maths.numerics import Array
from .controls import Settings
from .plots import SHARE_LIMITS, Axis, Plot, Trace, build_area, compute_ellipse
from .readouts import Result
from .view import Point, build_view

CLOUD_SIZE = 400  # Simulated samples that are drawn.
MIN_VARIANCE = 0.001  # Of a sample, in units of u^2.


def build_model(s: Settings) -> maths.WrongModel:
    if s["model"] == "curved":
        return maths.CurvedModel(s["c"])
    return maths.MeanModel() if s["model"] == "mean" else maths.ScaleModel()


def compute_result(s: Settings) -> Result:
    model, u, sample = build_model(s), s["u"], np.array(s["sample"])
    check_positive("u", u)
    check_real("sample", sample)
    if sample[1] <= sample[0] ** 2:
        bound = f"the square of its mean, {sample[0] ** 2:g}"
        raise LabError(f"a sample's mean square must exceed {bound}, got {sample[1]:g}", "sample")
    min_variance, exact = u**2 / maths.INFORMATION, maths.exact_sampling(model)
    values = {
        "example_point": sample * [u, u**2],
        "example_estimate": u * model.estimate(*sample),
        "v_star": model.kappa * u,
        "kappa": model.kappa,
        "consistent": "yes" if model.kappa == 1 else "no",
        "fisher_angle": math.degrees(maths.fisher_angle(model)),
        "efficiency": model.efficiency,
        "efficiency_geometry": maths.efficiency_by_geometry(model),
        "efficiency_correlation": maths.efficiency_by_correlation(model),
        "efficiency_sandwich": maths.efficiency_by_sandwich(model),
        "least_n_variance": min_variance,
        "asymptotic_n_variance": min_variance / model.efficiency,
        "exact_n_variance": u**2 * exact.n_variance,
        "exact_corrected_mean": u * exact.mean,
    }
    statements = [
        "efficiency {efficiency_geometry} = sin² {fisher_angle}° "
        "= squared correlation {efficiency_correlation} = sandwich {efficiency_sandwich}",
        "v* = κu = {v_star}, with κ = {kappa}. Consistent: {consistent}",
        "The cross gives the estimate v = {example_estimate}",
        "N·Var(v/κ) → {asymptotic_n_variance} = least possible {least_n_variance} / {efficiency}",
    ]
    if s["simulate"]:
        simulated = maths.simulate(model, s["seed"])
        error = maths.standard_errors(simulated)
        values |= {
            "replicates": maths.REPLICATES,
            "simulated_n_variance": u**2 * simulated.n_variance,
            "simulated_n_variance_error": u**2 * error.n_variance,
            "simulated_mean": u * model.kappa * simulated.mean,
            "simulated_corrected_mean": u * simulated.mean,
            "simulated_corrected_mean_error": u * error.mean,
        }
        statements += [
            "simulated N·Var(v/κ) = {simulated_n_variance} ± {simulated_n_variance_error}",
            "simulated mean of v = {simulated_mean}, and of v/κ = {simulated_corrected_mean}",
        ]
    return Result(values, statements, partial(build_plots, s, model))


def build_plots(s: Settings, model: maths.WrongModel) -> list[Plot]:
    angle, degrees = maths.fisher_angle(model), np.linspace(0, 180, 61)
    traces = [
        Trace(degrees, np.sin(np.radians(degrees)) ** 2, "grey", "sin²"),
        Trace(math.degrees(angle), model.efficiency, "green", "this model", "circle", 1.3),
    ]
    x_axis = Axis("Fisher angle", ticks={tick: f"{tick}°" for tick in range(0, 181, 45)})
    return [
        plot_plane(model, s["u"], np.array(s["sample"])),
        plot_neighbourhood(angle, s["seed"] if s["simulate"] else None),
        Plot("A right angle loses nothing", x_axis, Axis("efficiency", SHARE_LIMITS), traces),
    ]


def plot_plane(model: maths.WrongModel, u: float, sample: Array) -> Plot:
    units = np.array([u, u**2])
    size = min(max(1, u / 1.3), u / 0.4)  # The axes are fixed while u is from 0.4 to 1.3.

    def build_leaf(point: Array, color: str, label: str, width: float) -> Trace:
        direction = model.leaf_direction(float(model.estimate(*point)))
        reach = 6 * direction / np.max(np.abs(direction) / [size, size**2])
        x, y = np.transpose([point - reach, point + reach])
        return Trace(x, y, color, label, size=width)

    t, means = np.linspace(0, 2 * size, 60), np.linspace(-0.15 * size, 1.9 * size, 40)
    others = [maths.TRUTH * [v, v**2] for v in u * np.array([0.25, 0.5, 0.75, 1.25, 1.5])]
    traces = [
        build_area(means, 0, means**2, "grey", "no sample has m₂ < x̄²"),
        *(build_leaf(point, "green", "", 0.25) for point in others),
        build_leaf(maths.TRUTH * units, "green", "leaf of v*", 1),
        build_leaf(sample * units, "black", "", 0.4),
        Trace(t, 2 * t**2, "blue", "truth, ● at u"),
        Trace(*model.curve(1.5 * model.kappa * t), "orange", "model, ■ at v*", "dash"),
        Trace(u, 2 * u**2, "blue", style="circle", size=1.2),
        Trace(*model.curve(np.array(model.kappa * u)), "orange", style="square"),
        Trace(*model.curve(u * model.estimate(*sample)), "black", style="circle", size=0.6),
        Trace(sample[0] * u, sample[1] * u**2, "black", "sample", "x", 1.3),
    ]
    axes = Axis("mean of x, x̄", (means[0], means[-1])), Axis("mean of x², m₂", (0, 5 * size**2))
    return Plot("Samples on one leaf share an estimate", *axes, traces)


def plot_neighbourhood(angle: float, seed: int | None) -> Plot:
    """Plot where the Fisher metric is Euclidean, with simulated samples if there is a `seed`."""
    x, y = np.outer([math.cos(angle), math.sin(angle)], [-12, 12])
    arc, cut = np.linspace(0, angle, 30), 1 / math.sin(angle)
    label_x, label_y = 3.4 * math.cos(angle / 2), 3.1 * math.sin(angle / 2)
    traces = [
        Trace(*compute_ellipse(np.eye(2), np.ones(2)), "black", "standard error", "dot", 0.6),
        Trace([-20, 20], [0, 0], "blue", "truth"),
        Trace(x, y, "green", "leaves"),
        # The leaves that touch the circle cut the true curve at the estimate's standard error.
        *(Trace(x + offset, y, "green", size=0.35) for offset in (-cut, cut)),
        Trace(2.2 * np.cos(arc), 2.2 * np.sin(arc), "red", size=0.7),
        Trace(label_x, label_y, "red", f"{math.degrees(angle):.1f}°", "text"),
    ]
    if seed is not None:
        along, across = maths.standardised(maths.sample_points(CLOUD_SIZE, seed))
        traces.insert(0, Trace(along, across, "grey", "samples", "circle", 0.3))
    axes = Axis("along the true curve", (-4.5, 4.5)), Axis("across it", (-3, 3))
    return Plot("Near u, in the Fisher metric", *axes, traces, has_equal_scales=True)


def move_sample(s: Settings, start: Point, end: Point) -> Settings:
    check_positive("u", s["u"])
    mean, mean_square = round(end[0] / s["u"], 3), end[1] / s["u"] ** 2
    return {"sample": (mean, round(max(mean_square, mean**2 + MIN_VARIANCE), 3))}


ACTIONS = {"simulate new data": lambda s: {"seed": s["seed"] + 1}}
VIEW = build_view("misspecified", compute_result, actions=ACTIONS, drag=move_sample)
