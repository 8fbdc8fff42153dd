"""The values that Parts 1 and 2 print, computed here by calling the submission's methods."""

from functools import cache

import numpy as np

import util
from autograder.cases import Case
from autograder.diagnostics.messages import Message
from autograder.failure import Failure
from autograder.invocation import StudentCode
from util import Method

REFERENCE_VALUES = {
    "pi[0]": 0.085,
    "pi[1]": 0.13,
    "theta[0, 239]": 0.642710622711,
    "theta[3, 298]": 0.465736124958,
    "R[0, 2]": 0.174889514921,
    "R[1, 0]": 0.688537676109,
    "P[0, 183]": 0.651615199813,
    "P[2, 628]": 0.474080172491,
}
TOLERANCE = 7e-6  # an error of 1e-6 in theta, which is allowed, moves P[2, 628] by 5e-6


@cache
def load_case(part: int) -> Case:
    """Return the inputs of the print function of Part `part`."""
    if part == 1:
        prior, X, R = util.load_part_1_inputs()
        return Case(prior, np.full(10, 0.1), np.full((10, 784), 0.5), X, R, np.ones(X.shape, bool))
    pi, theta, X, M = util.load_part_2_inputs()
    return Case((2.0, 2.0, 2.0), pi, theta, X, np.full((len(X), 10), 0.1), M)


def check_values(code: StudentCode, methods: list[Method]) -> None:
    """Raise Failure unless the values that are printed from `methods` are right."""
    wrong_values = []
    for method in methods:
        try:
            result = code.call_method(method, load_case(method.part))
        except Failure as failure:
            raise Failure([Message.VALUES_CALL_FAILED(method=method)], failure.hints) from None
        for label, actual in util.select_printed_values(method, result).items():
            expected = REFERENCE_VALUES[label]
            if abs(actual - expected) > TOLERANCE:
                wrong_values.append(Message.VALUE(label=label, actual=actual, expected=expected))
    if wrong_values:
        raise Failure([Message.VALUES_WRONG()], wrong_values)
