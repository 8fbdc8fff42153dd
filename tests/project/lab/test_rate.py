import math

import pytest
from scipy import integrate, stats

from hidden_variables.maths import rate

from .helpers import assert_close, compute_results, create_rngs


@pytest.mark.parametrize(
    ("theta", "expected"),
    [
        (0.5, [0.6567360470, 0.8328317916]),
        (1, [0.2660883276, 1.118209460]),
        (3, [0.0007760342806, 2.997834918]),
    ],
)
def test_known_values(theta, expected):
    actual = compute_results(f"rate --theta {theta}")
    assert_close([actual["rate"], actual["T_at_2"]], expected)
    assert_close(actual["measured_error_ratio"], actual["rate"], rtol=1e-5)
    assert compute_results(f"rate --theta {-theta}") == actual


def test_the_crawl_on_null_data():
    actual = compute_results("rate --null")
    assert_close(
        [actual[f"m_{t}"] for t in (10, 100, 1000)], [0.2240445326, 0.07092199959, 0.02237377031]
    )
    assert actual["steps_to_m_below_0.01"] == 5002
    assert_close([actual["rate"], actual["observed_information"]], [1, 0])
    assert_close(rate.null_law(1000), actual["m_1000"], rtol=2e-3)


@pytest.mark.parametrize("rng", create_rngs(10))
def test_the_rate_is_the_missing_information_and_the_slope_of_T(rng):
    theta, e = 10 ** rng.uniform(-3, 1), rng.uniform(0, 1)
    assert_close(rate.rate(theta), 1 - rate.observed_information(theta))
    assert_close(rate.step(theta, theta), theta)
    assert_close(rate.error_map(theta)(e), rate.step(theta + e, theta) - theta)
    assert_close(rate.error_map(theta)(1e-12) / 1e-12, rate.rate(theta), atol=0)


@pytest.mark.parametrize("theta", [4, 9, 16])
def test_a_tiny_rate_keeps_its_digits(theta):
    def compute_integrand(y):
        return (y / math.cosh(theta * y)) ** 2 * stats.norm.pdf(y, theta)

    assert_close(
        rate.rate(theta), integrate.quad(compute_integrand, -8, 8, points=[0], epsabs=0)[0], atol=0
    )


@pytest.mark.parametrize("theta", [0.07, 0.05, 0.02])
def test_the_integral_counts_the_steps_that_iteration_takes(theta):
    taken = rate.iterated_descent(theta, rate.FIRST_ERROR, rate.LAST_ERROR)
    assert rate.integrated_descent(theta).steps_needed == taken.steps_needed


def test_the_far_ends():
    assert_close(rate.observed_information(1e-30), 2e-60, atol=0)
    assert_close(float(rate.descent(0).steps_needed), (1e20 - 1e6) / 2)
    assert rate.descent(1e100).steps_needed == 1
