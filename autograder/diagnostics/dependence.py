"""Change one input at a time, to find those that a result wrongly ignores or wrongly uses."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from autograder.cases import Case, get_probe_cases
from autograder.diagnostics.diagnostic import Diagnostic
from autograder.diagnostics.hints import Hint
from autograder.evaluation import Check
from autograder.failure import Failure
from util import Array, Method

NEEDED_INPUTS = {
    Method.UPDATE_PI: {"a_mix", "R"},
    Method.UPDATE_THETA: {"a_pixels", "b_pixels", "R", "X"},
    Method.UPDATE_THETA_PARTIAL: {"a_pixels", "b_pixels", "R", "X", "M"},
    Method.COMPUTE_POSTERIOR: {"pi", "theta", "M"},
    Method.PREDICTIVE_MEANS: {"theta"},
}


def get_first_probe(check: Check) -> Case:
    return check.prepare_case(get_probe_cases(is_m_step=check.method.is_m_step)[0])


def is_same_result(check: Check, case: Case, result: Array) -> bool:
    """Return whether the method gives `result` on `case`, wherever that is graded."""
    method, actual = check.method, check.code.call_method(check.method, case)
    graded = case.select_graded(method, actual), case.select_graded(method, result)
    return np.allclose(*graded, rtol=1e-9, atol=0)


def has_mixed_images(check: Check, result: Array) -> bool:
    """Return whether `result`, on the first probe case, changes if half its images are removed."""
    case = get_first_probe(check)
    rows = slice(len(case.X) // 2)
    fewer_images = replace(case, X=case.X[rows], R=case.R[rows], M=case.M[rows])
    with suppress(Failure):
        is_deterministic = is_same_result(check, case, result)
        return is_deterministic and not is_same_result(check, fewer_images, result[rows])
    return False


def find_wrong_dependences(check: Check, result: Array) -> Iterator[Diagnostic]:
    """Yield a hint for each wrong dependence of `result`, the method's on the first probe case."""
    method, case = check.method, get_first_probe(check)
    if not is_same_result(check, case, result):
        yield Hint.NONDETERMINISTIC()
        return
    alpha, a, b = case.prior
    changes: dict[str | Diagnostic, Case] = {
        "a_mix": replace(case, prior=(alpha + 1, a, b)),
        "a_pixels": replace(case, prior=(alpha, a + 1, b)),
        "b_pixels": replace(case, prior=(alpha, a, b + 1)),
        "theta": replace(case, theta=np.roll(case.theta, 1, axis=1)),
    }
    if method is not Method.PREDICTIVE_MEANS:  # there, pi acts only through the patched posterior
        changes["pi"] = replace(case, pi=np.roll(case.pi, 1))
    if method.is_m_step:
        changes["R"] = replace(case, R=case.R**2 / (case.R**2).sum(axis=1, keepdims=True))
        changes["X"] = replace(case, X=1 - case.X)
    if method.part != 1:
        changes[Hint.HIDDEN_PIXELS()] = replace(case, X=np.where(case.M, case.X, 1 - case.X))
    if "M" in NEEDED_INPUTS[method] and not case.omits_mask:
        changes["M"] = replace(case, M=1 - case.M)
    has_effect = {name: not is_same_result(check, other, result) for name, other in changes.items()}
    for name in changes:
        if has_effect[name] != (name in NEEDED_INPUTS[method]):
            yield Hint.INPUT_USED(name=name) if has_effect[name] else Hint.INPUT_IGNORED(name=name)
    if method.part == 1 and has_effect["R"]:
        for index in 0, len(case.R) - 1:
            R = case.R.copy()
            R[index] = np.roll(R[index], 1)
            if is_same_result(check, replace(case, R=R), result):
                yield Hint.IMAGE_SKIPPED(index=index, N=len(R))
