"""Call a method on its cases, and decide what fraction of its marks it earns."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from autograder import cases
from autograder.cases import RANDOM_CASE_SLACK, ROUGH_TOLERANCE, Case, Maximizer
from autograder.diagnostics.diagnostic import Diagnostic
from autograder.diagnostics.messages import EdgeCase, Message
from autograder.failure import Failure, FailureKind
from autograder.invocation import StudentCode
from util import Array, Method


@dataclass
class FailedCase:
    """A case on which a method gave a wrong `result`, or a `failure` instead of a result."""

    case: Case
    result: Array | None = None
    failure: Failure | None = None
    is_random: bool = False


@dataclass(frozen=True)
class Check:
    """One method, by one route: compute_posterior is checked both with and without a mask."""

    code: StudentCode
    method: Method
    maximizer: Maximizer
    seed: int
    omits_mask: bool = False
    patches_posterior: bool = False

    def prepare_case(self, case: Case) -> Case:
        if self.patches_posterior:
            return cases.patch_posterior(self.maximizer, case)
        return cases.omit_mask(case) if self.omits_mask else case

    def find_failed_case(self, batch: list[Case], tolerance: float = 0) -> FailedCase | None:
        """Return the first of `batch` that fails, by `tolerance` or else by each case's own."""
        batch = [self.prepare_case(case) for case in batch]
        results = self.code.call_batch(self.method, batch)
        for case in batch:
            try:
                result = next(results)
            except Failure as failure:
                # The traceback would be a reference cycle that holds every result.
                return FailedCase(case, failure=failure.with_traceback(None))
            errors = case.compute_errors(self.method, result, self.maximizer(self.method, case))
            if errors.max() > (tolerance or case.tolerance):
                return FailedCase(case, result)
        return None


@dataclass
class Verdict:
    """The fraction of its marks that a method earns by one route: 1, 0.5 or 0."""

    check: Check
    fraction: float
    failed_case: FailedCase | None = None
    notes: list[Diagnostic] = field(default_factory=list)  # advice that costs no marks
    failure: Failure | None = None  # the explanation, which diagnosis.py adds
    loop: Failure | None = None  # only the grader looks for loops

    @property
    def failures(self) -> list[Failure]:
        return [failure for failure in (self.failure, self.loop) if failure]

    def is_explained_by(self, other: "Verdict") -> bool:
        """Return whether `other` has the same fraction, and all of this verdict's hints."""
        other_hints = [hint for failure in other.failures for hint in failure.hints]
        hints = [hint for failure in self.failures for hint in failure.hints]
        return self.fraction == other.fraction and all(hint in other_hints for hint in hints)


def create_checks(
    code: StudentCode, method: Method, maximizer: Maximizer, seed: int
) -> list[Check]:
    """Return the routes that `method` is checked by; compute_posterior's masked one is first."""
    check = Check(
        code, method, maximizer, seed, patches_posterior=method is Method.PREDICTIVE_MEANS
    )
    is_posterior = method is Method.COMPUTE_POSTERIOR
    return [check, replace(check, omits_mask=True)] if is_posterior else [check]


def evaluate_check(check: Check) -> Verdict:
    """Return all the marks for a right method, half if it fails only on an edge case, or none."""
    verdict = run_cases(check)
    if check.patches_posterior and verdict.failed_case:
        failure = verdict.failed_case.failure
        if not (failure and failure.kind is FailureKind.TERMINATED):
            # The means may rely on their own compute_posterior in ways that the patch lacks.
            unpatched = run_cases(replace(check, patches_posterior=False))
            if unpatched.fraction > verdict.fraction:
                return unpatched
    return verdict


def run_cases(check: Check) -> Verdict:
    random_cases = cases.get_random_cases(check.seed)
    # The precision cases are the ordinary ones under stricter rules, so passing them passes both.
    failed_case = check.find_failed_case(cases.get_precision_cases() + random_cases)
    imprecise_case = failed_case if failed_case and failed_case.case.edge else None
    if imprecise_case:
        if imprecise_case.failure and imprecise_case.failure.is_final:
            return Verdict(check, 0, imprecise_case)
        if failed_case := check.find_failed_case(cases.get_ordinary_cases(), ROUGH_TOLERANCE):
            return Verdict(check, 0, failed_case)
        failed_case = check.find_failed_case(random_cases, RANDOM_CASE_SLACK * ROUGH_TOLERANCE)
    if failed_case:
        return Verdict(check, 0, replace(failed_case, is_random=True))

    notes: list[Diagnostic] = []
    with suppress(Failure):
        notes = check.code.collect_notes(check.method)
    edge_cases = cases.get_edge_cases(check.method.part)
    if any(note.code is Message.LARGE_ARRAY for note in notes):  # it keeps its marks
        edge_cases = [case for case in edge_cases if case.edge is not EdgeCase.MNIST_IMAGE_COUNT]
    failed_case = imprecise_case or check.find_failed_case(edge_cases)
    return Verdict(check, 0.5 if failed_case else 1, failed_case, notes)
