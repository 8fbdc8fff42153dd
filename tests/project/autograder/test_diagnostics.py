"""Hints, underlines and evidence: each must be true of the code that it is about."""

import re

import numpy as np
import pytest

from autograder import cases, console
from autograder.diagnostics import fraction, repair
from autograder.diagnostics.hints import Hint
from autograder.diagnostics.messages import EdgeCase, Message
from checking import compute_expected_result
from course.distribution.starter import replace_regions
from tests.project.autograder.hint_examples import EXAMPLES
from tests.project.corpus import GET_R, GOOD_THETA, JOINT, MASKED
from tests.project.reports import find_diagnostics, get_marks, list_hint_codes, shorten_id
from tests.project.submissions import (
    MEANS,
    PARTIAL,
    PI,
    POSTERIOR,
    SOLUTION,
    THETA,
    build_submission,
)


@pytest.fixture
def explain(load_code):
    """Return a function that gives the first failure of a body, checked in this process."""

    def explain_body(method, body):
        code = load_code(build_submission(**{method: body}))
        verdicts = console.explain_method(code, method, compute_expected_result, 0)
        return next((verdict.failure for verdict in verdicts if verdict.failure), None)

    return explain_body


def list_underlined(diagnostics):
    """Return the text above the carets of each underline."""
    underlines = [d.arguments for d in diagnostics if d.code is Message.UNDERLINE]
    return [u["text"][u["carets"].index("^") : len(u["carets"])] for u in underlines]


@pytest.mark.parametrize("seed", range(12))
def test_random_wrong_fraction_is_recovered_exactly(load_code, seed):
    rng = np.random.default_rng(seed)
    names = {"a_pixels": "a", "b_pixels": "b", "a_mix": "alpha", "K": "K", "N": "N"}
    numerator, denominator = (
        {(name,): float(rng.integers(1, 4)) for name in rng.choice(list(names), 2, replace=False)}
        | {(): float(rng.choice([-1, 1, 2]))}
        for _ in range(2)
    )

    def format_side(side):
        return " + ".join(f"{w} * {names[term[0]] if term else 1}" for term, w in side.items())

    body = f"return (R.T @ X + {format_side(numerator)}) / (n + {format_side(denominator)})"
    code = load_code(build_submission(update_theta=body))
    results = list(code.call_batch(THETA, cases.get_probe_cases(is_m_step=True)))
    expected = numerator | {("on",): 1}, denominator | {("n",): 1}
    assert fraction.fit_fraction(THETA, results) == expected


@pytest.mark.parametrize("seed", range(12))
def test_each_error_in_a_random_log_joint_is_named_and_no_other(explain, seed):
    choices = [
        [("log(pi)", None), ("0", Hint.PI_MISSING), ("pi", Hint.PI_WITHOUT_LOG)],
        [("(M * X) @ on", None), ("-(M * X) @ on", Hint.PIXEL_TERM_SIGN)],
        [
            ("(M * (1 - X)) @ off", None),
            ("(1 - X) @ off", Hint.MASK_ON_ONE_TERM),
            ("0", Hint.PIXEL_TERM_MISSING),
        ],
    ]
    rng = np.random.default_rng(seed)
    terms, codes = zip(*(row[rng.integers(len(row))] for row in choices), strict=True)
    failure = explain(POSTERIOR, f"log_joint = {' + '.join(terms)}")
    assert (
        {hint.code for hint in failure.hints} == set(codes) - {None} if failure else not any(codes)
    )


@pytest.mark.parametrize(
    "method, body, codes",
    [
        *EXAMPLES,
        (
            PI,
            "v = n + alpha - 1\nreturn v / np.linalg.norm(v)",
            [Hint.EUCLIDEAN_NORM, Hint.PI_NOT_NORMALISED],
        ),
        (PI, "c = R[1:].sum(0) + alpha - 1\nreturn c / c.sum()", [Hint.IMAGE_SKIPPED]),
        (
            POSTERIOR,
            f"M = 1 - M\nlog_joint = log(pi) * ({MASKED})",
            [Hint.TIMES_LOG_PI, Hint.MASK_REVERSED],
        ),
        (POSTERIOR, "log_joint = self.log_joint(np.where(M, X, 0.25))", [Hint.HIDDEN_FILLED]),
        (
            POSTERIOR,
            JOINT + "(M * X) @ on - (M * (1 - X)) @ off\nlog_joint -= log_joint.max(0)",
            [Hint.IMAGES_MIXED, Hint.PIXEL_TERM_SIGN],
        ),
        (
            POSTERIOR,
            "p = theta ** X[:, None] * (1 - theta) ** (1 - X[:, None])\n"
            "log_joint = log(pi * np.prod(p ** M[:, None], axis=2) + 1e-10)",
            [EdgeCase.EXTREME_PROBABILITIES, EdgeCase.UNDERFLOW],
        ),
        (POSTERIOR, f"{JOINT}{MASKED}\nreturn log_joint", [Hint.RETURNS_LOG_JOINT]),
        (PARTIAL, "return R.T @ (M * X) / (R.T @ M)", [Hint.PRIOR_IGNORED]),
        (
            PARTIAL,
            "M = 1 - M\nreturn (R.T @ (M * X) + a - 1) / (R.T @ M + a + b - 2)",
            [Hint.MASK_REVERSED],
        ),
        (PARTIAL, "return (R.T @ X[M] + a - 1) / (R.T @ M + a + b - 2)", [Hint.MASK_AS_INDEX]),
        (PARTIAL, "return (R.T @ X * M + a - 1) / (R.T @ M + a + b - 2)", [Message.MASK_AFTER_SUM]),
        (
            POSTERIOR,
            "log_joint = log_pi[:, None] + log_on @ (M * X).T + log_off @ (1 - M * X).T",
            [Message.RESULT_SHAPE, Hint.HIDDEN_AS_ZEROS],
        ),
        (
            POSTERIOR,
            "X = X.round()\nlog_joint = log(pi)[:, None] + " + MASKED,
            [Message.COLUMN_FOR_ROW, EdgeCase.GREY_PIXELS],
        ),
        (THETA, f"new = {GOOD_THETA}\nreturn theta", [Hint.RETURNS_OLD_VALUE]),
        (POSTERIOR, JOINT + "X[M] @ on + (1 - X[M]) @ off", [Hint.MASK_AS_INDEX]),
        (POSTERIOR, JOINT + "M * (X @ on + (1 - X) @ off)", [Message.MASK_AFTER_SUM]),
        (
            THETA,
            "return (R.T @ X + a) / (R.sum(0) + a + b - 2)",
            [Message.NEEDS_COLUMN, Hint.MISSING_MINUS_ONE],
        ),
        (
            PI,
            "c, total = [], 0\nfor k in range(K):\n    for i in range(1, N):\n"
            "        total += R[i, k]\n    c.append(total + alpha - 1)\nreturn c / np.sum(c)",
            [Hint.SHORT_RANGE, Hint.NOT_RESET],
        ),
        (MEANS, GET_R + "return np.round(R @ theta / K / 2)", [Hint.MEANS_ROUNDED]),
    ],
    ids=shorten_id,
)
def test_hints_are_exactly_the_errors_made(explain, method, body, codes):
    assert [hint.code for hint in explain(method, body).hints] == codes


@pytest.mark.parametrize("method", [PI, THETA, POSTERIOR, MEANS])
@pytest.mark.parametrize("seed", range(8))
def test_any_finite_result_gets_a_diagnosis(explain, method, seed):
    like = {PI: "pi", THETA: "theta", POSTERIOR: "(X @ theta.T)", MEANS: "X"}[method]
    scale = [0, 1e-320, 1e-200, 1e-9, -1, 1e90, 1e160, 1e308][seed]
    body = f"return {scale} * np.random.default_rng({seed}).random({like}.shape)"
    assert explain(method, body).hints


def test_right_numbers_are_not_shown_as_evidence_of_another_fault(explain):
    failure = explain(POSTERIOR, f"{JOINT}{MASKED}\nX *= M")
    assert failure.has_code(Message.MODIFIED_IN_PLACE) and not failure.has_code(Message.ENTRY)


# ---- Underlines ----


@pytest.mark.parametrize(
    "method, body, expected",
    [
        (THETA, "return (R.T @ X + a - 1) / (n + a + b - 1)", ["1"]),
        (THETA, "return (R.T @ X + b - 1) / (n + a + b - 2)", ["b"]),
        (THETA, "return (R.T @ X + a - 1) / (R.sum(0) + a + b - 2)", ["R.sum(0) + a + b - 2"]),
        (THETA, "return (R.T @ X + a) / (n + a + b)", ["R.T @ X + a", "n + a + b"]),
        (THETA, "return R.T @ X + a - 1 / n + a + b - 2", ["R.T @ X + a - 1 / n + a + b - 2"]),
        (
            THETA,
            f"return np.clip({GOOD_THETA}, 0.01, 0.99)",
            [f"np.clip({GOOD_THETA}, 0.01, 0.99)"],
        ),
        (PI, "c = R.sum(axis=1) + alpha - 1\nreturn c / c.sum()", ["1"]),
        (PI, "é = 'é'; c = n + alpha + 1\nreturn c / c.sum()", ["n + alpha + 1"]),
        (POSTERIOR, JOINT + "(M * X) @ on + (1 - M * X) @ off", ["1 - M * X"]),
        (POSTERIOR, f"{JOINT}{MASKED}\nreturn log_joint", ["return log_joint"]),
        (MEANS, "return self.compute_posterior(X) @ theta", ["self.compute_posterior(X)"]),
        (MEANS, GET_R + "return theta @ R", ["theta @ R"]),
    ],
    ids=shorten_id,
)
def test_repair_underlines_the_wrong_expression(explain, grade, method, body, expected):
    failure = explain(method, body)
    assert list_underlined(failure.evidence) == expected
    assert failure.has_code(Message.ONE_CHANGE if len(expected) == 1 else Message.SEVERAL_CHANGES)
    report = grade(build_submission(**{method: body}))
    assert list_underlined(find_diagnostics(report, method, Message.UNDERLINE)) == expected


def test_exception_is_underlined_even_if_no_edit_repairs_it(explain):
    failure = explain(PI, "return 2 * np.linalg.inv(R) + 1")
    assert list_underlined(failure.evidence) == ["np.linalg.inv(R)"]
    assert not failure.has_code(Message.ONE_CHANGE, Message.SEVERAL_CHANGES, Message.PARTIAL_REPAIR)


def test_given_lines_are_never_underlined(grade):
    body = "log_joint = (log_pi + (M * X) @ log_on.T + (M * (1 - X)) @ log_off.T).T"
    report = grade(replace_regions(SOLUTION, {POSTERIOR: body}))
    (underline,) = find_diagnostics(report, POSTERIOR, Message.UNDERLINE)
    assert underline.arguments["text"] == body


def test_search_leaves_the_students_method_as_it_was(load_code):
    code = load_code(build_submission(update_pi="return (n + alpha) / (N + K * (alpha - 1))"))
    method = code.module.Model.update_pi
    first, second = (console.explain_method(code, PI, compute_expected_result, 0) for _ in "12")
    assert code.module.Model.update_pi is method and first[0].failure == second[0].failure


def test_exhausted_search_leaves_the_other_hints(explain, monkeypatch):
    monkeypatch.setattr(repair, "MAX_CANDIDATES", 1)
    failure = explain(THETA, "return (R.T @ X + b - 1) / (n + a + b - 2)")
    assert failure.has_code(Hint.PRIOR_SWAPPED) and not failure.has_code(Message.UNDERLINE)


@pytest.mark.parametrize("action", ["os._exit(1)", "os.kill(os.getpid(), 9)"])
def test_search_that_kills_its_worker_changes_no_mark(grade, action):
    source = build_submission(update_pi="return finish(n + alpha, 1)")
    source += f"import os\ndef finish(c, flag):\n    return c / c.sum() if flag == 1 else {action}"
    report = grade(source)
    assert list(get_marks(report).values()) == [0, 2, 0, 3, 1, 1] and not report.status.needs_review
    assert list_hint_codes(report, PI) == [Hint.POSTERIOR_MEAN]


# ---- Evidence ----


def test_log_joint_is_shown_term_by_term_on_the_paper_example(explain):
    failure = explain(POSTERIOR, JOINT + "X @ on + (1 - X) @ off")
    assert failure.has_code(Message.PAPER_EXAMPLE)
    (table,) = [d.arguments for d in failure.evidence if d.code is Message.LOG_JOINT_TERMS]
    rows = {name: [*map(float, re.findall(r"[-.\d]+", str(text)))] for name, text in table.items()}
    assert table["image"] == 1  # its first pixel is observed and on, and its second hidden and off
    expected = {
        "pi": [0.3, 0.7],
        "on": [0.9, 0.4],
        "off": [1, 1],
        "hidden": [1, 1],
        "sum": [0.27, 0.28],
    }
    actual = expected | {"hidden": [0.8, 0.35], "sum": [0.216, 0.098]}
    for name in expected:
        assert rows[f"expected_{name}"] == pytest.approx(np.log(expected[name]), abs=1e-3)
        assert rows[f"actual_{name}"] == pytest.approx(np.log(actual[name]), abs=1e-3)


def test_m_step_evidence_shows_the_counts(explain):
    failure = explain(THETA, "return (R.T @ X + b - 1) / (n + a + b - 2)")
    (counts,) = [d.arguments for d in failure.evidence if d.code is Message.PIXEL_COUNTS]
    R, X = cases.PAPER_EXAMPLE.R[:, counts["k"]], cases.PAPER_EXAMPLE.X[:, counts["j"]]
    assert (counts["on"], counts["off"]) == pytest.approx((R @ X, R @ (1 - X)))
