"""Complete information = observed + missing, for the mixture w N(0, 1) + (1 - w) N(delta, 1).

Each matrix is over the parameters (w, mu1, mu2), for one observation.
"""

import math
from typing import NamedTuple

import numpy as np

from . import em
from .domain import check_real
from .numerics import Array

# From this separation on, the overlap is too small for floating point and no result changes.
APART = 100.0
NUDGE = 1e-3  # How far from the truth E-M starts, when its rate is measured.
MEASURED_STEPS = 60
MEASURED_ERROR = 1e-9
SLOWEST_MEASURED = 0.99


class Decomposition(NamedTuple):
    complete: Array
    observed: Array
    missing: Array

    @property
    def residual(self) -> float:
        """The largest entry of G_X - G_Y - G_miss, in units that make G_X the identity."""
        return float(np.max(np.abs(self._whiten(self.complete - self.observed - self.missing))))

    @property
    def eigenvalues(self) -> Array:
        """Of G_X^-1 G_miss, the Jacobian of an E-M step; the largest, and slowest, comes first."""
        return np.clip(np.linalg.eigvalsh(self._whiten(self.missing))[::-1], 0, 1)

    @property
    def slowest_direction(self) -> Array:
        """The eigenvector of the largest eigenvalue, of length 1 as G_X measures it."""
        _, vectors = np.linalg.eigh(self._whiten(self.missing))
        slowest = vectors[:, -1] / np.sqrt(np.diag(self.complete))
        # The sign is free. Fixing it keeps the picture from flipping as a slider moves.
        return -slowest if slowest[1] < 0 else slowest

    def _whiten(self, matrix: Array) -> Array:
        scale = np.sqrt(np.diag(self.complete))  # G_X is diagonal.
        return matrix / np.outer(scale, scale)


def decompose(w: float, delta: float) -> Decomposition:
    """G_X in closed form, and G_Y and G_miss each from an integral of its own."""
    truth, y, log_mass = _population(w, delta)
    posterior = em.e_step(y, truth)
    R1, R2 = np.exp(posterior.log_R)
    residual1, residual2 = y - truth.mu

    # The score of w is (phi1 - phi2) / p. This form keeps its digits when the two nearly agree.
    log_ratio = posterior.log_ratio
    larger = np.exp(posterior.log_R_over_w.max(axis=0))
    score_w = -np.sign(log_ratio) * np.expm1(-np.abs(log_ratio)) * larger
    score = np.array([score_w, R1 * residual1, R2 * residual2])

    # How the complete-data score changes when the hidden label does.
    difference = np.array([np.full_like(y, 1 / (w * (1 - w))), residual1, -residual2])
    return Decomposition(
        complete=np.diag([1 / (w * (1 - w)), w, 1 - w]),
        observed=_second_moment(score, log_mass),
        missing=_second_moment(difference, log_mass + posterior.log_R.sum(axis=0)),
    )


def lossless_direction(w: float, delta: float) -> Array:
    """The eigenvector of the eigenvalue 0, of length 1 as G_X measures it."""
    length = math.sqrt(1 + w * (1 - w) * delta**2)
    return np.array([-w * (1 - w) * delta, 1, 1]) / length


def measured_contraction(w: float, delta: float) -> float | None:
    """The last ratio of successive errors when E-M, on unlimited data, starts just off the truth.

    None if the very first step takes the error below MEASURED_ERROR.
    """
    truth, y, log_mass = _population(w, delta)
    nudged_w = w + NUDGE if w + NUDGE < 1 else w - NUDGE
    mixture = em.Mixture.of(nudged_w, NUDGE, truth.mu2 - NUDGE)
    error, ratio = math.dist(mixture.xi, truth.xi), None
    for _ in range(MEASURED_STEPS):
        mixture = em.m_step(y, em.e_step(y, mixture), log_mass)
        previous, error = error, math.dist(mixture.xi, truth.xi)
        if error <= MEASURED_ERROR:
            break
        ratio = error / previous
    return ratio


def is_measurable(w: float, largest_eigenvalue: float) -> bool:
    """Can `measured_contraction` settle? It needs steps that make progress, from a small nudge."""
    return bool(largest_eigenvalue < SLOWEST_MEASURED and min(w, 1 - w) >= 10 * NUDGE)


def moved(w: float, delta: float, change: Array) -> em.Mixture:
    """The true mixture after a small change in (w, mu1, mu2)."""
    # The weight moves by way of its log-odds, so that it stays between 0 and 1.
    log_odds = em.Mixture.of(w, 0.0, delta).log_odds + change[0] / (w * (1 - w))
    mu1, mu2 = change[1], delta + change[2]
    return em.Mixture(log_odds, mu1, mu2, mu1 - mu2)


def _population(w: float, delta: float) -> tuple[em.Mixture, Array, Array]:
    """The true mixture, a grid of y, and the log of the probability at each point of it."""
    check_real("delta", delta)
    delta = min(max(delta, -APART), APART)
    truth = em.Mixture.of(w, 0.0, delta)
    # The responsibilities switch over a distance 1 / delta, far out if one component is rare.
    spacing = 0.4 / max(2.0, abs(delta))
    margin = 12 + math.sqrt(abs(truth.log_odds))
    half = math.ceil((abs(delta) / 2 + margin) / spacing)
    y = delta / 2 + spacing * np.arange(-half, half + 1.0)
    return truth, y, em.log_density(y, truth) + math.log(spacing)


def _second_moment(vectors: Array, log_mass: Array) -> Array:
    """The mean of v v^T, over the columns v."""
    scaled = vectors * np.exp(log_mass / 2)
    return scaled @ scaled.T
