import numpy as np
import pytest
from scipy import stats

import mixture
from hidden_variables.maths import digits

from .helpers import assert_close, compute_results

SMALL = "digits --components 4 --images 150 --steps 5"


@pytest.mark.parametrize("options", ["", "--seed 1", "--components 1", "--images 1"])
def test_the_parts_add_up_and_neither_is_negative(options):
    actual = compute_results(f"{SMALL} {options}")
    assert_close(
        np.add(actual["m_part_by_step"], actual["e_part_by_step"]),
        actual["gain_by_step"],
        atol=1e-9,
    )
    assert min(actual["m_part_by_step"] + actual["e_part_by_step"]) > -1e-9
    assert actual["total_gain"] > 1


def test_the_account_holds_under_an_uneven_prior():
    X = np.random.default_rng(0).integers(0, 2, (40, 6)).astype(float)
    model = mixture.Model.random_initialization(mixture.Prior(1.5, 3, 5), 3, 6)
    assert digits.train(model, X, 4).residual < 1e-12


def test_with_everything_hidden_only_pi_is_left():
    model, _, _, entropies = digits.study(4, 150, 5, 0)
    assert_close(entropies[-1], stats.entropy(model.params.pi))
    assert entropies[0].mean() < entropies[22].mean() < entropies[-1].mean()


def test_the_mask_hides_rows_from_the_bottom():
    assert digits.mask(np.zeros((1, 784)), 3).reshape(28, 28).mean(axis=1).tolist() == (
        25 * [1] + 3 * [0]
    )


def test_the_three_measures_are_separate_so_a_wrong_posterior_breaks_the_sum(monkeypatch):
    right = mixture.Model.compute_posterior
    monkeypatch.setattr(mixture.Model, "compute_posterior", lambda *a: 0.99 * right(*a) + 0.01 / 4)
    assert digits.study(4, 150, 5, 0).account.residual > 1e-3
