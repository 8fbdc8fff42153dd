"""The bound and its maximizer, and how sharply the checks separate right from wrong."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

import checking
import mixture
from autograder import cases
from autograder.diagnostics.source import StudentModule
from autograder.evaluation import create_checks, evaluate_check
from autograder.invocation import LocalCode
from checking import compute_expected_result
from tests.project.corpus import MASKED
from tests.project.submissions import PI, POSTERIOR, THETA, build_submission
from util import Method

SOLUTION_CODE = LocalCode(StudentModule(mixture))


class PerturbedCode(LocalCode):
    """The solution, with `generate_error(shape)` added to each result."""

    def __init__(self, generate_error):
        super().__init__(StudentModule(mixture))
        self.generate_error = generate_error

    def call_method(self, method, case):
        result = super().call_method(method, case)
        return result + self.generate_error(result.shape)


def compute_fraction(code, method, seed):
    return evaluate_check(create_checks(code, method, compute_expected_result, seed)[0]).fraction


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", Method)
def test_size_of_the_error_decides_the_fraction(method, seed):
    rng = np.random.default_rng(seed)
    for size, expected in (1e-6, 1), (1e-5, 0.5), (5e-4, 0.5), (2e-3, 0):
        code = PerturbedCode(lambda shape, size=size: size * rng.choice([-1, 1], shape))
        assert compute_fraction(code, method, seed) == expected


@pytest.mark.parametrize("method", Method)
def test_maximizer_agrees_with_the_solution(method):
    fixed = [*cases.get_ordinary_cases(), *cases.get_edge_cases(method.part), cases.PAPER_EXAMPLE]
    for case in [
        *fixed,
        *cases.get_probe_cases(is_m_step=method.is_m_step),
        *cases.get_random_cases(5),
    ]:
        actual = SOLUTION_CODE.call_method(method, case)
        assert (
            case.compute_errors(method, actual, compute_expected_result(method, case)).max() < 1e-9
        )


@pytest.mark.parametrize("seed", range(10))
def test_ordinary_cases_have_moderate_probabilities(seed):
    for case in [*cases.get_ordinary_cases(), *cases.get_random_cases(seed)]:
        learned = [SOLUTION_CODE.call_method(method, case) for method in (PI, THETA)]
        for p in case.pi, case.theta, case.R, *learned:
            assert p.min() >= 0.05 and p.max() <= 0.95


@pytest.mark.parametrize(
    "method, body",
    [
        (PI, "return (n + alpha - 1) / (N + K * (alpha - 1) + 1e-5)"),
        (THETA, "return (R.T @ X + a - 1) / (n + a + b - 2 + 1e-5)"),
        (THETA, "return (R.T @ X + a - 1) / (n + a + b - 2 + 0.012)"),
        (POSTERIOR, f"log_joint = (log(pi) + {MASKED}).astype(np.float32)"),
        (POSTERIOR, f"on = log(theta + 2e-4).T\nlog_joint = log(pi) + {MASKED}"),
    ],
    ids=range(5),
)
def test_no_borderline_mark_depends_on_the_seed(load_code, method, body):
    code = load_code(build_submission(**{method: body}))
    assert len({compute_fraction(code, method, seed) for seed in range(30)}) == 1


def test_bound_equals_the_map_objective_at_the_posterior_and_is_lower_elsewhere():
    case = cases.generate_case(np.random.default_rng(3), 7, 3, 4)
    alpha, a, b = case.prior
    model = mixture.Model(mixture.Prior(*case.prior), mixture.Params(case.pi, case.theta))
    likelihood = stats.bernoulli.pmf(case.X[:, None], case.theta).prod(axis=2) @ case.pi
    objective = np.log(likelihood).sum() + stats.beta.logpdf(case.theta, a, b).sum()
    objective += stats.dirichlet.logpdf(case.pi, [alpha] * 3)
    bound = partial(checking.variational_objective, model, case.X, pi=case.pi, theta=case.theta)
    assert bound(model.compute_posterior(case.X)) == pytest.approx(objective, abs=1e-10)
    assert bound(case.R) < objective
    assert -np.inf < bound(np.eye(3)[case.R.argmax(axis=1)]) < objective
