"""What a least-squares decoder loses by ignoring the correlation between neurons.

Responses are N(r(u), V), and g = dr/du. In the eigenvectors of V the whole question is how g's
power is spread over V's eigenvalues. For a ring those eigenvectors are the Fourier modes.
"""

import math
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from .domain import LabError, check_count, check_positive, check_real
from .numerics import Array

MAX_NEURONS = 1_000_000
FLAT = 1e-6  # This near a peak or trough, rounding would decide the direction of g.
# A wrapped Gaussian is a sum over turns of the ring, and also a Fourier series. These few terms
# are exact to rounding if the first is used below the width WIDE and the second from there on.
WIDE = 0.4
TURNS = np.arange(-4.0, 5.0)[:, None]
HARMONICS = np.arange(1.0, 5.0)[:, None]


class Decoding(NamedTuple):
    information: float
    efficiency: float
    loss: float
    sum_g: float


class Signal(NamedTuple):
    """g = size * shape. Efficiency needs only the shape, which is there even if g underflows."""

    shape: Array
    size: float


def pair_tuning(u: Array) -> Array:
    """The two neurons' mean responses."""
    return np.array([np.cos(u), np.sin(u)])


def pair_signal(u: float) -> Array:
    check_real("u", u)
    return np.array([-math.sin(u), math.cos(u)])


def pair(rho: float, u: float) -> Decoding:
    """Two neurons with correlation rho: the smallest ring."""
    if not -1 < rho < 1:
        raise LabError(f"rho must be strictly between -1 and 1 for a pair, got {rho}", "rho")
    return decode(Signal(pair_signal(u), 1.0), np.array([1 + rho, 1 - rho]))


def ring(n: int, rho: float, u: float, a: float | None, b: float | None) -> Decoding:
    """Bumps of width a (None for cosine tuning), correlated over a width b (None for uniformly)."""
    return decode(ring_signal(n, u, a), ring_eigenvalues(n, rho, b))


def decode(signal: Signal, eigenvalues: Array) -> Decoding:
    """For a circulant V, given its eigenvalues in the order of the FFT's frequencies."""
    power = _power_spectrum(signal)
    excess = _excess_variance(power, eigenvalues)
    return Decoding(
        information=signal.size**2 * float(np.sum(power / eigenvalues)),
        efficiency=1 / (1 + excess),
        loss=excess / (1 + excess),
        sum_g=signal.size * math.fsum(signal.shape),
    )


def efficiency_by_width(signal: Signal, rho: float, widths: Array) -> Array:
    """The ring's efficiency at each width b; NaN where a negative rho is impossible."""
    power = _power_spectrum(signal)
    excess = np.full_like(widths, np.nan)
    for i, b in enumerate(widths):
        with suppress(LabError):
            excess[i] = _excess_variance(power, ring_eigenvalues(len(power), rho, b))
    return 1 / (1 + excess)


def offsets(n: int, u: float) -> Array:
    """j / n - u for each neuron j, the short way round the ring."""
    check_count("n", n, 1, MAX_NEURONS)
    check_real("u", u)
    # Take u as the exact decimal that was typed, so that neurons equally far from it stay so.
    position = n * (Fraction(str(u)) % 1)
    nearest = round(position)
    remainder = float(position - nearest)
    ahead = (np.arange(n) - nearest) % n  # Counted in neurons, one way round.
    short_way = np.where(ahead - remainder > n / 2, ahead - n, ahead)
    return (short_way - remainder) / n


def ring_signal(n: int, u: float, a: float | None) -> Signal:
    d = offsets(n, u)
    from_flat = np.minimum(np.abs(d), 0.5 - np.abs(d))  # Each neuron's peak is at 0, trough at 1/2.
    if from_flat.max() < FLAT:
        raise LabError(
            f"with n = {n} and u = {u}, every neuron is within {FLAT:g} of a peak or trough of its "
            "tuning curve, where g = 0 and there is nothing to decode; use n of 3 or more",
            "n",
        )
    sloping = from_flat > 0
    distance = np.abs(d[sloping])
    if a is None:
        slopes, log_size = np.sin(2 * np.pi * distance), math.log(2 * math.pi)
    else:
        slopes, log_size = _bump_slopes(distance, a)
    shape, largest = np.zeros(n), np.max(np.abs(slopes))
    shape[sloping] = np.sign(d[sloping]) * slopes / largest
    return Signal(shape, math.exp(log_size + math.log(largest)))


def kernel(d: Array, b: float | None) -> Array:
    """K at distances d, up to 1/2: a wrapped Gaussian of width b with K(0) = 1, or all ones."""
    if b is None:
        return np.ones_like(d)
    d = np.append(0.0, d)
    if b < WIDE:
        # Past 40 widths a term is 0 anyway, and its square might overflow.
        total = np.exp(-0.5 * np.minimum(np.abs(d + TURNS) / b, 40) ** 2).sum(axis=0)
    else:
        heights = np.exp(-2 * (np.pi * b * HARMONICS) ** 2)
        total = 1 + 2 * np.sum(heights * np.cos(2 * np.pi * HARMONICS * d), axis=0)
    return total[1:] / total[0]


def tuning_curve(d: Array, a: float | None) -> Array:
    """A neuron's mean response, over its peak, to a stimulus at distances d: a bump or a cosine."""
    return np.cos(2 * np.pi * d) if a is None else kernel(d - np.round(d), a)


def ring_eigenvalues(n: int, rho: float, b: float | None) -> Array:
    """Of V = (1 - rho) Identity + rho K."""
    check_real("rho", rho)
    if rho >= 1:
        raise LabError(f"rho must be below 1, or V is not positive definite, got {rho}", "rho")
    if b is None:
        spectrum = np.zeros(n)
        spectrum[0] = 1  # A constant has only the frequency 0.
    else:
        # The transform of a wrapped Gaussian is another. An FFT would bury its tail in rounding.
        check_positive("b", b)
        spectrum = kernel(np.fft.fftfreq(n), 1 / (2 * math.pi * b * n))
    of_K = spectrum / spectrum.mean()  # K's eigenvalues, whose mean is its diagonal entry, 1.
    # Two forms of the same number. Each avoids cancellation for its own sign of rho.
    eigenvalues = (1 - rho) + rho * of_K if rho > 0 else 1 + rho * (of_K - 1)
    if eigenvalues.min() <= 0:
        raise LabError(
            f"rho must be above {-1 / (of_K[0] - 1):.6g} for this ring, "
            f"or V is not positive definite, got {rho}",
            "rho",
        )
    return eigenvalues


def _power_spectrum(signal: Signal) -> Array:
    return np.abs(np.fft.fft(signal.shape)) ** 2 / len(signal.shape)


def _excess_variance(power: Array, eigenvalues: Array) -> float:
    """1 / efficiency - 1, as a sum of squares: it is 0 when g sees only one eigenvalue."""
    share = power / power.sum()
    mean = share @ eigenvalues
    return float(share @ ((eigenvalues - mean) ** 2 / eigenvalues) / mean)


def _bump_slopes(distance: Array, a: float) -> tuple[Array, float]:
    """g at these distances from the stimulus, over a common factor, and the log of that factor."""
    check_positive("a", a)
    if a < WIDE:
        x = distance + TURNS
        exponents = -0.5 * (x / a) ** 2
        top = float(exponents.max())
        return np.sum(x * np.exp(exponents - top), axis=0), top - 2 * math.log(a)
    decay = 2 * (math.pi * a) ** 2
    heights = HARMONICS * np.exp(-decay * (HARMONICS**2 - 1))
    slopes = np.sum(heights * np.sin(2 * np.pi * HARMONICS * distance), axis=0)
    return slopes, math.log(2 * a * (2 * math.pi) ** 1.5) - decay
