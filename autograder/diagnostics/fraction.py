"""Recover the fraction that an M-step computes from its results on the probe cases.

If result = numerator / denominator, then numerator - result * denominator = 0, which is linear in
the weights of their terms. Least squares finds them. The expected fraction is found in the same
way, from numbers, so that no formula is written down here.
"""

import itertools
from functools import cache
from typing import NamedTuple

import numpy as np

from autograder.cases import Case, Maximizer, get_probe_cases
from autograder.diagnostics.fitting import EXACT, concatenate_columns, measure_independence
from util import Array, Method

type Term = tuple[str, ...]  # the symbols that are multiplied together; () is the number 1
type Sum = dict[Term, float]  # each term's weight

PRIOR = ["a_mix", "a_pixels", "b_pixels"]
SIZES = ["N", "K", "D"]


class Fraction(NamedTuple):
    numerator: Sum
    denominator: Sum


def compute_symbols(method: Method, case: Case) -> dict[str, Array | float]:
    """Return the value of each symbol, in a shape that broadcasts to the result's."""
    best = np.eye(len(case.pi))[case.R.argmax(axis=1)]
    values: dict[str, Array | float] = {**case.sizes, **dict(zip(PRIOR, case.prior, strict=True))}
    by_component = {
        "n": case.R.sum(axis=0),
        "mean_R": case.R.mean(axis=0),
        "hard_n": best.sum(axis=0),
        "old_pi": case.pi,
    }
    if method is Method.UPDATE_PI:
        return values | by_component
    on = np.einsum("ik,ij->kj", case.R, case.X)
    values |= {name: value[:, None] for name, value in by_component.items()}
    values |= {
        "on": on,
        "mean_on": on / len(case.X),
        "sum_X": case.X.sum(axis=0),
        "total_on": on.sum(axis=1, keepdims=True),
        "all_X": case.X.sum(),
        "hard_on": np.einsum("ik,ij->kj", best, case.X),
        "old_theta": case.theta,
    }
    if method is Method.UPDATE_THETA_PARTIAL:
        values["observed_on"] = np.einsum("ik,ij,ij->kj", case.R, case.M, case.X)
        values["observed_n"] = np.einsum("ik,ij->kj", case.R, case.M)
        values["sum_M"] = case.M.sum(axis=0)
    return values


@cache
def compute_terms(method: Method) -> tuple[list[Term], Array]:
    """Return the terms that a fraction may have, simplest first, and a column for each."""
    probes = get_probe_cases(is_m_step=True)
    tables = []
    for case in probes:
        shape = case.get_result_shape(method)
        symbols = compute_symbols(method, case)
        tables.append({name: np.broadcast_to(v, shape).ravel() for name, v in symbols.items()})
    columns = concatenate_columns(tables)
    terms: list[Term] = [(), *((name,) for name in columns)]
    terms += itertools.product(["K", "N", "n", "on", "D", "mean_R"], PRIOR)
    terms += [("K", "n"), ("D", "n"), ("K", "N"), ("N", "old_pi"), ("n", "sum_X"), ("N", "n")]
    terms = [tuple(sorted(term)) for term in terms if set(term) <= set(columns)]
    ones = np.ones(len(columns["N"]))
    products = [np.prod([ones, *(columns[name] for name in term)], axis=0) for term in terms]
    return terms, np.column_stack(products)


@cache
def fit_expected_fraction(method: Method, maximizer: Maximizer) -> Fraction | None:
    return fit_fraction(
        method, [maximizer(method, case) for case in get_probe_cases(is_m_step=True)]
    )


def fit_fraction(method: Method, results: list[Array]) -> Fraction | None:
    """Return the simplest fraction that gives `results` on the probe cases, if there is one."""
    result = np.concatenate([r.ravel() for r in results])
    is_unclipped = (result > result.min()) & (result < result.max())
    terms, table = compute_terms(method)
    result, table = result[is_unclipped], table[is_unclipped]
    if len(result) < 2 * len(terms) + 10:
        return None
    # Each term has two columns: one for the numerator, and then one for the denominator.
    columns = np.stack([table, -result[:, None] * table], axis=2).reshape(len(result), -1)
    dependent = np.flatnonzero(measure_independence(columns) < EXACT / 10)
    if not len(dependent):
        return None
    last = dependent[0]
    weights = np.zeros(2 * len(terms))
    weights[:last] = np.linalg.lstsq(columns[:, :last], -columns[:, last])[0]
    weights[last] = 1
    sides = (dict(zip(terms, weights[side::2].tolist(), strict=True)) for side in (0, 1))
    fraction = normalize_fraction(Fraction(*sides))
    numerator, denominator = (table @ [side.get(term, 0) for term in terms] for side in fraction)
    with np.errstate(all="ignore"):
        is_exact = np.allclose(numerator / denominator, result, rtol=10 * EXACT, atol=10 * EXACT)
    return fraction if is_exact else None


def normalize_fraction(fraction: Fraction) -> Fraction:
    """Scale both sides so that the main count has weight 1, and round any epsilon away."""
    side = fraction.numerator
    max_weight = max(map(abs, side.values()))
    terms = [term for term, weight in side.items() if abs(weight) > 1e-6 * max_weight]
    counts = [term for term in terms if set(term) - {*SIZES, *PRIOR}]
    main_counts: list[Term] = [("on",), ("observed_on",)]
    counts = [term for term in main_counts if term in counts][:1] or counts
    scale = max((side[term] for term in counts or terms), key=abs, default=1)
    usual, negated = scale_fraction(fraction, scale), scale_fraction(fraction, -scale)
    # Over a negative denominator, on - n is better read as n - on, the count of off pixels.
    is_negative = all(w < 0 for term, w in usual.denominator.items() if set(term) & set(PRIOR))
    return negated if is_negative and is_off_count(negated.numerator) else usual


def scale_fraction(fraction: Fraction, scale: float) -> Fraction:
    rounded = ({t: round(float(w / scale), 2) for t, w in side.items()} for side in fraction)
    return Fraction(*({term: w for term, w in side.items() if w} for side in rounded))


def is_off_count(side: Sum) -> bool:
    return any(
        side.get((f"{prefix}on",)) == -1 and side.get((f"{prefix}n",)) == 1
        for prefix in ("", "observed_")
    )
