"""Choose what to say about a method that failed. Nothing here changes a mark."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from autograder import cases
from autograder.cases import ROUGH_TOLERANCE, TINY, Case
from autograder.diagnostics import dependence, evidence, m_step, means, posterior
from autograder.diagnostics.diagnostic import Code, Diagnostic
from autograder.diagnostics.hints import Hint
from autograder.diagnostics.log_joint import Fit, fit_expected_log_joint
from autograder.diagnostics.messages import EdgeCase, Message, Remark
from autograder.evaluation import Check, FailedCase, Verdict
from autograder.failure import Failure, FailureKind
from util import Array, Method

# Remarks that are an error in any method whose result is wrong.
HINTS_BY_REMARK = {
    Remark.DISCARDED_VALUE: Hint.DISCARDED_VALUE,
    Remark.INVERTED_MASK: Hint.INVERTED_INTEGERS,
    Remark.MASK_AS_INDEX: Hint.MASK_AS_INDEX,
    Remark.REFIT: Hint.REFIT,
    Remark.RETURN_IN_LOOP: Hint.RETURN_IN_LOOP,
    Remark.OVERWRITTEN: Hint.OVERWRITTEN,
    Remark.NOT_RESET: Hint.NOT_RESET,
    Remark.SHORT_RANGE: Hint.SHORT_RANGE,
}
MAX_FITTED_VALUE = 1e100  # least squares could overflow beyond this
SHAPE_MESSAGES = Message.OPERAND_SHAPE, Message.RESULT_SHAPE, Message.LOG_JOINT_SHAPE
PRECISION_EDGES = EdgeCase.PRECISION, EdgeCase.EXTREME_PROBABILITIES, EdgeCase.UNDERFLOW


def explain_verdict(verdict: Verdict) -> None:
    """Set `verdict.failure` to hints and evidence, and `verdict.failed_case` to the case shown."""
    failed_case = verdict.failed_case
    if failed_case is None:
        return
    if failed_case.failure and failed_case.failure.is_final:
        verdict.failure = failed_case.failure
        return
    diagnosis = Diagnosis(verdict.check, failed_case)
    with np.errstate(all="ignore"):  # a wrong result may hold any finite number
        verdict.failure = diagnosis.build_failure()
    verdict.failed_case = diagnosis.failed_case


class Diagnosis:
    """Collects the hints and evidence for one failed case, by calling the method on others."""

    def __init__(self, check: Check, failed_case: FailedCase) -> None:
        self.check, self.code, self.method = check, check.code, check.method
        self.failed_case = failed_case
        self.hints: list[Diagnostic] = []
        self.evidence: list[Diagnostic] = []
        self.fit: Fit | None = None
        self.remarks: dict[Code, Diagnostic] = {}
        with suppress(Failure):
            self.remarks = {r.code: r for r in self.code.collect_remarks(self.method)}

    def build_failure(self) -> Failure:
        case, failure = self.failed_case.case, self.failed_case.failure
        if self.failed_case.is_random:
            self.hints.append(Hint.FIXED_CASES_ONLY())
            self.evidence += failure.evidence if failure else []
        elif case.edge:
            self.explain_edge(case.edge, failure)
        elif failure:
            self.explain_failure(failure)
        else:
            self.explain_result()
            with suppress(Failure):
                self.hints += find_edge_faults(self.check, case)
                self.choose_paper_example()
        return Failure(self.hints, [*self.evidence, *self.describe_case()])

    def add_remarks(self, *codes: Remark) -> None:
        self.evidence += [self.remarks[code] for code in codes if code in self.remarks]

    def underline_remark(self, code: Remark) -> None:
        if isinstance(underline := self.remarks[code].arguments.get("underline"), Diagnostic):
            self.evidence.insert(0, underline)
        self.add_remarks(code)

    def explain_edge(self, edge: EdgeCase, failure: Failure | None) -> None:
        if failure and edge is EdgeCase.PRECISION:  # these cases are ordinary: the form is at fault
            self.hints, self.evidence = [*failure.hints], [*failure.evidence]
            return
        self.hints.append(edge())
        self.evidence += failure.diagnostics if failure else []
        if edge not in PRECISION_EDGES:
            return
        if Remark.PRODUCT in self.remarks and not self.method.is_m_step:
            long_cases = [c for c in cases.get_edge_cases(2) if c.edge is EdgeCase.UNDERFLOW]
            if self.check.find_failed_case(long_cases):
                self.hints = list(dict.fromkeys([*self.hints, EdgeCase.UNDERFLOW()]))
                self.add_remarks(Remark.PRODUCT)
        if not failure:
            self.add_remarks(Remark.ROUNDING)

    def explain_failure(self, failure: Failure) -> None:
        """Give the failure's own hint. If it can be undone, look for a second error behind it."""
        self.hints, self.evidence = [*failure.hints], [*failure.evidence]
        if failure.kind is FailureKind.REVERSIBLE:
            _, hints, formula = self.fit_formula(undoes_error=True)
            # A transposed log joint is normalised along the wrong axis, but that is the same error.
            self.hints += [hint for hint in hints if hint.code is not Hint.COLUMNS_NORMALISED]
            self.evidence += formula
        elif Remark.MASK_AS_INDEX in self.remarks and failure.has_code(*SHAPE_MESSAGES):
            # The shapes that do not fit follow from that.
            self.hints, self.evidence = [Hint.MASK_AS_INDEX()], []
            self.underline_remark(Remark.MASK_AS_INDEX)
        self.add_remarks(Remark.DISCARDED_VALUE)

    def explain_result(self) -> None:
        """Explain a result that has the right shape and the wrong numbers."""
        results, self.hints, formula = self.fit_formula()
        codes = {hint.code for hint in self.hints}
        is_probability = all(result.min() >= 0 and result.max() <= 1 for result in results)
        # Multiplied out, a formula that lacks parentheses fits nothing, or gains products.
        is_garbled = not formula or Hint.PRIOR_TIMES_DATA in codes
        has_division = self.method.is_m_step and Remark.DIVISION in self.remarks
        is_integral = results and all(np.nansum(result % 1) == 0 for result in results)
        if Remark.FLOOR_DIVISION in self.remarks and is_integral:
            self.hints = [Hint.FLOOR_DIVISION()]
            self.add_remarks(Remark.FLOOR_DIVISION)
        elif has_division and is_garbled and not is_probability:
            self.hints, formula = [Hint.MISSING_PARENTHESES()], []
            self.add_remarks(Remark.DIVISION)
        elif Remark.RETURNS_LOG_JOINT in self.remarks and Hint.RETURNS_LOGS in codes:
            if not all(np.allclose(np.exp(result).sum(axis=1), 1) for result in results):
                other_hints = [hint for hint in self.hints if hint.code is not Hint.RETURNS_LOGS]
                self.hints = [Hint.RETURNS_LOG_JOINT(), *other_hints]
            self.add_remarks(Remark.RETURNS_LOG_JOINT)
        for remark, hint in HINTS_BY_REMARK.items():
            if remark in self.remarks:
                self.hints.insert(0, hint())
                self.underline_remark(remark)
        if results and all(hint.code is Hint.PI_NOT_NORMALISED for hint in self.hints):
            with suppress(Failure):
                self.hints += dependence.find_wrong_dependences(self.check, results[0])
            self.add_remarks(Remark.MNIST_SIZE, Remark.RESHAPE, Remark.ROUNDING)
            if has_division:
                self.add_remarks(Remark.DIVISION)
        self.hints = self.hints or [Hint.UNKNOWN()]
        self.evidence += formula

    def fit_formula(
        self, undoes_error: bool = False
    ) -> tuple[list[Array], list[Diagnostic], list[Diagnostic]]:
        """Return the results on the probe cases, the errors that they show, and any formula."""
        check, method = self.check, self.method
        probes = [
            check.prepare_case(case) for case in cases.get_probe_cases(is_m_step=method.is_m_step)
        ]
        if undoes_error:
            probes = [cases.derive_case(case, undoes_error=True) for case in probes]
        try:
            results = list(self.code.call_batch(method, probes))
        except Failure:
            return [], [], []
        if max(np.abs(np.nan_to_num(result)).max() for result in results) > MAX_FITTED_VALUE:
            return results, [], []
        if method.is_m_step:
            return results, *m_step.diagnose_m_step(method, results, check.maximizer)
        if method is Method.PREDICTIVE_MEANS:
            return results, means.diagnose_means(probes, results, check.maximizer), []
        is_explained = undoes_error or self.remarks.keys() & HINTS_BY_REMARK.keys()
        mixes_images = not is_explained and dependence.has_mixed_images(check, results[0])
        hints, fit = posterior.diagnose_posterior(
            results, check.maximizer, check.omits_mask, mixes_images
        )
        self.fit = None if undoes_error else fit
        return results, hints, []

    def choose_paper_example(self) -> None:
        """Show the handout's example in place of the failed case, if it exposes the error."""
        failed_case = self.check.find_failed_case([cases.PAPER_EXAMPLE], ROUGH_TOLERANCE)
        if failed_case and not failed_case.failure:
            self.failed_case = failed_case

    def describe_case(self) -> Iterator[Diagnostic]:
        case, actual, failure = (
            self.failed_case.case,
            self.failed_case.result,
            self.failed_case.failure,
        )
        if failure and not failure.evidence:  # it raised no exception, so it may have a result
            with suppress(Failure):
                plain_case = replace(case, edge=None, patches_posterior=False)
                actual = self.code.call_method(self.method, plain_case)
        expected = self.check.maximizer(self.method, case)
        yield from evidence.describe_inputs(self.method, case)
        if index := evidence.find_worst_entry(self.method, case, expected, actual):
            yield from evidence.describe_entry(self.method, case, index, expected, actual)
            if self.method is Method.COMPUTE_POSTERIOR and not (case.edge or failure):
                with suppress(Failure):
                    fit = fit_expected_log_joint(self.check.maximizer, case.omits_mask)
                    log_joint = self.code.capture_log_joint(case)
                    yield evidence.describe_log_joint(case, index[0], fit, self.fit, log_joint)


def find_edge_faults(check: Check, case: Case) -> Iterator[Diagnostic]:
    """Yield the faults that a wrong method would still have once its formula was corrected."""
    if check.method not in (Method.UPDATE_PI, Method.PREDICTIVE_MEANS):
        grey, M = cases.GREY_X, np.ones_like(TINY.M)
        images = grey, 1 - grey, grey > 0.5, grey == 1, grey > 0
        batch = [replace(TINY, X=X.astype(float), M=M) for X in images]
        on_grey, on_negative, *on_binary = check.code.call_batch(check.method, batch)
        is_binarised = any(np.array_equal(on_grey, result) for result in on_binary)
        if is_binarised and not np.array_equal(on_grey, on_negative):
            yield Hint.BINARISED()
    try:
        check.code.call_method(check.method, cases.derive_case(case, edge=EdgeCase.PRECISION))
    except Failure as failure:
        yield from failure.hints
