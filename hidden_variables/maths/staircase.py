"""E-M on one observation y, under the model N(-m, 1) / 2 + N(m, 1) / 2.

The hidden variable's distribution is a single number, a, the responsibility of +m. So all of
F(a, m) fits on a page.
"""

import math

import numpy as np

from .domain import check_real
from .numerics import Array, entr, expit, log_phi


def free_energy(a: Array | float, m: Array | float, y: float) -> Array:
    entropy = entr(a) + entr(1 - a)
    return math.log(2) - a * log_phi(y - m) - (1 - a) * log_phi(y + m) - entropy


def log_likelihood(m: Array | float, y: float) -> Array:
    return np.logaddexp(log_phi(y - m), log_phi(y + m)) - math.log(2)


def e_step(m: Array | float, y: float) -> Array:
    """The a that minimises F at this m."""
    return expit(2 * m * y)


def m_step(a: Array, y: float) -> Array:
    """The m that minimises F at this a."""
    return (2 * a - 1) * y


def contours(levels: Array, a: Array, y: float) -> Array:
    """For each level, two rows of the m at which F(a, m) has that value, or NaN.

    F is its minimum over m, plus half the squared distance from the M-step's m.
    """
    excess = np.tile(levels, 2)[:, None] - free_energy(a, m_step(a, y), y)
    # The two rows are joined at the first a past the tip of a contour.
    padded = np.pad(excess > 0, ((0, 0), (1, 1)))
    offsets = np.where(padded[:, :-2] | padded[:, 2:], np.sqrt(2 * np.maximum(excess, 0)), np.nan)
    return m_step(a, y) + np.repeat([-1, 1], len(levels))[:, None] * offsets


def iterates(y: float, m0: float, steps: int = 8) -> Array:
    """m0 and the values that follow it."""
    check_real("y", y)
    check_real("m0", m0)
    m = [m0]
    for _ in range(steps):
        # Both half-steps at once: taken apart, 2a - 1 would round a tiny m to 0.
        m.append(y * math.tanh(m[-1] * y))
    return np.array(m, dtype=float)


def slope(m: float, y: float) -> float:
    """The derivative of a whole step, y^2 sech^2(my)."""
    return float(4 * y * y * e_step(m, y) * e_step(-m, y))


def fixed_point(y: float) -> float:
    """m* >= 0, where the likelihood is greatest."""
    check_real("y", y)
    y = abs(y)
    if y <= 1:
        return 0.0
    # With x = my, a fixed point other than 0 solves x coth(x) - 1 = y^2 - 1.
    excess = (y - 1) * (y + 1)
    low, high = excess / 2, 2 * y * y
    while low < (root := (low + high) / 2) < high:  # Bisect until the two are adjacent floats.
        low, high = (root, high) if _x_coth_x_minus_1(root) < excess else (low, root)
    return y * math.tanh(root)


def _x_coth_x_minus_1(x: float) -> float:
    if x < 0.02:  # The subtraction would cancel, and the series is exact to rounding.
        return x**2 / 3 - x**4 / 45 + 2 * x**6 / 945 - x**8 / 4725
    return x / math.tanh(x) - 1
