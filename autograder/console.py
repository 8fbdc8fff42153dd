"""The output of `python checking.py`."""

import argparse
import importlib
import sys
import textwrap
import traceback
from types import ModuleType

import numpy as np

from autograder import debugging
from autograder.cases import Maximizer, choose_seed
from autograder.diagnostics.diagnosis import explain_verdict
from autograder.diagnostics.diagnostic import render_diagnostics
from autograder.diagnostics.exceptions import describe_syntax_error, format_error
from autograder.diagnostics.messages import Message
from autograder.diagnostics.source import StudentModule
from autograder.diagnostics.underlining import underline_error
from autograder.evaluation import Verdict, create_checks, evaluate_check
from autograder.failure import FailureKind
from autograder.invocation import LocalCode, StudentCode
from autograder.settings import list_graded_methods, load_settings
from util import InputError, Method, escape_non_ascii


def import_mixture() -> LocalCode | None:
    """Return the student's code, or print in one line why it cannot be loaded."""
    try:
        with np.errstate():  # undoes any np.seterr, which the grader does not run either
            return LocalCode(StudentModule(importlib.import_module("mixture")))
    except SyntaxError as error:
        cause = describe_syntax_error(error)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno or 0 for frame in frames if frame.filename.endswith("mixture.py")]
        text = format_error(error)
        cause = (
            Message.ERROR_AT_LINE(line=lines[0], error=text) if lines else Message.ERROR(error=text)
        )
    print(escape_non_ascii(str(Message.CANNOT_LOAD(cause=cause))))
    return None


def explain_method(
    code: StudentCode, method: Method, maximizer: Maximizer, seed: int
) -> list[Verdict]:
    verdicts = [evaluate_check(check) for check in create_checks(code, method, maximizer, seed)]
    for verdict in verdicts:
        explain_verdict(verdict)
    underline_error(verdicts)
    return verdicts


def check_methods(methods: list[Method], maximizer: Maximizer, seed: int | None) -> bool:
    """Check `methods` in mixture.py, print each verdict, and return whether all are right.

    A method's prints, plots and breakpoints run once, on the case that is shown.
    """
    seed, code = choose_seed(seed), import_mixture()
    if code is None:
        return False
    notebook = vars(sys.modules["__main__"])
    if "__file__" not in notebook and notebook.get("Model") not in (None, code.module.Model):
        print("Note: this checks the file mixture.py, not the class Model that is defined here.")
    fractions = []
    for method in methods:
        with debugging.suppress_debugging(code) as suppressed:
            verdicts = explain_method(code, method, maximizer, seed)
        print_verdicts(verdicts)
        if suppressed:
            debugging.replay_call(code, verdicts)
        fractions += [verdict.fraction for verdict in verdicts]
    return min(fractions) == 1


def debug_method(method: Method, maximizer: Maximizer, seed: int | None) -> bool:
    """As `check_methods`, but check in another process, so that this one makes exactly one call."""
    seed, code = choose_seed(seed), import_mixture()
    if code is None:
        return False
    with debugging.open_remote_copy(code) as remote_code:
        verdicts = explain_method(remote_code, method, maximizer, seed)
    print_verdicts(verdicts)
    debugging.replay_call(code, verdicts, prints_outcome=True)
    return all(verdict.fraction == 1 for verdict in verdicts)


def warn_about_failures(module: ModuleType, methods: list[Method], maximizer: Maximizer) -> None:
    """Print one line to stderr that names those of `methods` that are written and fail a check."""
    if not hasattr(module, "__file__"):  # the code was pasted into a notebook
        return
    code, seed = LocalCode(StudentModule(module)), 0

    def is_failing(verdict: Verdict) -> bool:
        failure = verdict.failed_case.failure if verdict.failed_case else None
        if failure and failure.kind is FailureKind.NOT_IMPLEMENTED:
            return False  # the experiment says so itself
        return verdict.fraction < 1 and not (
            failure and failure.has_code(Message.DEBUG_LINE_FAILED)
        )

    with debugging.suppress_debugging(code):
        failing = [
            method
            for method in methods
            if any(
                is_failing(evaluate_check(c)) for c in create_checks(code, method, maximizer, seed)
            )
        ]
    if failing:
        verb = "fails its check" if len(failing) == 1 else "fail their checks"
        print(
            f"Warning: {' and '.join(failing)} {verb}, so what follows may be wrong. "
            "Run `python checking.py`.",
            file=sys.stderr,
            flush=True,
        )


def print_verdicts(verdicts: list[Verdict]) -> None:
    """Print one method's verdicts. compute_posterior's two are merged if one explains both."""
    first, last, method = verdicts[0], verdicts[-1], verdicts[0].check.method
    if last.is_explained_by(first):
        print_verdict(method, first)
    else:
        last.notes = []
        print_verdict(f"{method}, whole images", last)
        print_verdict(f"{method}, partly observed images", first)


def print_verdict(name: str, verdict: Verdict) -> None:
    lines = [render_diagnostics(verdict.notes)] if verdict.notes else []
    if verdict.failure is None:
        print(f"ok    {name}")
    else:
        marks = "half its marks" if verdict.fraction else "no marks"
        is_blank = verdict.failure.kind is FailureKind.NOT_IMPLEMENTED
        is_unchecked = is_blank or verdict.failure.has_code(Message.DEBUG_LINE_FAILED)
        print(f"FAIL  {name}" if is_unchecked else f"FAIL  {name}: {marks}")
        lines.insert(0, str(verdict.failure))
        if verdict.failed_case and verdict.failed_case.is_random:
            lines.append(f"To repeat this case: python checking.py --seed {verdict.check.seed}")
    if lines:
        print(escape_non_ascii(textwrap.indent("\n".join(lines), " " * 6)) + "\n")


def main(maximizer: Maximizer) -> int:
    parser = argparse.ArgumentParser(description="Check your methods, and name their mistakes.")
    try:
        methods = list_graded_methods(load_settings())
        add = parser.add_argument
        add("method", nargs="?", choices=[str(method) for method in methods], help="default: all")
        add("--seed", type=int, help="for the random cases (default: GRADING_SEED, or a new one)")
        add("--debug", action="store_true", help="call the method once, on the case that is shown")
        args = parser.parse_args()
        if args.debug:
            if not args.method:
                parser.error("--debug needs a method, as in: python checking.py update_pi --debug")
            return 0 if debug_method(Method(args.method), maximizer, args.seed) else 1
        if not check_methods(
            [Method(args.method)] if args.method else methods, maximizer, args.seed
        ):
            return 1
    except InputError as error:
        parser.error(str(error))
    except BrokenPipeError:  # as with `| head`
        return 1
    if not args.method:
        print("\nAll are right. Now run `python -m pytest`, which also looks for loops.")
    return 0
