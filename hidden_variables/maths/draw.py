"""A pad of 28 x 28 pixels, and what the student's model makes of the part of it that is seen.

Points on the pad are (column, row), with the centre of the top left pixel at (0, 0).
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from . import student
from .numerics import Array
from .student import SIDE

if TYPE_CHECKING:
    from mixture import Model

PEN_RADIUS = 1.3  # Pixels. It makes strokes as thick as those of binarised MNIST, on average.
BRUSH_RADIUS = 2.5  # For erasing, hiding and revealing.
HALO_RADIUS = 3.0  # How far from the ink "all but the ink" stays seen.
TEST_IMAGES = 10_000
NEGLIGIBLE_POSTERIOR = 1e-16
SHIFTS = [(0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)]  # In rows and columns.

ROWS, COLUMNS = np.divmod(np.arange(SIDE**2), SIDE)
HALVES = {
    "bottom": ROWS >= SIDE // 2,
    "top": ROWS < SIDE // 2,
    "left": COLUMNS < SIDE // 2,
    "right": COLUMNS >= SIDE // 2,
}


class Guess(NamedTuple):
    """What the model makes of one partly seen image."""

    posterior: Array  # (K,): of each component, wherever it lies
    completion: Array  # (D,): the mean of each hidden pixel
    samples: Array  # (count, D): the hidden pixels drawn at random


def train() -> Model:
    import mixture

    return mixture.train_with_em(num_steps=1, start="warm", show=False)


def with_shifts(model: Model) -> Model:
    """The mixture that holds a copy of every component at each of the SHIFTS, in that order.

    MNIST's digits were centred by a program, and a drawing is not. So where the digit lies is
    one more hidden variable, which the same methods can infer.
    """
    from mixture import Model, Params

    images = model.params.theta.reshape(-1, SIDE, SIDE)
    theta = np.concatenate([np.roll(images, shift, axis=(1, 2)) for shift in SHIFTS])
    pi = np.tile(model.params.pi, len(SHIFTS)) / len(SHIFTS)
    return Model(model.prior, Params(pi, theta.reshape(len(pi), SIDE**2)))


def stroke(start: tuple[float, float], end: tuple[float, float], radius: float) -> list[int]:
    """The pixels whose centres lie within `radius` of the straight line from start to end."""
    pixels = np.column_stack([COLUMNS, ROWS]) - start
    line = np.subtract(end, start)
    # How far along the line, from 0 to 1, is the point nearest to each pixel. A dot has no length.
    along = np.clip(pixels @ line / max(line @ line, 1e-12), 0, 1)
    distance = np.linalg.norm(pixels - np.outer(along, line), axis=1)
    return np.flatnonzero(distance <= radius).tolist()


def edited(image: Array, edits: dict[int, int]) -> Array:
    """A copy of the image, with the value that `edits` gives for each of its pixels."""
    result = image.copy()
    result[list(edits)] = list(edits.values())
    return result


def mask(hide: str, x: Array) -> Array:
    """1 where a pixel of x is seen. `hide` is one of HALVES, "blank" or "nothing"."""
    if hide == "nothing":
        return np.ones(SIDE**2, dtype=int)
    if hide == "blank":
        distance = np.hypot(ROWS[:, None] - ROWS[x == 1], COLUMNS[:, None] - COLUMNS[x == 1])
        return np.any(distance <= HALO_RADIUS, axis=1).astype(int)
    return np.where(HALVES[hide], 0, 1)


def guess(model: Model, x: Array, m: Array, count: int, seed: int) -> Guess:
    """For a model from `with_shifts`, an image x and its mask m."""
    from mixture import Model, Params

    X, M = x[None, :], m[None, :]
    (posterior,) = student.posterior(model, X, M)
    # The evidence rules out most components. Omitting them saves time, and changes only rounding.
    is_kept = posterior > NEGLIGIBLE_POSTERIOR

    def restrict_model(pi: Array) -> Model:
        kept_pi = pi[is_kept]
        return Model(model.prior, Params(kept_pi / kept_pi.sum(), model.params.theta[is_kept]))

    (completion,) = student.complete(restrict_model(model.params.pi), X, M)
    # Given what is seen, the hidden pixels follow the same mixture with the posterior for its pi.
    samples, _ = restrict_model(posterior).sample(count, seed)
    by_component = posterior.reshape(len(SHIFTS), -1).sum(axis=0)
    return Guess(by_component, completion, np.where(M == 1, X, samples))
