import numpy as np
import pytest

from hidden_variables.maths import information, rate

from .helpers import assert_close, compute_results, create_rngs


@pytest.mark.parametrize(
    ("options", "diagonal", "above", "eigenvalues"),
    [
        (
            "--w 0.35 --delta 2.5",
            [3.003696705, 0.2222550540, 0.4778379535],
            [-0.3567757491, -0.4348717499, -0.07517126127],
            [0.7920276428, 0.1544816040, 0],
        ),
        (
            "--w 0.5 --delta 1",
            [0.8162170625, 0.2860693798, 0.2860693798],
            [-0.3979728672, -0.3979728672, 0.1144374034],
            [0.9949321680, 0.6567360470, 0],
        ),
    ],
)
def test_known_values(options, diagonal, above, eigenvalues):
    actual = compute_results(f"information {options}")
    observed = np.array(actual["G_Y"])
    assert_close([*np.diag(observed), *observed[np.triu_indices(3, 1)]], diagonal + above)
    assert_close(actual["eigenvalues"], eigenvalues)


@pytest.mark.parametrize("w", [1e-100, 1e-12, 0.5, 1 - 1e-15])
@pytest.mark.parametrize("delta", [0, 1e-9, -10, 22, 1e100])
def test_the_identity_at_extremes(w, delta):
    assert information.decompose(w, delta).residual < 1e-12


def test_the_residual_notices_a_wrong_matrix():
    right = information.decompose(0.3, 2)
    assert right._replace(missing=1.001 * right.missing).residual > 1e-4


@pytest.mark.parametrize(("w", "delta"), [(0.35, 2.5), (0.8, -3), (0.2, 5)])
def test_running_em_contracts_by_the_largest_eigenvalue(w, delta):
    largest = information.decompose(w, delta).eigenvalues[0]
    assert_close(information.measured_contraction(w, delta), largest, rtol=1e-3)


def test_the_symmetric_mixture_has_the_rate_views_rate():
    assert_close(information.decompose(0.5, 3).eigenvalues[1], rate.rate(1.5))


def test_the_limits_of_separation():
    assert_close(information.decompose(0.3, 0).eigenvalues, [1, 1, 0])
    assert_close(information.decompose(0.3, 1e-12).observed[0, 0], 1e-24, atol=0)
    assert information.measured_contraction(0.3, 50) is None


@pytest.mark.parametrize("rng", create_rngs(10))
def test_the_identity_and_that_only_the_lossless_direction_moves_the_mean(rng):
    w, delta = rng.uniform(0.01, 0.99), rng.uniform(-8, 8)
    parts = information.decompose(w, delta)
    assert_close(parts.observed + parts.missing, parts.complete)
    for vector, eigenvalue, moves_the_mean in [
        (parts.slowest_direction, parts.eigenvalues[0], False),
        (information.lossless_direction(w, delta), 0, True),
    ]:
        assert_close(parts.missing @ vector, eigenvalue * parts.complete @ vector, atol=1e-10)
        assert_close(vector @ parts.complete @ vector, 1)
        shift = information.moved(w, delta, 1e-5 * vector).mean - (1 - w) * delta
        assert (abs(shift) > 1e-8) == moves_the_mean


@pytest.mark.parametrize(("w", "delta"), [(0.35, 80), (0.35, -1000), (1e-30, 2.5)])
def test_the_lossless_direction_where_rounding_hides_the_eigenvectors(w, delta):
    actual = compute_results(f"information --w {w} --delta {delta}")
    assert_close(actual["lossless_direction"], [-w * (1 - w) * delta, 1, 1], atol=0)


@pytest.mark.parametrize("rng", create_rngs(30))
def test_a_contraction_that_is_shown_is_the_rate(rng):
    w, delta = rng.uniform(0.01, 0.99), rng.uniform(0.5, 2.5)
    largest = information.decompose(w, delta).eigenvalues[0]
    if information.is_measurable(w, largest):
        assert_close(1 - information.measured_contraction(w, delta), 1 - largest, rtol=0.05)
    else:
        assert largest > 0.98
