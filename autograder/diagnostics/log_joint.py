"""Recover what pi and each kind of pixel add to the log joint, from a posterior's results.

Up to a constant in each row, log R is a sum of such terms, so least squares finds their weights.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from autograder.cases import Case, Maximizer, get_probe_cases, omit_mask
from autograder.diagnostics.fitting import Features, concatenate_columns
from autograder.diagnostics.hints import Hint
from util import Array, Method


class Pixel(Enum):
    """A kind of pixel, by its values in M and X."""

    OBSERVED_ON = 1, 1
    OBSERVED_OFF = 1, 0
    HIDDEN_ON = 0, 1
    HIDDEN_OFF = 0, 0


class Feature(NamedTuple):
    pixel: Pixel | None  # the pixels that the term is summed over; None for a term in pi
    name: str
    error: Hint | None = None  # what it proves if this feature gets a weight


@dataclass
class Fit:
    weights: dict[Feature, float]
    hints: list[Hint]  # the errors that had to be assumed to get an exact fit

    def get_terms(self, pixel: Pixel | None, error: Hint | None = None) -> dict[str, float]:
        return {f.name: w for f, w in self.weights.items() if (f.pixel, f.error) == (pixel, error)}


# Factors by which a whole sum over pixels can be scaled in error.
SCALES: dict[Hint, Callable[[Case], Array | float]] = {
    Hint.TIMES_LOG_PI: lambda case: np.log(case.pi),
    Hint.TIMES_PI: lambda case: case.pi,
    Hint.MEAN_OVER_PIXELS: lambda case: 1 / case.X.shape[1],
    Hint.MEAN_OVER_OBSERVED: lambda case: 1 / count_observed(case),
    Hint.TIMES_OBSERVED_COUNT: lambda case: count_observed(case),
    Hint.TIMES_OBSERVED_FRACTION: lambda case: count_observed(case) / case.X.shape[1],
}


def count_observed(case: Case) -> Array:
    return case.M.sum(axis=1, keepdims=True)


def sum_pixels(is_selected: Array, table: Array) -> Array:
    """For each image and component, sum the table's entries at that image's selected pixels."""
    return np.array([table[:, row].sum(axis=1) for row in is_selected])


@cache
def compute_usual_features(case: Case) -> dict[Feature, Array]:
    features = {Feature(None, "log pi"): np.log(case.pi), Feature(None, "pi"): case.pi}
    tables = {
        "log(theta)": np.log(case.theta),
        "log(1 - theta)": np.log(1 - case.theta),
        "theta": case.theta,
    }
    for pixel in Pixel:
        is_selected = np.equal(case.M, pixel.value[0]) & np.equal(case.X, pixel.value[1])
        for name, table in tables.items():
            features[Feature(pixel, name)] = sum_pixels(is_selected, table)
    return features


def compute_first_mask_features(case: Case) -> dict[Feature, Array]:
    return compute_usual_features(replace(case, M=case.M[[0] * len(case.M)]))


def compute_scaled_features(error: Hint, case: Case) -> dict[Feature, Array]:
    usual, scale = compute_usual_features(case), SCALES[error](case)
    return usual | {f._replace(error=error): scale * usual[f] for f in usual if f.pixel}


def compute_unusual_features(case: Case) -> dict[Feature, Array]:
    """Return the usual features, and terms that no right log joint has."""
    is_on, is_observed, usual = case.X == 1, case.M == 1, compute_usual_features(case)
    (alpha, a, b), log_pi = case.prior, np.log(case.pi)
    terms = [
        (Hint.PI_PER_PIXEL, log_pi * case.X.shape[1]),
        (Hint.PI_PER_PIXEL, log_pi * count_observed(case)),
        (Hint.LOG_ONE_MINUS_PI, np.log(1 - case.pi)),
        (Hint.PRIOR_IN_E_STEP, alpha * log_pi),
        (Hint.PRIOR_IN_E_STEP, a * np.log(case.theta).sum(axis=1)),
        (Hint.PRIOR_IN_E_STEP, b * np.log1p(-case.theta).sum(axis=1)),
    ]
    for mask in is_observed, np.full(is_observed.shape, True):
        on, off = sum_pixels(mask & is_on, case.theta), sum_pixels(mask & ~is_on, 1 - case.theta)
        totals = on, off, on + off, on + off + case.pi
        terms += [(Hint.LOG_OF_SUM, np.log(total + 1e-300)) for total in totals]
    on = usual[Feature(Pixel.OBSERVED_ON, "log(theta)")]
    off = usual[Feature(Pixel.OBSERVED_OFF, "log(1 - theta)")]
    for logs in on + off + log_pi, on + off:
        terms.append((Hint.EXTRA_EXP, np.exp(logs)))
        terms.append((Hint.LOGS_NORMALISED, logs / logs.sum(axis=1, keepdims=True)))
    terms.append((Hint.SUMS_MULTIPLIED, on * off))
    return usual | {Feature(None, str(i), error): term for i, (error, term) in enumerate(terms)}


type FeatureSet = Callable[[Case], dict[Feature, Array]]

# Tried in this order. A set's hint is the error that an exact fit to it proves.
FEATURE_SETS: dict[FeatureSet, list[Hint]] = {
    compute_usual_features: [],
    compute_first_mask_features: [Hint.FIRST_MASK_ONLY],
    **{partial(compute_scaled_features, error): [] for error in SCALES},
    compute_unusual_features: [],
}


def center_table(table: Array, centers_columns: bool) -> Array:
    table = table - table.mean(axis=1, keepdims=True)
    return (table - table.mean(axis=0) if centers_columns else table).ravel()


def get_probes(omits_mask: bool) -> list[Case]:
    return [omit_mask(case) if omits_mask else case for case in get_probe_cases(is_m_step=False)]


@cache
def build_features(
    compute: FeatureSet, omits_mask: bool, centers_columns: bool
) -> Features[Feature]:
    tables = [
        {
            feature: center_table(np.broadcast_to(table, case.R.shape), centers_columns)
            for feature, table in compute(case).items()
        }
        for case in get_probes(omits_mask)
    ]
    return Features(concatenate_columns(tables))


def propose_log_joints(results: list[Array]) -> Iterator[tuple[list[Hint], list[Array]]]:
    """Yield what the log joint may have been, with the error that this would imply."""
    logs = [np.log(result) for result in results]
    yield [], logs
    if all(np.allclose(result.sum(axis=1), 1) for result in results):
        once = [t - t.mean(axis=1, keepdims=True) + 1 / t.shape[1] for t in logs]
        yield [Hint.NORMALISED_TWICE], [np.log(table) for table in once]
        yield [Hint.NORMALISED_WITHOUT_EXP], results
    else:
        yield [Hint.RETURNS_LOGS], results


def fit_log_joint(results: list[Array], omits_mask: bool, centers_columns: bool) -> Fit | None:
    """Return the terms that give `results` on the probe cases, if there are any.

    With `centers_columns`, any constant in a column is allowed, so the term in pi is not found.
    """
    with np.errstate(all="ignore"):
        targets = [
            (hints, np.concatenate([center_table(table, centers_columns) for table in tables]))
            for hints, tables in propose_log_joints(results)
        ]
    for compute, proved_hints in FEATURE_SETS.items():
        features = build_features(compute, omits_mask, centers_columns)
        for implied_hints, target in targets:
            if (weights := features.fit_exactly(target)) is not None:
                return Fit(weights, implied_hints + proved_hints)
    return None


@cache
def fit_expected_log_joint(maximizer: Maximizer, omits_mask: bool) -> Fit:
    results = [maximizer(Method.COMPUTE_POSTERIOR, case) for case in get_probes(omits_mask)]
    fit = fit_log_joint(results, omits_mask, centers_columns=False)
    assert fit, "the expected posterior is not a sum of the usual features"
    return fit
