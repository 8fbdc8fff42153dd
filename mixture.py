"""A mixture of Bernoullis, fitted to MNIST by E-M and used to complete half-seen digits.

To make an image of D pixels, the model picks one of K components, z, with the probabilities pi.
It then turns each pixel j on with probability theta[z, j]. There are N images.

You write the marked methods of class Model. Check them with `python checking.py`, and see
`python mixture.py --help` for the experiments.
"""

import sys
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

import util
from experiments import cli, outcomes
from experiments.dataset import Dataset
from experiments.progress import Progress
from experiments.training import Trainer
from util import Array, Method, logsumexp, softmax

IMAGE_DIM = 28
TRAIN_IMAGES_FILE = "train-images-idx3-ubyte"
TRAIN_LABELS_FILE = "train-labels-idx1-ubyte"
TEST_IMAGES_FILE = "t10k-images-idx3-ubyte"
TEST_LABELS_FILE = "t10k-labels-idx1-ubyte"


# ---- The model ----


@dataclass
class Prior:
    """pi ~ symmetric Dirichlet(a_mix), and each theta[k, j] ~ Beta(a_pixels, b_pixels)."""

    a_mix: float
    a_pixels: float
    b_pixels: float

    def __post_init__(self) -> None:
        util.require_prior(self)

    @classmethod
    def default_prior(cls) -> "Prior":
        return cls(2.0, 2.0, 2.0)

    @classmethod
    def uniform_prior(cls) -> "Prior":
        return cls(1.0, 1.0, 1.0)


@dataclass(eq=False)
class Params:
    """What is learned."""

    pi: Array  # (K,): the probability of each component
    theta: Array  # (K, D): the probability that each pixel is on, in each component

    def __post_init__(self) -> None:
        self.pi, self.theta = util.as_parameters(self.pi, self.theta)

    def logs(self) -> tuple[Array, Array, Array]:
        """Return log(pi), log(theta) and log(1 - theta), with log(0) kept finite."""
        return util.safe_log(self.pi), util.safe_log(self.theta), util.safe_log(1 - self.theta)


@util.with_argument_checks
@dataclass(eq=False)
class Model:
    """A prior and parameters, and the steps of learning and inference."""

    prior: Prior
    params: Params

    @classmethod
    def random_initialization(
        cls, prior: Prior, num_components: int, num_pixels: int, seed: int = 0
    ) -> "Model":
        """Return a model whose components are all nearly flat, and so nearly alike."""
        util.validate_integer("num_components", num_components, max_value=util.MAX_COMPONENTS)
        util.validate_integer("num_pixels", num_pixels)
        pi = np.full(num_components, 1 / num_components)
        theta = util.create_generator(seed).uniform(0.49, 0.51, (num_components, num_pixels))
        return cls(prior, Params(pi, theta))

    def sample(self, num_images: int, seed: int | np.random.Generator = 0) -> tuple[Array, Array]:
        """Draw binary images from the model. Return them, (N, D), and their components, (N,)."""
        util.validate_integer("num_images", num_images)
        rng = util.create_generator(seed)
        z = rng.choice(len(self.params.pi), size=num_images, p=self.params.pi)
        means = self.params.theta[z]
        return (rng.random(means.shape) < means).astype(np.float64), z

    def log_joint(self, X: Array) -> Array:
        """Return log p(z = k, image i), shape (N, K), for fully observed images.

        It is log pi[k], plus log theta[k, j] for each pixel j that is on, plus
        log(1 - theta[k, j]) for each that is off. A matrix product does each sum over j.
        """
        log_pi, log_on, log_off = self.params.logs()
        return log_pi + X @ log_on.T + (1 - X) @ log_off.T

    @util.in_blocks
    def log_likelihoods(self, X: Array) -> Array:
        """Return log p(image i), shape (N,): -inf where every component rules the image out."""
        log_joint = self.log_joint(X)
        log_joint[util.is_impossible(self.params, X)] = -np.inf
        return logsumexp(log_joint, axis=1)

    def log_likelihood(self, X: Array) -> float:
        """Return log p(X), summed over the images, which are fully observed."""
        return float(self.log_likelihoods(X).sum())

    # ---- The methods that you write ----

    def update_pi(self, R: Array) -> Array:
        """Part 1. Return the pi, shape (K,), that maximises the M-step objective.

        R                 (N, K)  the responsibility of component k for image i; rows sum to 1
        self.prior.a_mix  number  the Dirichlet prior's alpha
        """
        # BEGIN SOLUTION Part 1
        counts = R.sum(axis=0) + (self.prior.a_mix - 1)
        return counts / counts.sum()
        # END SOLUTION

    def update_theta(self, X: Array, R: Array) -> Array:
        """Part 1. Return the theta, shape (K, D), that maximises the M-step objective.

        X                    (N, D)  pixel j of image i: any value in [0, 1]
        R                    (N, K)  the responsibility of component k for image i
        self.prior.a_pixels  number  the Beta prior's a
        self.prior.b_pixels  number  the Beta prior's b
        """
        # BEGIN SOLUTION Part 1
        a, b = self.prior.a_pixels, self.prior.b_pixels
        return (R.T @ X + (a - 1)) / (R.sum(axis=0)[:, None] + (a + b - 2))
        # END SOLUTION

    def compute_posterior(self, X: Array, M: Array | None = None) -> Array:
        """Part 2. Return R, shape (N, K): the posterior of z given each image's observed pixels.

        X          (N, D)  pixel j of image i: any value in [0, 1]
        M          (N, D)  integers: 1 where that pixel is observed, and 0 where it is hidden
        log_pi     (K,)    log pi[k]
        log_on     (K, D)  log theta[k, j]: the log-probability that pixel j is on
        log_off    (K, D)  log(1 - theta[k, j]): the log-probability that it is off
        log_joint  (N, K)  yours to set: log p(z = k, the observed pixels of image i)

        The method log_joint, above, does this for images with no hidden pixels. A hidden pixel
        that holds NaN, or any value outside [0, 1], is set to 0 before this method runs.
        """
        if M is None:
            M = util.create_full_mask(X)
        log_pi, log_on, log_off = self.params.logs()
        # BEGIN SOLUTION Part 2
        if M.min(initial=1):  # nothing is hidden, as in training: one matrix product will do
            log_joint = X @ (log_on - log_off).T + (log_pi + log_off.sum(axis=1))
        else:
            log_joint = log_pi + (M * X) @ log_on.T + (M * (1 - X)) @ log_off.T
        # END SOLUTION
        return softmax(log_joint, axis=1)  # exp, with each row scaled to sum to 1

    def posterior_predictive_means(self, X: Array, M: Array) -> Array:
        """Part 2. Return, shape (N, D), the mean of each hidden pixel given the observed ones.

        X, M               (N, D)  as for compute_posterior, which you may call
        self.params.theta  (K, D)  the probability that pixel j is on in component k

        What you return at the observed pixels does not matter.
        """
        # BEGIN SOLUTION Part 2
        posterior = self.compute_posterior(X, M)
        return posterior @ self.params.theta
        # END SOLUTION

    # BEGIN OPTIONAL Part 4
    def update_theta_partial(self, X: Array, R: Array, M: Array) -> Array:
        """Part 4. As update_theta, with the hidden pixels summed out of the objective.

        X, R  as for update_theta
        M     (N, D)  1 where a pixel is observed, and 0 where it is hidden
        """
        # BEGIN SOLUTION Part 4
        a, b = self.prior.a_pixels, self.prior.b_pixels
        return (R.T @ (M * X) + (a - 1)) / (R.T @ M + (a + b - 2))
        # END SOLUTION

    # END OPTIONAL


# ---- Learning ----


def get_dataset(binary: bool) -> Dataset:
    return Dataset(TRAIN_IMAGES_FILE, TRAIN_LABELS_FILE, TEST_IMAGES_FILE, TEST_LABELS_FILE, binary)


def learn_from_labels(
    prior: Prior | None = None, show: bool = True, *, binary: bool = True
) -> Model:
    """Learn with the components observed. One M-step does it, so Part 1 is all that it needs."""
    dataset = get_dataset(binary)
    model = Model.random_initialization(prior or Prior.default_prior(), 10, IMAGE_DIM**2)
    # Each image belongs wholly to its label.
    R = util.encode_one_hot(util.read_mnist_labels(TRAIN_LABELS_FILE), 10)
    # Counts of binary pixels are exact in single precision.
    trainer = Trainer(dataset, np.float32 if binary else np.float64)
    model.params = Params(*trainer.m_step(model, R))  # calls update_pi and update_theta
    del trainer  # frees the images
    Progress("labels", "Learned from the labels", dataset, show=show).finish(model)
    return model


def train_with_em(
    num_components: int = 100,
    num_steps: int = 50,
    prior: Prior | None = None,
    draw_every: int = 1,
    *,
    show: bool | Literal["dots"] = True,
    binary: bool = True,
    seed: int = 0,
    start: str = "flat",
) -> Model:
    """Learn with the components hidden. Ctrl-C stops early and returns the model so far.

    `start` is "flat", or "warm" to begin near a good solution. The figure is redrawn
    at most once in `draw_every` steps. With show="dots", there is only a dot for each step.
    """
    dataset, prior = get_dataset(binary), prior or Prior.default_prior()
    model = Model.random_initialization(prior, num_components, IMAGE_DIM**2, seed)
    title = f"E-M with K = {num_components}"
    progress = Progress("training", title, dataset, num_steps, draw_every, show)
    with Trainer(dataset) as trainer:
        model.params = Params(*trainer.initialize_parameters(model, start, seed))
        for _ in range(num_steps):
            R = trainer.e_step(model)  # calls compute_posterior
            model.params = Params(*trainer.m_step(model, R))  # calls update_pi and update_theta
            progress.record_step(model, trainer.X)
    progress.finish(model)
    return model


# ---- The values to hand in, and the outcomes to explain ----


def print_part_1_values() -> None:
    """Print the values for Part 1: one M-step on 50 grey images."""
    prior, X, R = util.load_part_1_inputs()
    model = Model.random_initialization(Prior(*prior), 10, IMAGE_DIM**2)
    outcomes.print_values(Method.UPDATE_PI, model.update_pi(R))
    outcomes.print_values(Method.UPDATE_THETA, model.update_theta(X, R))


def print_part_2_values() -> None:
    """Print the values for Part 2: three grey images, with every 50th pixel observed."""
    pi, theta, X, M = util.load_part_2_inputs()
    model = Model(Prior.default_prior(), Params(pi, theta))
    outcomes.print_values(Method.COMPUTE_POSTERIOR, model.compute_posterior(X, M))
    outcomes.print_values(Method.PREDICTIVE_MEANS, model.posterior_predictive_means(X, M))


def print_log_probs_by_digit_class(model: Model, *, binary: bool = True) -> None:
    """Print the mean log-probability of each digit's images."""
    outcomes.print_by_digit(get_dataset(binary).score_model(model))


def print_part_3_outcomes(em: Model, *, binary: bool = True, **options: Any) -> None:
    """Print and draw what Part 3 asks about `em`, a model from train_with_em(**options)."""
    small_em = train_with_em(10, prior=em.prior, show="dots", binary=binary, **options)
    uniform = learn_from_labels(Prior.uniform_prior(), show=False, binary=binary)
    labels = learn_from_labels(em.prior, show=False, binary=binary)
    outcomes.show_part_3(get_dataset(binary), uniform, labels, small_em, em)


def main(argv: list[str] | None = None) -> None:
    import checking

    args = cli.parse_arguments(argv, method_names=Model.__dict__)
    with cli.report_errors():
        prior, binary = Prior(*args.prior), not args.grey
        options = {"binary": binary, "seed": args.seed, "start": args.start}
        checking.warn_about_failures(sys.modules[__name__], args.methods)
        if "part1" in args.experiments:
            print_part_1_values()
        if "part2" in args.experiments:
            print_part_2_values()
        if "labels" in args.experiments:
            learn_from_labels(prior, binary=binary)
        if "em" in args.experiments:
            train_with_em(args.components, args.steps, prior, **options)
        if "part3" in args.experiments:
            em = train_with_em(args.components, args.steps, prior, show="dots", **options)
            print_part_3_outcomes(em, num_steps=args.steps, **options)
        # BEGIN OPTIONAL Part 4
        if "part4" in args.experiments:
            from experiments.missing_pixels import show_comparison

            model = Model.random_initialization(prior, args.components, IMAGE_DIM**2, args.seed)
            show_comparison(get_dataset(binary), model, args.steps, args.seed)
        # END OPTIONAL
    cli.wait_for_windows()


if __name__ == "__main__":
    main()
