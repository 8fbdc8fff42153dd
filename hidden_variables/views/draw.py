"""A pad to draw part of a digit on, which the student's model completes."""

from typing import TYPE_CHECKING

import numpy as np

from ..maths import draw as pad
from ..maths import student
from ..maths.numerics import Array
from ..maths.student import SIDE
from .controls import Settings
from .plots import ImageGrid, render_images
from .readouts import Result
from .view import Point, build_view

if TYPE_CHECKING:
    from mixture import Model

IMAGES_DRAWN, COLUMN_COUNT = 4, 2  # For the components, and for the samples.
DIGIT_BOX = (7, 5, 21, 23)  # A digit that fills it has the size and position of MNIST's.

# For each tool: the setting that it edits, the value that it gives a pixel, and its radius.
TOOLS = {
    "pen": ("ink", 1, pad.PEN_RADIUS),
    "eraser": ("ink", 0, pad.BRUSH_RADIUS),
    "hide": ("mask", 0, pad.BRUSH_RADIUS),
    "reveal": ("mask", 1, pad.BRUSH_RADIUS),
}


def train_model() -> tuple["Model", Array]:
    """Return the model and the test images."""
    student.require_passing_checks()
    with student.summarize_errors():
        return pad.with_shifts(pad.train()), student.read_test_images(pad.TEST_IMAGES) == 1


def build_pad(s: Settings) -> tuple[Array, Array]:
    """Return the image and its mask."""
    _, X_test = s["trained"]
    start = np.zeros(SIDE**2) if s["image"] is None else X_test[s["image"]].astype(float)
    x = pad.edited(start, s["ink"])
    return x, pad.edited(pad.mask(s["hide"], x), s["mask"])


def compute_result(s: Settings) -> Result:
    (model, _), (x, m) = s["trained"], build_pad(s)
    with student.summarize_errors():
        guess = pad.guess(model, x, m, IMAGES_DRAWN, s["seed"])
    likeliest = np.argsort(-guess.posterior)[:IMAGES_DRAWN]
    values = {
        "checks": student.PASSED,
        "image": s["image"],
        "pixels_seen": int(m.sum()),
        "likeliest_components": likeliest,
        "their_probabilities": guess.posterior[likeliest],
    }
    statements = [
        "The model sees {pixels_seen} of the 784 pixels, and completes the blue ones.",
        "Checks of your methods: {checks}",
    ]

    def build_plots() -> list[ImageGrid]:
        components = render_images(model.params.theta[likeliest], 1)
        captions = [f"k = {k}: {format_percentage(guess.posterior[k])}" for k in likeliest]
        drawing = render_images(x, m, hidden_contrast=0.25)
        return [
            ImageGrid("Draw here, as tall as the dotted box", drawing, guide_box=DIGIT_BOX),
            ImageGrid("The completion", render_images(guess.completion, m)),
            ImageGrid("The likeliest components", components, COLUMN_COUNT, captions),
            ImageGrid("Sampled completions", render_images(guess.samples, m), COLUMN_COUNT),
        ]

    return Result(values, statements, build_plots)


def format_percentage(probability: float) -> str:
    if probability < 0.001:
        return "<0.1%"
    return ">99.9%" if probability > 0.999 else f"{probability:.1%}"


def apply_stroke(s: Settings, start: Point, end: Point) -> Settings:
    key, value, radius = TOOLS[s["tool"]]
    return {key: s[key] | dict.fromkeys(pad.stroke(start, end, radius), value)}


def select_next_image(s: Settings) -> Settings:
    return {"image": 0 if s["image"] is None else (s["image"] + 1) % pad.TEST_IMAGES, "ink": {}}


ACTIONS = {
    "clear": lambda s: {"image": None, "ink": {}, "mask": {}},
    "next test digit": select_next_image,
    "sample again": lambda s: {"seed": s["seed"] + 1},
}
VIEW = build_view("draw", compute_result, actions=ACTIONS, drag=apply_stroke, train=train_model)
