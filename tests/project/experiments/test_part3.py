"""The outcomes that Part 3 asks about."""

import re

import numpy as np
import pytest

import mixture
import util
from experiments import outcomes, plotting
from mixture import Model, Params, Prior


@pytest.fixture
def figures(monkeypatch, few_images):
    """Return the list that collects each figure in place of its file."""
    figures = []
    monkeypatch.setattr(outcomes, "SAMPLE_COUNT", 1000)
    monkeypatch.setattr(plotting, "save_figure", lambda figure, path: figures.append(figure))
    return figures


def test_part3_shows_progress_and_evidence(figures, capsys):
    mixture.main(["part3", "--components", "12", "--steps", "3", "--seed", "4", "--start", "warm"])
    output = capsys.readouterr().out
    assert output.startswith("E-M with K = 12\n...\n\nE-M with K = 10\n...\n\n1. ")
    for K in 10, 12:
        model = mixture.train_with_em(K, 3, show=False, seed=4, start="warm")
        expected = [scores.log_p.mean() for scores in mixture.get_dataset(True).score_model(model)]
        actual = re.search(rf"E-M, K = {K} +(\S+) +(\S+)\n", output).groups()
        assert list(map(float, actual)) == pytest.approx(expected, abs=0.006)
    counts = [int(count) for count in re.findall(r"(?m)^   \d +\S+ +\S+ +(\d+)$", output)]
    assert len(counts) == 10 and sum(counts) == 1000
    (figure,) = figures
    panels = {axes.get_title(): axes for axes in figure.axes}
    assert [bar.get_height() for bar in panels["3. Digits among 1,000 samples"].patches] == counts
    assert "2. Components from E-M, K = 10" in panels
    grid = figure.axes[0].images[0].get_array()
    x, y = figure.axes[0].collections[0].get_offsets().astype(int).T
    assert len(x) >= 16 and (grid[y, x] == 1).all()


def test_each_dot_is_printed_before_the_next_step(few_images, monkeypatch, capsys):
    update_pi, outputs = Model.update_pi, []

    def record_output(model, R):
        if len(R) == len(few_images):
            outputs.append(capsys.readouterr().out)
        return update_pi(model, R)

    monkeypatch.setattr(Model, "update_pi", record_output)
    mixture.train_with_em(2, 3, show="dots")
    assert outputs == ["E-M with K = 2\n", ".", "."]


def test_clipped_theta_is_named_as_the_cause_of_no_zeros(figures, monkeypatch, capsys):
    update_theta = Model.update_theta
    monkeypatch.setattr(Model, "update_theta", lambda *a: update_theta(*a).clip(1e-9, 1 - 1e-9))
    mixture.print_part_3_outcomes(mixture.train_with_em(3, 1, show=False), num_steps=1)
    output = capsys.readouterr().out
    assert "zero to 0 of the 300" in output and "never gives exactly 0" in output


def test_marked_pixels_are_a_smallest_change_that_makes_an_image_possible():
    rng, counts = np.random.default_rng(0), set()
    images = np.array(list(np.ndindex(*[2] * 6)), float)
    for _ in range(30):
        theta, image = rng.choice([0, 0.5, 1], (3, 6)), rng.choice(images)
        model = Model(Prior.uniform_prior(), Params(np.full(3, 1 / 3), theta))
        possible = images[np.isfinite(model.log_likelihoods(images))]
        is_marked = outcomes.find_impossible_pixels(theta, image)
        assert np.where(is_marked, 1 - image, image).tolist() in possible.tolist()
        assert is_marked.sum() == (possible != image).sum(axis=1).min()
        counts.add(is_marked.sum())
    assert counts >= {0, 1, 2}


def test_count_by_digit_recovers_the_labels_of_noisy_images(few_images):
    labels = util.read_mnist_labels(mixture.TRAIN_LABELS_FILE)
    is_flipped = np.random.default_rng(0).random((100, 784)) < 0.01
    samples = np.abs(few_images[:100] - is_flipped)
    few_images[-1] = 0  # a blank image has no direction
    counts = outcomes.count_by_digit(samples, few_images, labels)
    assert counts.tolist() == np.bincount(labels[:100]).tolist()
