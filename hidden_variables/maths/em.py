"""E-M for two unit Gaussians, with an exact account of what each half-step gains.

Weights and responsibilities are held as logarithms. A component far from the data then keeps a
mean even when its weight is too small for floating point. Tables have a row for each component.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .domain import LabError, check_count, check_real, check_weight
from .numerics import Array, expit, log_expit, log_phi, softmax

DATA_FILE = Path(__file__).resolve().parents[2] / "data" / "two-gaussians-200.txt"
MAX_STEPS = 100_000
FIT_STEPS = 300  # The limit on the steps that `find_profile` takes.
SIGNS = np.array([[1.0], [-1.0]])  # A log-odds counts for the first component, against the second.


class Mixture(NamedTuple):
    """The parameters xi."""

    log_odds: float  # log(w / (1 - w)), where w is the first component's weight
    mu1: float
    mu2: float
    gap: float  # mu1 - mu2, which near the saddle is known better than the subtraction gives it

    @classmethod
    def of(cls, w: float, mu1: float, mu2: float) -> "Mixture":
        check_weight(w)
        check_real("mu1", mu1)
        check_real("mu2", mu2)
        return cls(math.log(w / (1 - w)), mu1, mu2, mu1 - mu2)

    @property
    def log_w(self) -> Array:
        return log_expit(SIGNS * self.log_odds)

    @property
    def mu(self) -> Array:
        return np.array([[self.mu1], [self.mu2]])

    @property
    def xi(self) -> tuple[float, float, float]:
        """(w, mu1, mu2)."""
        return math.exp(self.log_w[0, 0]), self.mu1, self.mu2

    @property
    def mean(self) -> float:
        return float(np.sum(np.exp(self.log_w) * self.mu))

    @property
    def separation(self) -> float:
        """sqrt(w (1 - w)) (mu1 - mu2). Its square is the variance of the component's mean."""
        return math.exp(self.log_w.sum() / 2) * self.gap

    def shifted(self, by: float) -> "Mixture":
        return self._replace(mu1=self.mu1 + by, mu2=self.mu2 + by)


class Posterior(NamedTuple):
    """The responsibilities R, with two forms of them that keep digits which log R loses."""

    log_R: Array
    log_R_over_w: Array  # Tells the points apart even when a vanishing weight swamps log R.
    log_ratio: Array  # The log of the first component's density over the second's.


class Step(NamedTuple):
    """Where an M-step and its E-step lead, and what they gain. The start has no gains."""

    mixture: Mixture
    L: float
    F: float
    F_halfway: float | None = None
    m_part: float | None = None
    e_part: float | None = None
    gain: float | None = None
    residual: float | None = None  # How far the two parts are from adding up to the gain.


def load_data() -> Array:
    return np.loadtxt(DATA_FILE)


def sample_variance(y: Array) -> float:
    """s^2, by which a step near the saddle multiplies the gap between the means."""
    return float(np.var(y - y[0]))  # The shift saves digits when the data lie far from 0.


def model_variance(separation: Array) -> Array:
    """The variance of y under a mixture with this separation."""
    return 1 + separation**2


def log_joint(y: Array, mixture: Mixture) -> Array:
    return mixture.log_w + log_phi(y - mixture.mu)


def log_density(y: Array, mixture: Mixture) -> Array:
    return np.logaddexp(*log_joint(y, mixture))


def free_energy(y: Array, log_R: Array, mixture: Mixture) -> float:
    """F, which both half-steps lower. It equals -L just after an E-step."""
    return float(np.sum(np.exp(log_R) * (log_R - log_joint(y, mixture))) / len(y))


def e_step(y: Array, mixture: Mixture) -> Posterior:
    log_ratio = mixture.gap * (y - (mixture.mu1 + mixture.mu2) / 2)
    evidence, log_w = SIGNS * log_ratio, mixture.log_w
    return Posterior(
        log_R=log_expit(SIGNS * mixture.log_odds + evidence),
        log_R_over_w=-np.logaddexp(log_w, log_w[::-1] - evidence),
        log_ratio=log_ratio,
    )


def m_step(y: Array, posterior: Posterior, log_mass: Array | float = 0.0) -> Mixture:
    """The best mixture for these responsibilities, when each point counts exp(log_mass) times."""
    log_counts = np.logaddexp.reduce(posterior.log_R + log_mass, axis=1)
    shares = softmax(posterior.log_R_over_w + log_mass)
    # Measured from its heaviest point, the mean of a tight, distant cluster loses no digits.
    heaviest = y[shares.argmax(axis=1)]
    offsets: Array = y - heaviest[:, None]
    mean_offsets: Array = np.sum(shares * offsets, axis=1)  # Nested, these take mypy a minute.
    mu1, mu2 = heaviest + mean_offsets
    gap = mu1 - mu2
    if np.max(np.abs(posterior.log_ratio)) < 1:
        # Near the saddle, steps would magnify that subtraction's rounding. The first component's
        # shares are the second's times the density ratio, which gives the gap directly.
        extra = shares[1] * np.expm1(posterior.log_ratio)
        gap = np.sum(extra * (y - mu2)) / (1 + extra.sum())
        mu1 = mu2 + gap
    return Mixture(float(log_counts[0] - log_counts[1]), float(mu1), float(mu2), float(gap))


def kl_divergence(log_p: Array, log_q: Array) -> float:
    """KL[p || q] summed over columns, as terms q - p - p log(q / p), none of them negative."""
    p, d = np.exp(log_p), log_q - log_p
    # Where q is near p, expm1 avoids cancellation. The minimum stops it overflowing elsewhere.
    q_minus_p = np.where(d < 1, p * np.expm1(np.minimum(d, 1)), np.exp(log_q) - p)
    return float(np.sum(q_minus_p - p * d))


def m_part(old: Mixture, new: Mixture) -> float:
    """KL[new || old] between the joint densities of (y, k): what the M-step takes off F."""
    moves = np.sum(np.exp(new.log_w) * (new.mu - old.mu) ** 2) / 2
    return kl_divergence(new.log_w, old.log_w) + float(moves)


def e_part(old: Posterior, new: Posterior) -> float:
    """The mean KL[old || new] between responsibilities: what the E-step takes off F."""
    return kl_divergence(old.log_R, new.log_R) / old.log_R.shape[1]


def profile_likelihood(y: Array, separations: Array, log_odds: Array) -> tuple[Array, Mixture]:
    """The greatest L at each separation, over these weights, of mixtures with the data's mean.

    Also return the best of all those mixtures.
    """
    w = expit(SIGNS * log_odds)
    directions = SIGNS * np.sqrt(w[::-1] / w)  # Each mean's offset, per unit of separation.
    centred, log_w = y - y.mean(), np.log(w)[..., None]
    L = np.array(
        [
            np.logaddexp(*log_w + log_phi(centred - separation * directions[..., None])).mean(1)
            for separation in separations
        ]
    )
    row, column = np.unravel_index(L.argmax(), L.shape)
    mu1, mu2 = separations[row] * directions[:, column]
    return L.max(axis=1), Mixture(log_odds[column], mu1, mu2, mu1 - mu2).shifted(y.mean())


def find_profile(y: Array, reach: float = 0.0) -> tuple[Array, Array]:
    """Separations, at least from -reach to reach, and the least F at each.

    It is a grid search, whose best point E-M then refines.
    """
    y = y - y[0]
    separations = np.linspace(0, 1.15 * max(float(y.std()), 0.5), 24)
    log_odds = math.log(len(y)) * np.sinh(np.linspace(-3, 3, 21)) / math.sinh(3)
    _, best = profile_likelihood(y, separations[1:], log_odds)
    for _ in range(FIT_STEPS):
        previous, best = best, m_step(y, e_step(y, best))
        if m_part(previous, best) < 1e-13:
            break
    extra = np.linspace(separations[-1], max(1.1 * reach, separations[-1]), 12)
    separations = np.union1d(separations, [abs(best.separation), *extra])
    log_odds = np.append(log_odds, np.clip(best.log_odds * np.sign(best.gap), -50, 50))
    F = -profile_likelihood(y, separations, log_odds)[0]
    # Swapping the labels changes the sign of the separation and nothing else.
    return np.append(-separations[::-1], separations), np.append(F[::-1], F)


class Run:
    """E-M on the data y from start = (w, mu1, mu2). Steps are taken once, when first asked for."""

    def __init__(self, y: Sequence[float] | Array, start: Sequence[float]) -> None:
        self.y = np.array(y, dtype=float)
        if self.y.ndim != 1 or not self.y.size:
            raise LabError("y must be a list of at least one number", "y")
        check_real("y", self.y)
        mixture = Mixture.of(*start)
        # When everything lies far to one side of 0, working from a nearer origin saves digits.
        points = np.append(self.y, mixture.mu)
        self._origin = float(min(max(0, points.min()), points.max()))
        self._y = self.y - self._origin
        self._mixture = mixture.shifted(-self._origin)
        self._posterior = e_step(self._y, self._mixture)
        self._steps = [self._describe_step()]

    def steps(self, count: int) -> list[Step]:
        """The start, just after its E-step, and then `count` steps."""
        check_count("steps", count, 0, MAX_STEPS)
        return self._take_steps(count)

    def path(self, count: int) -> Array:
        """The points visited on M, D, M, D, ... by the start and `count` steps, one to a row.

        A row has the separation and the variance of y, which on D is the sample's. The
        m-projection matches w and both means, so a point of D has the next step's separation.
        """
        steps = self._take_steps(count + 1)
        separations = np.repeat([step.mixture.separation for step in steps], 2)[1:-1]
        variances = model_variance(separations)
        variances[1::2] = sample_variance(self.y)
        return np.column_stack([separations, variances])

    def _take_steps(self, count: int) -> list[Step]:
        while len(self._steps) <= count:
            old_mixture, old_posterior = self._mixture, self._posterior
            self._mixture = m_step(self._y, old_posterior)
            self._posterior = e_step(self._y, self._mixture)
            mixture, L, F, *_ = self._describe_step()
            m_fall = m_part(old_mixture, self._mixture)
            e_fall = e_part(old_posterior, self._posterior)
            gain = L - self._steps[-1].L
            halfway = free_energy(self._y, old_posterior.log_R, self._mixture)
            residual = abs(gain - m_fall - e_fall)
            self._steps.append(Step(mixture, L, F, halfway, m_fall, e_fall, gain, residual))
        return self._steps[: count + 1]

    def _describe_step(self) -> Step:
        """The current mixture, measured from 0 again, with its L and F."""
        L = float(np.mean(log_density(self._y, self._mixture)))
        F = free_energy(self._y, self._posterior.log_R, self._mixture)
        return Step(self._mixture.shifted(self._origin), L, F)
