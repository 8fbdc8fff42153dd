"""Special functions and a quadrature rule, without SciPy, which the static site cannot load."""

import math
from typing import Any

import numpy as np
from numpy.polynomial.legendre import leggauss
from numpy.typing import NDArray

Array = NDArray[Any]

LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)
_NODES, _WEIGHTS = leggauss(16)


def log_phi(z: Array | float) -> Array:
    return np.asarray(-0.5 * np.square(z) - LOG_ROOT_2PI)


def phi(z: Array | float) -> Array:
    """The standard normal density."""
    return np.exp(log_phi(z))


def normal_cdf(z: Array | float) -> Array:
    return np.vectorize(math.erfc, otypes=[float])(-z / math.sqrt(2)) / 2


def log_expit(x: Array | float) -> Array:
    return -np.logaddexp(0, -x)


def expit(x: Array | float) -> Array:
    """1 / (1 + exp(-x)), without overflow."""
    return np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x)))


def softmax(x: Array) -> Array:
    """Along the last axis."""
    weights = np.exp(x - x.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def entr(p: Array | float) -> Array:
    """-p log p, which is 0 at p = 0."""
    return -p * np.log(np.where(p > 0, p, 1))


def quadrature(edges: Array) -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights, with a row for each interval between successive edges."""
    half = np.diff(edges)[:, None] / 2
    return edges[:-1, None] + half * (1 + _NODES), half * _WEIGHTS
