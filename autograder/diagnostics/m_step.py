"""Say how the fraction that an M-step computes differs from the expected one."""

import itertools
from collections.abc import Iterator

import numpy as np

from autograder.cases import Maximizer, get_probe_cases
from autograder.diagnostics.diagnostic import Diagnostic
from autograder.diagnostics.fitting import format_sum
from autograder.diagnostics.fraction import (
    PRIOR,
    SIZES,
    Fraction,
    Sum,
    Term,
    fit_expected_fraction,
    fit_fraction,
    is_off_count,
)
from autograder.diagnostics.hints import Hint, Symbol
from util import Array, Method

THETA_SUMS = {
    1: Hint.THETA_SUMS_OVER_PIXELS,
    0: Hint.THETA_SUMS_OVER_COMPONENTS,
    None: Hint.THETA_SUMS_OVER_ARRAY,
}


def diagnose_m_step(
    method: Method, results: list[Array], maximizer: Maximizer
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """Return the errors that `results` on the probe cases show, and the formula behind them."""
    is_pi = method is Method.UPDATE_PI
    name, probes = "pi" if is_pi else "theta", get_probe_cases(is_m_step=True)
    if all(np.allclose(r, getattr(case, name)) for r, case in zip(results, probes, strict=True)):
        return [Hint.RETURNS_OLD_VALUE(name=name)], []
    for axis, hint in THETA_SUMS.items():
        if not is_pi and all(np.allclose(result.sum(axis=axis), 1) for result in results):
            return [hint()], []
    sums_to_one = is_pi and np.allclose([result.sum() for result in results], 1)
    actual, expected = fit_fraction(method, results), fit_expected_fraction(method, maximizer)
    if actual is None or expected is None:
        hints, formula = list(diagnose_transformations(method, results)), []
    else:
        hints = list(dict.fromkeys(compare_fractions(actual, expected, sums_to_one)))
        formula = describe_fraction(method, actual) if hints else []
    if is_pi and not sums_to_one:
        (formula or hints).append(Hint.PI_NOT_NORMALISED())
    return hints, formula


def diagnose_transformations(method: Method, results: list[Array]) -> Iterator[Diagnostic]:
    """Name a function that was applied to the counts, or to a whole fraction."""
    with np.errstate(all="ignore"):
        for inverse, function in (np.exp, "log"), (np.log, "exp"):
            inverted = [inverse(result) for result in results]
            if all(np.isfinite(r).all() for r in inverted) and fit_fraction(method, inverted):
                yield Hint.TRANSFORMED_FRACTION(function=function)
        if method is not Method.UPDATE_PI:
            return
        pairs = list(zip(get_probe_cases(is_m_step=True), results, strict=True))
        for reduce in np.sum, np.mean:
            if all(np.ptp(np.log(result) - reduce(c.R, axis=0)) < 1e-4 for c, result in pairs):
                yield Hint.SOFTMAX_OF_COUNTS()
                yield from [Hint.MEAN_FOR_SUM(side=Hint.NUMERATOR())] if reduce is np.mean else []
        if np.allclose([np.linalg.norm(result) for result in results], 1):
            yield Hint.EUCLIDEAN_NORM()


# ---- Sums of terms ----


def format_terms(terms: Sum) -> str:
    def get_sort_key(term: Term) -> tuple[bool, bool, bool]:
        return not term, terms[term] < 0, bool(set(term) & set(PRIOR))

    return format_sum({"*".join(term): terms[term] for term in sorted(terms, key=get_sort_key)})


def get_symbols(*sides: Sum) -> set[str]:
    return {name for side in sides for term in side for name in term}


def describe_symbol(name: str) -> Diagnostic | str:
    return Symbol[name]() if name in Symbol.__members__ else name


def describe_fraction(method: Method, fraction: Fraction) -> list[Diagnostic]:
    numerator, denominator = map(format_terms, fraction)
    formula = numerator if denominator == "1" else f"({numerator}) / ({denominator})"
    entry = "pi[k]" if method is Method.UPDATE_PI else "theta[k, j]"
    legend = [Hint.LEGEND(symbol=s()) for s in Symbol if s.name in get_symbols(*fraction)]
    return [Hint.FORMULA(entry=entry, formula=formula), *legend]


def substitute_symbols(terms: Sum, changes: dict[str, str | float]) -> Sum:
    """Return `terms` with other symbols, or numbers, in place of the keys of `changes`."""
    result: Sum = {}
    for term, weight in terms.items():
        factors = [changes.get(name, name) for name in term]
        new_term = tuple(sorted(f for f in factors if isinstance(f, str)))
        number = np.prod([f for f in factors if not isinstance(f, str)])
        result[new_term] = result.get(new_term, 0) + weight * float(number)
    return {term: weight for term, weight in result.items() if weight}


def reverse_mask(terms: Sum) -> Sum:
    """Return `terms` with each count over hidden pixels replaced by that over observed ones."""
    result = dict(terms)
    for name in "on", "n":
        if (terms.get((name,)), terms.get((f"observed_{name}",))) == (1, -1):
            result[(f"observed_{name}",)] = result.pop((name,))
    return result


def count_differences(first: Sum, second: Sum) -> int:
    return sum(first.get(term) != second.get(term) for term in {*first, *second})


# ---- Comparing two fractions ----


def compare_fractions(
    actual: Fraction, expected: Fraction, sums_to_one: bool
) -> Iterator[Diagnostic]:
    """Name the differences. A pi that sums to 1 can only be wrong in its numerator."""
    if actual == expected[::-1]:
        yield Hint.FRACTION_INVERTED()
        return
    sides = [Hint.NUMERATOR()] if sums_to_one else [Hint.NUMERATOR(), Hint.DENOMINATOR()]
    reversed_sides = [side for side in actual if reverse_mask(side) != side]
    if reversed_sides:
        side = Hint.NUMERATOR() if reversed_sides == [actual.numerator] else Hint.DENOMINATOR()
        yield Hint.MASK_REVERSED() if len(reversed_sides) == 2 else Hint.COUNTS_HIDDEN(side=side)
        actual = Fraction(*map(reverse_mask, actual))
    if actual.denominator == {(): 1.0}:
        sides = sides[:1]
        yield Hint.NO_DENOMINATOR()

    def measure_distance(fraction: Fraction) -> int:
        return sum(count_differences(actual[i], fraction[i]) for i in range(len(sides)))

    # First the errors that reach both sides. Each is then made in `expected` too, and what still
    # differs is another error.
    for hint, changed in propose_shared_errors(actual, expected):
        if measure_distance(changed) < measure_distance(expected):
            expected = changed
            yield hint()
    hints = [h for i, side in enumerate(sides) for h in compare_side(side, actual[i], expected[i])]
    other_hints = [hint for hint in hints if hint.code is not Hint.MISSING_MINUS_ONE]
    if len(hints) - len(other_hints) == len(sides):
        hints = [Hint.POSTERIOR_MEAN(), *other_hints]
    yield from hints


def propose_shared_errors(actual: Fraction, expected: Fraction) -> Iterator[tuple[Hint, Fraction]]:
    """Yield errors that would reach both sides, each with the fraction that it would give."""

    def apply_changes(changes: dict[str, str | float]) -> Fraction:
        return Fraction(*(substitute_symbols(side, changes) for side in expected))

    if not get_symbols(*actual) & set(PRIOR):
        if () not in actual.numerator:
            yield Hint.PRIOR_IGNORED, apply_changes(dict.fromkeys(PRIOR, 1))
        else:
            yield Hint.PRIOR_HARD_CODED, apply_changes(dict.fromkeys(PRIOR, 2))
    elif is_off_count(actual.numerator):
        return
    elif ("a_pixels",) not in actual.numerator:
        yield Hint.PRIOR_SWAPPED, apply_changes({"a_pixels": "b_pixels", "b_pixels": "a_pixels"})
    if ("N", "a_mix") in actual.denominator and ("K",) in actual.denominator:
        yield Hint.SIZES_SWAPPED, apply_changes({"N": "K", "K": "N"})


def compare_side(side: Diagnostic, actual: Sum, expected: Sum) -> Iterator[Diagnostic]:
    """Name the differences on one side of the fraction: wrong symbols, then wrong terms."""
    if get_symbols(expected) & set(PRIOR) and not get_symbols(actual) & set(PRIOR):
        yield Hint.PRIOR_MISSING(side=side)
        expected = substitute_symbols(expected, dict.fromkeys(PRIOR, 1))
        expected, actual = ({t: w for t, w in terms.items() if t} for terms in (expected, actual))
    if is_off_count(actual):
        yield Hint.COUNTS_OFF_PIXELS(side=side)
        return
    explained_terms = expected | substitute_symbols(expected, {"K": "N"})
    for term in actual:
        if term not in explained_terms and set(term) & set(PRIOR) and set(term) & {"N", "n", "on"}:
            yield Hint.PRIOR_TIMES_DATA(side=side, term="*".join(term))
            return
    new_symbols, is_guess = get_symbols(actual) - get_symbols(expected), False
    for missing in sorted(get_symbols(expected) - get_symbols(actual)):
        substitute = find_substitute(missing, actual, expected)
        is_guess |= substitute not in new_symbols
        expected = substitute_symbols(expected, {missing: substitute})
        needed = describe_symbol(missing)
        if substitute == "mean_R":
            yield Hint.MEAN_FOR_SUM(side=side)
        elif isinstance(substitute, str):
            yield Hint.WRONG_SYMBOL(side=side, actual=describe_symbol(substitute), expected=needed)
        elif substitute > 1:
            yield Hint.NUMBER_FOR_SYMBOL(side=side, actual=substitute, expected=needed)
        else:
            yield Hint.MISSING_SYMBOL(side=side, expected=needed)
    if is_guess and actual != expected and get_symbols(actual) <= get_symbols(expected):
        yield Hint.FURTHER_ERROR(side=side)  # not named, as the guess may have distorted it
    else:
        yield from compare_terms(side, actual, expected)


def find_substitute(missing: str, actual: Sum, expected: Sum) -> str | float:
    """Return what best explains a missing symbol: a similar symbol, nothing, or a fixed size."""
    similar = [
        name for name in sorted(get_symbols(actual)) if (name in PRIOR) == (missing in PRIOR)
    ]
    is_factor = any(missing in term and len(term) > 1 for term in expected)
    options: list[str | float] = [name for name in similar if name not in get_symbols(expected)]
    options += [1] if is_factor else [0, 1]  # a factor that is left out is 1, and a term is 0
    options += similar + ([2, 10, 50, 100, 784, 60_000] if missing in SIZES else [])
    return min(
        options,
        key=lambda option: count_differences(
            actual, substitute_symbols(expected, {missing: option})
        ),
    )


def compare_terms(side: Diagnostic, actual: Sum, expected: Sum) -> Iterator[Diagnostic]:
    extra = {term: weight for term, weight in actual.items() if term not in expected}
    missing = {term: weight for term, weight in expected.items() if term not in actual}
    # A term that has one factor too many, or too few, is an error in the parentheses.
    misgrouped: dict[tuple[Hint, str], Sum] = {}
    for term, other in itertools.product(list(extra), list(missing)):
        factors = set(term) ^ set(other)
        if len(factors) == 1 and term in extra and other in missing:
            (factor,) = factors
            hint = Hint.EXTRA_FACTOR if factor in term else Hint.MISSING_FACTOR
            misgrouped.setdefault((hint, factor), {})[term] = extra.pop(term)
            del missing[other]
    for (hint, factor), terms in misgrouped.items():
        yield hint(side=side, terms=format_terms(terms), factor=factor)
    if extra:
        yield Hint.EXTRA_TERMS(side=side, terms=format_terms(extra))
    for term in missing:
        if set(term) <= {"K"}:
            yield Hint.MISSING_MINUS_ONE(side=side)
        else:
            yield Hint.MISSING_TERM(side=side, term="*".join(term))
    for term, weight in actual.items():
        if expected.get(term, weight) == weight:
            continue
        text = format_terms({term: weight}) if term else f"{weight:+g}"
        if expected[term] == -weight:
            yield Hint.WRONG_SIGN(side=side, term=text)
        elif term:
            yield Hint.WRONG_MULTIPLE(side=side, term=text)
        else:
            yield Hint.WRONG_CONSTANT(side=side, constant=weight)
