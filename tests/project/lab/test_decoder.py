import math

import numpy as np
import pytest

from hidden_variables.maths import decoder

from .helpers import assert_close, compute_results, create_rngs


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--pair --rho 0.6 --u 0.7", [0.9840098724, 2.486359122]),
        ("--b 0.02", [0.9995900579, 302.2536058]),
        ("--b 0.1", [0.7524691572, 160.8486657]),
        ("--b 0.26", [0.2463105451, 945.6133446]),
        ("--a 0.3 --correlation uniform", [1, 255.7464404]),
        ("--tuning cosine --b 0.2", [1, 166.1405699]),
    ],
)
def test_known_values(options, expected):
    actual = compute_results(f"decoder {options}")
    assert_close([actual["efficiency"], actual["information"]], expected)
    assert_close(actual["loss"], 1 - actual["efficiency"])


def decode_by_matrices(g, V):
    information = g @ np.linalg.solve(V, g)
    efficiency = (g @ g) ** 2 / (g @ V @ g * information)
    return [information, efficiency, 1 - efficiency, g.sum()]


@pytest.mark.parametrize("rng", create_rngs(25))
def test_the_fourier_route_agrees_with_the_matrices(rng):
    n, u = int(rng.integers(1, 30)), rng.uniform(-2, 2)
    rho, a, b = rng.uniform(-1 / n, 0.99), rng.uniform(0.03, 0.7), 10 ** rng.uniform(-2.5, 0.5)
    turns, positions = np.arange(-40, 41)[:, None], np.arange(n) / n
    x = positions - u + turns
    g = np.sum(x / a**2 * np.exp(-(x**2) / (2 * a**2)), axis=0)
    S = np.exp(-((positions - positions[:, None] + turns[:, None]) ** 2) / (2 * b**2)).sum(axis=0)
    for width, K in [(b, S / S[0, 0]), (None, np.ones((n, n)))]:
        V = (1 - rho) * np.eye(n) + rho * K
        assert_close(decoder.ring(n, rho, u, a, width), decode_by_matrices(g, V), atol=1e-11)
    V = np.array([[1, rho], [rho, 1]])
    assert_close(decoder.pair(rho, u), decode_by_matrices(np.array([-math.sin(u), math.cos(u)]), V))


def test_where_the_default_ring_loses_more_than_half():
    hundredths = np.arange(1, 61)
    curve = decoder.efficiency_by_width(decoder.ring_signal(100, 0.5, 0.1), 0.5, hundredths / 100)
    assert hundredths[curve < 0.5].tolist() == list(range(14, 39))
    assert hundredths[curve.argmin()] == 26


def test_efficiency_survives_when_g_underflows():
    two_neighbours = np.roll(np.eye(1, 10)[0], 4) - np.roll(np.eye(1, 10)[0], 2)
    expected = decoder.decode(
        decoder.Signal(two_neighbours, 1), decoder.ring_eigenvalues(10, 0.5, 0.1)
    )
    assert_close(decoder.ring(10, 0.5, 0.3, 1e-100, 0.1)[:2], [0, expected.efficiency])
    assert_close(decoder.ring(10, 0.5, 0.3, 1e100, 0.1)[:2], [0, 1])  # So wide a bump is a cosine.


def test_the_stimulus_wraps_round_the_ring():
    assert decoder.ring(7, 0.5, 1e9 + 0.25, 0.1, 0.1) == decoder.ring(7, 0.5, -0.75, 0.1, 0.1)


@pytest.mark.parametrize("a", [None, 0.05, 0.2])
def test_the_signal_is_the_slope_of_the_drawn_tuning_curves(a):
    d = np.arange(20) / 20 - 0.37
    slopes = (decoder.tuning_curve(d - 1e-6, a) - decoder.tuning_curve(d + 1e-6, a)) / 2e-6
    signal = decoder.ring_signal(20, 0.37, a)
    assert_close(slopes, signal.size * signal.shape, rtol=1e-4, atol=1e-6)
