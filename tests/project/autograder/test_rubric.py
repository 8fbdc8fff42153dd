"""The marks, the method that loses them and the hint, for each kind of synthetic method body."""

import inspect
import re
import sys
from dataclasses import replace

import pytest

import checking
import util
from autograder import cases, printed_values, rubric
from autograder.diagnostics.hints import Hint
from autograder.diagnostics.messages import EdgeCase, Message
from autograder.execution import client
from autograder.failure import CODES
from autograder.report import (
    Status,
    compute_marks,
    deserialize_report,
    list_mistakes,
    serialize_report,
)
from course.distribution.starter import create_starter
from tests.project.corpus import GOOD_THETA, JOINT, LOOPING, MASKED, RIGHT, UNRULY, WRONG
from tests.project.reports import (
    FULL_MARKS,
    find_diagnostics,
    get_marks,
    get_total,
    list_hint_codes,
    list_hints,
    render_text,
    shorten_id,
)
from tests.project.submissions import (
    KIT_1_SOLUTION,
    KIT_2_SOLUTION,
    KIT_2_STARTER,
    MEANS,
    PARTIAL,
    PI,
    POSTERIOR,
    SOLUTION,
    TEXTBOOK,
    THETA,
    build_submission,
    build_toronto_submission,
)

STARTER = create_starter(SOLUTION, TEXTBOOK)
TRIPLE_LOOP = LOOPING[13][1]


@pytest.mark.parametrize("method, body, marks, values, code, words", WRONG, ids=shorten_id)
def test_wrong_method_loses_its_own_marks(grade, method, body, marks, values, code, words):
    report = grade(build_submission(**{method: body}))
    assert any(hint.code is code and words in str(hint) for hint in list_hints(report, method))
    expected = {method: marks, "part_1_values": values[0], "part_2_values": values[1]}
    assert get_marks(report) == FULL_MARKS | expected
    shows_entry = re.search(r"\]: yours .*, expected [\d.]+", str(report.tasks[method].failures[0]))
    assert bool(shows_entry) != words.endswith(("in place", "extra axis"))
    assert deserialize_report(serialize_report(report)) == report


@pytest.mark.parametrize("method, body", RIGHT, ids=shorten_id)
def test_right_method_gets_full_marks(grade, method, body):
    report = grade(build_submission(**{method: body}))
    assert (get_total(report), report.status) == (10, Status.GRADED), render_text(report)


@pytest.mark.parametrize("method, body", LOOPING, ids=shorten_id)
def test_loop_costs_half_of_its_own_method(grade, method, body):
    report = grade(build_submission(**{method: body}))
    assert get_marks(report) == FULL_MARKS | {method: FULL_MARKS[method] / 2}, render_text(report)
    assert Message.LOOP in list_hint_codes(report, method)


@pytest.mark.parametrize("body, code", UNRULY, ids=shorten_id)
def test_unruly_method_loses_only_its_own_task(grade, monkeypatch, body, code):
    if sys.platform != "linux":
        if code is Message.OUT_OF_MEMORY:
            pytest.skip("only Linux limits a submission's memory")
        code = Message.IDLE_TIMEOUT if code is Message.TIMEOUT else code  # no CPU time is known
    if code in (Message.TIMEOUT, Message.IDLE_TIMEOUT):
        monkeypatch.setattr(client, "CALL_TIMEOUT", 0.5)
    report = grade(build_submission(update_pi=body))
    assert list_hint_codes(report, PI) == [code]
    assert [get_marks(report)[method] for method in TEXTBOOK] == [0, 2, 3, 1]
    assert re.fullmatch(r"[ -~\n]{1,3000}", render_text(report))


def test_rewording_every_message_changes_no_mark(grade, monkeypatch):
    sources = [build_submission(**{method: body}) for method, body, *_ in WRONG[::12]]
    expected = [grade(source) for source in sources]
    for code in CODES:
        monkeypatch.setattr(code, "template", "Nonsense.")
    assert [grade(source) for source in sources] == expected
    assert "Nonsense." in render_text(expected[0])


def test_every_message_is_ascii():
    assert all(code.template.isascii() for code in CODES)


def test_weights_are_applied_last(grade, settings):
    report = grade(build_submission(compute_posterior=JOINT + "X @ on + (1 - X) @ off"))
    for weight, expected in (3, 1), (10, 3.33), (0.5, 0.17):
        reweighted = replace(settings, code_weights={POSTERIOR: weight, PI: 7})
        assert compute_marks(report, reweighted) == {POSTERIOR: expected, PI: 7}
    assert list_mistakes(report) == [(POSTERIOR, Hint.MASK_IGNORED())]


@pytest.mark.parametrize("posterior", ["raise NotImplementedError", "import os; os._exit(1)"])
def test_means_are_graded_apart_from_the_posterior(grade, posterior):
    def grade_means(body):
        return grade(build_submission(compute_posterior=posterior, **{MEANS: body}))

    assert get_marks(grade_means(TEXTBOOK[MEANS]))[MEANS] == 1
    assert get_marks(grade_means(LOOPING[-1][1]))[MEANS] == 0.5
    report = grade_means("return theta[self.compute_posterior(X, M).argmax(1)]")
    assert list_hint_codes(report, MEANS) == [Hint.ARGMAX_MEANS]


def test_stored_results_earn_nothing(grade):
    """The submission holds the right result for every case in the kit, and for seed 0."""
    table = {}
    known = [*cases.get_ordinary_cases(), *cases.get_edge_cases(1), *cases.get_random_cases(0)]
    for case in [*known, printed_values.load_case(1)]:
        key = case.prior, round(float((case.R**2).sum()), 6)
        table[key] = checking.compute_expected_result(PI, case).tolist()
    lookup = f"{table}.get(((alpha, a, b), round(float((R**2).sum()), 6)), np.ones(K) / K)"
    source = build_submission(update_pi=f"return {lookup}")
    assert get_marks(grade(source, seed=0))[PI] == 2
    reports = [grade(source, seed=None) for _ in range(2)]
    assert [*map(get_marks, reports)] == [FULL_MARKS | {PI: 0, "part_1_values": 0}] * 2
    assert reports[0].seed != reports[1].seed


@pytest.mark.parametrize(
    "method, arrays, fraction",
    [
        (PI, "np.ones((N, theta.shape[1])), R, None", 1),
        (THETA, "X, R, None", 1),
        (POSTERIOR, "X, np.ones((len(X), K)), M", 0.5),
        (MEANS, "X, np.ones((len(X), K)), M", 0.5),
    ],
)
def test_pasted_checker_code_earns_what_the_docs_say(grade, method, arrays, fraction):
    names = [name for name in vars(checking) if name.startswith(("compute_", "find_"))]
    pasted = "".join(inspect.getsource(getattr(checking, name)) for name in names)
    call = f"compute_expected_result('{method}', Case((alpha, a, b), pi, theta, {arrays}))"
    source = build_submission(**{method: f"return {call}"})
    source += pasted.replace("@lru_cache(maxsize=1000)", "")
    source += "from dataclasses import make_dataclass, replace\n"
    source += "Case = make_dataclass('Case', 'prior pi theta X R M'.split())"
    assert get_marks(grade(source))[method] == fraction * FULL_MARKS[method]


@pytest.mark.parametrize(
    "method, body, code",
    [
        (
            THETA,
            "return ((R[:, :, None] * X[:, None]).sum(0) + a - 1) / (n + a + b - 2)",
            "LARGE_ARRAY",
        ),
        (THETA, "return (R.T @ np.eye(N) @ X + a - 1) / (n + a + b - 2)", "LARGE_ARRAY"),
        (THETA, f"return np.clip({GOOD_THETA}, 1e-10, 1)", "HIDES_ZEROS"),
    ],
    ids=range(3),
)
def test_right_code_with_a_later_cost_gets_a_note(grade, method, body, code):
    report = grade(build_submission(**{method: body}))
    assert get_total(report) == 10
    assert [note.code for note in report.tasks[method].notes] == [Message[code]]


def test_ordinary_right_code_gets_no_note(grade):
    assert not any(task.notes for task in grade(build_submission(**TEXTBOOK)).tasks.values())


def test_call_to_a_blank_method_is_named(grade):
    source = build_submission(
        update_pi="raise NotImplementedError", update_theta="self.update_pi(R)"
    )
    assert list_hints(grade(source), THETA) == [Message.CALLS_UNIMPLEMENTED(method=THETA, other=PI)]


def test_memory_of_a_nested_loop_is_not_traced(load_code, monkeypatch):
    traced = []
    monkeypatch.setattr(util, "measure_peak_memory", lambda *arguments: traced.append(1) or 0)
    for body, expected in (TRIPLE_LOOP, []), (TEXTBOOK[THETA], [1]):
        load_code(build_submission(update_theta=body)).collect_notes(THETA)
        assert traced == expected


def test_each_filled_blank_raises_the_total(grade):
    assert render_text(grade(STARTER)).count("not written yet") == 4
    blanks = [
        dict.fromkeys(list(TEXTBOOK)[count:], "raise NotImplementedError") for count in range(5)
    ]
    assert [get_total(grade(build_submission(**bodies))) for bodies in blanks] == [0, 2, 5, 8, 10]


def test_slow_method_cannot_use_a_later_tasks_time(grade, monkeypatch):
    monkeypatch.setattr(rubric, "INITIAL_SECONDS", 0.2)
    monkeypatch.setattr(rubric, "SECONDS_PER_CHECK", 0.7)
    report = grade(build_submission(update_pi=f"import time; time.sleep(0.3)\n{TEXTBOOK[PI]}"))
    assert [get_marks(report)[method] for method in TEXTBOOK] == [0, 2, 3, 1]


# ---- Files built on other starters ----

USES_GIVEN_CODE = JOINT + f"{MASKED} - self.log_likelihoods(X)[:, None]"
CREATES_A_MODEL = f"Model.random_initialization(self.prior, K, 2).sample(1)\n{TEXTBOOK[PI]}"


@pytest.mark.parametrize("base", [KIT_1_SOLUTION, KIT_2_SOLUTION], ids=["kit 1", "kit 2"])
@pytest.mark.parametrize(
    "bodies, changed_marks",
    [
        ({}, {}),
        (TEXTBOOK, {}),
        ({POSTERIOR: f"log_joint = np.matrix(log(pi) + {MASKED})"}, {}),
        ({POSTERIOR: USES_GIVEN_CODE, PI: CREATES_A_MODEL}, {}),
        ({THETA: TRIPLE_LOOP}, {THETA: 1}),
        ({PI: "return n / N"}, {PI: 0, "part_1_values": 0}),
        ({POSTERIOR: JOINT + "X @ on + (1 - X) @ off"}, {POSTERIOR: 1, "part_2_values": 0}),
    ],
    ids=range(7),
)
def test_submission_on_an_earlier_kit_keeps_its_marks(grade, base, bodies, changed_marks):
    report = grade(build_submission(base, **bodies))
    assert get_marks(report) == FULL_MARKS | changed_marks, render_text(report)
    assert report.status is Status.GRADED


def test_kit_2_starter_and_its_given_names_are_graded_as_before(grade):
    assert list_hint_codes(grade(KIT_2_STARTER), POSTERIOR) == [Message.NOT_IMPLEMENTED]
    body = f"M = 0 * M if nothing_hidden else M\n{JOINT}{MASKED}"
    assert get_total(grade(build_submission(KIT_2_SOLUTION, compute_posterior=body))) == 9


@pytest.mark.parametrize(
    "bodies, changed_marks",
    [
        ({}, {}),
        ({THETA: TRIPLE_LOOP}, {THETA: 1}),
        ({POSTERIOR: JOINT + "(M[:, None] * (X[:, None] * (on - off).T + off.T)).sum(2)"}, {}),
        ({THETA: "return (R.T @ X + 1e-5) / (n + a + b - 2)"}, {THETA: 0, "part_1_values": 0}),
    ],
    ids=["textbook", "triple loop", "N x K x D", "wrong in Part 1"],
)
def test_toronto_file_is_graded_as_it_is(grade, bodies, changed_marks):
    report = grade(build_toronto_submission(**bodies))
    assert get_marks(report) == FULL_MARKS | changed_marks, render_text(report)


# ---- Part 4 ----

OBSERVED_ON = "R.T @ (M * X) + a - 1"


@pytest.mark.parametrize(
    "body, marks, code",
    [
        (f"on, off = {OBSERVED_ON}, R.T @ (M - M * X) + b - 1\nreturn on / (on + off)", 2, None),
        (f"return ({OBSERVED_ON}) / (n + a + b - 2)", 0, Hint.WRONG_SYMBOL),
        ("return (R.T @ X + a - 1) / (R.T @ M + a + b - 2)", 0, Hint.WRONG_SYMBOL),
        ("return self.update_theta(X, R)", 0, Hint.WRONG_SYMBOL),
        ("return R.T @ (M * X) / (R.T @ M + 1e-9)", 0, Hint.PRIOR_IGNORED),
        (
            f"X = 1.0 * (X > 0.5)\nreturn ({OBSERVED_ON}) / (R.T @ M + a + b - 2)",
            1,
            EdgeCase.GREY_PIXELS,
        ),
        (f"return ({OBSERVED_ON}) / (np.array([r @ M for r in R.T]) + a + b - 2)", 1, Message.LOOP),
    ],
    ids=range(7),
)
def test_part_4_is_graded_by_the_same_rules(grade, part_4_settings, body, marks, code):
    report = grade(build_submission(update_theta_partial=body), settings=part_4_settings)
    assert compute_marks(report, part_4_settings) == FULL_MARKS | {PARTIAL: marks}
    assert list_hint_codes(report, PARTIAL)[:1] == ([code] if code else [])
    assert bool(find_diagnostics(report, PARTIAL, Message.PIXEL_COUNTS)) == (
        code not in (None, Message.LOOP)
    )


@pytest.mark.parametrize(
    "body, marks",
    [
        (
            "both = self.update_theta(np.hstack([X * M, 1 - M * (1 - X)]), R)\n"
            "off, on = np.hsplit(both, 2)\nreturn off / (off + 1 - on)",
            2,
        ),
        (
            "columns = [(x[m == 1, None], R[m == 1]) for x, m in zip(X.T, M.T)]\n"
            "return np.hstack([self.update_theta(*column) for column in columns])",
            1,
        ),
    ],
    ids=["stacked", "loop"],
)
def test_method_may_call_an_m_step_on_other_sizes(grade, part_4_settings, body, marks):
    report = grade(build_submission(update_theta_partial=body), settings=part_4_settings)
    assert compute_marks(report, part_4_settings)[PARTIAL] == marks


def test_part_4_is_not_graded_without_marks(grade, part_4_settings):
    assert PARTIAL not in grade(SOLUTION).tasks
    assert grade(KIT_2_SOLUTION, settings=part_4_settings).status is Status.MISSING_METHOD
