"""The same account of E-M's gains, on MNIST, with the code in mixture.py."""

from functools import partial

import numpy as np

from ..maths import digits, student
from ..maths.numerics import Array, entr
from ..maths.student import SIDE
from .controls import Settings
from .plots import Axis, ImageGrid, Plot, Trace, build_area, render_images
from .readouts import Result
from .view import build_view

IMAGES_DRAWN = 10
MIN_GAIN_DRAWN = 1e-9


def train_model(components: int, images: int, steps: int, seed: int) -> digits.Study:
    student.require_passing_checks()
    with student.summarize_errors():
        return digits.study(components, images, steps, seed)


def compute_result(s: Settings) -> Result:
    model, account, X_test, entropies = s["trained"]
    with student.summarize_errors():
        completions = student.complete(model, X_test, digits.mask(X_test, s["hidden"]))
    squared_error = np.sum((completions - X_test) ** 2)
    hidden_pixel_count = len(X_test) * SIDE * s["hidden"]
    values = {
        "checks": student.PASSED,
        **{key: s[key] for key in VIEW.training_keys},
        "total_gain": account.gain.sum(),
        "total_m_part": account.m_part.sum(),
        "total_e_part": account.e_part.sum(),
        "identity_residual": account.residual,
        "least_m_part": account.m_part.min(),
        "entropy": entropies.mean(axis=1)[s["hidden"]],
        "entropy_of_pi": entr(model.params.pi).sum(),
        "completion_error": squared_error / hidden_pixel_count if hidden_pixel_count else None,
        "gain_by_step": account.gain,
        "m_part_by_step": account.m_part,
        "e_part_by_step": account.e_part,
        "entropy_by_hidden_rows": entropies.mean(axis=1),
    }
    statements = [
        "total gain {total_gain} = M parts {total_m_part} + E parts {total_e_part} nats per image",
        "Checks of your methods: {checks}",
        "entropy of the component = {entropy}; of π = {entropy_of_pi}",
        "squared error per hidden pixel = {completion_error}",
    ]
    return Result(values, statements, partial(build_plots, s, completions[:IMAGES_DRAWN]))


def build_plots(s: Settings, completions: Array) -> list[Plot | ImageGrid]:
    model, account, X_test, entropies = s["trained"]
    steps = np.arange(1, len(account.gain) + 1)
    gain, m_part, e_part = np.maximum(account, MIN_GAIN_DRAWN)
    gains = [
        Trace(steps, m_part, "red", "M part"),
        Trace(steps, e_part, "green", "E part", "dash"),
        Trace(steps, m_part + e_part, "black", "their sum", "circle-open", 0.8),
        Trace(steps, gain, "black", "gain", size=0.6),
    ]
    rows, mean = np.arange(SIDE + 1), entropies.mean(axis=1)
    low, high = np.quantile(entropies, [0.1, 0.9], axis=1)
    entropy = [
        build_area(rows, low, high, "blue", "middle 80%"),
        Trace(rows, mean, "blue", "mean"),
        Trace([0, SIDE], [entr(model.params.pi).sum()] * 2, "grey", "entropy of π", "dot"),
        Trace(s["hidden"], mean[s["hidden"]], "black", style="circle"),
    ]
    # With few steps, the automatic ticks would be fractions.
    step_axis = Axis("step", ticks={n: str(n) for n in steps.tolist()} if len(steps) < 10 else None)
    X = X_test[:IMAGES_DRAWN]
    M = digits.mask(X, s["hidden"])
    images = render_images(np.stack([X * M, completions], axis=1), M[0])
    return [
        ImageGrid("What the model sees, and its completion", images, column_count=4),
        Plot("Each step's gain", step_axis, Axis("nats per image", is_log=True), gains),
        Plot("Doubt about the component", Axis("rows hidden"), Axis("entropy, nats"), entropy),
    ]


VIEW = build_view("digits", compute_result, train=train_model)
