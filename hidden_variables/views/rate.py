"""The rate of convergence is the fraction of information that is missing."""

import numpy as np

from ..maths import em, rate
from ..maths.domain import SMALLEST
from .controls import Settings
from .plots import Axis, Plot, Trace, build_area, compute_densities, compute_staircase
from .readouts import Result
from .view import build_view

COBWEB_STEPS = 20
STEPS_DRAWN = 60  # The same at every theta, so that a slow descent looks slow.


def compute_result(s: Settings) -> Result:
    is_null = s["null"]
    theta = 0.0 if is_null else abs(s["theta"])
    descent = rate.null_descent() if is_null else rate.descent(s["theta"])
    values = {
        "complete_information": 1,
        "observed_information": rate.observed_information(theta),
        "rate": rate.rate(theta),
        "measured_error_ratio": descent.ratio,
        "T_at_2": rate.step(2.0, theta),
    }
    statements = [
        "rate {rate} = 1 − I_observed {observed_information} / I_complete {complete_information}",
        "measured ratio of errors = {measured_error_ratio}",
    ]
    if is_null:
        values["steps_to_m_below_0.01"] = descent.steps_needed
        values |= {f"m_{t}": descent.errors[t] for t in (10, 100, 1000)}
        statements += [
            "m₁₀ = {m_10}, m₁₀₀ = {m_100}, m₁₀₀₀ = {m_1000}",
            "{steps_to_m_below_0.01} steps take m from 1 to 0.01",
        ]
    else:
        values["steps_to_error_1e-10"] = descent.steps_needed
        verb = "step takes" if descent.steps_needed == 1 else "steps take"
        statements.append(f"{{steps_to_error_1e-10}} {verb} the error from 10⁻³ to 10⁻¹⁰")

    def build_plots() -> list[Plot]:
        return [
            plot_cobweb(theta, is_null),
            plot_overlap(theta),
            plot_errors(theta, descent, is_null),
        ]

    return Result(values, statements, build_plots)


def plot_overlap(theta: float) -> Plot:
    y, first, second = compute_densities(em.Mixture.of(0.5, -theta, theta), -7, 7)
    traces = [
        build_area(y, 0, np.minimum(first, second), "red", "overlap"),
        Trace(y, first, "blue", "½N(−θ, 1)"),
        Trace(y, second, "orange", "½N(θ, 1)", "dash"),
    ]
    return Plot("The overlap hides the component", Axis("y"), Axis("density"), traces)


def plot_cobweb(theta: float, is_null: bool) -> Plot:
    top = max(2.2, 1.5 * theta)
    m = top * np.linspace(0, 1, 80) ** 2
    path = [rate.NULL_START if is_null else top / 1.1]
    for _ in range(COBWEB_STEPS):
        path.append(float(rate.step(path[-1], theta)))
    cobweb = compute_staircase(np.array(path[:-1]), np.array(path[1:]))
    traces = [
        Trace([0, top], [0, top], "grey", "no change", "dot", 0.7),
        Trace(m, rate.step(m, theta), "blue", "one step, T(m)"),
        Trace(theta, theta, "orange", "the truth", "circle"),
        Trace(*cobweb, "black", f"{COBWEB_STEPS} steps", size=0.6),
    ]
    title = "The rate is the slope of T at the truth"
    return Plot(title, Axis("m before a step"), Axis("m after it"), traces)


def plot_errors(theta: float, descent: rate.Descent, is_null: bool) -> Plot:
    stride = len(descent.steps) // 500 + 1 if is_null else 1
    steps, errors = descent.steps[::stride], descent.errors[::stride]
    if is_null:
        law, law_label = rate.null_law(steps), "1 / √(2t + 1)"
        last_step, first, goal = descent.steps_needed, rate.NULL_START, rate.NULL_GOAL
    else:
        law, law_label = rate.FIRST_ERROR * rate.rate(theta) ** steps, "0.001 × rateᵗ"
        last_step, first, goal = STEPS_DRAWN, rate.FIRST_ERROR, rate.LAST_ERROR
    traces = [
        Trace(steps, np.maximum(errors, SMALLEST), "blue", "E-M", size=1.6),
        Trace(steps, np.maximum(law, SMALLEST), "orange", law_label, "dash", 0.8),
    ]
    x_axis = Axis("step t", (-0.02 * last_step, last_step))
    y_axis = Axis("error, m − |θ|", (0.8 * goal, 2 * first), is_log=True)
    return Plot("The error at each step", x_axis, y_axis, traces)


VIEW = build_view("rate", compute_result)
