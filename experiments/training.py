"""E-M steps on all the training images, through a model's own methods."""

import copy
import functools
import sys
from collections.abc import Callable
from typing import Any, Self

import numpy as np

import util
from experiments.dataset import Dataset
from experiments.invocation import (
    RUN_CHECKER,
    call_method,
    copy_model,
    require_probabilities,
    require_trainable,
)
from util import MIN_PROBABILITY, Array, InputError, Method, ModelLike

type Parameters = tuple[Array, Array]  # pi and theta

BLOCK_SIZE = 2000  # images in one call of compute_posterior, so that temporaries fit in the cache
ALL_ROWS = slice(None)


class Trainer:
    """Holds the training images. Every call gets whole images, and the model's own parameters.

    Single precision is twice as fast as double. If a method fails in it, as an exact assertion
    would, training continues in double. In a `with` statement, Ctrl-C ends the block quietly.
    """

    def __init__(self, dataset: Dataset, dtype: type = np.float32) -> None:
        self.dataset = dataset
        self.X = dataset.load_training_images(dtype)
        self.R = np.empty((0, 0))
        self.tried_methods: set[Method] = set()
        # Once it has freed a large array, Linux's malloc recycles smaller ones. Without this, a
        # method with several temporaries takes twice as long, in page faults.
        np.empty(30_000_000, np.uint8)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: type | None, *details: object) -> bool:
        del self.X, self.R
        if exception_type is KeyboardInterrupt:
            print("Interrupted: keeping what has been learned so far.", file=sys.stderr)
        return exception_type is KeyboardInterrupt

    def e_step(self, model: ModelLike, rows: slice = ALL_ROWS) -> Array:
        """Return R for the images `rows`. The next call overwrites it."""
        self.validate_model(model, {Method.COMPUTE_POSTERIOR})
        return self.run_with_fallback(lambda: self.compute_responsibilities(model, self.X[rows]))

    def m_step(self, model: ModelLike, R: Array, rows: slice = ALL_ROWS) -> Parameters:
        """Return pi and theta for the images `rows`, which get their share of the prior."""
        self.validate_model(model, {Method.UPDATE_PI, Method.UPDATE_THETA})
        if len(R) != len(self.X[rows]):
            raise InputError(f"expected a label for each of {len(self.X):,} images; got {len(R):,}")
        return self.run_with_fallback(
            lambda: compute_parameters(model, self.X[rows], R, len(R) / len(self.X))
        )

    def initialize_parameters(self, model: ModelLike, start: str, seed: int) -> Parameters:
        """Return the model's own parameters if `start` is "flat", or those of the warm start.

        The warm start takes annealed steps on growing batches, from images chosen at random.
        """
        if start not in ("flat", "warm"):
            raise InputError(f'start must be "flat" or "warm"; got {start!r}')
        self.validate_model(
            model, {Method.COMPUTE_POSTERIOR, Method.UPDATE_PI, Method.UPDATE_THETA}
        )
        pi, theta = model.params.pi, model.params.theta
        if start == "flat":
            return pi, theta
        rng, N, K = util.create_generator(seed), len(self.X), len(pi)
        theta = (self.X[rng.choice(N, K, replace=K > N)] + self.X[::30].mean(axis=0)) / 2
        batch_sizes, powers = np.geomspace(1500, 8000, 30), np.linspace(0.1, 0.35, 30)
        for batch_size, power in zip(batch_sizes, powers.tolist(), strict=True):
            stride = max(1, int(N / batch_size))
            rows = slice(rng.integers(stride), None, stride)
            current = copy_model(model, pi, theta)
            # A power below 1 softens R, so that images can move between components. It would
            # also magnify the floor under R, which would blur them all, so that is subtracted.
            floor = MIN_PROBABILITY**power
            R = np.maximum(self.e_step(current, rows) ** power - floor, floor / 1000)
            pi, theta = self.m_step(current, apply_sinkhorn_scaling(R), rows)
        return pi, theta

    def validate_model(self, model: ModelLike, methods: set[Method]) -> None:
        """Raise InputError if the images do not fit `model`, or one of `methods` cannot train."""
        actual, expected = self.X.shape[1], model.params.theta.shape[1]
        if actual != expected:
            raise InputError(f"the images have {actual} pixels; expected {expected}")
        require_trainable(model, sorted(methods - self.tried_methods), self.X)
        self.tried_methods |= methods

    def run_with_fallback[Result](self, step: Callable[[], Result]) -> Result:
        """Return `step()`. If it fails in single precision, change to double and call it again."""
        try:
            return step()
        except InputError:
            if self.X.dtype == np.float64:
                raise
        self.X = self.R = np.empty((0, 0))  # frees them before the larger copies are made
        self.X = self.dataset.load_training_images(np.float64)
        return step()

    def compute_responsibilities(self, model: ModelLike, X: Array, M: Array | None = None) -> Array:
        pi = np.maximum(model.params.pi, MIN_PROBABILITY).astype(X.dtype)
        # log(theta) and log(1 - theta) stay finite, even if the method takes them itself.
        max_theta = 1 - np.finfo(X.dtype).eps
        theta = np.clip(model.params.theta.astype(X.dtype), MIN_PROBABILITY, max_theta)
        model, method = copy_model(model, pi, theta), Method.COMPUTE_POSTERIOR
        cache_logs(model.params)
        if self.R.shape != (len(self.X), len(pi)):
            self.R = np.empty((len(self.X), len(pi)), X.dtype)
        R = self.R[: len(X)]
        for rows in util.blocks(len(X), BLOCK_SIZE):
            arrays = [X[rows]] if M is None else [X[rows], M[rows]]
            block = require_probabilities(
                method, call_method(model, method, R[rows].shape, *arrays)
            )
            np.maximum(block, MIN_PROBABILITY, out=R[rows])  # so that no component is quite empty
        return R


def cache_logs(params: Any) -> None:
    """Make `params.logs()` compute its logs once, and not again for each block of images."""
    compute_logs = functools.cache(copy.copy(params).logs)  # the copy avoids a reference cycle
    params.logs = lambda: tuple(array.copy() for array in compute_logs())


def compute_parameters(
    model: ModelLike, X: Array, R: Array, prior_weight: float, M: Array | None = None
) -> Parameters:
    """Call the M-step's methods in X's precision. Return doubles, with rounding removed."""
    if R.dtype != X.dtype:
        R = (R / R.sum(axis=1, keepdims=True, dtype=np.float64)).astype(X.dtype, copy=False)
    old_pi, old_theta = model.params.pi, model.params.theta
    model = copy_model(model, old_pi.copy(), old_theta.copy(), prior_weight)
    pi = call_method(model, Method.UPDATE_PI, old_pi.shape, R).astype(np.float64)
    method = Method.UPDATE_THETA if M is None else Method.UPDATE_THETA_PARTIAL
    arrays = [X, R] if M is None else [X, R, M]
    theta = call_method(model, method, old_theta.shape, *arrays).astype(np.float64)
    if model.prior.a_pixels + model.prior.b_pixels < 2.01:
        # With next to no images and no prior, theta is 0 / 0 after rounding. Keep the old value.
        theta = np.where(R.sum(axis=0)[:, None] < 0.01, old_theta, theta)
    pi = require_probabilities(Method.UPDATE_PI, pi).clip(0, 1)
    theta = require_probabilities(method, theta).clip(0, 1)
    if abs(pi.sum() - 1) > 0.001 + 2e-6 * len(pi):  # the checker allows each entry 2e-6
        raise InputError(f"update_pi returned a sum of {pi.sum():g}; expected 1. {RUN_CHECKER}")
    return pi / pi.sum(), theta


def apply_sinkhorn_scaling(R: Array) -> Array:
    """Scale R in place: rows sum to 1 and columns to about the same, so no component dies."""
    row_scales = np.ones(len(R), R.dtype)
    for _ in range(3):
        column_scales = 1 / (row_scales @ R)
        row_scales = 1 / (R @ column_scales)
    R *= column_scales
    R *= row_scales[:, None]
    return R
