import numpy as np
import pytest
from scipy import optimize, stats

from hidden_variables.maths import misspecified

from .helpers import assert_close, compute_results, create_rngs

ROUTES = ["efficiency_geometry", "efficiency_correlation", "efficiency_sandwich"]
KEYS = ["kappa", "efficiency", "example_estimate", "exact_corrected_mean", "exact_n_variance"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--model mean", [1, 1 / 3, 1.1, 1, 1]),
        ("--model scale", [1.414213562, 8 / 9, 1.581138830, 0.9999531241, 0.3749980445]),
        ("--c 1.5", [0.8685170918, 0.9964865003, 0.9753881426, 0.9999447293, 0.3345019654]),
        ("--c 0.3", [1.406514819, 0.9531636863, 1.586380755, 0.9999489694, 0.3497239871]),
    ],
)
def test_known_values_and_the_simulation(options, expected):
    actual = compute_results(f"misspecified {options} --simulate")
    assert_close([actual[key] for key in KEYS + ROUTES], expected + 3 * [expected[1]])
    for key, exact in zip(("corrected_mean", "n_variance"), expected[3:], strict=True):
        assert abs(actual[f"simulated_{key}"] - exact) < 4 * actual[f"simulated_{key}_error"]
    assert_close(actual["simulated_n_variance_error"], 0.0045 * expected[4], rtol=0.02)


@pytest.mark.parametrize("c", [1e-100, 1e100, *10 ** np.random.default_rng(0).uniform(-6, 6, 8)])
def test_three_routes_agree_for_any_c(c):
    actual = compute_results(f"misspecified --c {c}")
    assert_close([actual[key] for key in ROUTES], actual["efficiency"])


@pytest.mark.parametrize("rng", create_rngs(4))
def test_estimates_maximise_the_likelihood_and_scores_are_its_derivatives(rng):
    x, c = rng.normal(rng.uniform(0.5, 2), 1, 50), rng.uniform(0.2, 5)
    for model, data, log_density in [
        (misspecified.MeanModel(), x, lambda x, v: stats.norm.logpdf(x, v)),
        (misspecified.ScaleModel(), x, lambda x, v: stats.norm.logpdf(x, 0, v)),
        *(
            (misspecified.CurvedModel(c), data, lambda x, v: stats.norm.logpdf(x, v, c**0.5 * v))
            for data in (x, -x)
        ),
    ]:
        best = optimize.fminbound(lambda v, f=log_density, x=data: -f(x, v).sum(), 0.01, 30)
        point = np.array([data.mean(), np.mean(data**2)])
        v = float(model.estimate(*point))
        assert_close(v, best, atol=1e-4)
        assert_close(model.estimate(*point + 0.1 * model.leaf_direction(v)), v)
        assert_close(model.estimate(*model.curve(v)), v)
        below, at, above = (log_density(data, v + e) for e in (-1e-4, 0, 1e-4))
        slopes = [(above - below) / 2e-4, (above - 2 * at + below) / 1e-8]
        assert_close(model.score(data, v), slopes, rtol=1e-5, atol=1e-5)


def test_readouts_at_another_u_match_samples_drawn_in_full():
    actual = compute_results("misspecified --u 30 --c 0.5 --simulate")
    x = np.random.default_rng(0).normal(30, 30, (1000, misspecified.N))
    v = misspecified.CurvedModel(0.5).estimate(x.mean(axis=1), np.mean(x**2, axis=1))
    assert_close([actual["v_star"], actual["simulated_mean"]], v.mean(), rtol=2e-3)
    variances = [actual[f"{kind}_n_variance"] for kind in ("asymptotic", "exact", "simulated")]
    assert_close(variances, misspecified.N * np.var(v / actual["kappa"]), rtol=0.15)


def test_the_drawn_coordinates_make_the_fisher_metric_euclidean():
    to_euclidean = misspecified.TO_EUCLIDEAN
    assert_close(
        to_euclidean @ [[1, 2], [2, 6]] @ to_euclidean.T, np.eye(2)
    )  # the covariance of (x, x^2)
    assert_close(to_euclidean @ [1, 4], [3**0.5, 0])  # the true curve's tangent
    cloud = misspecified.standardised(misspecified.sample_points(20_000))
    assert_close([*cloud.mean(axis=1), *np.cov(cloud).ravel()], [0, 0, 1, 0, 0, 1], atol=0.04)


@pytest.mark.parametrize(
    ("options", "degrees", "consistent"),
    [("--c 1", 90, "yes"), ("--c 1.5", 86.6, "no"), ("--model mean", 35.26, "yes")],
)
def test_the_angle_and_consistency(options, degrees, consistent):
    actual = compute_results(f"misspecified {options}")
    assert_close(actual["fisher_angle"], degrees, atol=0.01)
    assert actual["consistent"] == consistent
