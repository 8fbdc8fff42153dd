"""Call a student's method for an experiment, and stop with a clear error if it cannot train."""

import copy
import sys
import time
import traceback
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

import util
from util import Array, InputError, Method, ModelLike

RUN_CHECKER = "Run `python checking.py` for a hint."
MAX_PROJECTED_BYTES = 4e9
TRIAL_IMAGE_COUNT = 8


def copy_model(model: ModelLike, pi: Array, theta: Array, prior_weight: float = 1) -> ModelLike:
    """Return a copy of `model` with these parameters, which does not validate its arguments.

    The prior counts for `prior_weight` of its pseudo-counts. Its parameters are NumPy doubles, so
    that `count + a - 1` is in double precision even if the count is not.
    """
    result: Any = copy.copy(model)
    result.prior, result.params = copy.copy(model.prior), copy.copy(model.params)
    for name, value in vars(model.prior).items():
        setattr(result.prior, name, np.float64(1 + (value - 1) * prior_weight))
    result.params.pi, result.params.theta = pi, theta
    result.skips_validation = True  # validating X would take a fifth of a step
    return result


def call_method(model: ModelLike, method: Method, shape: tuple[int, ...], *arrays: Array) -> Array:
    """Return the method's result on `arrays`. Raise InputError unless it is an array of `shape`."""
    try:
        with np.errstate(divide="ignore", invalid="ignore", under="ignore"):
            result = getattr(model, method)(*arrays)
    except NotImplementedError:
        raise
    except MemoryError as error:  # not an InputError, as double precision would need even more
        raise MemoryError(describe_exception(error, method)) from error
    except Exception as error:
        raise InputError(describe_exception(error, method)) from error
    return require_shape(method, result, shape)


def describe_exception(error: Exception, method: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    location = "".join([f" at line {f.lineno}" for f in frames if f.name == method][-1:])
    cause = traceback.format_exception_only(error)[0].strip()
    return f"{method} raised an exception{location}: {cause}\n{RUN_CHECKER}"


def require_shape(method: Method, result: object, shape: tuple[int, ...]) -> Array:
    """Return `result` as an array. Raise InputError if it is None or its shape is not `shape`.

    As in the autograder, it may lack an axis of length 1.
    """
    if result is None:
        raise InputError(f"{method} returned None. {RUN_CHECKER}")
    array = np.asarray(result)
    if array.shape not in (shape, tuple(size for size in shape if size != 1)):
        raise InputError(f"{method} returned shape {array.shape}; expected {shape}. {RUN_CHECKER}")
    return array.reshape(shape)


def require_probabilities(method: Method, result: Array) -> Array:
    """Return `result`. Raise InputError if it leaves [0, 1] by more than rounding explains."""
    low, high = result.min(), result.max()
    if not (low >= -1e-5 and high <= 1.001):
        raise InputError(
            f"{method} returned values from {low:g} to {high:g}; expected probabilities. "
            f"{RUN_CHECKER}"
        )
    return result


def require_trainable(model: ModelLike, methods: Iterable[Method], X: Array) -> None:
    """Try `methods` on the first rows of X. Raise InputError if all of X would exhaust memory.

    A slow method gets a warning. One that raises an exception is left for training to report.
    """
    for method in methods:
        total_bytes = 0.0
        with suppress(InputError):
            total_bytes = len(X) * estimate_bytes_per_image(model, method, X)
        # A few arrays of shape (N, D) are normal, however many images there are.
        if total_bytes > max(MAX_PROJECTED_BYTES, 10 * 8 * X.size):
            raise InputError(
                f"{method} builds an array as large as N x K x D, which here needs about "
                f"{total_bytes / 1e9:.0f} GB, so it cannot train. Do the sum with a matrix "
                "product (@), which needs no such array."
            )


def estimate_bytes_per_image(model: ModelLike, method: Method, X: Array) -> float:
    """Return how fast the method's peak memory grows with N, and warn if the method is slow."""
    count = TRIAL_IMAGE_COUNT
    measure_trial(model, method, X[:2])  # the first call may import modules
    started = time.thread_time()
    smaller_peak = measure_trial(model, method, X[:count])
    if time.thread_time() - started > 0.03 + 2e-7 * model.params.theta.size:
        print(
            f"{method} is slow even on {count} images, so this may take minutes or hours; "
            "Ctrl-C stops it. If it loops in Python, use whole-array operations.",
            file=sys.stderr,
            flush=True,
        )
    return (measure_trial(model, method, X[: 2 * count]) - smaller_peak) / count


def measure_trial(model: ModelLike, method: Method, X: Array) -> int:
    """Return the peak memory of one call of `method` on the images X."""
    pi, theta = model.params.pi, model.params.theta
    X, R = X.astype(np.float64), np.tile(pi, (len(X), 1))
    shape, arrays = {
        Method.UPDATE_PI: (pi.shape, [R]),
        Method.UPDATE_THETA: (theta.shape, [X, R]),
        Method.COMPUTE_POSTERIOR: (R.shape, [X]),
        Method.UPDATE_THETA_PARTIAL: (theta.shape, [X, R, util.create_full_mask(X)]),
    }[method]
    trial_model = copy_model(model, pi.copy(), theta.copy())
    return util.measure_peak_memory(
        lambda *copies: call_method(trial_model, method, shape, *copies), *arrays
    )
