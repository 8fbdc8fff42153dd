"""What grouping or censoring a draw from N(mu, sigma^2) loses about (mu, sigma).

Either one replaces x by the cell that it fell in. The work is done in z = (x - mu) / sigma, where
the score is (z, z^2 - 1) / sigma, so every matrix here is sigma^2 times the information.
"""

import math
from typing import NamedTuple

import numpy as np

from .domain import check_positive, check_real
from .numerics import Array, normal_cdf, phi, quadrature

COMPLETE = np.diag([1.0, 2.0])
REACH = 40.0  # Beyond this z the density is 0 in floating point.
NARROW = 0.25  # Below this width, where mu lies in its bin changes no digit.
NEGLIGIBLE = 1e-300


class Coarsened(NamedTuple):
    """The information kept, from closed forms, and lost, from the score's variance in cells."""

    kept: Array
    lost: Array

    @property
    def lost_fractions(self) -> Array:
        """For mu and for sigma, each with the other known."""
        return np.minimum(np.diag(self.lost) / np.diag(COMPLETE), 1)

    @property
    def residual(self) -> float:
        return float(np.max(np.abs(COMPLETE - self.kept - self.lost)))


def group(mu: float, sigma: float, width: float) -> Coarsened:
    """Only the bin is recorded. The edges are the whole multiples of `width`."""
    check_real("mu", mu)
    check_positive("sigma", sigma)
    check_positive("width", width)
    h = width / sigma
    if h < NARROW:
        # The sum over bins is smooth, so one bin in every NARROW can stand for its neighbours.
        centres = np.arange(-REACH, REACH + NARROW, NARROW)
        widths = np.full_like(centres, h)
        P = _cell_rule(centres, widths)[1].sum(axis=1)  # Phi(beta) - Phi(alpha) would cancel.
        kept, lost = _sum_over_bins(centres, widths, P)
        copies = NARROW / h * np.eye(2)  # By symmetry, nothing is off the diagonal.
        return Coarsened(copies * kept, copies * lost)
    edges = np.clip(bin_edges(mu, sigma, width, REACH), -REACH, REACH)
    alpha, beta = edges[:-1], edges[1:]
    P = np.where(alpha > 0, -np.diff(normal_cdf(-edges)), np.diff(normal_cdf(edges)))
    return _sum_over_bins((alpha + beta) / 2, beta - alpha, P)


def censor(mu: float, sigma: float, cutoff: float) -> Coarsened:
    """Only min(x, cutoff) is recorded."""
    z = min(max(standard_cutoff(mu, sigma, cutoff), -REACH), REACH)
    density, below = phi(z), normal_cdf(z)
    k = density * (density / max(float(normal_cdf(-z)), NEGLIGIBLE))  # phi^2 / Q
    g_mu = below - z * density + k
    g_both = -(z**2 + 1) * density + z * k
    g_sigma = 2 * below - (z**3 + z) * density + z**2 * k
    lost = _loss_within(np.array([(z + REACH) / 2]), np.array([REACH - z]))
    return Coarsened(np.array([[g_mu, g_both], [g_both, g_sigma]]), lost)


def standard_cutoff(mu: float, sigma: float, cutoff: float) -> float:
    check_real("mu", mu)
    check_positive("sigma", sigma)
    check_real("cutoff", cutoff)
    return (cutoff - mu) / sigma


def censored_fraction(mu: float, sigma: float, cutoff: float) -> float:
    return float(normal_cdf(-standard_cutoff(mu, sigma, cutoff)))


def small_bin_laws(sigma: float, width: float) -> tuple[float, float]:
    """What the lost fractions approach as the bins shrink."""
    h = width / sigma
    return h * h / 12, h * h / 6


def bin_edges(mu: float, sigma: float, width: float, reach: float) -> Array:
    """In z, enough edges to cover -reach to reach."""
    each_way = math.ceil(reach * sigma / width) + 1
    return (width * np.arange(-each_way, each_way + 1.0) - math.remainder(mu, width)) / sigma


def _sum_over_bins(centres: Array, widths: Array, P: Array) -> Coarsened:
    """A bin of probability P keeps d d^T / P, where d is the gradient of P."""
    filled = P > NEGLIGIBLE
    centres, widths = centres[filled], widths[filled]
    scaled = _probability_gradient(centres, widths) / np.sqrt(P[filled])
    return Coarsened(scaled @ scaled.T, _loss_within(centres, widths))


def _probability_gradient(centres: Array, widths: Array) -> Array:
    """phi(alpha) - phi(beta) and alpha phi(alpha) - beta phi(beta), exact for narrow cells too."""
    inner = np.abs(centres) - widths / 2  # Mirrored to z > 0, the edge that is nearer to 0.
    drop = -phi(inner) * np.expm1(-np.abs(centres) * widths)  # phi(inner) - phi(outer)
    return np.array([np.sign(centres) * drop, inner * drop - widths * phi(inner + widths)])


def _cell_rule(centres: Array, widths: Array) -> tuple[Array, Array]:
    """For each cell, a row of offsets from its centre and a row of the probabilities there."""
    pieces = math.ceil(2 * widths.max()) + 1
    nodes, weights = quadrature(np.linspace(-0.5, 0.5, pieces + 1))
    offsets = np.outer(widths, nodes)
    return offsets, phi(centres[:, None] + offsets) * np.outer(widths, weights)


def _loss_within(centres: Array, widths: Array) -> Array:
    """The sum over cells of P Cov(score | cell)."""
    offsets, mass = _cell_rule(centres, widths)
    P = np.maximum(mass.sum(axis=1, keepdims=True), NEGLIGIBLE)
    # The score minus its value at the centre of the cell, which leaves the covariance the same.
    score = np.array([offsets, offsets * (2 * centres[:, None] + offsets)])
    score -= np.sum(score * (mass / P), axis=2, keepdims=True)
    scaled = (score * np.sqrt(mass)).reshape(2, -1)
    return scaled @ scaled.T
