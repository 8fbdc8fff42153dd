"""Recover what posterior_predictive_means averages, and with which weights."""

from functools import cache

import numpy as np

from autograder.cases import Case, Maximizer
from autograder.diagnostics.diagnostic import Diagnostic
from autograder.diagnostics.fitting import Features, concatenate_columns
from autograder.diagnostics.hints import Hint
from autograder.diagnostics.posterior import diagnose_posterior
from util import Array, softmax

type Feature = tuple[int, Diagnostic | None]  # an index, as several features share a hint

RIGHT: Feature = 0, None
CONSTANT: Feature = 1, None


def combine_rows(weights: Array, table: Array) -> Array:
    """Give each image a weighted sum of the table's rows."""
    return np.array([sum(w * row for w, row in zip(own, table, strict=True)) for own in weights])


def compute_features(case: Case) -> dict[Feature, Array]:
    """Return what the hidden pixels might be given, each with its hint. case.R is the posterior."""
    R, pi, theta = case.R, np.broadcast_to(case.pi, case.R.shape), case.theta
    (N, K), means = R.shape, combine_rows(R, theta)
    best = np.eye(K)[R.argmax(axis=1)]
    wrong_weights = [
        (Hint.PI_COUNTED_TWICE(), R * pi),
        (Hint.PI_COUNTED_TWICE(), R * pi / (R * pi).sum(axis=1, keepdims=True)),
        (Hint.WEIGHTED_BY_PI(), pi),
        (Hint.UNWEIGHTED(), np.ones((N, K))),
        (Hint.UNWEIGHTED(), np.ones((N, K)) / K),
        (Hint.ARGMAX_MEANS(), best),
        (Hint.ARGMAX_MEANS(), best * R),
        (Hint.MEAN_OVER_COMPONENTS(), R / K),
        (Hint.R_NORMALISED_OVER_IMAGES(), R / R.sum(axis=0)),
        (Hint.R_TRANSFORMED(function="log"), np.log(R)),
        (Hint.R_TRANSFORMED(function="exp"), np.exp(R)),
        (Hint.R_NORMALISED_AS_LOGS(), softmax(R, axis=1)),
    ]
    divisors: dict[Diagnostic | str, Array | int] = {
        "N": N,
        "D": case.X.shape[1],
        Hint.SUM_OVER_PIXELS(): means.sum(axis=1, keepdims=True),
        Hint.SUM_OVER_IMAGES(): means.sum(axis=0),
        Hint.OBSERVED_COUNT(): case.M.sum(axis=1, keepdims=True),
        Hint.HIDDEN_COUNT(): (1 - case.M).sum(axis=1, keepdims=True),
    }
    candidates = [
        (None, means),
        (None, np.ones_like(means)),
        (Hint.USES_HIDDEN_X(), case.X),
        (Hint.TIMES_X(), means * case.X),
        *((hint, combine_rows(weights, theta)) for hint, weights in wrong_weights),
        *((Hint.MEANS_DIVIDED(divisor=name), means / value) for name, value in divisors.items()),
        (Hint.AVERAGES_LOGS(logs="log(theta)"), combine_rows(R, np.log(theta))),
        (Hint.AVERAGES_LOGS(logs="log(1 - theta)"), combine_rows(R, np.log(1 - theta))),
        (Hint.GEOMETRIC_MEAN(), np.exp(combine_rows(R, np.log(theta)))),
        (Hint.MEANS_TRANSFORMED(function="log"), np.log(means)),
        (Hint.MEANS_TRANSFORMED(function="exp"), np.exp(means)),
    ]
    return {(index, hint): table[case.M == 0] for index, (hint, table) in enumerate(candidates)}


@cache
def build_features(cases: tuple[Case, ...]) -> Features[Feature]:
    return Features(concatenate_columns([compute_features(case) for case in cases]))


def diagnose_means(
    cases: list[Case], results: list[Array], maximizer: Maximizer
) -> list[Diagnostic]:
    """Return the errors that `results` on the probe cases `cases` show."""
    pairs = list(zip(cases, results, strict=True))
    hidden = np.concatenate([result[case.M == 0] for case, result in pairs])
    if not hidden.any():
        observed = np.concatenate([result[case.M == 1] for case, result in pairs])
        # Zeros may come from rounding too. Only values at the observed pixels implicate the mask.
        return [Hint.HIDDEN_MEANS_ZERO() if observed.any() else Hint.MEANS_ROUNDED()]
    weights = build_features(tuple(cases)).fit_exactly(hidden)
    if weights is None:
        if np.isin(hidden, [0, 1]).all():
            return [Hint.MEANS_ROUNDED()]
        return diagnose_own_posterior(pairs, maximizer)
    scale, offset = weights.pop(RIGHT, 0), weights.pop(CONSTANT, 0)
    hints = list(dict.fromkeys(hint for _, hint in weights if hint))
    if offset == 1 and (scale == -1 or -1 in weights.values()):
        hints.append(Hint.MEANS_OF_OFF())
    elif not hints and (scale, offset) != (1, 0):
        hints.append(Hint.MEANS_SCALED(scale=scale, offset=offset))
    return hints


def diagnose_own_posterior(
    pairs: list[tuple[Case, Array]], maximizer: Maximizer
) -> list[Diagnostic]:
    """If the means average theta under some posterior of their own, recover and diagnose that."""
    posteriors = []
    for case, result in pairs:
        rows = []
        for is_hidden, means in zip(case.M == 0, result, strict=True):
            table = case.theta[:, is_hidden].T
            weights = np.linalg.lstsq(table, means[is_hidden])[0]
            if not np.allclose(table @ weights, means[is_hidden], rtol=1e-6, atol=0):
                return []
            rows.append(weights)
        posteriors.append(np.array(rows))
    hints, _ = diagnose_posterior(posteriors, maximizer, omits_mask=False)
    # The results cannot tell an R that is not normalised from means that are scaled afterwards.
    return [
        Hint.WEIGHTS_NOT_NORMALISED()
        if hint.code is Hint.ROWS_NOT_NORMALISED
        else Hint.OWN_POSTERIOR(hint=hint)
        for hint in hints
    ]
