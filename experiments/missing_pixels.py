"""Train on images with pixels hidden at random, in three ways, and compare the results."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

import util
from experiments.dataset import Dataset
from experiments.invocation import copy_model, require_trainable
from experiments.plotting import Window, draw_images
from experiments.progress import SAMPLE_SIZE, print_dot
from experiments.training import Parameters, Trainer, compute_parameters
from util import Array, InputError, Method, ModelLike

METHODS = set(Method) - {Method.PREDICTIVE_MEANS}
IMAGE_COUNT = 20_000
HIDDEN_FRACTIONS = 0.5, 0.8
MIN_PRIOR_PARAMETER = 1.01  # nearer to 1, a pixel that a component never observes is 0 / 0
DRAWN_COUNT = 16  # images in each panel
LAB_DIRECTORY = util.DATA.with_name("hidden_variables")


@dataclass(frozen=True)
class MaskedDataset(Dataset):
    """The first IMAGE_COUNT training images, with 0 in their hidden pixels."""

    hidden_fraction: float
    seed: int

    @cached_property
    def masked_images(self) -> tuple[Array, Array]:
        """The images X and their mask M."""
        X = super().load_training_images(np.float32)[:IMAGE_COUNT]
        rng = np.random.default_rng([self.seed, 1])  # not the stream that initialises theta
        is_observed = rng.random(X.shape, np.float32) >= self.hidden_fraction
        return np.where(is_observed, X, 0), is_observed.astype(util.get_mask_dtype(X))

    def load_training_images(self, dtype: DTypeLike | None = None) -> Array:
        return self.masked_images[0].astype(dtype or np.float32)


class ZeroTrainer(Trainer):
    """Ordinary E-M, which takes each hidden pixel for 0."""

    name, colour = "taken for 0", "#d55e00"

    def __init__(self, dataset: MaskedDataset) -> None:
        super().__init__(dataset)
        self.tried_methods |= METHODS  # show_comparison tries them once, for all the runs
        self.M = dataset.masked_images[1].copy()  # in case a method changes its arguments

    def run_step(self, model: ModelLike) -> Parameters:
        return self.m_step(model, self.e_step(model))


class SummingTrainer(ZeroTrainer):
    """E-M with the hidden pixels summed out of both steps."""

    name, colour = "summed out", "#0072b2"

    def run_step(self, model: ModelLike) -> Parameters:
        return self.run_with_fallback(
            lambda: self.run_m_step(model, self.compute_responsibilities(model, self.X, self.M))
        )

    def run_m_step(self, model: ModelLike, R: Array) -> Parameters:
        return compute_parameters(model, self.X, R, 1, self.M)


class FillingTrainer(SummingTrainer):
    """E-M with the hidden pixels as hidden variables: each component fills in its own theta."""

    name, colour = "filled in", "#009e73"

    def run_m_step(self, model: ModelLike, R: Array) -> Parameters:
        # update_theta is affine in X. So its results with the hidden pixels all off and all on
        # determine its result with any value in between, and no (N, K, D) array is needed.
        pi, if_off = compute_parameters(model, self.X, R, 1)
        _, if_on = compute_parameters(model, self.X + (self.M == 0), R, 1)
        return pi, if_off + model.params.theta * (if_on - if_off)


TRAINER_TYPES = SummingTrainer, FillingTrainer, ZeroTrainer


class Run(NamedTuple):
    model: ModelLike
    estimates: list[float]  # after each step: the mean log-likelihood of SAMPLE_SIZE test images


def train_model(
    label: str, trainer: ZeroTrainer, model: ModelLike, num_steps: int, X_test: Array
) -> Run:
    """Take `num_steps` steps from `model`, which is not changed. Print one line of results."""
    estimates, sample = [], X_test[:: max(1, len(X_test) // SAMPLE_SIZE)][:SAMPLE_SIZE]
    print(f"{label:25}", end="", flush=True)
    try:
        for _ in range(num_steps):
            model = copy_model(model, *trainer.run_step(model))
            estimates.append(model.log_likelihoods(sample).mean())
            print_dot()
        print(f"{model.log_likelihoods(X_test).mean():9.2f}", end="")
    finally:
        print(flush=True)  # so that an error message starts on its own line
    return Run(model, estimates)


def show_comparison(dataset: Dataset, initial: ModelLike, num_steps: int, seed: int) -> None:
    """Train from `initial` with nothing hidden, then in each way at each of HIDDEN_FRACTIONS."""
    a, b = initial.prior.a_pixels, initial.prior.b_pixels
    if min(a, b) < MIN_PRIOR_PARAMETER:
        raise InputError(
            f"part4 needs a prior with A and B of {MIN_PRIOR_PARAMETER} or more, so that every "
            f"test image has a finite log-likelihood; got {a:g} and {b:g}"
        )
    X_test = dataset.load_test_images()
    trainer = ZeroTrainer(MaskedDataset(**vars(dataset), hidden_fraction=0, seed=seed))
    require_trainable(initial, sorted(METHODS), trainer.X)
    print(f"E-M with K = {len(initial.params.pi)} on {len(trainer.X):,} training images")
    print("Each dot is a step. The number is the log-likelihood per whole test image.\n")
    baseline, runs = train_model("nothing hidden", trainer, initial, num_steps, X_test), {}
    for fraction in HIDDEN_FRACTIONS:
        masked = MaskedDataset(**vars(dataset), hidden_fraction=fraction, seed=seed)
        for trainer_type in TRAINER_TYPES:
            trainer = trainer_type(masked)
            label = f"{fraction:.0%} hidden, {trainer.name}"
            runs[fraction, trainer_type] = train_model(label, trainer, initial, num_steps, X_test)
    print("\nFilling in is E-M too, with the pixels as hidden variables. Why does it lag?")
    if LAB_DIRECTORY.is_dir():
        print("`python -m hidden_variables rate` shows what sets the speed of E-M.")
    examples = np.where(trainer.M[:DRAWN_COUNT], trainer.X[:DRAWN_COUNT], np.nan)
    draw_comparison(baseline, runs, examples)


def draw_comparison(
    baseline: Run, runs: dict[tuple[float, type[ZeroTrainer]], Run], examples: Array
) -> None:
    """Draw every run's curve and, for the last fraction, `examples` and the components."""
    window = Window("part4", "Learning from partly observed images", (12, 7.5))
    with window.update_figure() as figure:
        figure.set_layout_engine("constrained")
        grid = figure.add_gridspec(2, 1, height_ratios=[8, 7])
        top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        steps = range(1, len(baseline.estimates) + 1)
        curve_axes = top.subplots(1, len(HIDDEN_FRACTIONS), sharey=True)
        for axes, fraction in zip(curve_axes, HIDDEN_FRACTIONS, strict=True):
            axes.plot(steps, baseline.estimates, ".--", color="0.4", label="nothing hidden")
            for trainer_type in TRAINER_TYPES:
                estimates = runs[fraction, trainer_type].estimates
                axes.plot(
                    steps, estimates, ".-", color=trainer_type.colour, label=trainer_type.name
                )
            axes.set(title=f"{fraction:.0%} of the pixels hidden", xlabel="step")
            axes.locator_params(axis="x", integer=True)
        curve_axes[0].set_ylabel(f"log-likelihood per image,\non {SAMPLE_SIZE:,} whole test images")
        curve_axes[0].legend(loc="lower right")

        fraction = HIDDEN_FRACTIONS[-1]
        example_axes, *component_axes = bottom.subplots(1, 1 + len(TRAINER_TYPES))
        draw_images(example_axes, f"Images, {fraction:.0%} hidden (blue)", examples)
        for axes, trainer_type in zip(component_axes, TRAINER_TYPES, strict=True):
            params = runs[fraction, trainer_type].model.params
            largest = np.argsort(-params.pi)[:DRAWN_COUNT]
            draw_images(axes, f"Components, {trainer_type.name}", params.theta[largest])
    window.save_if_hidden()
