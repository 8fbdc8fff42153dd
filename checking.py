"""Are your methods right? Run `python checking.py`, or `python checking.py update_theta`.

This file has no formula for your results. It has the Neal-Hinton bound on log p(X, pi, theta):

    sum_ik R_ik [log p(z = k, image i) - log R_ik]  +  log p(pi)  +  log p(theta)

The M-step maximises the bound over pi and theta, and the E-step maximises it over R. It is concave
in each, so it has one maximum, which its gradient locates. Your result is right if it is there.
If it maximises some other objective instead (one with no prior, say), that shows your mistake.

The grader runs these same checks. Their cases and hints are in autograder/.
"""

import sys
from dataclasses import replace
from functools import lru_cache
from math import lgamma
from types import ModuleType

import numpy as np

import util
from autograder import console
from autograder.cases import Case
from util import Array, Method, ModelLike, logsumexp, softmax

# ---- The bound ----


def compute_log(p: Array) -> Array:
    return np.log(p + 1e-300)  # so that 0 log 0 is 0


def compute_bound(case: Case, per: str = "") -> Array:
    """Return the bound for fully observed images, less the prior's normalising constants.

    Index i runs over the images, k over the components and j over the pixels. With per="kj",
    return for each k and j the sum of the terms that have those indices; likewise "k" and "ik".
    """
    (alpha, a, b), pi, theta, X, R = case.prior, case.pi, case.theta, case.X, case.R
    log_pi, log_on, log_off = compute_log(pi), compute_log(theta), compute_log(1 - theta)
    terms = [
        ("ik,k", [R, log_pi]),  # log p(z = k)
        ("ik,ij,kj", [R, X, log_on]),  # log p(image i | z = k): the pixels that are on
        ("ik,ij,kj", [R, 1 - X, log_off]),  # and those that are off
        ("ik,ik", [R, -compute_log(R)]),  # the entropy of R
        ("k", [(alpha - 1) * log_pi]),  # log p(pi)
        ("kj", [(a - 1) * log_on + (b - 1) * log_off]),  # log p(theta)
    ]
    is_large = R.size * X.shape[1] > 100_000
    total = np.zeros(())
    for indices, factors in terms:
        if set(per) <= set(indices):
            total = total + np.einsum(f"{indices}->{per}", *factors, optimize=is_large)
    return total


def variational_objective(model: ModelLike, X: Array, R: Array, pi: Array, theta: Array) -> float:
    """Return the Neal-Hinton bound for fully observed images, under the model's prior."""
    pi, theta = util.as_parameters(np.asarray(pi, float), np.asarray(theta, float))
    K, D = theta.shape
    X = util.as_probabilities("X", X, N=None, D=D).astype(float, copy=False)
    R = util.as_probabilities("R", R, N=len(X), K=K).astype(float, copy=False)
    alpha, a, b = prior = model.prior.a_mix, model.prior.a_pixels, model.prior.b_pixels
    constants = lgamma(K * alpha) - K * lgamma(alpha)  # the Dirichlet's, then the Betas'
    constants += K * D * (lgamma(a + b) - lgamma(a) - lgamma(b))
    case = Case(prior, pi, theta, X, R, np.broadcast_to(1, X.shape))
    return float(compute_bound(case) + constants)


# ---- Its maximum ----


def compute_gradient(case: Case, name: str) -> Array:
    """Return the bound's derivative with respect to each entry of "pi", "theta" or "R".

    This is the complex-step derivative, Im f(x + ih) / h, which loses no digits to subtraction.
    """
    stepped = replace(case, **{name: getattr(case, name) + 1e-30j})
    return compute_bound(stepped, per={"pi": "k", "theta": "kj", "R": "ik"}[name]).imag / 1e-30


def find_best_theta(case: Case) -> Array:
    """Bisect: the maximum is above a point where the gradient is positive, and below otherwise."""
    low, high = np.zeros(case.theta.shape), np.ones(case.theta.shape)
    for _ in range(32):
        middle = (low + high) / 2
        is_rising = compute_gradient(replace(case, theta=middle), "theta") > 0
        low, high = np.where(is_rising, middle, low), np.where(is_rising, high, middle)
    return (low + high) / 2


def find_best_pi(case: Case) -> Array:
    """pi must sum to 1, so at the maximum all its derivatives equal a Lagrange multiplier.

    Each derivative is inversely proportional to its entry, so scaling by it makes them equal.
    """
    scaled = case.pi * compute_gradient(case, "pi")
    return scaled / scaled.sum()


def find_best_partial_theta(case: Case) -> Array:
    """Each pixel's theta is that of a smaller dataset: the images in which it is observed."""
    theta = np.empty(case.theta.shape)
    for mask in set(map(tuple, case.M.T.tolist())):
        rows, columns = np.flatnonzero(mask), np.equal(case.M.T, mask).all(axis=1)
        smaller = replace(case, X=case.X[rows][:, columns], R=case.R[rows], theta=theta[:, columns])
        theta[:, columns] = find_best_theta(smaller)
    return theta


def compute_observed_log_joint(case: Case) -> Array:
    """Return log p(z = k, the observed pixels of image i): 1 more than the gradient at R = 1.

    An image with hidden pixels is a fully observed image in a smaller model, which lacks them.
    """
    table = np.empty(case.R.shape)
    for mask in set(map(tuple, case.M.tolist())):
        rows, columns = np.equal(case.M, mask).all(axis=1), np.flatnonzero(mask)
        X, theta, R = case.X[rows][:, columns], case.theta[:, columns], np.ones_like(case.R[rows])
        table[rows] = compute_gradient(replace(case, X=X, theta=theta, R=R), "R") + 1
    return table


@lru_cache(maxsize=1000)
def compute_expected_result(method: Method, case: Case) -> Array:
    """Return what `method` should return on `case`."""
    if method == Method.UPDATE_PI:
        return find_best_pi(case)
    if method == Method.UPDATE_THETA:
        return find_best_theta(case)
    if method == Method.UPDATE_THETA_PARTIAL:
        return find_best_partial_theta(case)
    observed = compute_observed_log_joint(case)
    if method == Method.COMPUTE_POSTERIOR:
        # Each derivative is observed - log R - 1, and along a row they are equal at the maximum.
        return softmax(observed, axis=1)
    # The means need no bound: a hidden pixel's is p(observed, that pixel on) / p(observed).
    observed_and_on = logsumexp(observed[:, :, None] + compute_log(case.theta), axis=1)
    return np.exp(observed_and_on - logsumexp(observed, axis=1, keepdims=True))


# ---- The checks: each prints its verdict, and returns whether it earns all its marks ----


def check_m_step(seed: int | None = None) -> bool:
    """Part 1: do update_pi and update_theta maximise the bound?"""
    methods = [Method.UPDATE_PI, Method.UPDATE_THETA]
    return console.check_methods(methods, compute_expected_result, seed)


def check_e_step(seed: int | None = None) -> bool:
    """Part 2: does compute_posterior maximise the bound?"""
    return console.check_methods([Method.COMPUTE_POSTERIOR], compute_expected_result, seed)


def check_predictive_means(seed: int | None = None) -> bool:
    """Part 2: does posterior_predictive_means give the mean of each hidden pixel?"""
    return console.check_methods([Method.PREDICTIVE_MEANS], compute_expected_result, seed)


def warn_about_failures(module: ModuleType, methods: list[Method]) -> None:
    """Print one line if any of `methods` in `module` fails its check."""
    console.warn_about_failures(module, methods, compute_expected_result)


if __name__ == "__main__":
    sys.exit(console.main(compute_expected_result))
