"""Print and draw the evidence for the answers to Part 3."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import mixture
import util
from experiments.dataset import Scores
from experiments.outcomes import SAMPLE_COUNT, count_by_digit, print_means
from experiments.plotting import draw_digit_counts, draw_digit_means, draw_images, save_figure
from mixture import Model, Prior
from util import Array


def show_evidence(output_directory: Path) -> None:
    dataset = mixture.get_dataset(binary=True)
    X_test, y_test = dataset.load_test_images(), util.read_mnist_labels(mixture.TEST_LABELS_FILE)

    uniform = mixture.learn_from_labels(Prior.uniform_prior(), show=False)
    save_figure(
        plot_impossible_images(uniform, X_test, y_test), output_directory / "question-1.png"
    )

    print()
    models = {"labels, K = 10": mixture.learn_from_labels(show=False)}
    models |= {f"E-M, K = {K}": mixture.train_with_em(K, show="dots") for K in (10, 100)}
    scores = {name: dataset.score_model(model) for name, model in models.items()}
    print("2. Labels against E-M: log-likelihood per image")
    print_means(scores)
    figure = Figure(figsize=(12, 4.6), layout="constrained")
    for axes, (name, model) in zip(figure.subplots(1, len(models)), models.items(), strict=True):
        _, test = scores[name]
        draw_images(axes, f"{name}: test {test.log_p.mean():.1f}", model.params.theta)
    save_figure(figure, output_directory / "question-2.png")

    train, test = scores["E-M, K = 100"]
    save_figure(
        plot_frequencies(models["E-M, K = 100"], X_test, test), output_directory / "question-3.png"
    )
    ones, eights = np.mean(train.labels == 1), np.mean(train.labels == 8)
    print(f"   (In the training set, 1s are {ones:.1%} and 8s {eights:.1%}.)")


def plot_impossible_images(model: Model, X: Array, y: Array) -> Figure:
    """Draw the images with probability zero, with the pixels that rule them out coloured."""
    impossible = np.flatnonzero(np.isneginf(model.log_likelihoods(X)))
    print(f"1. Under the uniform prior, {len(impossible)} test images have probability zero.")
    print("   Each component has a pixel that is on in the image, but in none of its own digits.")
    figure = Figure(figsize=(3 * max(len(impossible), 2), 3.9), layout="constrained")
    figure.suptitle("Orange: never on in any training image. Blue: never on for some digits.")
    for position, index in enumerate(impossible, 1):
        ruled_out = (model.params.theta == 0) & (X[index] == 1)
        for_all, for_some = ruled_out.all(axis=0), ruled_out.any(axis=0)
        coordinates = [divmod(int(j), mixture.IMAGE_DIM) for j in np.flatnonzero(for_all)]
        cause = (
            f"(row, column) {coordinates} rules out all ten"
            if coordinates
            else "no one pixel does it"
        )
        print(f"   image {index}, a {y[index]}: {for_some.sum()} such pixels; {cause}")
        axes = figure.add_subplot(1, len(impossible), position)
        draw_images(axes, f"test image {index}", X[[index]])
        for pixels, colour in (for_some, "#56b4e9"), (for_all, "#e68000"):
            rows, columns = np.divmod(np.flatnonzero(pixels), mixture.IMAGE_DIM)
            axes.scatter(columns, rows, color=colour, marker="s", s=55)
    return figure


def plot_frequencies(model: Model, X: Array, scores: Scores) -> Figure:
    samples, _ = model.sample(SAMPLE_COUNT)
    counts = count_by_digit(samples, X, scores.labels)

    print(f"\n3. E-M, K = 100: {SAMPLE_COUNT:,} samples, each read as its most similar test image")
    print(f"   {'digit':8}{'log-probability':>16}{'generated':>12}")
    for digit, log_p in scores.compute_digit_means().items():
        print(f"   {digit:<8}{log_p:16.1f}{counts[digit] / SAMPLE_COUNT:12.1%}")
    figure = Figure(figsize=(12, 4), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    draw_digit_means(left, "Log-probability of a test image", scores)
    draw_digit_counts(middle, f"Digits among {SAMPLE_COUNT:,} samples", counts)
    draw_images(right, "The first 64 samples", samples[:64])
    return figure
