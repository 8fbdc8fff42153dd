from decimal import Decimal, localcontext
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

from hidden_variables.maths import em

from .helpers import assert_close, compute_results, create_rngs

Y = [-2, -1, -0.5, 0.5, 1, 2, 3]
EXAMPLE = "em --y -2 -1 -0.5 0.5 1 2 3 --start 0.5 -0.5 0.5"


def get_xi(actual):
    return [actual["w"], actual["mu1"], actual["mu2"]]


def test_known_values():
    start, one, limit = (compute_results(f"{EXAMPLE} --steps {n}") for n in (0, 1, 200))
    assert_close([start["free_energy"], start["s_squared"]], [2.147497040, 2.602040816])
    assert_close(get_xi(one), [0.4353465533, -0.6449663626, 1.256266681])
    assert_close([one["m_part"], one["e_part"]], [0.1744317950, 0.07227770247])
    assert_close(get_xi(limit), [0.5355574511, -0.7653241277, 1.805274882])
    assert_close(limit["total_log_likelihood"], 7 * -1.845146778)


@pytest.mark.parametrize("rng", create_rngs(10))
def test_the_parts_are_the_drops_in_F_and_add_up_to_the_gain(rng):
    y = rng.normal(rng.normal(0, 5), 3, rng.integers(1, 40))
    steps = em.Run(y, (rng.uniform(0.01, 0.99), *rng.normal(0, 4, 2))).steps(5)
    for old, new in pairwise(steps):
        w, mu1, mu2 = new.mixture.xi
        density = w * stats.norm.pdf(y, mu1) + (1 - w) * stats.norm.pdf(y, mu2)
        assert_close([new.L, -new.F], [np.log(density).mean()] * 2)
        assert_close([new.m_part, new.e_part], [old.F - new.F_halfway, new.F_halfway - new.F])
        assert_close([new.m_part + new.e_part, new.residual], [new.gain, 0])
        assert min(new.m_part, new.e_part) >= 0


@pytest.mark.parametrize("w", [0.5, 0.3, 1e-9])
def test_equal_means_stay_on_the_saddle_at_any_weight(w):
    y = em.load_data()
    last = em.Run(y, (w, y.mean(), y.mean())).steps(150)[-1].mixture
    assert last.mu1 == last.mu2
    assert_close(last.xi, [w, y.mean(), y.mean()], atol=0)


@pytest.mark.parametrize("y", [0.5, 1, 2])
def test_near_the_saddle_a_step_multiplies_the_gap_by_the_variance(y):
    command = f"em --y {-y} 0 {y} --steps 2 --start 0.3"
    actual = compute_results(f"{command} 1e-7 -1e-7")
    assert_close([actual["gap_growth"], actual["s_squared"]], 2 * y**2 / 3, rtol=1e-5)
    assert compute_results(f"{command} 0 0")["gap_growth"] is None


def run_textbook_em(y, start, steps):
    """With no logarithms, in decimals that neither round nor underflow."""
    with localcontext() as context:
        context.prec, context.Emin = 60, -(10**17)
        y = np.array([Decimal(float(value)) for value in y])
        w = np.array([[Decimal(start[0])], [1 - Decimal(start[0])]])
        mu = np.array([[Decimal(start[1])], [Decimal(start[2])]])
        for _ in range(steps):
            joint = w * np.exp(-((y - mu) ** 2) / 2)
            R = joint / joint.sum(axis=0)
            counts = R.sum(axis=1, keepdims=True)
            w, mu = counts / len(y), (R * y).sum(axis=1, keepdims=True) / counts
        return [float(w[0, 0]), float(mu[0, 0]), float(mu[1, 0])]


@pytest.mark.parametrize(
    ("y", "start"),
    [
        ([4], (0.5, -0.5, 0.5)),
        (Y, (0.5, 100, 0)),
        (Y, (0.5, 0, 1e6)),
        (Y, (1e-100, 1, 2)),
        ([-1e6, -1e6 + 1, 1e6], (0.5, -0.5, 0.5)),
        (np.add(Y, 1e12), (0.3, 1e12, 1e12 + 1)),
    ],
)
def test_extreme_inputs_agree_with_exact_arithmetic(y, start):
    assert_close(
        em.Run(y, start).steps(4)[-1].mixture.xi, run_textbook_em(y, start, 4), 1e-11, atol=0
    )


@pytest.mark.parametrize("start", [(0.5, 1e-20, -1e-20), (0.2, 0.4, 0.4 + 1e-15)])
def test_the_escape_from_the_saddle_is_not_decided_by_rounding(start):
    steps = em.Run(Y, start).steps(50)
    for count in (35, 50):
        assert_close(steps[count].mixture.xi, run_textbook_em(Y, start, count), 1e-11)
    assert abs(steps[-1].mixture.gap) > 1


def test_huge_equal_data_are_fitted_exactly():
    assert_close(
        compute_results("em --y 1e99 1e99 1e99 --steps 2")["mean_log_likelihood"],
        stats.norm.logpdf(0),
    )


@pytest.mark.parametrize("rng", create_rngs(5))
def test_the_path_holds_the_moments_of_the_points_on_M_and_D(rng):
    y = rng.normal(1, 2, 30)
    run = em.Run(y, (rng.uniform(0.1, 0.9), *rng.normal(0, 2, 2)))
    path = run.path(3)
    for step, on_M, on_D in zip(run.steps(3), path[0::2], path[1::2], strict=True):
        w, mu1, mu2 = step.mixture.xi
        mean_square = w * (mu1**2 + 1) + (1 - w) * (mu2**2 + 1)
        assert_close(on_M, [(w * (1 - w)) ** 0.5 * (mu1 - mu2), mean_square - step.mixture.mean**2])
        R = np.exp(em.e_step(y, step.mixture).log_R)
        first, second = R @ y / R.sum(axis=1)
        assert_close(on_D, [R.mean(axis=1).prod() ** 0.5 * (first - second), y.var()])


def test_the_minimum_of_F_is_the_known_limit_even_from_the_saddle():
    actual = compute_results("em --y -2 -1 -0.5 0.5 1 2 3 --start 0.5 0 0")
    assert_close(actual["min_free_energy"], 1.845146778)


@pytest.mark.parametrize("rng", create_rngs(12))
def test_no_run_ends_below_the_minimum_of_F(rng):
    y = rng.normal(rng.choice(rng.normal(0, 4, 3), rng.integers(2, 80)))
    _, profile = em.find_profile(y)
    limits = [em.Run(y, (0.5, *rng.choice(y, 2))).steps(60)[-1].F for _ in range(5)]
    assert profile.min() < min(limits) + 1e-6
