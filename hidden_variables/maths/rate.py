"""How fast E-M converges on N(-m, 1) / 2 + N(m, 1) / 2, given unlimited data with m = theta.

By symmetry every mean may be taken over y ~ N(theta, 1). The data are the same for theta and
-theta, so errors are measured from |theta|.
"""

import math
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .domain import check_real
from .numerics import Array, expit, phi, quadrature

FIRST_ERROR = 1e-3
MEASURED_ERROR = 1e-7
LAST_ERROR = 1e-10
NULL_START = 1.0
NULL_GOAL = 0.01
# Above this rate the steps run to thousands and beyond, so an integral counts them.
SLOWEST_ITERATED = 0.99


class Descent(NamedTuple):
    """Errors against step number, the steps to reach the goal, and a late ratio of errors."""

    steps: Array
    errors: Array
    steps_needed: int
    ratio: float


def step(m: Array | float, theta: float) -> Array:
    """T(m) = E[y tanh(my)], where one step takes m."""
    z, weights = _noise_rule(theta)
    y = abs(theta) + z
    return np.tanh(np.multiply.outer(m, y)) @ (y * weights)


def observed_information(theta: float) -> float:
    """I_o, the mean squared score. With the component seen it would be 1."""
    z, weights = _noise_rule(theta)
    theta = abs(theta)
    x = theta * (theta + z)
    score = z * np.tanh(x) - 2 * theta * expit(-2 * x)  # y tanh(x) - theta, without cancellation
    return float(score**2 @ weights)


def rate(theta: float) -> float:
    """T'(theta) = E[y^2 sech^2(theta y)], by which a step multiplies a small error."""
    y, weights = _overlap_rule(theta)
    return min(float((y**2 / np.cosh(theta * y)) @ weights), 1.0)


def error_map(theta: float) -> Callable[[float], float]:
    """The function e -> T(theta + e) - theta, for errors e up to about 1."""
    y, weights = _overlap_rule(theta)
    theta = abs(theta)
    # tanh(a) - tanh(b) = sinh(a - b) / (cosh(a) cosh(b)) keeps every digit of a tiny error.
    return lambda e: float((y * np.sinh(e * y) / np.cosh((theta + e) * y)) @ weights)


def descent(theta: float) -> Descent:
    """The way from an error of FIRST_ERROR to one below LAST_ERROR."""
    if rate(theta) > SLOWEST_ITERATED:
        return integrated_descent(theta)
    return iterated_descent(theta, FIRST_ERROR, LAST_ERROR)


@cache
def null_descent() -> Descent:
    """The crawl from NULL_START to below NULL_GOAL when the data are a single Gaussian."""
    return iterated_descent(0.0, NULL_START, NULL_GOAL)


def null_law(steps: Array) -> Array:
    """The approximation to the crawl that follows from T(m) = m - m^3 + ..."""
    return (2 * steps + NULL_START**-2) ** -0.5


def iterated_descent(theta: float, first: float, goal: float) -> Descent:
    next_error = error_map(theta)
    path = [first]
    while path[-1] >= goal:
        path.append(next_error(path[-1]))
    ratios = [after / before for before, after in pairwise(path) if before > MEASURED_ERROR]
    return Descent(np.arange(len(path), dtype=float), np.array(path), len(path) - 1, ratios[-1])


def integrated_descent(theta: float) -> Descent:
    """Count very slow steps without taking them.

    If a step takes d(e) off the error e, the count is the integral of d' / (-d log(1 - d')).
    That is exact when d is linear, and good to a small fraction of a step while d' is small.
    """
    z, weights = _noise_rule(theta)
    theta = abs(theta)
    y = theta + z

    def d_prime(e: Array) -> Array:  # 1 - T'(theta + e), without subtracting from 1
        return np.tanh(np.multiply.outer(theta + e, y)) ** 2 @ (y**2 * weights) - theta**2

    errors = np.geomspace(FIRST_ERROR, LAST_ERROR, 29)
    e, de = quadrature(errors)
    slopes = d_prime(e)
    d = e * (d_prime(np.zeros(1)) + 4 * d_prime(e / 2) + slopes) / 6  # Simpson's rule
    steps = np.append(0, np.cumsum(np.sum(slopes / (d * np.log1p(-slopes)) * de, axis=1)))
    ratio = min(error_map(theta)(MEASURED_ERROR) / MEASURED_ERROR, 1.0)
    return Descent(steps, errors, math.ceil(steps[-1]), ratio)


def _noise_rule(theta: float) -> tuple[Array, Array]:
    """Nodes and weights for a mean over z = y - |theta|, crowded at y = 0, where tanh turns."""
    check_real("theta", theta)
    small_y = 0.5 ** np.arange(16)
    crowded = np.clip(np.append(small_y, -small_y) - abs(theta), -12, 12)
    z, dz = quadrature(np.union1d(np.arange(-12.0, 13.0, 2.0), crowded))
    return z.ravel(), (phi(z) * dz).ravel()


def _overlap_rule(theta: float) -> tuple[Array, Array]:
    """Nodes and weights for E[f(y) sech(theta y)], where f is even and f(0) = 0.

    That mean is exp(-theta^2 / 2) times the mean of f under N(0, 1). What matters lies where the
    two components overlap, within some multiples of 1 / theta of 0, however far off theta is.
    """
    check_real("theta", theta)
    spacing = 0.2 / max(1.0, abs(theta))
    y = spacing * np.arange(1.0, 251.0)
    y = y[y < 10]
    return y, 2 * spacing * math.exp(-theta * theta / 2) * phi(y)
