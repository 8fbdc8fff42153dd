"""Call one of a student's methods on a case. All calls of their code go through this module."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FrameType, FunctionType, MethodType
from typing import Any, Literal, Protocol

import numpy as np

import util
from autograder.cases import TINY, TOLERANCE, Case, get_memory_case
from autograder.diagnostics import exceptions, remarks, shapes, source
from autograder.diagnostics.diagnostic import Diagnostic
from autograder.diagnostics.messages import EdgeCase, Message
from autograder.diagnostics.repair import Repair, Search
from autograder.diagnostics.source import StudentModule
from autograder.failure import Failure, FailureKind
from autograder.patching import PosteriorPatch
from util import Array, Method, ModelLike


class StudentCode(Protocol):
    """A student's code: LocalCode for checking.py, and execution.client.RemoteCode for marks."""

    def call_method(self, method: Method, case: Case) -> Array:
        """Return the method's result on `case`, finite wherever it is graded, or raise Failure."""

    def call_batch(self, method: Method, cases: list[Case]) -> Iterator[Array]:
        """As `call_method`, for each of `cases` in turn."""

    def capture_log_joint(self, case: Case) -> Array | None:
        """Return compute_posterior's variable `log_joint` on `case`, if it has the shape (N, K)."""

    def collect_remarks(self, method: Method) -> list[Diagnostic]:
        """Return what the method's syntax tree shows."""

    def collect_notes(self, method: Method) -> list[Diagnostic]:
        """Return what the author of a right method should know before training with it."""

    def apply_repair(
        self, method: Method, cases: list[Case], expected: list[Array]
    ) -> list[Diagnostic]:
        """Edit the method so that it gives `expected` on `cases`. Return underlines, or [].

        The edit stays in effect until the next repair, or until `undo_repair` is called.
        """

    def select_edit(self, method: Method, index: int) -> None:
        """Of a repair that has two edits, keep only the one at `index`."""

    def undo_repair(self) -> None: ...


class LocalCode:
    """The code of a module in this process."""

    def __init__(self, student: StudentModule) -> None:
        self.student, self.module = student, student.module
        self.original_methods: dict[Method, object] = {}
        self.repair: Repair | None = None

    def create_model(self, case: Case) -> ModelLike:
        # A case's parameters are valid, and checking them would take as long as a small call.
        as_parameters = util.as_parameters
        vars(util)["as_parameters"] = lambda pi, theta: (pi, theta)
        try:
            params = self.module.Params(case.pi.copy(), case.theta.copy())
        finally:
            vars(util)["as_parameters"] = as_parameters
        return self.module.Model(self.module.Prior(*case.prior), params)

    def call_method(self, method: Method, case: Case) -> Array:
        if not callable(getattr(self.module.Model, method, None)):
            evidence = source.locate_missing_method(self.student.tree, method)
            hint = Message.MISSING_METHOD(method=method)
            raise Failure([hint], [evidence], FailureKind.UNAVAILABLE)
        result = require_shape(self.compute_result(method, case), method, case)
        if not np.isfinite(case.select_graded(method, result)).all():
            self.compute_result(method, case, floating_point_errors="raise")  # finds the line
            raise Failure([Message.NOT_FINITE(method=method)])
        return result

    def call_batch(self, method: Method, cases: list[Case]) -> Iterator[Array]:
        return (self.call_method(method, case) for case in cases)

    def compute_result(
        self,
        method: Method,
        case: Case,
        floating_point_errors: Literal["ignore", "raise"] = "ignore",
    ) -> Array:
        """Return the method's result as an array of any shape, or raise Failure."""
        arguments = copy_arguments(method, case)
        with PosteriorPatch(self.module.Model, case) as patch:
            try:
                with np.errstate(all=floating_point_errors, under="ignore"):
                    model = self.create_model(case)
                    result = invoke_method(model, method, case, arguments)
            except (Exception, SystemExit) as error:
                raise exceptions.diagnose_exception(error, self.student, method, case) from error
        if patch.error and not case.undoes_error:
            raise Failure([patch.error()], kind=FailureKind.REVERSIBLE)
        if case.edge:
            require_unchanged(model, arguments, method, case)
        if result is None:
            raise Failure([Message.RETURNED_NONE(method=method)])
        try:
            return np.asarray(result).astype(np.float64, casting="same_kind")
        except (TypeError, ValueError):
            hint = Message.RETURNED_TYPE(method=method, type=type(result).__name__)
            raise Failure([hint]) from None

    def capture_log_joint(self, case: Case) -> Array | None:
        values: list[Any] = [None]

        def record_return(frame: FrameType, event: str, argument: object) -> None:
            if event == "return" and frame.f_code.co_name == Method.COMPUTE_POSTERIOR:
                values.append(frame.f_locals.get("log_joint"))

        previous_profiler = sys.getprofile()
        sys.setprofile(record_return)
        try:
            self.compute_result(Method.COMPUTE_POSTERIOR, case)
        finally:
            sys.setprofile(previous_profiler)
        is_table = isinstance(values[-1], np.ndarray) and values[-1].shape == case.R.shape
        return np.array(values[-1], float) if is_table else None

    def collect_remarks(self, method: Method) -> list[Diagnostic]:
        return remarks.collect_remarks(self.student, method)

    def collect_notes(self, method: Method) -> list[Diagnostic]:
        notes = []
        with suppress(Exception), np.errstate(all="ignore"):
            if method is not Method.PREDICTIVE_MEANS and self.allocates_large_array(method):
                notes.append(Message.LARGE_ARRAY(method=method))
            if method is Method.UPDATE_THETA:
                model = self.module.Model(
                    self.module.Prior(1.0, 1.0, 1.0), self.create_model(TINY).params
                )
                if np.min(model.update_theta(np.zeros_like(TINY.X), TINY.R.copy())) > 0:
                    notes.append(Message.HIDES_ZEROS())
        return notes

    def allocates_large_array(self, method: Method) -> bool:
        """Return whether the method uses as much memory as N x K x D numbers, or N x N."""
        definition, case = self.student.find_function(method), get_memory_case()
        if definition and source.has_nested_loop(definition):
            return False  # tracing its allocations would take seconds
        function = remove_validation(getattr(self.create_model(case), method))
        arguments = [getattr(case, name) for name in case.get_argument_names(method)]
        return all(  # twice, as the first call may use memory for its imports
            util.measure_peak_memory(function, *arguments) >= len(case.pi) * case.X.nbytes
            for _ in range(2)
        )

    def apply_repair(
        self, method: Method, cases: list[Case], expected: list[Array]
    ) -> list[Diagnostic]:
        self.undo_repair()
        Model, definition = self.module.Model, self.student.find_function(method)
        if definition is None:
            return []
        self.original_methods[method] = getattr(Model, method)

        def try_function(function: FunctionType) -> bool:
            setattr(Model, method, function)
            with suppress(Failure):
                return all(
                    case.compute_errors(method, self.call_method(method, case), target).max()
                    <= case.tolerance
                    for case, target in zip(cases, expected, strict=True)
                )
            return False

        # The search makes hundreds of calls, so it reuses one model.
        case, model = cases[0], self.create_model(cases[0])

        def call_function(function: FunctionType) -> tuple[object, str]:
            model.params.pi, model.params.theta = case.pi.copy(), case.theta.copy()
            patch.errors.clear()
            result = function(model, *copy_arguments(method, case).values())
            return result, repr(patch.error) if patch.error else ""

        with PosteriorPatch(Model, case) as patch, np.errstate(all="ignore"):
            search = Search(self.student, definition, method, case, expected[0], call_function)
            self.repair = search.find_repair(try_function)
        return self.repair.underlines if self.repair else []

    def select_edit(self, method: Method, index: int) -> None:
        assert self.repair
        setattr(self.module.Model, method, self.repair.partial_functions[index])

    def undo_repair(self) -> None:
        while self.original_methods:
            setattr(self.module.Model, *self.original_methods.popitem())


def copy_arguments(method: Method, case: Case) -> dict[str, Array]:
    return {name: getattr(case, name).copy() for name in case.get_argument_names(method)}


def invoke_method(
    model: ModelLike, method: Method, case: Case, arguments: dict[str, Array]
) -> object:
    """Return what the method returns. On the SECOND_CALL edge, call it on other inputs first."""
    function = remove_validation(getattr(model, method))
    if case.edge is EdgeCase.SECOND_CALL:
        pi, theta = model.params.pi, model.params.theta
        model.params.pi, model.params.theta = case.pi[::-1].copy(), 1 - case.theta
        axis = 0 if case.patches_posterior else 1  # the patch knows these images, in any order
        function(*(np.flip(array, axis).copy() for array in arguments.values()))
        model.params.pi, model.params.theta = pi, theta
    return function(*arguments.values())


def remove_validation(function: Any) -> Callable[..., object]:
    """Return a function or bound method without util's argument checks, which a case passes."""
    if getattr(function, "__globals__", None) is not vars(util):
        return function
    if isinstance(function, MethodType):
        return MethodType(function.__wrapped__, function.__self__)  # type: ignore[attr-defined]
    return function.__wrapped__


def require_unchanged(
    model: ModelLike, arguments: dict[str, Array], method: Method, case: Case
) -> None:
    """Raise Failure if the call changed an argument. An M-step may store its result in params."""
    inputs = dict(arguments)
    if not method.is_m_step:
        inputs.update(pi=model.params.pi, theta=model.params.theta)
    for name, after in inputs.items():
        before = getattr(case, name)
        has_same_shape = np.shape(after) == before.shape
        if has_same_shape and not np.count_nonzero(after != before):
            continue  # the usual case, which is quicker to test
        if not (has_same_shape and np.abs(after - before).max() <= TOLERANCE):
            raise Failure([Message.MODIFIED_IN_PLACE(method=method, name=name)])


def require_shape(result: Array, method: Method, case: Case) -> Array:
    """Reshape a result that differs only by axes of length 1, or raise Failure.

    An extra axis, as in (1, K) for (K,), passes on ordinary cases and fails on edges.
    """
    shape = case.get_result_shape(method)
    if case.undoes_error and not case.patches_posterior:
        result = result.T
    if result.shape == shape:
        return result
    has_same_axes = result.squeeze().shape == tuple(size for size in shape if size != 1)
    if has_same_axes and not (case.edge and result.ndim > len(shape)):
        return result.reshape(shape)
    hint = Message.RESULT_SHAPE(method=method, **shapes.compare_shapes(result.shape, shape, case))
    kind = FailureKind.REVERSIBLE if result.shape == shape[::-1] else FailureKind.WRONG
    raise Failure([hint], kind=kind)
