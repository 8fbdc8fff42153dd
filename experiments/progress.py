"""The progress lines, the figure and the final log-likelihoods of one run."""

import sys
from typing import Literal

import numpy as np

import util
from experiments.dataset import Dataset
from experiments.plotting import Window, draw_completions, draw_images
from util import Array, ModelLike

SAMPLE_SIZE = 1000  # images, for the progress lines; all 60,000 would take longer than a step
COMPLETION_COUNT = 6


class Progress:
    """Reports on a run of `num_steps` steps, or of none.

    With `show` false, it does nothing. With "dots", it prints only the title and a dot a step.
    """

    def __init__(
        self,
        name: str,
        title: str,
        dataset: Dataset,
        num_steps: int | None = None,
        draw_every: int = 1,
        show: bool | Literal["dots"] = True,
    ) -> None:
        if num_steps is not None:
            util.validate_integer("num_steps", num_steps)
        util.validate_integer("draw_every", draw_every)
        self.dataset, self.prints_dots = dataset, show == "dots"
        self.show = show and not self.prints_dots
        self.num_steps, self.draw_every = num_steps, draw_every
        self.estimates: list[float] = []
        if show:
            print(title, flush=True)
        if self.show:
            self.examples = dataset.load_test_images()[:COMPLETION_COUNT].astype(np.float64)
            self.window = Window(name, title, (13, 4.6))
            self.create_axes()

    def create_axes(self) -> None:
        figure = self.window.figure
        if self.num_steps is None:
            self.component_axes = figure.add_axes((0.02, 0.04, 0.42, 0.78))
            self.completion_axes = figure.add_axes((0.54, 0.04, 0.44, 0.78))
            return
        self.component_axes = figure.add_axes((0.01, 0.04, 0.28, 0.78))
        self.completion_axes = figure.add_axes((0.365, 0.04, 0.36, 0.78))
        self.curve_axes = axes = figure.add_axes((0.79, 0.13, 0.2, 0.69), xscale="log")
        axes.set(xlabel="step", ylabel="nats per image", xlim=(0.9, 1.1 * max(self.num_steps, 2)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        (self.curve,) = axes.plot([], [], ".-")

    def record_step(self, model: ModelLike, X: Array) -> None:
        """Print the log-likelihood of a fixed sample of the training images X, and redraw."""
        if self.prints_dots:
            print_dot()
        if not self.show:
            return
        if not self.estimates:
            self.sample = X[np.random.default_rng(0).permutation(len(X))[:SAMPLE_SIZE]]
            self.curve_axes.set_title(
                f"Log-likelihood, estimated on\n{len(self.sample):,} training images"
            )
        self.estimates.append(model.log_likelihoods(self.sample).mean())
        step = len(self.estimates)
        estimate = f"{self.estimates[-1]:.2f} per image, estimated on {len(self.sample):,} images"
        print(f"step {step}/{self.num_steps}: {estimate}", flush=True)
        if self.window.should_redraw() and step % self.draw_every == 0:
            self.draw_model(model)

    def finish(self, model: ModelLike) -> None:
        """Print the exact log-likelihoods, and draw or save the final figure."""
        if self.prints_dots:
            print("\n")
        if not self.show:
            return
        try:
            print_log_likelihood("Training", model, self.dataset.load_training_images())
            print_log_likelihood("Test", model, self.dataset.load_test_images())
            self.draw_model(model)
            self.window.save_if_hidden()
        except KeyboardInterrupt:  # the model is learned, and must still be returned
            print("Interrupted: skipping the rest of the report.", file=sys.stderr)

    def draw_model(self, model: ModelLike) -> None:
        with self.window.update_figure():
            draw_images(self.component_axes, "Components", model.params.theta)
            draw_completions(self.completion_axes, model, self.examples)
            if self.estimates:
                self.curve.set_data(range(1, len(self.estimates) + 1), self.estimates)
                self.curve_axes.relim()
                self.curve_axes.autoscale_view(scalex=False)


def print_dot() -> None:
    print(".", end="", flush=True)


def print_log_likelihood(set_name: str, model: ModelLike, X: Array) -> None:
    log_p = model.log_likelihoods(X)
    print(f"{set_name} log-likelihood per image: {log_p.mean():.6f}")
    if impossible_count := np.isneginf(log_p).sum():
        print(
            f"   That is because the model gives probability zero to {impossible_count} of the "
            f"{len(log_p):,} images,\n   which a weak prior allows (see Part 3)."
        )
