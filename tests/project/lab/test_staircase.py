import math

import numpy as np
import pytest

from hidden_variables.maths import staircase

from .helpers import assert_close, compute_results, create_rngs


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--y 1.8 --m0 0.3", [0.8873783400, 1.658264843, 1.794374115, 0.02022153692, 2.450221412]),
        ("--y 0.8 --m0 1", [0.5312294162, 0.3208963740, 0, 0.64, 1.501221412]),
    ],
)
def test_known_values(options, expected):
    actual = compute_results(f"staircase {options}")
    rest = [actual[key] for key in ("m_star", "slope_at_m_star", "free_energy_at_a_0.7_m0")]
    assert_close(actual["iterates"][1:3] + rest, expected)


@pytest.mark.parametrize("rng", create_rngs(10))
def test_each_half_step_minimises_F_and_together_they_make_a_step(rng):
    y, m = rng.uniform(-2, 2, 2)
    a = staircase.e_step(m, y)
    new_m, F = staircase.m_step(a, y), staircase.free_energy
    assert_close(F(a, m, y), -staircase.log_likelihood(m, y))
    assert F(a, m, y) <= F(np.linspace(0, 1, 999), m, y).min()
    assert F(a, new_m, y) <= F(a, np.linspace(-3, 3, 999), y).min()
    assert_close(staircase.iterates(y, m)[1], new_m)


@pytest.mark.parametrize("rng", create_rngs(5))
def test_the_fixed_point_is_where_the_iterates_end(rng):
    y = rng.choice([-1, 1]) * rng.uniform(1.1, 3)
    best = staircase.fixed_point(y)
    assert_close(staircase.iterates(y, 1e-30, steps=1000)[-1], best)
    assert_close(staircase.slope(best, y), y**2 - best**2)


@pytest.mark.parametrize("excess", [2**-52, 2**-40, 2**-32])
def test_the_maxima_branch_off_as_a_square_root(excess):
    assert staircase.fixed_point(1) == 0
    assert_close(staircase.fixed_point(1 + excess), math.sqrt(6 * excess), atol=0)


def test_tiny_and_huge_values_keep_full_precision():
    assert_close(staircase.iterates(2, 1e-300)[-1], 4**8 * 1e-300, atol=0)
    assert_close(
        compute_results("staircase --y 10")["slope_at_m_star"], 400 * math.exp(-200), atol=0
    )
    assert staircase.fixed_point(-1e100) == 1e100
