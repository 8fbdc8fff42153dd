"""Estimating u from N(u, u^2) by fitting a wrong model, with parameter v.

A sample is summed up by the point (mean of x, mean of x^2). A leaf is the line of such points
that share one estimate. Every estimate scales with u, so everything here is worked at u = 1:
multiply a mean by u and a variance by u^2. Efficiencies do not depend on u.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from .domain import check_positive, check_seed
from .numerics import Array, quadrature, softmax

N = 4000  # observations in a sample
REPLICATES = 100_000
INFORMATION = 3.0  # about u, in one observation
TRUTH = np.array([1.0, 2.0])  # on the true curve (u, 2u^2)
# This takes a vector at TRUTH to coordinates in which the Fisher metric is Euclidean. Its rows
# weigh (x, x^2) into the true score and into a statistic uncorrelated with it, each of variance 1.
# So the true curve runs along the first axis.
TO_EUCLIDEAN = np.array([[-1.0, 1.0], [-4.0, 1.0]]) / np.sqrt([[3.0], [6.0]])

# A mean over Z ~ N(0, 1) is a sum weighted by _P, exact for polynomials of degree below 40.
_Z, _P = hermegauss(20)
_P /= _P.sum()
_X = 1 + _Z  # The truth, N(1, 1).


class WrongModel(ABC):
    kappa: float  # The estimate converges to v* = kappa u.
    efficiency: float  # In closed form.

    @abstractmethod
    def curve(self, v: Array) -> tuple[Array, Array]:
        """The model's own mean of x and of x^2."""

    @abstractmethod
    def leaf_direction(self, v: float) -> Array:
        """A vector along the leaf of the estimate v."""

    @abstractmethod
    def estimate(self, mean: Array, mean_square: Array) -> Array:
        """The v of greatest likelihood."""

    @abstractmethod
    def score(self, x: Array, v: float) -> tuple[Array, Array]:
        """The first and second derivatives of the model's log-density in v."""


class MeanModel(WrongModel):
    """N(v, 1)."""

    kappa, efficiency = 1.0, 1 / 3

    def curve(self, v: Array) -> tuple[Array, Array]:
        return v, v**2 + 1

    def leaf_direction(self, v: float) -> Array:
        return np.array([0.0, 1.0])

    def estimate(self, mean: Array, mean_square: Array) -> Array:
        return mean

    def score(self, x: Array, v: float) -> tuple[Array, Array]:
        return x - v, -np.ones_like(x)


class ScaleModel(WrongModel):
    """N(0, v^2), with v > 0."""

    kappa, efficiency = math.sqrt(2), 8 / 9

    def curve(self, v: Array) -> tuple[Array, Array]:
        return np.zeros_like(v), v**2

    def leaf_direction(self, v: float) -> Array:
        return np.array([1.0, 0.0])

    def estimate(self, mean: Array, mean_square: Array) -> Array:
        return np.sqrt(mean_square)

    def score(self, x: Array, v: float) -> tuple[Array, Array]:
        return (x**2 - v**2) / v**3, (v**2 - 3 * x**2) / v**4


class CurvedModel(WrongModel):
    """N(v, c v^2), with v > 0. It is the true model when c = 1."""

    def __init__(self, c: float) -> None:
        check_positive("c", c)
        self.c = c
        self.kappa = 4 / (1 + math.sqrt(1 + 8 * c))
        self.efficiency = (4 - self.kappa) ** 2 / (3 * (2 + (2 - self.kappa) ** 2))

    def curve(self, v: Array) -> tuple[Array, Array]:
        return v, (1 + self.c) * v**2

    def leaf_direction(self, v: float) -> Array:
        return np.array([1.0, v])

    def estimate(self, mean: Array, mean_square: Array) -> Array:
        # The positive root of c v^2 + mean v = mean_square, in the form that does not cancel.
        total = np.abs(mean) + np.sqrt(mean**2 + 4 * self.c * mean_square)
        return np.where(mean > 0, 2 * mean_square / total, total / (2 * self.c))

    def score(self, x: Array, v: float) -> tuple[Array, Array]:
        variance = self.c * v**2
        first = (x**2 - v * x - variance) / (variance * v)
        return first, (variance + 2 * v * x - 3 * x**2) / (variance * v**2)


class Sampling(NamedTuple):
    """The mean of the corrected estimate, v / kappa, and N times its variance."""

    mean: float
    n_variance: float


def fisher_angle(model: WrongModel) -> float:
    """From the true curve to the leaf of v*, as the Fisher metric measures it: 0 to pi."""
    along, across = TO_EUCLIDEAN @ model.leaf_direction(model.kappa)
    return math.atan2(across, along) % math.pi


def efficiency_by_geometry(model: WrongModel) -> float:
    return math.sin(fisher_angle(model)) ** 2


def efficiency_by_correlation(model: WrongModel) -> float:
    """The squared correlation of the model's score with the true one. Both have mean 0."""
    true = _X**2 - _X - 1
    wrong, _ = model.score(_X, model.kappa)
    return float((_P @ (true * wrong)) ** 2 / ((_P @ true**2) * (_P @ wrong**2)))


def efficiency_by_sandwich(model: WrongModel) -> float:
    """The least possible variance over the corrected estimate's, B / (kappa A)^2."""
    score, curvature = model.score(_X, model.kappa)
    A, B = -_P @ curvature, _P @ score**2
    return float((model.kappa * A) ** 2 / (INFORMATION * B))


def exact_sampling(model: WrongModel) -> Sampling:
    """At sample size N, by integrating over the two variables of `_summaries`."""
    edges = N + math.sqrt(2 * N) * np.arange(-12.0, 13.0, 2.0)  # 12 deviations each way
    W, dW = map(np.ravel, quadrature(edges))
    log_chi_square = (N - 3) / 2 * np.log(W / N) - (W - N) / 2  # W's density, up to a constant
    weights = np.outer(_P, softmax(log_chi_square + np.log(dW)))
    estimates = _corrected(model, _summaries(*np.meshgrid(_Z, W, indexing="ij")))
    mean = np.sum(weights * estimates)
    return Sampling(float(mean), float(N * np.sum(weights * (estimates - mean) ** 2)))


def sample_points(count: int, seed: int = 0) -> Array:
    """The points, (2, count), of samples of size N. Two draws give one, so no sample is built."""
    check_seed(seed)
    rng = np.random.default_rng(seed)
    return _summaries(rng.standard_normal(count), rng.chisquare(N - 1, count))


def standardised(points: Array) -> Array:
    """sqrt(N) times each point's error from the truth, where the Fisher metric is Euclidean."""
    return math.sqrt(N) * TO_EUCLIDEAN @ (points - TRUTH[:, None])


def simulate(model: WrongModel, seed: int = 0) -> Sampling:
    """Over REPLICATES samples of size N."""
    estimates = _corrected(model, sample_points(REPLICATES, seed))
    return Sampling(float(estimates.mean()), float(N * estimates.var(ddof=1)))


def standard_errors(sampling: Sampling) -> Sampling:
    """Of the two figures from a simulation, whose estimates are very nearly normal."""
    variance = sampling.n_variance
    return Sampling(math.sqrt(variance / (N * REPLICATES)), variance * math.sqrt(2 / REPLICATES))


def _summaries(Z: Array, W: Array) -> Array:
    """The mean of x and of x^2, from Z ~ N(0, 1) and W ~ chi-square(N - 1)."""
    mean = 1 + Z / math.sqrt(N)
    return np.array([mean, mean**2 + W / N])


def _corrected(model: WrongModel, points: Array) -> Array:
    return model.estimate(*points) / model.kappa
