"""The interface to the student's mixture.py, for the two views that run it.

The assignment is imported only when a function here runs, so the other views work whatever state
it is in.
"""

from __future__ import annotations

import io
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .domain import LabError, StudentCodeError
from .numerics import Array

if TYPE_CHECKING:
    from mixture import Model

SIDE = 28
PASSED = "all four pass"


def require_passing_checks() -> None:
    """Run the checks of checking.py, and stop with their verdict unless all of them pass."""
    verdicts, all_pass = [], True
    with summarize_errors():
        import checking

        for check in (
            checking.check_m_step,
            checking.check_e_step,
            checking.check_predictive_means,
        ):
            with redirect_stdout(io.StringIO()) as printed:
                all_pass &= check()
            # A file that cannot be imported gets the same verdict from each check.
            if printed.getvalue() not in verdicts:
                verdicts.append(printed.getvalue())
    if not all_pass:
        verdict = "".join(verdicts).rstrip()
        raise StudentCodeError(
            f"this view runs your mixture.py, which must pass its checks first.\n{verdict}"
        )


@contextmanager
def summarize_errors() -> Iterator[None]:
    """Raise any exception in the student's code as one line, and send its stdout to stderr."""
    from util import InputError

    try:
        with redirect_stdout(sys.stderr):
            yield
    except LabError:
        raise
    except (InputError, FileNotFoundError) as error:
        raise StudentCodeError(str(error)) from None  # No line of mixture.py is at fault.
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename).name == "mixture.py"]
        location = f"mixture.py, line {lines[-1]}: " if lines else ""
        raise StudentCodeError(f"{location}{type(error).__name__}: {error}") from None


def read_test_images(count: int) -> Array:
    import mixture
    import util

    return util.read_mnist_images(mixture.TEST_IMAGES_FILE, count=count, binary=True)


def posterior(model: Model, X: Array, M: Array | None = None) -> Array:
    R = model.compute_posterior(X, M)
    return as_probabilities("compute_posterior", R, (len(X), len(model.params.pi)))


def complete(model: Model, X: Array, M: Array) -> Array:
    """The images, with the model's predictions in place of the hidden pixels."""
    means = np.where(M == 1, X, model.posterior_predictive_means(X, M))
    return as_probabilities("posterior_predictive_means", means, X.shape)


def as_probabilities(method: str, result: Array, shape: tuple[int, ...]) -> Array:
    """A method can pass the checks and still fail on MNIST. Stop while it is clear which did."""
    result = np.asarray(result, dtype=float)
    if result.shape != shape or not np.all((result >= 0) & (result <= 1 + 1e-9)):
        raise StudentCodeError(
            f"on these images, {method} did not return probabilities of shape {shape}"
        )
    return np.minimum(result, 1)
