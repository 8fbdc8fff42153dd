from itertools import pairwise

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

import mixture
import util
from hidden_variables.maths import draw, student
from hidden_variables.views.controls import PixelEdits
from hidden_variables.views.draw import build_pad

from .helpers import assert_close, create_rngs, parse_command, send_request


def build_arc(x, y, across, up, first, last):
    angles = np.radians(np.linspace(first, last, 12))
    return list(zip(x + across * np.cos(angles), y - up * np.sin(angles), strict=True))


# Synthetic handwriting: each digit's strokes, in the pad's coordinates.
DIGITS = [
    [build_arc(14, 14, 6, 8.5, 80, 440)],
    [[(15, 5), (13, 23)]],
    [[*build_arc(14, 10, 5, 4, 165, -40), (9, 21), (21, 21)]],
    [build_arc(13, 9.5, 5, 4, 150, -90) + build_arc(13, 18, 6, 4.5, 90, -150)],
    [[(10, 6), (8, 15), (20, 14)], [(18, 6), (16, 23)]],
    [[(20, 6), (11, 7), (10, 13), *build_arc(13, 17, 5.5, 5, 115, -150)]],
    [[(17, 5), (12, 9), (10, 15), *build_arc(14, 17.5, 4.5, 4, 170, 520)]],
    [[(8, 7), (20, 7), (12, 23)]],
    [build_arc(14, 9.5, 4, 4, -90, 270), build_arc(13.5, 18, 4.5, 4.5, 90, 450)],
    [[*build_arc(13.5, 10, 4.5, 4, 0, 360), (17, 17), (15, 23)]],
]


def draw_strokes(strokes):
    x = np.zeros(784)
    for points in strokes:
        for start, end in pairwise(points):
            x[draw.stroke(start, end, draw.PEN_RADIUS)] = 1
    return x


def measure_thickness(X):
    """A long stroke's area over half of its outline."""
    squares = np.reshape(X, (-1, 28, 28))
    outline = sum(np.abs(np.diff(squares, axis=axis)).sum() for axis in (1, 2))
    return 2 * squares.sum() / outline


def test_strokes_are_as_thick_as_mnists():
    drawn = [draw_strokes(strokes) for strokes in DIGITS]
    assert_close(
        measure_thickness(drawn), measure_thickness(student.read_test_images(1000)), rtol=0.1
    )


def test_drawn_digits_are_taken_for_what_they_are():
    model = parse_command("draw")[1]["trained"][0]
    labels = util.read_mnist_labels(mixture.TEST_LABELS_FILE, count=2000)
    R = model.compute_posterior(student.read_test_images(2000))
    votes = R.reshape(2000, len(draw.SHIFTS), -1).sum(axis=1).T @ np.eye(10)[labels]
    digit_of = votes.argmax(axis=1)
    for hide, min_correct in [("nothing", 9), ("bottom", 7)]:
        correct_count = 0
        for digit, x in enumerate(map(draw_strokes, DIGITS)):
            guess = draw.guess(model, x, draw.mask(hide, x), 1, 0)
            correct_count += digit_of[guess.posterior.argmax()] == digit
        assert correct_count >= min_correct


@pytest.mark.parametrize("rng", create_rngs(3))
def test_a_guess_is_bayes_rule_over_components_and_shifts(rng):
    pi, theta = rng.dirichlet([5, 5, 5]), rng.uniform(0.1, 0.9, (3, 28, 28))
    model = mixture.Model(mixture.Prior(2, 2, 2), mixture.Params(pi, theta.reshape(3, 784)))
    x, m = rng.integers(0, 2, 784).astype(float), (rng.random(784) < 0.01).astype(int)
    guess = draw.guess(draw.with_shifts(model), x, m, 1000, 0)

    moved = np.array([[np.roll(t, s, (0, 1)).ravel() for t in theta] for s in draw.SHIFTS])
    posterior = softmax(np.log(pi) + stats.bernoulli.logpmf(x, moved) @ m)
    assert_close(guess.posterior, posterior.sum(axis=0))
    assert_close(guess.completion, np.where(m, x, np.tensordot(posterior, moved)))
    assert_close(guess.samples.mean(axis=0), guess.completion, atol=0.08)
    assert np.all(guess.samples[:, m == 1] == x[m == 1])


@pytest.mark.parametrize("hide", ["bottom", "blank"])
def test_leaving_out_negligible_components_changes_no_result(hide):
    model, x = parse_command("draw")[1]["trained"][0], draw_strokes(DIGITS[3])
    X, M = x[None], draw.mask(hide, x)[None]
    (posterior,) = model.compute_posterior(X, M)
    assert posterior.min() < draw.NEGLIGIBLE_POSTERIOR
    samples, _ = mixture.Model(model.prior, mixture.Params(posterior, model.params.theta)).sample(4)
    guess = draw.guess(model, x, M[0], 4, 0)
    assert_close(guess.completion, student.complete(model, X, M)[0])
    assert_close(guess.samples, np.where(M, X, samples))


def apply_events(*events):
    """Return the pad's image and mask after these events, and a round trip through the URL."""
    view, settings = parse_command("draw")
    options = send_request("draw", {}, *events)["options"]
    x, m = build_pad(settings | view.parse_options(options)[0])
    return x.reshape(28, 28), m.reshape(28, 28)


def test_a_quick_stroke_has_no_gaps_and_may_leave_the_pad():
    x, _ = apply_events({"drag": [(5, 8), (40, 8)]})
    assert x[7:10, 5:].all()
    assert not x[10:].any()


def test_the_tools_and_buttons():
    events = ["next test digit", "next test digit"]
    assert_close(apply_events(*events)[0].ravel(), student.read_test_images(2)[1])
    for tool, row in [("eraser", 5), ("hide", 10), ("reveal", 22)]:
        events += [{"set": "tool", "text": tool}, {"drag": [(0, row), (27, row)]}]
    x, m = apply_events(*events)
    assert (x[5].sum(), m[10].sum(), m[22].sum(), m[17].sum()) == (0, 0, 28, 0)
    _, m = apply_events(*events, {"set": "hide", "text": "top"})  # It also undoes the brushes.
    assert m.mean(axis=1).tolist() == 14 * [0] + 14 * [1]
    assert not apply_events(*events, "clear")[0].any()


@pytest.mark.parametrize("rng", create_rngs(3))
def test_edits_round_trip_through_text(rng):
    control = PixelEdits("ink")
    for indices in ([], rng.choice(784, 300).tolist(), range(784)):
        edits = {index: int(rng.random() < 0.9) for index in indices}
        assert control.parse_text(control.format_text(edits)) == edits


def test_hiding_all_but_the_ink_leaves_it_and_its_edge():
    x = draw_strokes([[(14, 5), (14, 10)]])
    m = draw.mask("blank", x).reshape(28, 28)
    assert m[5:11, 10:19].all()
    assert not m[15:].any()
    assert not draw.mask("blank", np.zeros(784)).any()
