"""The no-loop rule: does a method's Python-level work grow with N, K or D?

Each line's executions are counted on a small case, then on cases that are large along one axis.
That finds a loop however it is written: a comprehension, recursion, np.apply_along_axis, and so on.
"""

import ast
import functools
import inspect
import itertools
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

import util
from autograder.cases import TINY, Case, generate_case, omit_mask, repeat_case
from autograder.diagnostics.diagnostic import Diagnostic
from autograder.diagnostics.messages import Message
from autograder.diagnostics.source import is_debugging, rewrite_statements, walk_statements
from autograder.execution.loader import Program
from autograder.execution.parser import FILE_NAME, ParsedSource
from autograder.failure import Failure
from autograder.invocation import LocalCode, remove_validation
from util import Array, Method, ModelLike

type Function = Callable[..., Any]
type LineCounts = dict[tuple[int, int], int]  # by the id of a code object, and a line number

LARGE_COMPONENT_COUNT = 60
MIN_BLOCK_SIZE = 500  # util.blocks with blocks this large is the kit's own pattern, and is free
# Printing or saving an array runs Python loops too, but they are not the student's.
UNCOUNTED_MODULE = re.compile("arrayprint|npyio|warnings|logging|pprint|importlib")


class LoopFound(BaseException):
    """Ends the call as soon as a loop is seen."""


@functools.cache
def get_scaling_cases() -> dict[str, Case]:
    """Return a small case, then one that is large in each of N, K and D."""
    rng = np.random.default_rng(0)
    # NumPy is slow on many short rows, but not on a single column.
    one_column = generate_case(rng, N=1, K=1, D=1)
    large_cases = {
        "N": repeat_case(one_column, images=20_004),
        "K": repeat_case(TINY, components=LARGE_COMPONENT_COUNT // 2),
        "D": repeat_case(TINY, pixels=700),
    }
    for case in large_cases.values():
        case.X[:] = rng.integers(2, size=case.X.shape)
        case.M[:] = rng.integers(2, size=case.M.shape)
    return {"N, K or D": TINY, **large_cases}


def find_loop(
    program: Program, code: LocalCode, method: Method, omits_mask: bool, excused: list[Method]
) -> list[Diagnostic]:
    """Return the evidence of a loop in `method`, or [] if it has none. `code` is left patched.

    The `excused` methods have lost marks of their own, so calling one is not charged again.
    """
    evidence = trace_method(code, method, omits_mask, excused)
    if not evidence:
        return []
    # A loop that only prints or asserts is free, if the result is the same without it.
    if any(map(is_print_or_assert, walk_statements(ast.Module([*program.statements])))):
        parsed = ParsedSource(program.parsed.text, ast.parse(program.parsed.text))
        rewrite_statements(parsed.tree, remove_debugging)
        stripped = Program(parsed, program.cutoff_line)
        if has_same_result(program.load_module(), stripped.load_module(), method):
            return trace_method(stripped.load_module(), method, omits_mask, excused)
    return evidence


def trace_method(
    code: LocalCode, method: Method, omits_mask: bool, excused: list[Method]
) -> list[Diagnostic]:
    Model = code.module.Model
    if method is Method.PREDICTIVE_MEANS:
        patch_posterior_if_possible(code)
    excused_functions = [inspect.unwrap(getattr(Model, name, len)) for name in excused]
    tracer = LineTracer([getattr(function, "__code__", None) for function in excused_functions])
    setattr(Model, method, tracer.wrap_function(remove_validation(getattr(Model, method))))
    with patch_hidden_loops(code.module), tracer:
        for size, case in get_scaling_cases().items():
            with suppress(LoopFound, Failure):
                code.compute_result(method, omit_mask(case) if omits_mask else case)
            if tracer.loop_line:
                return [Message.LOOP_LINE(line=tracer.loop_line, size=size)]
            if sys.gettrace() is None:
                return [Message.LOOP_UNTRACED()]
            tracer.reset_counts()
    return []


class LineTracer:
    """Counts the lines that a function runs, and compares later calls' counts with the first's."""

    def __init__(self, uncounted: list[CodeType | None]) -> None:
        self.uncounted_ids = set(map(id, uncounted))
        self.counts: LineCounts = {}
        self.baseline: LineCounts | None = None
        self.loop_line = 0

    def __enter__(self) -> None:
        sys.settrace(self.trace_call)

    def __exit__(self, *details: object) -> None:
        sys.settrace(None)

    def reset_counts(self) -> None:
        self.baseline = self.counts if self.baseline is None else self.baseline
        self.counts = {}

    def wrap_function(self, function: Function) -> Function:
        """Return `function`, with its lines counted, and those of all that it calls."""

        def call_traced(*args: object, **kwargs: object) -> object:
            sys._getframe().f_trace = self.count_line
            return function(*args, **kwargs)

        return call_traced

    def trace_call(self, frame: FrameType, event: str, argument: object) -> Function | None:
        if frame.f_back is None or frame.f_back.f_trace is None:
            return None
        if id(frame.f_code) in self.uncounted_ids:
            return None
        is_library = frame.f_code.co_filename != FILE_NAME
        if is_library and UNCOUNTED_MODULE.search(str(frame.f_globals.get("__name__"))):
            return None
        # np.vectorize loops in C, which is not traced.
        if frame.f_code.co_name == "_vectorize_call":
            self.stop_call(frame)
        return self.count_line

    def count_line(self, frame: FrameType, event: str, argument: object) -> None:
        if event != "line":
            return
        location = id(frame.f_code), frame.f_lineno
        count = self.counts[location] = self.counts.get(location, 0) + 1
        if count > 1 and self.baseline is not None:
            # A library may take a somewhat different path for a different shape.
            slack = 1 if frame.f_code.co_filename == FILE_NAME else 20
            if count > self.baseline.get(location, 0) + slack:
                self.stop_call(frame)

    def stop_call(self, frame: FrameType) -> None:
        while frame.f_back and frame.f_code.co_filename != FILE_NAME:
            frame = frame.f_back
        self.loop_line = frame.f_lineno
        raise LoopFound


@contextmanager
def patch_hidden_loops(module: ModuleType) -> Iterator[None]:
    """Make the functions that loop in C call back into Python, where the tracer sees them."""

    def wrap_callback(loop: Function) -> Function:
        return lambda f, *rest, **options: loop(lambda *args: f(*args), *rest, **options)

    def wrap_iterable(loop: Function) -> Function:
        return lambda items, *rest, **options: loop((item for item in items), *rest, **options)

    def sum_items(items: Iterable[Any], start: Any = 0) -> object:
        # Summing a vector with a number for each component, as sum(pi) does, is allowed.
        if (
            isinstance(items, np.ndarray)
            and items.ndim == 1
            and items.size <= LARGE_COMPONENT_COUNT
        ):
            return sum(items, start)
        return wrap_iterable(sum)(items, start)

    def merge_blocks(blocks: Function) -> Function:
        return lambda length, size=MIN_BLOCK_SIZE: blocks(
            length, size if size < MIN_BLOCK_SIZE else length
        )

    builtins = vars(module)["__builtins__"]
    patches = [
        (builtins, "map", wrap_callback),
        (builtins, "sum", lambda original: sum_items),
        (vars(functools), "reduce", wrap_callback),
        (vars(itertools), "starmap", wrap_callback),
        (vars(itertools), "accumulate", wrap_iterable),
        (vars(np), "frompyfunc", wrap_callback),
        (vars(util), "blocks", merge_blocks),
    ]
    with ExitStack() as stack:
        for namespace, name, wrap in patches:
            original = namespace[name]
            stack.callback(namespace.__setitem__, name, original)
            namespace[name] = wrap(original)
            aliases = [alias for alias, value in vars(module).items() if value is original]
            vars(module).update(dict.fromkeys(aliases, namespace[name]))
        yield


def is_print_or_assert(statement: ast.stmt) -> bool:
    return is_debugging(statement) or isinstance(statement, ast.Assert)


def remove_debugging(statement: ast.stmt) -> list[ast.stmt]:
    """Remove prints, plots and asserts, and any `for` loop that has one in it."""
    statements = walk_statements(statement) if isinstance(statement, ast.For) else [statement]
    return [] if any(map(is_print_or_assert, statements)) else [statement]


def has_same_result(first: LocalCode, second: LocalCode, method: Method) -> bool:
    if method is Method.PREDICTIVE_MEANS:
        patch_posterior_if_possible(first)
        patch_posterior_if_possible(second)
    try:
        results = [TINY.select_graded(method, c.call_method(method, TINY)) for c in (first, second)]
    except Failure:
        return False
    return np.array_equal(results[0], results[1])


def patch_posterior_if_possible(code: LocalCode) -> None:
    """Replace compute_posterior, which may be blank or never return, unless the means then fail."""

    def compute_posterior(self: ModelLike, X: Array, M: Array | None = None) -> Array:
        return np.full((len(X), len(self.params.pi)), 1 / len(self.params.pi))

    Model = code.module.Model
    original = getattr(Model, "compute_posterior", None)
    Model.compute_posterior = compute_posterior
    try:
        code.call_method(Method.PREDICTIVE_MEANS, TINY)
    except Failure:
        Model.compute_posterior = original
