"""Underline the expression at which a small edit makes a wrong method right."""

from contextlib import suppress

from autograder import cases
from autograder.cases import Case
from autograder.diagnostics.diagnosis import explain_verdict
from autograder.diagnostics.diagnostic import Diagnostic
from autograder.diagnostics.hints import Hint
from autograder.diagnostics.messages import EdgeCase, Message
from autograder.evaluation import Verdict, evaluate_check
from autograder.failure import Failure

# With these, a search would be slow, or would find only a coincidence.
UNSEARCHED_CODES = Message.RECURSION, Message.EXITED, Message.DEBUG_LINE_FAILED, Hint.MASK_AS_INDEX
# These say that a result is wrong, but not which of its terms.
GENERAL_HINTS = {
    *(Hint.UNKNOWN, Hint.WRONG_RESULT),
    *(Hint.PI_NOT_NORMALISED, Hint.INPUT_IGNORED, Hint.INPUT_USED),
}


def underline_error(verdicts: list[Verdict]) -> None:
    """Search for a repair that passes all of one method's checks, and add it to the first failure.

    Only its location is shown. The edit itself is undone, and changes no verdict's fraction.
    """
    verdict = next((v for v in verdicts if v.failure and v.failed_case), None)
    if not (verdict and verdict.failure and verdict.failed_case):
        return
    failure, check = verdict.failure, verdict.check
    if failure.is_final or verdict.failed_case.is_random:
        return
    if failure.has_code(*UNSEARCHED_CODES):
        return
    with suppress(Failure):
        # The search uses the first of these: one whose N, K and D all differ, by the failed route.
        batch = [v.check.prepare_case(cases.get_ordinary_cases()[1]) for v in (verdict, *verdicts)]
        batch += [v.failed_case.case for v in verdicts if v.failed_case]
        underlines, repaired = apply_repair(verdicts, batch)
        if underlines and repaired.failed_case:
            # The edit itself may be what fails that case, so prefer one that passes it too.
            edit_count = len(underlines)
            underlines, repaired = apply_repair(verdicts, [*batch, repaired.failed_case.case])
            if len(underlines) != edit_count:
                underlines, repaired = apply_repair(verdicts, batch)
        # An edit that works on binary pixels alone is a coincidence, unless the code binarises.
        edge = repaired.failed_case.case.edge if repaired.failed_case else None
        has_exception = verdict.failed_case.failure is not None
        may_binarise = has_exception or failure.has_code(Hint.BINARISED)
        is_coincidence = edge is EdgeCase.GREY_PIXELS and not may_binarise
        if underlines and repaired.fraction > verdict.fraction and not is_coincidence:
            add_underlines(verdicts, failure, underlines, is_complete=repaired.fraction == 1)
            # An exception hides the errors behind it, and two errors can defeat the fit.
            hints = [] if failure.has_code(Hint.BINARISED) else list_specific_hints(repaired)
            is_general = all(hint.code in GENERAL_HINTS for hint in failure.hints)
            if len(underlines) > 1 and (has_exception or is_general):
                for index in range(1 if has_exception else 2):  # the first edit makes it run
                    check.code.select_edit(check.method, index)
                    hints += list_specific_hints(evaluate_check(check))
            kept = [h for h in failure.hints if not (hints and h.code is Hint.WRONG_RESULT)]
            failure.hints = list(dict.fromkeys(kept + hints))
    check.code.undo_repair()


def apply_repair(verdicts: list[Verdict], batch: list[Case]) -> tuple[list[Diagnostic], Verdict]:
    """Edit the method to pass `batch`. Return any underlines, and its worst verdict then."""
    check, batch = verdicts[0].check, list(dict.fromkeys(batch))
    expected = [check.maximizer(check.method, case) for case in batch]
    underlines = check.code.apply_repair(check.method, batch, expected)
    repaired = [evaluate_check(verdict.check) for verdict in verdicts] if underlines else verdicts
    return underlines, min(repaired, key=lambda verdict: verdict.fraction)


def add_underlines(
    verdicts: list[Verdict], failure: Failure, underlines: list[Diagnostic], is_complete: bool
) -> None:
    conclusion = Message.ONE_CHANGE if len(underlines) == 1 else Message.SEVERAL_CHANGES
    failure.evidence = [
        *underlines,
        conclusion() if is_complete else Message.PARTIAL_REPAIR(),
        *(d for d in failure.evidence if d.code is not Message.UNDERLINE),
    ]
    for verdict in verdicts:
        if verdict.failure and verdict.failure.hints[0].code is Hint.UNKNOWN:
            verdict.failure.hints[0] = Hint.WRONG_RESULT()


def list_specific_hints(verdict: Verdict) -> list[Diagnostic]:
    """Return the hints for a verdict on a partly repaired method, which name what is left."""
    explain_verdict(verdict)
    hints = verdict.failure.hints if verdict.failure else []
    return [hint for hint in hints if hint.code not in GENERAL_HINTS]
