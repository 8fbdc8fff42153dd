import math

import numpy as np
import pytest
from scipy import stats

from hidden_variables.maths import coarsening

from .helpers import assert_close, compute_results, create_rngs


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--width 1", [0.9230848162, -1.0338617e-8, 1.710319950]),
        ("--width 3", [0.6391650496, -0.1299273936, 0.3592448179]),
        ("--cutoff 1", [0.9424220892, -0.1831839144, 1.387843955]),
        ("--sigma 2 --cutoff -1", [0.1520825131, -0.1376967304, 0.2184259302]),
    ],
)
def test_known_values(options, expected):
    actual = compute_results(f"coarsening --mu 0.3 {options}")
    assert_close(np.array(actual["g_T"])[np.triu_indices(2)], expected)
    assert_close(np.add(actual["g_T"], actual["loss"]), actual["g_X"])


@pytest.mark.parametrize("rng", create_rngs(15))
def test_kept_and_lost_add_up_at_every_scale(rng):
    sigma = 10 ** rng.uniform(-30, 30)
    mu, width, cut = sigma * np.array(
        [rng.normal(0, 9), 10 ** rng.uniform(-4, 3), rng.normal(0, 15)]
    )
    for result in (coarsening.group(mu, sigma, width), coarsening.censor(mu, sigma, cut)):
        assert result.residual < 1e-12
        assert np.linalg.eigvalsh([result.kept, result.lost]).min() > -1e-14


@pytest.mark.parametrize("width", [0.1, 0.24, 0.26, 2])
def test_grouping_keeps_the_information_of_the_bin_probabilities(width):
    edges = width * np.arange(-round(6.5 / width), round(7 / width) + 1)

    def compute_P(mu, sigma):
        return np.diff(stats.norm.cdf(edges, mu, sigma))

    e = 1e-4
    gradient = np.array(
        [
            compute_P(0.3 + e, 1) - compute_P(0.3 - e, 1),
            compute_P(0.3, 1 + e) - compute_P(0.3, 1 - e),
        ]
    ) / (2 * e)
    assert_close(
        coarsening.group(0.3, 1, width).kept, gradient / compute_P(0.3, 1) @ gradient.T, atol=1e-6
    )


def test_small_bins_approach_the_laws_from_below():
    ratios = [
        coarsening.group(0.3, 2, h).lost_fractions / coarsening.small_bin_laws(2, h)
        for h in (1, 0.1, 1e-3, 1e-40)
    ]
    assert np.all(np.diff(ratios, axis=0) > 0)
    assert_close(ratios[-1], 1)


def test_extreme_cells():
    assert_close(
        coarsening.group(0, 1, 1e100).kept, [[2 / math.pi, 0], [0, 0]]
    )  # Only the sign is left.
    assert_close(coarsening.group(2**50 + 0.25, 1, 4).kept, coarsening.group(0.25, 1, 4).kept)
    tail = stats.norm.pdf(15) ** 2 / stats.norm.sf(15)
    assert_close(coarsening.group(15, 1, 30).kept[0, 0], 2 * tail, atol=0)
    assert_close(coarsening.censor(0, 1, 1e100).lost_fractions, 0)
    assert_close(coarsening.censor(0, 1, -1e100).kept, 0)
