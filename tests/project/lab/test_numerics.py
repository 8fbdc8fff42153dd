import numpy as np
import pytest
from scipy import special

from hidden_variables.maths import numerics

from .helpers import assert_close

X = np.append(np.random.default_rng(0).normal(0, 12, 200), [0, 1e-300, -37, 700, -700, -1e200])


@pytest.mark.parametrize(
    ("actual", "expected", "x"),
    [
        (numerics.expit, special.expit, X),
        (numerics.log_expit, special.log_expit, X),
        (numerics.normal_cdf, special.ndtr, X),
        (numerics.entr, special.entr, special.expit(X)),
        (numerics.softmax, lambda x: special.softmax(x, axis=1), X.reshape(-1, 2)),
    ],
)
def test_special_functions_agree_with_scipy(actual, expected, x):
    assert_close(actual(x), expected(x), rtol=1e-12, atol=1e-305)
