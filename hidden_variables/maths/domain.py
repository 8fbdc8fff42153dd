"""Checks that an input is one the lab can answer for."""

import numpy as np
from numpy.typing import ArrayLike

# The formulas square their inputs and divide by them, and floating point ends near 1e308.
LARGEST = 1e100
SMALLEST = 1e-100


class LabError(ValueError):
    """The lab cannot do what was asked. `parameter` names the input at fault, if it is known."""

    def __init__(self, message: str, parameter: str = "") -> None:
        super().__init__(message)
        self.parameter = parameter

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback, which would add nothing."""
        return [f"error: {self}"]


class StudentCodeError(LabError):
    """mixture.py failed its checks, or raised an exception."""


def check_real(name: str, values: ArrayLike) -> None:
    for value in np.ravel(values):
        if not np.isfinite(value):
            raise LabError(f"{name} must be finite, got {value}", name)
        if abs(float(value)) > LARGEST:
            raise LabError(f"{name} is limited to {LARGEST:g} in size, got {value}", name)


def check_positive(name: str, value: float) -> None:
    check_real(name, value)
    if value <= 0:
        raise LabError(f"{name} must be positive, got {value}", name)
    if value < SMALLEST:
        raise LabError(f"{name} is limited to {SMALLEST:g} and above, got {value}", name)


def check_weight(w: float) -> None:
    if not 0 < w < 1:
        raise LabError(f"the weight w must be strictly between 0 and 1, got {w}", "w")
    check_positive("w", w)


def check_count(name: str, value: int, min_value: int, max_value: int) -> None:
    if not min_value <= value <= max_value or value != int(value):
        expected = f"an integer from {min_value} to {max_value:,}"
        raise LabError(f"{name} must be {expected}, got {value:.15g}", name)


def check_seed(seed: int) -> None:
    check_count("seed", seed, 0, 2**32 - 1)
