"""E-M one projection at a time, on two Gaussians."""

from functools import lru_cache, partial

import numpy as np

from ..maths import em
from ..maths.domain import SMALLEST
from ..maths.numerics import Array
from .controls import Action, Settings
from .plots import SHARE_LIMITS, Axis, Plot, Trace, build_area, build_segments, compute_densities
from .readouts import Result
from .view import build_view

DEFAULT_DATA = em.load_data()
MAX_HALF_STEPS_DRAWN = 600
# Each start's two means, and whether they are measured from the mean of the data.
STARTS = {
    "−0.5, 0.5": (-0.5, 0.5, False),
    "0.5, −0.5": (0.5, -0.5, False),
    "ȳ, ȳ": (0.0, 0.0, True),
    "ȳ ± 1e-6": (1e-6, -1e-6, True),
    "3, 3.5": (3.0, 3.5, False),
}


@lru_cache(maxsize=1)  # So that a button need not take all the earlier steps again.
def get_run(y: tuple[float, ...] | None, start: tuple[float, ...]) -> em.Run:
    return em.Run(y or DEFAULT_DATA, start)


@lru_cache(maxsize=1)
def get_profile(y: tuple[float, ...] | None, reach: float) -> tuple[Array, Array]:
    return em.find_profile(np.array(y or DEFAULT_DATA), reach)


def is_halfway(s: Settings) -> bool:
    """Is the last M-step taken, and its E-step not?"""
    return s["halfway"] and s["steps"] > 0


def compute_result(s: Settings) -> Result:
    run, halfway = get_run(s["y"], tuple(s["start"])), is_halfway(s)
    *earlier, now = steps = run.steps(s["steps"])
    growth = None
    if earlier and abs(earlier[-1].mixture.gap) >= SMALLEST:
        growth = now.mixture.gap / earlier[-1].mixture.gap
    w, mu1, mu2 = now.mixture.xi
    variance = em.sample_variance(run.y)
    # Every profile reaches past the data's deviation, so the starts within it share one.
    reach = abs(steps[0].mixture.separation)
    separations, profile = get_profile(s["y"], reach if reach**2 > variance else 0)
    min_F = min(profile.min(), now.F)
    values = {
        "step": s["steps"],
        "next_half_step": "E" if halfway else "M",
        "w": w,
        "mu1": mu1,
        "mu2": mu2,
        "gap": now.mixture.gap,
        "gap_growth": growth,
        "num_points": len(run.y),
        "data_mean": np.mean(run.y),
        "s_squared": variance,
        "free_energy": now.F_halfway if halfway else now.F,
        "min_free_energy": min_F,
        "m_part": now.m_part,
        "e_part": None if halfway else now.e_part,
        "total_log_likelihood": len(run.y) * now.L,
        "mean_log_likelihood": now.L,
        "gain": now.gain,
        "identity_residual": None if halfway else now.residual,
        "start": s["start"],
    }
    headline = "gain {gain} = M part {m_part} + E part {e_part}, each a KL divergence"
    if halfway:
        headline = "The M-step lowered F by the M part {m_part}, a KL divergence. E is next."
    elif not earlier:
        headline = "After the first E-step, F = −L = {free_energy}. M is next."
    stability = "a saddle" if variance > 1 else "no saddle"
    statements = [
        headline,
        "Step {step}: w₁ = {w}, μ₁ = {mu1}, μ₂ = {mu2}",
        "F = {free_energy}; its minimum is {min_free_energy}",
        "L = {mean_log_likelihood}; N·L = {total_log_likelihood}",
        "gap μ₁ − μ₂ = {gap}",
        "The last step multiplied it by {gap_growth}",
        "ȳ = {data_mean}, s² = {s_squared}: equal means are " + stability,
    ]

    def build_plots() -> list[Plot]:
        # Entry i is the state after half-step i: on D when i is even, and on M when it is odd.
        F = np.array([value for step in steps for value in (step.F_halfway, step.F)][1:], float)
        # The points visited: on M at the height -L, and on D, whose height is set when it is drawn.
        path = np.column_stack([run.path(s["steps"])[:, 0], np.repeat(F[::2], 2)])
        if halfway:
            path, F = path[:-1], F[:-1]
        return [
            plot_manifolds(path, separations, profile, variance**0.5),
            plot_descent(F, min_F),
            plot_fit(run.y, now.mixture),
            # Until their E-step, the responsibilities belong to the previous parameters.
            plot_responsibilities(run.y, (earlier[-1] if halfway else now).mixture),
        ]

    return Result(values, statements, build_plots)


def plot_manifolds(path: Array, separations: Array, profile: Array, deviation: float) -> Plot:
    """Each point of M is as high above D as its divergence from D, so the two never meet."""
    low, high = profile.min(), max(profile.max(), path[:, 1].max())
    spread = max(high - low, 0.05, 1e-9 * high)
    bottom, top = low - 0.45 * spread, low + 1.15 * spread
    path[1::2, 1] = bottom
    drawn = path[:MAX_HALF_STEPS_DRAWN]
    closest = np.abs(separations[profile.argmin()]) * np.array([-1, 1])
    traces = [
        build_area(separations, profile, top, "purple"),
        Trace(separations, profile, "purple", "M"),
        # No table of responsibilities has a separation above the data's deviation.
        Trace([-deviation, deviation], [bottom, bottom], "blue", "D", size=2),
        Trace(closest, [low, low], "orange", "closest", "star"),
        build_segments(drawn[:-1:2], drawn[1::2], "green", "e-projection"),
        build_segments(drawn[1:-1:2], drawn[2::2], "red", "m-projection"),
        Trace(path[0, 0], path[0, 1], "black", style="circle-open"),
        Trace(path[-1, 0], path[-1, 1], "black", style="circle"),
    ]
    y_axis = Axis("divergence from D", (bottom - 0.1 * spread, top), ticks={})
    return Plot("The path between D and M", Axis("separation, √(w₁w₂)·(μ₁ − μ₂)"), y_axis, traces)


def plot_descent(F: Array, min_F: float) -> Plot:
    # A long run is thinned by an odd stride, which keeps E and M alternating.
    stride = len(F) // MAX_HALF_STEPS_DRAWN * 2 + 1
    time, F = np.arange(len(F))[::stride] / 2, F[::stride]
    last = max(time[-1], 4)
    margin = 0.08 * max(F[0] - min_F, 0.01 * F[0])  # Do not magnify a negligible fall.
    traces = [
        Trace([0, last], [min_F, min_F], "orange", "minimum", "dash"),
        Trace(time, F, "grey", size=0.5),
        Trace(time[::2], F[::2], "green", "after E", "circle", 0.8),
        Trace(time[1::2], F[1::2], "red", "after M", "square", 0.7),
    ]
    x_axis = Axis("step", (-0.04 * last, 1.04 * last))
    y_axis = Axis("F", (min_F - margin, F[0] + margin))
    return Plot("Each fall in F is a KL divergence", x_axis, y_axis, traces)


def plot_fit(y: Array, mixture: em.Mixture) -> Plot:
    margin = max(0.5, 1e-9 * np.max(np.abs(y)))
    edges = np.linspace(y.min() - margin, y.max() + margin, min(len(y), 24) + 1)
    heights, _ = np.histogram(y, edges, density=True)
    grid, first, second = compute_densities(mixture, edges[0], edges[-1])
    traces = [
        build_area(np.repeat(edges, 2)[1:-1], 0, np.repeat(heights, 2), "grey", "data"),
        Trace(grid, first, "blue", "component 1"),
        Trace(grid, second, "orange", "component 2", "dash"),
        Trace(grid, first + second, "black", "sum", size=0.6),
    ]
    return Plot("A mixture is a point of M", Axis("y"), Axis("density"), traces)


def plot_responsibilities(y: Array, mixture: em.Mixture) -> Plot:
    y = np.sort(y)[:: len(y) // 500 + 1]
    R = np.exp(em.e_step(y, mixture).log_R[0])
    traces = [
        Trace(y[R >= 0.5], R[R >= 0.5], "blue", "1 is likelier", "circle", 0.55),
        Trace(y[R < 0.5], R[R < 0.5], "orange", "2 is likelier", "circle", 0.55),
    ]
    title = "A table of responsibilities is a point of D"
    return Plot(title, Axis("y"), Axis("responsibility R₁", SHARE_LIMITS), traces)


def take_m_step(s: Settings) -> Settings:
    """A second M-step in a row changes nothing."""
    return {} if is_halfway(s) else {"steps": s["steps"] + 1, "halfway": True}


def restart_run(mu1: float, mu2: float, is_relative: bool, s: Settings) -> Settings:
    origin = float(np.mean(s["y"] or DEFAULT_DATA)) if is_relative else 0.0
    return {"steps": 0, "halfway": False, "start": (0.5, origin + mu1, origin + mu2)}


ACTIONS: dict[str, Action] = {
    "M-step": take_m_step,
    "E-step": lambda s: {"halfway": False},
    "both": lambda s: {"steps": s["steps"] + 1, "halfway": is_halfway(s)},
    "20 steps": lambda s: {"steps": s["steps"] + 20, "halfway": is_halfway(s)},
    "reset": lambda s: {"steps": 0, "halfway": False},
    **{label: partial(restart_run, *start) for label, start in STARTS.items()},
}
VIEW = build_view("em", compute_result, actions=ACTIONS)
