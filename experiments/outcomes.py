"""Print the values to hand in, and print and draw the outcomes that Part 3 asks about."""

import math

import numpy as np

import util
from experiments.dataset import Dataset, Scores
from experiments.invocation import require_shape
from experiments.plotting import (
    Window,
    circle_pixels,
    draw_digit_counts,
    draw_digit_means,
    draw_images,
)
from util import Array, Method, ModelLike

SAMPLE_COUNT = 10_000

# On the inputs of the two print functions.
RESULT_SHAPES: dict[Method, tuple[int, ...]] = {
    Method.UPDATE_PI: (10,),
    Method.UPDATE_THETA: (10, 784),
    Method.COMPUTE_POSTERIOR: (3, 10),
    Method.PREDICTIVE_MEANS: (3, 784),
}


def print_values(method: Method, result: object) -> None:
    """Print the entries of the method's `result` that are handed in, one `label value` a line."""
    array = require_shape(method, result, RESULT_SHAPES[method])
    for label, value in util.select_printed_values(method, array).items():
        print(f"{label} {value:.15f}")


def print_by_digit(scores: tuple[Scores, Scores], sample_counts: Array | None = None) -> None:
    train, test = (one_set.compute_digit_means() for one_set in scores)
    heading = "" if sample_counts is None else f"{'samples':>10}"
    print(f"   {'digit':16}{'training':>10}{'test':>10}{heading}")
    for digit in train:
        count = "" if sample_counts is None else f"{sample_counts[digit]:10,}"
        print(f"   {digit:<16}{train[digit]:10.2f}{test.get(digit, math.nan):10.2f}{count}")


def print_means(scores_by_model: dict[str, tuple[Scores, Scores]]) -> None:
    print(f"   {'':16}{'training':>10}{'test':>10}")
    for name, (train, test) in scores_by_model.items():
        print(f"   {name:16}{train.log_p.mean():10.2f}{test.log_p.mean():10.2f}")


def find_impossible_pixels(theta: Array, image: Array) -> Array:
    """Return, shape (D,), a smallest set of pixels whose change would make `image` possible."""
    conflicts = ((theta == 0) & (image > 0)) | ((theta == 1) & (image < 1))
    return conflicts[conflicts.sum(axis=1).argmin()]


def count_by_digit(samples: Array, X: Array, labels: Array) -> Array:
    """Count the `samples` of each digit, giving each the label of its most similar image in X.

    The similarity is the cosine, so the counts owe nothing to the model that drew the samples.
    """
    directions = X.astype(np.float32)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True).clip(min=1e-9)
    batches = (samples[rows].astype(np.float32) for rows in util.blocks(len(samples), 1000))
    nearest = np.concatenate([(batch @ directions.T).argmax(axis=1) for batch in batches])
    return np.bincount(labels[nearest], minlength=10)


def show_part_3(
    dataset: Dataset, uniform: ModelLike, labels: ModelLike, small_em: ModelLike, em: ModelLike
) -> None:
    """Print and draw the outcomes. `uniform` and `labels` are learned from the labels."""
    X_test = dataset.load_test_images()
    impossible = X_test[np.isneginf(uniform.log_likelihoods(X_test))]
    print("1. Learned from the labels under the uniform prior, the model gives")
    print(f"   probability zero to {len(impossible):,} of the {len(X_test):,} test images.")
    if uniform.params.theta.min() > 0 and not dataset.load_training_images().any(axis=0).all():
        print("   Your update_theta never gives exactly 0, which hides this outcome.")
        print("   To see it, leave out any clip or epsilon.")

    print("\n2. Log-likelihood per image", flush=True)
    models = labels, small_em, em
    names = ["labels, K = 10", *(f"E-M, K = {len(model.params.pi)}" for model in models[1:])]
    scores = [dataset.score_model(model) for model in models]
    print_means(dict(zip(names, scores, strict=True)))

    print(f"\n3. Log-probability per image under {names[-1]}, and the digits among")
    print(f"   {SAMPLE_COUNT:,} of its samples, each read as its most similar test image")
    samples, test_scores = em.sample(SAMPLE_COUNT)[0], scores[-1][1]
    counts = count_by_digit(samples, X_test, test_scores.labels)
    print_by_digit(scores[-1], counts)

    window = Window("part3", "The outcomes to explain in Part 3", (13, 8))
    with window.update_figure() as figure:
        figure.set_layout_engine("constrained")
        panels = figure.subplot_mosaic(
            [["zero", "labels", "em"], ["zero", "small", "em"], ["means", "counts", "samples"]],
            height_ratios=[1, 1, 1.7],
        )
        drawn = impossible[:16]
        draw_images(panels["zero"], "1. Probability zero. The circled pixels cause it.", drawn)
        marked = [find_impossible_pixels(uniform.params.theta, image) for image in drawn]
        circle_pixels(panels["zero"], np.array(marked))
        for key, name, model in zip(["labels", "small", "em"], names, models, strict=True):
            draw_images(panels[key], f"2. Components from {name}", model.params.theta)
        draw_digit_means(panels["means"], "3. Log-probability of a test image", test_scores)
        draw_digit_counts(panels["counts"], f"3. Digits among {SAMPLE_COUNT:,} samples", counts)
        draw_images(panels["samples"], "3. The first 49 samples", samples[:49])
    window.save_if_hidden()
