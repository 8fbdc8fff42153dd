"""The assignment's own model, taken apart like the two Gaussians.

All learning and inference go through the four methods of mixture.Model.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import entr, rel_entr, xlog1py, xlogy

from .domain import check_count, check_seed
from .numerics import Array
from .student import SIDE, as_probabilities, posterior, read_test_images

if TYPE_CHECKING:
    from mixture import Model

TEST_IMAGES = 500


class Account(NamedTuple):
    """For each step, in nats per image: the rise in the MAP objective, and its two parts."""

    gain: Array
    m_part: Array
    e_part: Array

    @property
    def residual(self) -> float:
        return float(np.max(np.abs(self.gain - self.m_part - self.e_part)))


class Study(NamedTuple):
    """A model, how it was learned, test images, and their entropies with 0 to 28 rows hidden."""

    model: Model
    account: Account
    X_test: Array
    entropies: Array


def study(components: int, images: int, steps: int, seed: int) -> Study:
    """Fit the first training images from the flat start, then mask the first test images."""
    check_count("components", components, 1, 1000)
    check_count("images", images, 1, 60_000)
    check_count("steps", steps, 1, 1000)
    check_seed(seed)
    import mixture
    import util
    from experiments.invocation import require_trainable

    X = util.read_mnist_images(mixture.TRAIN_IMAGES_FILE, count=images, binary=True)
    X_test = read_test_images(TEST_IMAGES)
    prior = mixture.Prior.default_prior()
    model = mixture.Model.random_initialization(prior, components, SIDE**2, seed)
    require_trainable(model, [util.Method.UPDATE_THETA, util.Method.COMPUTE_POSTERIOR], X)
    account = train(model, X, steps)
    entropies = np.array([entropy(model, X_test, rows) for rows in range(SIDE + 1)])
    return Study(model, account, X_test, entropies)


def train(model: Model, X: Array, steps: int) -> Account:
    """Take E-M steps. The three measures of a step come from three separate calculations."""
    from checking import variational_objective
    from mixture import Params

    R, objective = posterior(model, X), map_objective(model, X)
    rows = []
    for _ in range(steps):
        # The old bound comes first, since a student's update may also store its result.
        pi, theta = model.params.pi, model.params.theta
        old_bound = variational_objective(model, X, R, pi, theta)
        pi = as_probabilities("update_pi", model.update_pi(R), pi.shape)
        theta = as_probabilities("update_theta", model.update_theta(X, R), theta.shape)
        m_part = variational_objective(model, X, R, pi, theta) - old_bound

        model.params = Params(pi, theta)
        old_R, R = R, posterior(model, X)
        # A responsibility that has underflowed is tiny, not impossible.
        e_part = rel_entr(old_R, np.maximum(R, np.finfo(float).tiny)).sum()

        old_objective, objective = objective, map_objective(model, X)
        rows.append((objective - old_objective, m_part, e_part))
    return Account(*np.transpose(rows) / len(X))


def map_objective(model: Model, X: Array) -> float:
    """The log-likelihood plus the log prior, up to a constant."""
    prior, pi, theta = model.prior, model.params.pi, model.params.theta
    pixels = xlogy(prior.a_pixels - 1, theta) + xlog1py(prior.b_pixels - 1, -theta)
    return float(model.log_likelihood(X) + xlogy(prior.a_mix - 1, pi).sum() + pixels.sum())


def mask(X: Array, hidden_rows: int) -> Array:
    """M for images whose bottom rows are hidden."""
    M = np.ones(X.shape, dtype=int)
    M[:, SIDE * (SIDE - hidden_rows) :] = 0
    return M


def entropy(model: Model, X: Array, hidden_rows: int) -> Array:
    """For each image, how uncertain its component is, in nats."""
    return entr(posterior(model, X, mask(X, hidden_rows))).sum(axis=1)
