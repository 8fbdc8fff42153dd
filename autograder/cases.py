"""The inputs that methods are called on.

Ordinary cases are small, with binary pixels and probabilities from 0.05 to 0.95. Each edge case
adds one difficulty, so the first that fails names the fault. The fixed cases decide every question
of precision. Random ones, from the seed, only confirm that a method computes its results.
"""

import os
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from autograder.diagnostics.messages import EdgeCase
from util import Array, InputError, Method

TOLERANCE = 2e-6  # on every entry of a result
ROUGH_TOLERANCE = 1e-3  # an ordinary case within this is right but imprecise, for half marks
RANDOM_CASE_SLACK = 100  # random cases allow this many times more, so no mark depends on the seed


@dataclass(frozen=True, eq=False)
class Case:
    """Inputs for any of the methods."""

    prior: tuple[float, ...]  # a_mix, a_pixels, b_pixels
    pi: Array
    theta: Array
    X: Array
    R: Array
    M: Array
    edge: EdgeCase | None = None
    tolerance: float = TOLERANCE
    repeats: tuple[int, int, int] = (1, 1, 1)  # of a small pattern's images, components and pixels
    omits_mask: bool = False  # call compute_posterior without M
    patches_posterior: bool = False  # replace compute_posterior by a lookup in R
    undoes_error: bool = False  # accept a transposed result, or wrong arguments to that lookup

    @property
    def sizes(self) -> dict[str, int]:
        return {"N": len(self.X), "K": len(self.pi), "D": self.X.shape[1]}

    def get_argument_names(self, method: Method) -> list[str]:
        if method is Method.UPDATE_THETA_PARTIAL:
            return ["X", "R", "M"]
        if method.is_m_step:
            return ["R"] if method is Method.UPDATE_PI else ["X", "R"]
        return ["X"] if self.omits_mask else ["X", "M"]

    def get_result_shape(self, method: Method) -> tuple[int, ...]:
        if method.is_m_step:
            return self.pi.shape if method is Method.UPDATE_PI else self.theta.shape
        return self.R.shape if method is Method.COMPUTE_POSTERIOR else self.X.shape

    def select_graded(self, method: Method, result: Array) -> Array:
        """Return `result` with 0 where it is not graded: for the means, at observed pixels."""
        return np.where(self.M, 0, result) if method is Method.PREDICTIVE_MEANS else result

    def compute_errors(self, method: Method, actual: Array, expected: Array) -> Array:
        return self.select_graded(method, np.abs(actual - expected))


type Maximizer = Callable[[Method, Case], Array]  # returns a method's expected result on a case


def choose_seed(seed: int | None = None) -> int:
    """Return `seed` if it is given, or else GRADING_SEED, or else a random one."""
    text = str(seed) if seed is not None else os.environ.get("GRADING_SEED")
    if not text:
        return random.SystemRandom().randrange(10**9)
    if not text.isdecimal():
        raise InputError(f"The seed (GRADING_SEED) must be an integer, 0 or more; got {text!r}")
    return int(text)


@lru_cache(maxsize=1000)
def derive_case(case: Case, **changes: object) -> Case:
    """As dataclasses.replace, but cached, so that the result's expected values are cached too."""
    return replace(case, **changes)  # type: ignore[arg-type]


@lru_cache(maxsize=200)
def omit_mask(case: Case) -> Case:
    return replace(case, M=np.ones_like(case.M), omits_mask=True)


@lru_cache(maxsize=200)
def patch_posterior(maximizer: Maximizer, case: Case) -> Case:
    """Return `case` with the true posterior in place of the student's compute_posterior."""
    return replace(case, R=maximizer(Method.COMPUTE_POSTERIOR, case), patches_posterior=True)


# ---- Ordinary cases ----

TINY = Case(
    prior=(4.0, 2.5, 5.0),
    pi=np.array([0.3, 0.7]),
    theta=np.array([[0.9, 0.2, 0.6], [0.3, 0.5, 0.1]]),
    X=np.array([[1.0, 0, 1], [0, 0, 1], [1, 1, 0], [1, 0, 0]]),
    R=np.array([[0.9, 0.1], [0.6, 0.4], [0.2, 0.8], [0.7, 0.3]]),
    M=np.array([[1, 1, 0], [0, 1, 1], [1, 0, 0], [0, 0, 1]]),
)
GREY_X = np.array([[0.9, 0, 0.3], [0.2, 0.6, 1], [1, 0.4, 0], [0.7, 0, 0.1]])
# The handout's example for paper. It is shown as evidence, and decides no mark.
PAPER_EXAMPLE = Case(
    prior=(7.0, 4.0, 6.0),
    pi=np.array([0.3, 0.7]),
    theta=np.array([[0.9, 0.2], [0.4, 0.65]]),
    X=np.array([[0.0, 1.0], [1.0, 0.0]]),
    R=np.array([[0.9, 0.1], [0.4, 0.6]]),
    M=np.array([[1, 0], [1, 0]]),
)


def generate_case(rng: np.random.Generator, N: int, K: int, D: int) -> Case:
    """Return binary images with a mask each, and numbers of two decimals. K must be under 20."""

    def generate_distributions(count: int) -> Array:
        hundredths = rng.multinomial(100 - 5 * K, rng.dirichlet(np.ones(K), count))
        return (5 + hundredths) / 100

    # As nearly as D allows, half of each image's pixels are observed, and half are on.
    kinds = np.array([rng.permutation(4 * (D // 4 + 1))[:D] % 4 for _ in range(N)])
    prior = rng.permutation([2.5, 3.6, 4.7]) + rng.uniform(0.1, 0.4, 3)
    return Case(
        prior=tuple(prior.round(2).tolist()),
        pi=generate_distributions(1)[0],
        theta=rng.uniform(0.05, 0.95, (K, D)).round(2),
        X=(kinds % 2).astype(float),
        R=generate_distributions(N),
        M=kinds // 2,
    )


@cache
def get_ordinary_cases() -> list[Case]:
    rng = np.random.default_rng(0)
    others = [generate_case(rng, *sizes) for sizes in [(6, 4, 5), (5, 3, 7), (11, 5, 8)]]
    priors = [(2.73, 4.91, 3.85), (4.84, 3.77, 2.62), (3.88, 2.69, 4.95)]
    return [TINY, *(replace(case, prior=p) for case, p in zip(others, priors, strict=True))]


@lru_cache(maxsize=4)
def get_random_cases(seed: int) -> list[Case]:
    """Return new numbers on shuffled copies of the fixed images and masks: never a harder case."""
    rng, cases = np.random.default_rng(seed), []
    for case in get_ordinary_cases():
        N, K, D = case.sizes.values()
        shuffle = np.ix_(rng.permutation(N), rng.permutation(D))
        new_case = replace(generate_case(rng, N, K, D), X=case.X[shuffle], M=case.M[shuffle])
        cases.append(replace(new_case, tolerance=RANDOM_CASE_SLACK * TOLERANCE))
    return cases


# ---- Edge cases ----


@cache
def get_precision_cases() -> list[Case]:
    """Return the ordinary cases as edges: graded on precision, shape and unchanged arguments."""
    return [derive_case(case, edge=EdgeCase.PRECISION) for case in get_ordinary_cases()]


@cache
def get_edge_cases(part: int) -> list[Case]:
    return [
        replace(TINY, X=GREY_X, edge=EdgeCase.GREY_PIXELS),
        replace(TINY, X=GREY_X.clip(0.05, 0.95), edge=EdgeCase.GREY_PIXELS),
        replace(TINY, edge=EdgeCase.SECOND_CALL),
        *(generate_mask_edges(EdgeCase.UNOBSERVED_PIXEL) if part == 4 else []),
        *(generate_inference_edges() if part == 2 else generate_learning_edges()),
        *generate_size_edges(part),
    ]


def repeat_case(case: Case, images: int = 1, components: int = 1, pixels: int = 1) -> Case:
    """Return a large case that can still be written down: `case`, tiled along each axis."""
    return replace(
        case,
        pi=np.tile(case.pi, components) / components,
        theta=np.tile(case.theta, (components, pixels)),
        X=np.tile(case.X, (images, pixels)),
        R=np.tile(case.R, (images, components)) / components,
        M=np.tile(case.M, (images, pixels)),
        repeats=(images, components, pixels),
    )


def generate_size_edges(part: int) -> Iterator[Case]:
    rng = np.random.default_rng(1)
    for edge, sizes in {
        EdgeCase.EQUAL_SIZES: (3, 3, 3),
        EdgeCase.ONE_IMAGE: (1, 3, 4),
        EdgeCase.ONE_COMPONENT: (4, 1, 3),
        EdgeCase.ONE_PIXEL: (4, 3, 1),
    }.items():
        yield replace(generate_case(rng, *sizes), edge=edge)
    yield replace(repeat_case(TINY, components=65), edge=EdgeCase.MANY_COMPONENTS)
    if part == 2:
        yield replace(repeat_case(TINY, images=275), edge=EdgeCase.MANY_IMAGES)
        return
    yield replace(repeat_case(TINY, pixels=300), edge=EdgeCase.MANY_PIXELS)
    one_pixel = replace(TINY, theta=TINY.theta[:, :1], X=TINY.X[:, :1], M=TINY.M[:, :1])
    strong_prior = replace(one_pixel, prior=(3000.0, 2500.0, 4000.0))  # or N would not matter
    yield replace(repeat_case(strong_prior, images=15_000), edge=EdgeCase.MNIST_IMAGE_COUNT)


def generate_learning_edges() -> Iterator[Case]:
    for prior in (2.0, 2.0, 2.0), (1.0, 1.0, 1.0), (1.0, 7.0, 1.0), (140.5, 30.0, 250.0):
        yield replace(TINY, prior=prior, edge=EdgeCase.OTHER_PRIOR)
    yield replace(TINY, R=np.array([[1.0, 0], [1, 0], [0, 1], [1, 0]]), edge=EdgeCase.ONE_HOT)
    # A weak prior, with pixels that never vary, and then with a nearly empty component.
    extreme = replace(TINY, edge=EdgeCase.EXTREME_PROBABILITIES)
    X = np.array([[0.0, 1, 1], [0, 1, 1], [0, 1, 0], [0, 1, 0]])
    yield replace(extreme, prior=(1.001, 1.00001, 1.00001), X=X)
    yield replace(extreme, prior=(1.00001, 2.0, 2.0), R=np.tile([1e-6, 1 - 1e-6], (4, 1)))


def generate_mask_edges(all_hidden_edge: EdgeCase) -> Iterator[Case]:
    yield replace(TINY, M=np.zeros_like(TINY.M), edge=all_hidden_edge)
    for observed in [1, 1, 1, 1], [1, 0, 1, 0]:
        yield replace(TINY, M=np.outer(observed, [1, 1, 1]), edge=EdgeCase.UNIFORM_MASK)


def generate_inference_edges() -> Iterator[Case]:
    extreme = replace(TINY, edge=EdgeCase.EXTREME_PROBABILITIES)
    # In these two, an epsilon of 1e-8 moves the posterior by 1e-3, and that is allowed.
    rare = replace(extreme, tolerance=2e-3, M=np.tile([1, 1, 0], (4, 1)))
    theta = np.array([[3e-6, 1 - 3e-6, 0.6], [3e-4, 1 - 3e-4, 0.1]])
    yield replace(rare, pi=np.array([0.99, 0.01]), theta=theta)
    theta = np.array([[0.9, 0.9, 0.6], [0.0015, 0.0015, 0.1]])
    yield replace(rare, pi=np.array([3e-6, 1 - 3e-6]), theta=theta)
    # A component whose posterior is small, and a hidden pixel that is hardly ever on.
    yield replace(extreme, pi=np.array([3e-5, 1 - 3e-5]))
    theta = np.array([[0.9, 3e-6, 1 - 3e-6], [0.3, 3e-6, 1 - 3e-6]])
    yield replace(extreme, theta=theta, M=np.tile([1, 0, 0], (4, 1)))
    yield from generate_mask_edges(EdgeCase.UNIFORM_MASK)
    # So many pixels that their probability underflows, by very different amounts in each image.
    similar = np.array([[0.9, 0.2, 0.6], [0.90005, 0.2001, 0.6002]])
    for theta in similar, TINY.theta:
        yield replace(repeat_case(replace(TINY, theta=theta), pixels=2000), edge=EdgeCase.UNDERFLOW)


# ---- Cases for diagnosis ----


@cache
def get_memory_case() -> Case:
    """Return a case on which an array of N x K x D numbers, or of N x N, would stand out."""
    N, K, D = 420, 20, 21
    X, R, M = np.eye(N, D), np.full((N, K), 1 / K), np.ones((N, D), int)
    return Case(TINY.prior, R[0], np.full((K, D), 0.5), X, R, M, omits_mask=True)


@cache
def get_probe_cases(*, is_m_step: bool) -> list[Case]:
    """Return ordinary cases with no round numbers, on which two different formulas cannot agree."""
    rng, cases = np.random.default_rng(2), []
    low, high = ([3, 2, 2], [13, 7, 8]) if is_m_step else ([10, 3, 12], [14, 5, 20])
    for _ in range(32 if is_m_step else 8):
        N, K, D = rng.integers(low, high)
        cases.append(
            replace(
                generate_case(rng, N, K, D),
                prior=tuple(rng.uniform(1.5, 6, 3).tolist()),
                pi=0.7 * rng.dirichlet(np.ones(K)) + 0.3 / K,
                theta=rng.uniform(0.1, 0.9, (K, D)),
                R=0.8 * rng.dirichlet(np.ones(K), N) + 0.2 / K,
            )
        )
        if is_m_step:
            cases[-1].M[0], cases[-1].M[1] = 1, 0  # so that no wrong formula for Part 4 is 0 / 0
    return cases
