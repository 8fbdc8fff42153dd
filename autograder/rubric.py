"""The one rubric: pytest, class grading, Gradescope and MarkUs all grade through this module."""

from contextlib import closing, suppress
from pathlib import Path

from autograder import printed_values
from autograder.cases import Maximizer, choose_seed, get_edge_cases, get_precision_cases
from autograder.diagnostics.diagnosis import explain_verdict
from autograder.diagnostics.messages import Message
from autograder.diagnostics.underlining import underline_error
from autograder.evaluation import Check, Verdict, create_checks, evaluate_check
from autograder.execution.client import RemoteCode
from autograder.execution.launcher import Launcher
from autograder.failure import Failure, FailureKind
from autograder.report import (
    METHODS_BY_VALUES_TASK,
    Deduction,
    Report,
    Scope,
    Status,
    TaskResult,
    compute_total,
)
from autograder.settings import Settings, list_graded_methods
from util import Method

MAX_SOURCE_BYTES = 20 * 2**20  # a notebook holds its figures
# The time budget starts at the first figure, and grows by the second before each check, so that
# a slow method cannot use up the time of a later one.
INITIAL_SECONDS = 13.0
SECONDS_PER_CHECK = 2.0


def read_source(path: Path) -> bytes:
    """Read just enough of a file to grade it, or to see that it is too large."""
    with open(path, "rb") as file:
        return file.read(MAX_SOURCE_BYTES + 1)


def precompute_results(maximizer: Maximizer) -> None:
    """Fill the maximizer's cache with its slowest results. Call it while a Launcher starts."""
    for case in get_precision_cases() + get_edge_cases(1):
        maximizer(Method.UPDATE_THETA, case)


def grade_source(
    source: bytes,
    launcher: Launcher,
    maximizer: Maximizer,
    settings: Settings,
    seed: int | None = None,
) -> Report:
    """Grade one mixture.py or notebook; a second time if the host may have caused a failure."""
    seed = choose_seed(seed)
    report = grade_once(source, launcher, maximizer, settings, seed)
    return (
        report if is_conclusive(report) else grade_once(source, launcher, maximizer, settings, seed)
    )


def is_conclusive(report: Report) -> bool:
    """Return False if the worker was killed, or timed out without using its time to compute."""
    failures = [failure for result in report.tasks.values() for failure in result.failures]
    has_idle_timeout = any(failure.has_code(Message.IDLE_TIMEOUT) for failure in failures)
    return report.status is not Status.OUT_OF_MEMORY and not has_idle_timeout


def grade_once(
    source: bytes, launcher: Launcher, maximizer: Maximizer, settings: Settings, seed: int
) -> Report:
    """Grade `source`. If it loses marks that another reading would not, ask for a review."""
    code = RemoteCode(source, launcher)
    report = grade_code(code, maximizer, settings, seed)
    if all(map(report.has_passed, settings.code_weights)):
        return report
    for ambiguity in code.ambiguities:
        name, line = str(ambiguity.arguments.get("name")), ambiguity.arguments.get("line")
        if ambiguity.code is Message.UNREAD_CELL:
            report.request_review(Status.MISSING_METHOD, [ambiguity])
        elif ambiguity.code is Message.UNATTACHED_METHOD:
            if name in report.tasks and not report.has_passed(name):
                report.request_review(Status.AMBIGUOUS_VERSION, [ambiguity])
        elif report.status is not Status.AMBIGUOUS_VERSION and isinstance(line, int):
            earlier_code = RemoteCode(source, launcher, cutoff_line=line)
            earlier_report = grade_code(earlier_code, maximizer, settings, seed)
            if compute_total(earlier_report, settings) > compute_total(report, settings):
                # A reused name is an accident, but a changed class may be meant as the answer.
                report = earlier_report if ambiguity.code is Message.REBOUND_NAME else report
                report.request_review(Status.AMBIGUOUS_VERSION, [ambiguity])
    return report


def grade_code(code: RemoteCode, maximizer: Maximizer, settings: Settings, seed: int) -> Report:
    report = Report(seed)
    with closing(code):
        code.remaining_seconds = INITIAL_SECONDS
        try:
            if len(code.source) > MAX_SOURCE_BYTES:
                raise Failure([Message.FILE_TOO_LARGE(megabytes=MAX_SOURCE_BYTES >> 20)])
            code.reload_module()
        except Failure as failure:
            report.request_review(Status.CANNOT_LOAD, [Message.CANNOT_LOAD(cause=failure.hints[0])])
        else:
            grade_tasks(code, maximizer, list_graded_methods(settings), report)
    report.sandbox_features = code.sandbox_features
    if code.was_killed:
        report.status = Status.OUT_OF_MEMORY
    return report


def grade_tasks(
    code: RemoteCode, maximizer: Maximizer, methods: list[Method], report: Report
) -> None:
    verdicts_by_method: dict[Method, list[Verdict]] = {}
    for method in methods:
        excused = [
            m for m, verdicts in verdicts_by_method.items() if any(v.failures for v in verdicts)
        ]
        checks = create_checks(code, method, maximizer, report.seed)
        verdicts_by_method[method] = [run_check(code, check, excused) for check in checks]
    for task, needed in METHODS_BY_VALUES_TASK.items():
        unusable = [m for m in needed if not can_give_values(verdicts_by_method[m][0])]
        report.tasks[task] = grade_values(code, needed, unusable)

    # Every mark is decided now, so the search for underlines cannot change one.
    was_killed = code.was_killed
    for method, verdicts in verdicts_by_method.items():
        if any(verdict.failure and not verdict.failure.is_final for verdict in verdicts):
            code.remaining_seconds = SECONDS_PER_CHECK
            with suppress(Failure):
                code.reload_module()
                underline_error(verdicts)
        report.tasks[method] = combine_verdicts(verdicts)
        failure = verdicts[0].failure
        if failure and failure.kind is FailureKind.UNAVAILABLE:
            causes = [Message.METHOD_UNAVAILABLE(method=method, cause=d) for d in failure.evidence]
            report.request_review(Status.MISSING_METHOD, failure.hints + causes)
    code.was_killed = was_killed


def run_check(code: RemoteCode, check: Check, excused: list[Method]) -> Verdict:
    """Run the check that checking.py runs, then look for loops outside the `excused` methods."""
    code.remaining_seconds += SECONDS_PER_CHECK
    try:
        code.reload_module()
    except Failure as failure:
        return Verdict(check, 0, failure=failure)
    verdict = evaluate_check(check)
    explain_verdict(verdict)
    if verdict.fraction == 0:
        return verdict
    try:
        if evidence := code.find_loop(check.method, check.omits_mask, excused):
            verdict.fraction = 0.5
            verdict.loop = Failure([Message.LOOP(method=check.method)], evidence)
            if verdict.failure and verdict.failure.kind is FailureKind.TERMINATED:
                verdict.failure = None  # the loop is why a large case timed out
    except Failure as failure:
        verdict.fraction = 0.5
        hint = Message.FAILS_ON_LARGER_INPUT(method=check.method)
        verdict.failure = verdict.failure or Failure([hint], failure.hints)
    return verdict


def combine_verdicts(verdicts: list[Verdict]) -> TaskResult:
    """Return one method's deductions. compute_posterior has a second verdict, for whole images."""
    loop = next((verdict.loop for verdict in verdicts if verdict.loop), None)
    for verdict in verdicts:
        if loop and verdict.fraction:  # a loop on either route halves both
            verdict.fraction, verdict.loop = 0.5, loop
    is_split = not verdicts[-1].is_explained_by(verdicts[0])
    scopes = [Scope.PARTLY_OBSERVED, Scope.WHOLE_IMAGES] if is_split else [Scope.TASK]
    deductions = [
        Deduction(1 - verdict.fraction, verdict.failures, scope)
        for scope, verdict in zip(scopes, verdicts, strict=False)
        if verdict.fraction < 1
    ]
    return TaskResult(deductions, verdicts[0].notes)


def can_give_values(verdict: Verdict) -> bool:
    """Return False for a method that gives no result, or whose results are stored, not computed."""
    gives_no_result = verdict.fraction == 0 and verdict.failure and verdict.failure.is_final
    return not (gives_no_result or (verdict.failed_case and verdict.failed_case.is_random))


def grade_values(code: RemoteCode, methods: list[Method], unusable: list[Method]) -> TaskResult:
    code.remaining_seconds += SECONDS_PER_CHECK
    try:
        if unusable:
            raise Failure([Message.VALUES_NEED_METHOD(method=method) for method in unusable])
        code.reload_module()
        printed_values.check_values(code, methods)
    except Failure as failure:
        return TaskResult([Deduction(1, [failure.with_traceback(None)])])  # as a report is kept
    return TaskResult()
