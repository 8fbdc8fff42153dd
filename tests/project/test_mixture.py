"""The model against independent routes: enumeration, scipy.stats and a numerical optimiser."""

import itertools

import numpy as np
import pytest
from scipy import optimize, special, stats

import mixture
from autograder.printed_values import REFERENCE_VALUES
from course.distribution.starter import replace_regions
from mixture import Model, Params, Prior
from tests.project.submissions import SOLUTION

SEEDS = range(6)


def create_random_model(rng, K=3, D=5):
    params = Params(rng.dirichlet(np.ones(K)), rng.uniform(0.05, 0.95, (K, D)))
    return Model(Prior(*rng.uniform(1.2, 5, 3)), params)


def compute_joint(params, X):
    return params.pi * stats.bernoulli.pmf(X[:, None], params.theta).prod(axis=2)


def compute_log_prior(prior, params):
    on_pi = stats.dirichlet.logpdf(params.pi, np.full(len(params.pi), prior.a_mix))
    return on_pi + stats.beta.logpdf(params.theta, prior.a_pixels, prior.b_pixels).sum()


@pytest.mark.parametrize("seed", SEEDS)
def test_inference_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    model = create_random_model(rng, K=seed + 1)
    images = np.array(list(itertools.product([0, 1], repeat=5)))
    table = compute_joint(model.params, images)
    assert model.log_likelihood(images) == pytest.approx(np.log(table.sum(axis=1)).sum())
    M = rng.permutation(images)  # every mask, the empty and the full one included
    R, P = model.compute_posterior(images, M), model.posterior_predictive_means(images, M)
    for x, m, r, p in zip(images, M, R, P, strict=True):
        agree = np.all((images == x) | (m == 0), axis=1)
        weights = table[agree] / table[agree].sum()
        assert r == pytest.approx(weights.sum(axis=0))
        assert p[m == 0] == pytest.approx((weights.sum(axis=1) @ images[agree])[m == 0])
    assert model.compute_posterior(images > 0, M > 0) == pytest.approx(R)
    assert model.compute_posterior(images) == pytest.approx(table / table.sum(1, keepdims=True))


@pytest.mark.parametrize("seed", range(3))
def test_m_step_matches_a_numerical_optimiser(seed):
    rng = np.random.default_rng(seed)
    model, X, R = (
        create_random_model(rng, 2, 3),
        rng.integers(2, size=(9, 3)),
        rng.dirichlet([1, 1], 9),
    )

    def build_params(v):
        return Params(special.softmax([0, v[0]]), special.expit(v[1:]).reshape(2, 3))

    def compute_loss(v):
        return -np.sum(R * np.log(compute_joint(build_params(v), X))) - compute_log_prior(
            model.prior, build_params(v)
        )

    best = build_params(optimize.minimize(compute_loss, np.zeros(7)).x)
    assert model.update_pi(R) == pytest.approx(best.pi, abs=1e-5)
    assert model.update_theta(X, R) == pytest.approx(best.theta, abs=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_em_never_lowers_the_map_objective(seed):
    rng = np.random.default_rng(seed)
    X, model = create_random_model(rng).sample(80, seed)[0], create_random_model(rng)
    objective = []
    for _ in range(25):
        objective += [
            np.log(compute_joint(model.params, X).sum(1)).sum()
            + compute_log_prior(model.prior, model.params)
        ]
        R = model.compute_posterior(X)
        model.params = Params(model.update_pi(R), model.update_theta(X, R))
    assert np.diff(objective).min() > -1e-8 and objective[-1] > objective[0] + 1


def test_reference_values(capsys):
    mixture.main(["part1"])
    mixture.main(["part2"])
    printed = dict(line.rsplit(" ", 1) for line in capsys.readouterr().out.splitlines())
    assert {label: float(text) for label, text in printed.items()} == pytest.approx(
        REFERENCE_VALUES, abs=1e-9
    )


def test_impossible_images_are_minus_infinity_and_the_rest_exact():
    params = Params(np.array([0.25, 0.75, 0]), np.array([[0, 1, 0.5], [0, 0.5, 1], [0.5] * 3]))
    images = np.array(list(itertools.product([0, 1], repeat=3)))
    with np.errstate(divide="ignore"):
        expected = np.log(compute_joint(params, images).sum(axis=1))
    model = Model(Prior.uniform_prior(), params)
    assert model.log_likelihoods(images) == pytest.approx(expected, abs=1e-12)
    assert model.log_likelihood(images) == -np.inf
    assert np.isfinite(model.compute_posterior(images)).all()
    assert np.isfinite(model.update_theta(images, np.eye(3)[[0, 1] * 4])).all()


@pytest.mark.parametrize("hidden_value", [np.nan, -1, np.inf, 255])
def test_hidden_pixel_may_hold_anything(hidden_value):
    rng = np.random.default_rng(0)
    model, X, M = create_random_model(rng), rng.random((6, 5)), rng.integers(2, size=(6, 5))
    for method in model.compute_posterior, model.posterior_predictive_means:
        assert method(np.where(M, X, hidden_value), M) == pytest.approx(method(X, M))
    with pytest.raises(ValueError, match=r"X must lie in \[0, 1\]"):
        model.compute_posterior(np.where(M, hidden_value, X), M)


@pytest.mark.parametrize("seed", SEEDS)
def test_partial_m_step_is_the_m_step_of_each_pixels_observed_images(seed):
    rng = np.random.default_rng(seed)
    model, X, R = create_random_model(rng), rng.random((9, 5)), rng.dirichlet([1, 1, 1], 9)
    M = rng.integers(2, size=X.shape)
    actual = model.update_theta_partial(np.where(M, X, np.nan), R, M)
    for j, rows in enumerate(M.T == 1):
        assert actual[:, j] == pytest.approx(model.update_theta(X[rows], R[rows])[:, j])


def test_masked_array_is_accepted_only_where_its_mask_is_hidden():
    rng = np.random.default_rng(0)
    model, X, M = create_random_model(rng), rng.random((6, 5)), rng.integers(2, size=(6, 5))
    masked = np.ma.masked_array(X, M == 0)
    assert model.compute_posterior(masked, M) == pytest.approx(model.compute_posterior(X, M))
    for method in model.compute_posterior, model.log_likelihood, model.log_joint:
        with pytest.raises(ValueError, match="X is a masked array"):
            method(masked)
    with pytest.raises(ValueError, match=r"X must lie in \[0, 1\]"):
        model.compute_posterior(masked, np.ones_like(M))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, int])
def test_mask_has_one_integer_dtype_by_every_route(load_code, dtype):
    body = "self.dtypes.add(M.dtype)\nlog_joint = self.log_joint(X)"
    module = load_code(replace_regions(SOLUTION, {"compute_posterior": body})).module
    model, X = module.Model.random_initialization(Prior(2, 2, 2), 2, 3), np.eye(3, dtype=dtype)
    model.dtypes = set()
    for M in None, X, X > 0, X.astype(np.uint8), X.tolist():
        model.compute_posterior(X, M)
    (mask_dtype,) = model.dtypes
    assert mask_dtype.kind == "i"


def test_samples_follow_the_model():
    model = create_random_model(np.random.default_rng(0), 3, 2)
    X, z = model.sample(40_000)
    for x in itertools.product([0, 1], repeat=2):
        counts = np.bincount(z[np.all(x == X, axis=1)], minlength=3)
        assert counts / len(X) == pytest.approx(
            compute_joint(model.params, np.array([x]))[0], abs=0.01
        )


MODEL, IMAGES = create_random_model(np.random.default_rng(0)), np.ones((4, 5))


@pytest.mark.parametrize(
    "action, message",
    [
        (lambda: Prior(2, 0.5, 2), "a_pixels"),
        (lambda: Prior(np.nan, 2, 2), "a_mix"),
        (lambda: Params(np.ones(2) / 2, np.ones((3, 4))), r"K=2.*\(3, 4\)"),
        (lambda: Params([1, 1], np.ones((2, 4))), "pi must sum to 1; got a sum of 2"),
        (lambda: MODEL.update_pi(np.full((4, 3), np.nan)), r"R must lie in \[0, 1\]"),
        (lambda: MODEL.update_theta(IMAGES, np.log(np.ones((4, 3)) / 3)), r"R must lie.*-1.09"),
        (lambda: MODEL.compute_posterior(IMAGES, 2 * IMAGES), "M must hold only 0 .* got 2"),
        (lambda: mixture.train_with_em(0), "num_components"),
        (lambda: mixture.train_with_em(5, 2.5), "num_steps"),
        (lambda: mixture.train_with_em(draw_every=0), "draw_every"),
        (lambda: mixture.train_with_em(start="hot"), "start"),
        (lambda: MODEL.sample(-1), "num_images"),
        (lambda: MODEL.log_likelihood(255 * IMAGES), r"\[0, 1\].*255"),
        (lambda: MODEL.compute_posterior(np.nan * IMAGES), r"\[0, 1\]"),
        (lambda: MODEL.compute_posterior(IMAGES[0]), r"D=5.*\(5,\)"),
        (lambda: MODEL.posterior_predictive_means(IMAGES, IMAGES[:3]), r"M .*N=4"),
        (lambda: MODEL.update_theta(IMAGES, np.ones((3, 3))), r"R .*N=4"),
        (lambda: MODEL.update_pi(np.ones((4, 2))), r"R .*K=3"),
    ],
)
def test_bad_arguments_are_named(action, message):
    with pytest.raises(ValueError, match=message):
        action()
