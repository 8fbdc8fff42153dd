"""Say how the terms of a student's log joint differ from the expected ones."""

from collections.abc import Iterator

import numpy as np

from autograder.cases import Maximizer
from autograder.diagnostics.diagnostic import Diagnostic
from autograder.diagnostics.fitting import format_sum
from autograder.diagnostics.hints import Hint
from autograder.diagnostics.log_joint import (
    SCALES,
    Fit,
    Pixel,
    fit_expected_log_joint,
    fit_log_joint,
)
from util import Array

type Terms = dict[str, float]  # the weight of each of log(theta), log(1 - theta) and theta

STATES = Hint.ON(), Hint.OFF()


def diagnose_posterior(
    results: list[Array], maximizer: Maximizer, omits_mask: bool, mixes_images: bool = False
) -> tuple[list[Diagnostic], Fit | None]:
    """Return the errors that `results` on the probe cases show, and their terms if they fit.

    `mixes_images` says that one image's result is known to depend on the others.
    """
    if all(np.isin(result, [0, 1]).all() and result.sum() == len(result) for result in results):
        return [Hint.ARGMAX_POSTERIOR()], None
    if all(np.allclose(result, 1 / result.shape[1]) for result in results):
        return [Hint.UNIFORM_POSTERIOR()], None
    hints, centers_columns = [], False
    if all(np.allclose(result.sum(axis=0), 1) for result in results):
        hints, centers_columns = [Hint.COLUMNS_NORMALISED()], True
    elif all(np.isclose(result.sum(), 1) for result in results):
        hints = [Hint.ARRAY_NORMALISED()]
    elif all(r.min() >= 0 for r in results) and not np.allclose(results[0].sum(axis=1), 1):
        hints = [Hint.ROWS_NOT_NORMALISED()]
    actual = fit_log_joint(results, omits_mask, centers_columns)
    if actual is None and mixes_images and not centers_columns:
        hints, centers_columns = [*hints, Hint.IMAGES_MIXED()], True
        actual = fit_log_joint(results, omits_mask, centers_columns)
    if actual is None:
        return hints, None

    expected = fit_expected_log_joint(maximizer, omits_mask)
    errors = list(dict.fromkeys(feature.error for feature in actual.weights if feature.error))
    hints += [hint() for hint in actual.hints + errors]
    if centers_columns:
        if not errors and (terms := remove_common_term(actual, expected, omits_mask)):
            hints += compare_pixels(terms, expected)
    elif not errors:
        hints += compare_fits(actual, expected)
    elif errors == [Hint.PI_PER_PIXEL]:
        hints += compare_pixels([actual.get_terms(pixel) for pixel in Pixel], expected)
    elif errors[0] in SCALES and not any(actual.get_terms(pixel) for pixel in Pixel):
        # Look inside the scaled sum.
        hints += compare_pixels([actual.get_terms(pixel, errors[0]) for pixel in Pixel], expected)
    is_plain_sum = not (errors or centers_columns or Hint.FIRST_MASK_ONLY in actual.hints)
    return hints, actual if is_plain_sum else None


def format_terms(terms: Terms) -> Diagnostic | str:
    return format_sum(terms, " * ") if terms else Hint.NOTHING()


def compare_fits(actual: Fit, expected: Fit) -> Iterator[Diagnostic]:
    if actual.weights.keys() == expected.weights.keys():
        ratios = {weight / expected.weights[f] for f, weight in actual.weights.items()}
        if ratios == {-1}:
            yield Hint.LOG_JOINT_NEGATED()
            return
        if ratios in ({1.44}, {0.43}):  # 1 / ln 2 and 1 / ln 10
            yield Hint.LOG_BASE()
            return
    pi_terms = actual.get_terms(None)
    if pi_terms != expected.get_terms(None):
        if not pi_terms:
            yield Hint.PI_MISSING()
        elif "pi" in pi_terms:
            yield Hint.PI_WITHOUT_LOG()
        else:
            yield Hint.PI_TERM(terms=format_terms(pi_terms))
    yield from compare_pixels([actual.get_terms(pixel) for pixel in Pixel], expected)


def subtract_terms(first: Terms, second: Terms) -> Terms:
    differences = {n: round(first.get(n, 0) - second.get(n, 0), 2) for n in first | second}
    return {name: weight for name, weight in differences.items() if weight}


def remove_common_term(actual: Fit, expected: Fit, omits_mask: bool) -> list[Terms] | None:
    """Return what each kind of pixel adds, given a fit to centred columns, or None if unsure.

    Such a fit cannot see a term that every pixel adds. It is taken to be the one that leaves the
    most kinds of pixel right; a tie could give a false hint.
    """
    pixels = list(Pixel)[: 2 if omits_mask else 4]
    errors = [subtract_terms(actual.get_terms(p), expected.get_terms(p)) for p in pixels]
    common = max(errors, key=errors.count)
    if any(error != common and errors.count(error) == errors.count(common) for error in errors):
        return None
    return [subtract_terms(actual.get_terms(p), common) if p in pixels else {} for p in Pixel]


def compare_pixels(terms: list[Terms], expected: Fit) -> Iterator[Diagnostic]:
    """Name the errors in `terms`, which has an entry for each kind of Pixel."""
    on, off = expected.get_terms(Pixel.OBSERVED_ON), expected.get_terms(Pixel.OBSERVED_OFF)
    observed, hidden = terms[:2], terms[2:]
    if not any(terms):
        yield Hint.PIXELS_IGNORED()
        return
    if not any(observed):
        yield Hint.MASK_REVERSED()
        observed = hidden
    elif any(hidden):
        yield diagnose_mask(observed, hidden)

    if observed == [off, on]:
        yield Hint.ON_OFF_SWAPPED()
    elif any("theta" in pixel_terms for pixel_terms in observed):
        yield Hint.THETA_WITHOUT_LOG()
    else:
        for state, actual_terms, expected_terms in zip(STATES, observed, [on, off], strict=True):
            if actual_terms != expected_terms:
                hint = diagnose_pixel_term(actual_terms, expected_terms)
                yield hint(state=state, terms=format_terms(actual_terms))


def diagnose_mask(observed: list[Terms], hidden: list[Terms]) -> Diagnostic:
    """Name what hidden pixels add. Each list has the terms of an on pixel, then of an off one."""
    if hidden == observed:
        return Hint.MASK_IGNORED()
    if hidden == [observed[1], observed[1]]:
        return Hint.HIDDEN_AS_ZEROS(terms=format_terms(observed[1]))
    value = hidden[0].get("log(theta)", 0)
    if (
        hidden == 2 * [{"log(theta)": value, "log(1 - theta)": round(1 - value, 2)}]
        and 0 < value < 1
    ):
        return Hint.HIDDEN_FILLED(value=value)
    for index, only_term in enumerate([[observed[0], {}], [{}, observed[1]]]):
        if hidden == only_term:
            return Hint.MASK_ON_ONE_TERM(state=STATES[index], terms=format_terms(hidden[index]))
    return Hint.HIDDEN_TERMS(on=format_terms(hidden[0]), off=format_terms(hidden[1]))


def diagnose_pixel_term(actual: Terms, expected: Terms) -> Hint:
    if not actual:
        return Hint.PIXEL_TERM_MISSING
    if actual == {name: -weight for name, weight in expected.items()}:
        return Hint.PIXEL_TERM_SIGN
    if all(actual.get(name) == weight for name, weight in expected.items()):
        return Hint.PIXEL_TERM_EXTRA
    return Hint.PIXEL_TERM_WRONG
