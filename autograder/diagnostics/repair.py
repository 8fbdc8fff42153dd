"""Search a wrong method's syntax tree for up to three small edits that make it right.

The search is bounded by a count of candidates, not by time, so its result is repeatable.
"""

import ast
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import islice
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from autograder.cases import Case
from autograder.diagnostics import source
from autograder.diagnostics.diagnostic import Diagnostic
from autograder.diagnostics.edits import Context, EditKind, propose_replacements
from autograder.diagnostics.sites import Site, iter_sites
from util import Array, Method

MAX_CANDIDATES = 1200
MAX_CONFIRMATIONS = 40
MAX_FIRST_EDITS = 3  # that only make the method run, and are each followed by a second search
VALUE_EDITS = EditKind.QUANTITY, EditKind.DIVISOR, EditKind.OPERAND  # never such a first edit
SHAPE_WORDS = {"np", "T", "None", "newaxis", "reshape", "axis", "keepdims", "True", "False"}
SEARCH_TOLERANCE = 1e-4
PROBE = compile("__probe__(locals(), globals())", "<edit>", "eval")


class Outcome(NamedTuple):
    """A finite result of the right shape, if there is one, and any fault besides its numbers."""

    result: Array | None = None
    fault: str = ""

    def is_equal(self, other: "Outcome") -> bool:
        return self.fault == other.fault and bool(np.all(self.result == other.result))


@dataclass(eq=False)
class Edit:
    kind: EditKind
    site: Site
    text: str
    function: FunctionType | None  # for an expression: the method with `eval(__edit__)` there
    site_raises: bool
    outcome: Outcome = field(default_factory=Outcome)

    @property
    def rank(self) -> tuple[EditKind, int]:
        """Lower is tried first. What a sum lacks is blamed on the sum, not on one of its terms."""
        if self.kind in (EditKind.OPERAND, EditKind.RESULT):
            return self.kind, -self.site.node.lineno
        return self.kind, -self.site.operator_count - 2 * self.site.is_sum

    @property
    def keeps_meaning(self) -> bool:
        """Whether every name is kept, apart from an attribute that raises and is replaced."""
        old_words, new_words = (
            set(re.findall(r"[^\W\d]\w*", text)) - SHAPE_WORDS
            for text in (ast.unparse(self.site.node), self.text)
        )
        names = {node.id for node in self.site.descendants if isinstance(node, ast.Name)}
        lost_words = old_words - new_words
        is_replacement = self.site_raises and bool(new_words - old_words)
        return not lost_words or (is_replacement and not lost_words & names)


@dataclass
class Repair:
    underlines: list[Diagnostic]
    partial_functions: list[FunctionType]  # the method with one of several edits alone


@lru_cache(maxsize=4096)
def compile_expression(text: str) -> CodeType:
    return compile(text, "<edit>", "eval")


@dataclass
class Search:
    """`call_function` calls a version of the method on `case`, and returns its result and fault."""

    student: source.StudentModule
    definition: ast.FunctionDef
    method: Method
    case: Case
    expected: Array
    call_function: Callable[[FunctionType], tuple[object, str]]

    def __post_init__(self) -> None:
        self.namespace: dict[str, Any] = vars(self.student.module) | {"np": np}
        # A candidate with loops takes several times as long to run.
        loop_count = sum(isinstance(node, ast.For) for node in ast.walk(self.definition))
        self.remaining_candidates = MAX_CANDIDATES // (1 + loop_count)

    def find_repair(self, try_function: Callable[[FunctionType], bool]) -> Repair | None:
        """Return the first repair that `try_function` accepts."""
        # An edit could make a `while` loop infinite.
        if any(isinstance(s, ast.While) for s in source.walk_statements(self.definition)):
            return None
        baseline = self.run_function(self.compile_function())
        with closing(self.propose_repairs(baseline)) as repairs:  # closing it restores the tree
            for edits in islice(repairs, MAX_CONFIRMATIONS):  # noqa: B007
                if try_function(self.compile_function()):
                    break
            else:
                return None
        sites = sorted((edit.site for edit in edits), key=lambda site: site.span)
        underlines = [self.student.create_underline(s.node, self.definition.name) for s in sites]
        repair = Repair(underlines, partial_functions=[])
        for edit in edits[:2] if len(edits) == 2 else edits[:1]:
            with edit.site.replace_node(edit.text):
                # With the module's own globals, an exception in it is traced to the student's line.
                repair.partial_functions.append(self.compile_function(vars(self.student.module)))
        return repair

    def propose_repairs(self, baseline: Outcome, is_first: bool = True) -> Generator[list[Edit]]:
        """Yield lists of edits that give the expected result, each while it is applied."""
        edits = self.list_edits(baseline)
        for edit in self.find_expected(edits):
            with edit.site.replace_node(edit.text):
                yield [edit]
        if baseline.result is None or baseline.fault:
            for first in self.choose_first_edits(baseline, edits) if is_first else []:
                repairs = self.propose_repairs(first.outcome, is_first=False)
                with first.site.replace_node(first.text, keeps_operands=True), closing(repairs):
                    for rest in repairs:
                        if all(edit.site.span != first.site.span for edit in rest):
                            yield [first, *rest]
        elif not self.is_expected(baseline):
            runnable = [edit for edit in edits if edit.outcome.result is not None]
            for first, second in self.match_pairs(baseline.result, runnable):
                with first.site.replace_node(first.text), second.site.replace_node(second.text):
                    yield [first, second]

    def list_edits(self, baseline: Outcome) -> list[Edit]:
        """Return, by rank, the edits of each statement, and each value that affects the result."""
        edits = []
        for site in list(iter_sites(self.definition)):
            function, context = None, Context(keeps_shape=baseline.result is not None)
            if isinstance(site.node, ast.expr):
                # One function serves all the edits of an expression, which saves compiling each.
                with site.replace_node("eval(__edit__)"):
                    function = self.compile_function()
                if baseline.is_equal(self.run_probe(function, ast.unparse(site.node), context)):
                    continue
            for kind, text in propose_replacements(site, context):
                edits.append(Edit(kind, site, text, function, context.raises))
        return sorted(edits, key=lambda edit: edit.rank)

    def find_expected(self, edits: list[Edit]) -> Iterator[Edit]:
        """Set the outcome of each edit in turn, and yield those that give the expected result."""
        for edit in edits:
            self.remaining_candidates -= 1
            if self.remaining_candidates < 0:
                return
            with suppress(SyntaxError):
                if edit.function:
                    self.namespace["__edit__"] = compile_expression(edit.text)
                    edit.outcome = self.run_function(edit.function)
                else:
                    with edit.site.replace_node(edit.text):
                        edit.outcome = self.run_function(self.compile_function())
            if self.is_expected(edit.outcome):
                yield edit

    def choose_first_edits(self, baseline: Outcome, edits: list[Edit]) -> list[Edit]:
        """Return a few edits that remove the baseline's fault.

        Each keeps the meaning, or the hints would name an error that the edit itself made.
        """
        distinct: dict[tuple[bool, float, str], Edit] = {}
        for edit in edits:
            outcome = edit.outcome
            if edit.kind in VALUE_EDITS or not edit.keeps_meaning:
                continue
            has_progress = outcome.result is not None and outcome.fault != baseline.fault
            if has_progress or self.stops_exception(edit):
                error = round(self.measure_error(outcome), 9)
                distinct.setdefault((bool(outcome.fault), error, outcome.fault), edit)
        return [distinct[key] for key in sorted(distinct)[:MAX_FIRST_EDITS]]

    def stops_exception(self, edit: Edit) -> bool:
        """Return whether `edit` replaces an expression that raises by a like one that does not."""
        if not (edit.function and edit.site_raises and edit.outcome.fault):
            return False
        context = Context()
        with suppress(SyntaxError):
            self.run_probe(edit.function, edit.text, context)
        return context.shape is not None

    def match_pairs(self, baseline: Array, edits: list[Edit]) -> Iterator[list[Edit]]:
        """Yield pairs of edits whose separate effects sum to the error, without trying every pair.

        Effects add in the result for two terms of a numerator, in its reciprocal for two of a
        denominator, and in its log for one on each side, or for two terms of a log joint.
        """
        results = np.array([baseline, self.expected, *(edit.outcome.result for edit in edits)])
        logs = np.log(np.abs(results))
        if self.method is Method.COMPUTE_POSTERIOR:
            logs -= logs.mean(axis=2, keepdims=True)
        weights = np.random.default_rng(0).random(baseline.shape)
        weights = self.case.select_graded(self.method, weights)
        pairs: list[list[Edit]] = []
        for values in logs, results, 1 / results:
            changes = (values - values[0])[:, weights > 0] @ weights[weights > 0]
            error, effects = changes[1], changes[2:]
            is_match = np.abs(effects[:, None] + effects - error) < 1e-7 * abs(error)
            pairs += [[edits[i], edits[j]] for i, j in np.argwhere(np.triu(is_match, 1))[:200]]

        def rank_pair(pair: list[Edit]) -> tuple[int, int]:
            kinds, ties = zip(*(edit.rank for edit in pair), strict=True)
            return sum(max(kind, EditKind.ARGUMENT) for kind in kinds), sum(ties)

        for first, second in sorted(pairs, key=rank_pair):
            if (
                first.site.node not in second.site.descendants
                and second.site.node not in first.site.descendants
            ):
                yield [first, second]

    def compile_function(self, namespace: dict[str, Any] | None = None) -> FunctionType:
        """Return the method as its tree now stands, without its decorators."""
        definition = self.definition
        stripped = ast.FunctionDef(definition.name, definition.args, definition.body)
        module = ast.Module([ast.copy_location(stripped, definition)])
        scope: dict[str, FunctionType] = {}
        code = compile(module, "mixture.py", "exec", source.DEFER_ANNOTATIONS, True)
        exec(code, namespace or self.namespace, scope)
        return scope[definition.name]

    def run_probe(self, function: FunctionType, text: str, context: Context) -> Outcome:
        """Run `function` with None as its edit, and record in `context` what `text` would be."""
        self.namespace["__edit__"] = PROBE
        self.namespace["__probe__"] = partial(context.record_values, code=compile_expression(text))
        return self.run_function(function)

    def run_function(self, function: FunctionType) -> Outcome:
        try:
            value, fault = self.call_function(function)
            result = np.asarray(value, float)
        except Exception as error:
            return Outcome(fault=repr(error))
        if result.shape != self.expected.shape:
            result = result.squeeze()
        if result.shape != self.expected.shape:
            return Outcome(fault=str(result.shape))
        result = self.case.select_graded(self.method, result)
        return Outcome(result, fault) if np.isfinite(result).all() else Outcome(fault="not finite")

    def measure_error(self, outcome: Outcome) -> float:
        if outcome.result is None:
            return np.inf
        return float(self.case.compute_errors(self.method, outcome.result, self.expected).max())

    def is_expected(self, outcome: Outcome) -> bool:
        return not outcome.fault and self.measure_error(outcome) <= SEARCH_TOLERANCE
