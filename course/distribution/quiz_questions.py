"""The quiz's problems: random inputs, exact working, and the results of the usual mistakes.

There are two components. Only inputs with simple answers are kept, and only those on which each
mistake gives a result of its own, so that a marker can tell the mistake from the number.
"""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

import numpy as np

from autograder.cases import TOLERANCE, Case
from checking import compute_expected_result
from mixture import Model, Params, Prior
from util import InputError, Method

IMAGE_COUNT = 4
PIXEL_COUNT = 3
MAX_ANSWER_DENOMINATOR = 20
MAX_WORKING_DENOMINATOR = 60
PROBABILITIES = [Fraction(n, d) for d in (2, 3, 4, 5) for n in range(1, d) if math.gcd(n, d) == 1]
RESPONSIBILITIES = [Fraction(n, 4) for n in (0, 1, 3, 4)]  # never 1/2, which would round both ways
HALF = Fraction(1, 2)


class Mistake(StrEnum):
    NO_PRIOR = "leaves out the prior, which gives the maximum-likelihood estimate"
    POSTERIOR_MEAN = "adds the prior's parameters without subtracting 1 from each"
    ONE_PSEUDOCOUNT = "adds only one component's pseudo-count to the denominator"
    SWAPPED_PRIOR = "swaps $a$ and $b$"
    DIVIDED_BY_N = "divides by the number of images, not by the component's share of them"
    ROUNDED_R = "gives each image wholly to its likelier component"
    HIDDEN_AS_OFF = "takes the hidden pixel to be off"
    NO_PI = r"leaves out $\pi$, as if the components were equally likely"
    NO_OFF_PIXELS = "ignores the observed pixel that is off"
    NOT_NORMALIZED = "does not normalise the joint probabilities"
    PRIOR_WEIGHTS = r"weights the components by $\pi$, and so ignores the observed pixels"
    BEST_COMPONENT = "uses only the likelier component"
    EQUAL_WEIGHTS = "weights the components equally"


@dataclass(frozen=True)
class Answer:
    """One number that is asked for: entry `index` of the result of `method`."""

    method: Method
    index: tuple[int, ...]
    value: Fraction
    mistakes: dict[Mistake, Fraction]

    def is_suitable(self) -> bool:
        """Return whether the value is simple, is no obvious guess, and each result is distinct."""
        results = [self.value, *self.mistakes.values()]
        return (
            2 < self.value.denominator <= MAX_ANSWER_DENOMINATOR
            and all(result.denominator <= MAX_WORKING_DENOMINATOR for result in results)
            and len(set(results)) == len(results)
        )


@dataclass(frozen=True)
class LearningProblem:
    """An M-step for the first component, on images of one pixel."""

    prior: tuple[int, int, int]  # alpha, a and b
    x: tuple[int, ...]  # each image's pixel
    r: tuple[Fraction, ...]  # the first component's responsibility for each image

    @property
    def count(self) -> Fraction:
        return sum(self.r, Fraction())

    @property
    def on_count(self) -> Fraction:
        return sum((r * x for r, x in zip(self.r, self.x, strict=True)), Fraction())

    def compute_answers(self) -> list[Answer]:
        (alpha, a, b), N, n, s = self.prior, len(self.x), self.count, self.on_count
        rounded = [x for r, x in zip(self.r, self.x, strict=True) if r > HALF]
        pi_mistakes = {
            Mistake.NO_PRIOR: n / N,
            Mistake.POSTERIOR_MEAN: (n + alpha) / (N + 2 * alpha),
            Mistake.ONE_PSEUDOCOUNT: (n + alpha - 1) / (N + alpha - 1),
            Mistake.ROUNDED_R: Fraction(len(rounded) + alpha - 1, N + 2 * (alpha - 1)),
        }
        theta_mistakes = {
            Mistake.NO_PRIOR: s / n,
            Mistake.POSTERIOR_MEAN: (s + a) / (n + a + b),
            Mistake.SWAPPED_PRIOR: (s + b - 1) / (n + a + b - 2),
            Mistake.DIVIDED_BY_N: (s + a - 1) / (N + a + b - 2),
            Mistake.ROUNDED_R: Fraction(sum(rounded) + a - 1, len(rounded) + a + b - 2),
        }
        return [
            Answer(Method.UPDATE_PI, (0,), (n + alpha - 1) / (N + 2 * (alpha - 1)), pi_mistakes),
            Answer(Method.UPDATE_THETA, (0, 0), (s + a - 1) / (n + a + b - 2), theta_mistakes),
        ]

    def is_suitable(self) -> bool:
        return 0 < self.on_count < self.count and all(
            map(Answer.is_suitable, self.compute_answers())
        )

    def create_case(self) -> Case:
        X, R = np.array([self.x], float).T, np.array([[r, 1 - r] for r in self.r], float)
        pi, theta = np.full(2, 0.5), np.full((2, 1), 0.5)  # the M-step does not depend on these
        return Case(self.prior, pi, theta, X, R, np.ones(X.shape, int))


@dataclass(frozen=True)
class InferenceProblem:
    """One image with a pixel on, a pixel off and a pixel hidden."""

    pi: tuple[Fraction, ...]
    theta: tuple[tuple[Fraction, ...], ...]
    x: tuple[int | None, ...]  # None where the pixel is hidden

    @property
    def hidden_theta(self) -> list[Fraction]:
        return [row[self.x.index(None)] for row in self.theta]

    @property
    def factors(self) -> list[tuple[Fraction, Fraction, Fraction]]:
        """For each component: its probability, and those of the on pixel and the off pixel."""
        on, off = self.x.index(1), self.x.index(0)
        return [(pi, row[on], 1 - row[off]) for pi, row in zip(self.pi, self.theta, strict=True)]

    @property
    def joint(self) -> list[Fraction]:
        return [pi * on * off for pi, on, off in self.factors]

    @property
    def mean_terms(self) -> list[Fraction]:
        """For each component: its posterior probability times its theta at the hidden pixel."""
        joint = self.joint
        return [p / sum(joint) * theta for p, theta in zip(joint, self.hidden_theta, strict=True)]

    def compute_answers(self) -> list[Answer]:
        def normalize_first(weights: list[Fraction]) -> Fraction:
            return weights[0] / sum(weights)

        def compute_mean(first_weight: Fraction) -> Fraction:
            return first_weight * hidden[0] + (1 - first_weight) * hidden[1]

        factors, joint, hidden = self.factors, self.joint, self.hidden_theta
        r = normalize_first(joint)
        posterior_mistakes = {
            Mistake.HIDDEN_AS_OFF: normalize_first([joint[k] * (1 - hidden[k]) for k in (0, 1)]),
            Mistake.NO_PI: normalize_first([on * off for _, on, off in factors]),
            Mistake.NO_OFF_PIXELS: normalize_first([pi * on for pi, on, _ in factors]),
            Mistake.NOT_NORMALIZED: joint[0],
        }
        mean_mistakes = {
            Mistake.PRIOR_WEIGHTS: compute_mean(self.pi[0]),
            Mistake.BEST_COMPONENT: hidden[0] if r > HALF else hidden[1],
            Mistake.EQUAL_WEIGHTS: compute_mean(HALF),
        }
        return [
            Answer(Method.COMPUTE_POSTERIOR, (0, 0), r, posterior_mistakes),
            Answer(
                Method.PREDICTIVE_MEANS, (0, self.x.index(None)), compute_mean(r), mean_mistakes
            ),
        ]

    def is_suitable(self) -> bool:
        return all(
            math.lcm(*(term.denominator for term in terms)) <= MAX_WORKING_DENOMINATOR
            for terms in (self.joint, self.mean_terms)
        ) and all(map(Answer.is_suitable, self.compute_answers()))

    def create_case(self) -> Case:
        X = np.array([[pixel == 1 for pixel in self.x]], float)
        M = np.array([[pixel is not None for pixel in self.x]], int)
        pi, theta = np.array(self.pi, float), np.array(self.theta, float)
        return Case((2, 2, 2), pi, theta, X, np.full((1, 2), 0.5), M)


type Problem = LearningProblem | InferenceProblem


@dataclass(frozen=True)
class WrongLine:
    """A line that makes `mistake` if it is the whole of the blank in `method`."""

    method: Method
    mistake: Mistake
    code: str


# None shows the prior's pseudo-counts, which would answer the first question.
WRONG_LINES = [
    WrongLine(Method.UPDATE_PI, Mistake.NO_PRIOR, "return R.mean(axis=0)"),
    WrongLine(Method.UPDATE_THETA, Mistake.NO_PRIOR, "return R.T @ X / R.sum(axis=0)[:, None]"),
    WrongLine(
        Method.COMPUTE_POSTERIOR,
        Mistake.HIDDEN_AS_OFF,
        "log_joint = log_pi + (M * X) @ log_on.T + (1 - M * X) @ log_off.T",
    ),
    WrongLine(
        Method.COMPUTE_POSTERIOR,
        Mistake.NO_PI,
        "log_joint = (M * X) @ log_on.T + (M * (1 - X)) @ log_off.T",
    ),
    WrongLine(
        Method.COMPUTE_POSTERIOR, Mistake.NO_OFF_PIXELS, "log_joint = log_pi + (M * X) @ log_on.T"
    ),
    WrongLine(
        Method.PREDICTIVE_MEANS,
        Mistake.PRIOR_WEIGHTS,
        "return np.tile(self.params.pi @ self.params.theta, (len(X), 1))",
    ),
    WrongLine(
        Method.PREDICTIVE_MEANS,
        Mistake.BEST_COMPONENT,
        "return self.params.theta[self.compute_posterior(X, M).argmax(axis=1)]",
    ),
]


def sample_learning_problem(rng: random.Random) -> LearningProblem:
    a, b = rng.sample(range(2, 6), 2)
    x, r = rng.choices([0, 1], k=IMAGE_COUNT), rng.choices(RESPONSIBILITIES, k=IMAGE_COUNT)
    return LearningProblem((rng.randint(2, 5), a, b), tuple(x), tuple(r))


def sample_inference_problem(rng: random.Random) -> InferenceProblem:
    pi = rng.choice(PROBABILITIES)
    theta = tuple(tuple(rng.choices(PROBABILITIES, k=PIXEL_COUNT)) for _ in range(2))
    return InferenceProblem((pi, 1 - pi), theta, tuple(rng.sample([1, 0, None], PIXEL_COUNT)))


def generate_problems[P: Problem](
    sample: Callable[[random.Random], P], rng: random.Random, count: int
) -> list[P]:
    """Return `count` distinct problems. No answer equals that of the problem before."""
    problems: list[P] = []
    previous_values: set[Fraction] = set()
    while len(problems) < count:
        problem = sample(rng)
        if problem.is_suitable() and problem not in problems:
            values = {answer.value for answer in problem.compute_answers()}
            if len(values) > 1 and values.isdisjoint(previous_values):
                verify_answers(problem)
                problems.append(problem)
                previous_values = values
    return problems


def verify_answers(problem: Problem) -> None:
    """Raise InputError unless the solution and the checker both give each of the answers."""
    case = problem.create_case()
    model = Model(Prior(*case.prior), Params(case.pi, case.theta))
    for answer in problem.compute_answers():
        method = answer.method
        arguments = [getattr(case, name).copy() for name in case.get_argument_names(method)]
        results = {
            "mixture.py": getattr(model, method)(*arguments),
            "checking.py": compute_expected_result(method, case),
        }
        for source, result in results.items():
            if not abs(result[answer.index] - answer.value) <= TOLERANCE:
                raise InputError(
                    f"Nothing was written: {source} gives {result[answer.index]:.6f} for {method} "
                    f"on a quiz question; expected {answer.value}."
                )
