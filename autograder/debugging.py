"""Let a student's prints, plots and breakpoints run once, not on each of a check's many calls."""

import importlib
import io
import re
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout, suppress

from autograder.cases import TINY
from autograder.diagnostics.messages import Message
from autograder.evaluation import Verdict
from autograder.failure import Failure
from autograder.invocation import LocalCode, StudentCode, copy_arguments, invoke_method
from autograder.patching import PosteriorPatch
from util import InputError

# Functions that wait for the user, by module.
BLOCKING_FUNCTIONS = {
    "sys": ["breakpointhook"],
    "builtins": ["input"],
    "pdb": ["set_trace"],
    "matplotlib.pyplot": ["show", "pause"],
}


@contextmanager
def suppress_debugging(code: LocalCode) -> Iterator[list[str]]:
    """Discard output and skip blocking calls. The yielded list is not empty if there were any."""
    suppressed: list[str] = []
    # A method may import these itself, which would be too late to patch them.
    for module_name in BLOCKING_FUNCTIONS:
        with suppress(ImportError):
            if re.search(rf"import.*\b{module_name.rpartition('.')[2]}\b", code.student.text):
                importlib.import_module(module_name)

    def skip_call(*args: object, **kwargs: object) -> str:
        suppressed.append("call")
        return ""

    with ExitStack() as stack:
        output = stack.enter_context(redirect_stdout(io.StringIO()))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        for module_name, names in BLOCKING_FUNCTIONS.items():
            for name in names if module_name in sys.modules else []:
                module = sys.modules[module_name]
                stack.callback(setattr, module, name, getattr(module, name))
                setattr(module, name, skip_call)
        yield suppressed
    if output.getvalue():
        suppressed.append("output")


@contextmanager
def open_remote_copy(code: LocalCode) -> Iterator[StudentCode]:
    """Yield the same code, loaded in a worker process as for grading."""
    from autograder.execution.client import RemoteCode
    from autograder.execution.launcher import Launcher

    with (
        Launcher() as launcher,
        closing(RemoteCode(code.student.text.encode(), launcher)) as remote,
    ):
        try:
            remote.reload_module()
        except Failure as failure:
            raise InputError(str(Message.CANNOT_LOAD(cause=failure.hints[0]))) from None
        yield remote


def replay_call(code: LocalCode, verdicts: list[Verdict], prints_outcome: bool = False) -> None:
    """Call the method once, on the case that its verdict shows, or else on the first case.

    Quitting the debugger ends the program.
    """
    import bdb

    verdict = next((v for v in verdicts if v.failed_case), verdicts[0])
    method, failure = verdict.check.method, verdict.failure
    if failure and failure.has_code(Message.EXITED, Message.RECURSION, Message.MISSING_METHOD):
        return
    case = verdict.failed_case.case if verdict.failed_case else verdict.check.prepare_case(TINY)
    sizes = ", ".join(f"{name} = {size}" for name, size in case.sizes.items())
    print(f"Calling {method} once, {'on that case' if verdict.failed_case else f'with {sizes}'}:")
    try:
        with PosteriorPatch(code.module.Model, case):
            result = invoke_method(
                code.create_model(case), method, case, copy_arguments(method, case)
            )
    except bdb.BdbQuit:
        sys.exit(1)
    except Exception:
        if prints_outcome:
            traceback.print_exc(limit=-1)
    else:
        if prints_outcome:
            print(f"It returned:\n{result}\nExpected:\n{verdict.check.maximizer(method, case)}")
    print()
