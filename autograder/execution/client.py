"""A submission as the grader sees it: a worker runs it, and nothing in a reply is trusted."""

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from autograder.cases import Case
from autograder.diagnostics.diagnostic import Argument, Diagnostic
from autograder.diagnostics.messages import Message
from autograder.execution.connection import Connection, WorkerTimeout
from autograder.execution.launcher import Launcher
from autograder.execution.protocol import Request, encode_request
from autograder.execution.sandbox import SandboxFeature
from autograder.failure import Failure, FailureKind, decode_diagnostics, decode_failure
from util import Array, Method, escape_non_ascii

CALL_TIMEOUT = 3.0  # for one batch of cases; a right method needs under a hundredth of this
LOAD_TIMEOUT = 10.0
KILLED_STATUS = -9
MAX_DIAGNOSTICS = 12
MAX_ARGUMENT_LENGTH = 300
SLOW_SCIPY_MODULES = "stats", "linalg", "sparse"


@dataclass
class Reply:
    diagnostics: list[Diagnostic]
    failure: Failure | None
    values: Array  # the entries of all its arrays, end to end


class RemoteCode:
    """Implements invocation.StudentCode. A worker that ended is replaced at the next request."""

    def __init__(self, source: bytes, launcher: Launcher, cutoff_line: int | None = None) -> None:
        self.source, self.launcher, self.cutoff_line = source, launcher, cutoff_line
        self.remaining_seconds = math.inf  # the caller's budget; each request is subtracted
        self.sandbox_features: list[SandboxFeature] | None = None
        self.ambiguities: list[Diagnostic] = []  # other ways in which the file could be read
        self.was_killed = False
        self.notes: dict[Method, list[Diagnostic]] = {}
        self.connection: Connection | None = None
        self.load_seconds = 0.0
        self.is_used = self.needs_reload = False  # of the worker's current copy of the module
        self.stack = ExitStack()

    def close(self) -> None:
        self.stack.close()
        self.connection = None

    def reload_module(self) -> None:
        """Make the next request use a new copy of the module. Raise Failure if it cannot load."""
        if self.connection:
            self.needs_reload = self.is_used
            return
        # These are slow to import, so the launcher imports them once for a whole class.
        names = [name for name in SLOW_SCIPY_MODULES if name.encode() in self.source]
        modules = [f"scipy.{name}" for name in ["special", *names] if b"scipy" in self.source]
        worker = self.stack.enter_context(self.launcher.start_worker(modules))
        self.connection, self.sandbox_features = worker.connection, worker.sandbox_features
        self.needs_reload = False
        arguments = self.source, self.cutoff_line
        self.ambiguities = self.request_diagnostics(Request.LOAD_SOURCE, None, *arguments)
        self.is_used = False

    def call_method(self, method: Method, case: Case) -> Array:
        return next(self.call_batch(method, [case]))

    def call_batch(self, method: Method, cases: list[Case]) -> Iterator[Array]:
        reply, start = self.send_request(Request.CALL_BATCH, method, tuple(cases)), 0
        is_finite = np.isfinite(reply.values).all()
        for case in cases:
            shape = case.get_result_shape(method)
            values = reply.values[start : start + math.prod(shape)]
            start += len(values)
            if reply.failure and not len(values):
                raise reply.failure
            if len(values) != math.prod(shape):
                raise self.terminate_worker(Message.INVALID_REPLY(method=method))
            result = values.reshape(shape)
            if not (is_finite or np.isfinite(case.select_graded(method, result)).all()):
                raise self.terminate_worker(Message.INVALID_REPLY(method=method))
            yield result

    def capture_log_joint(self, case: Case) -> Array | None:
        values = self.send_request(Request.CAPTURE_LOG_JOINT, Method.COMPUTE_POSTERIOR, case).values
        return values.reshape(case.R.shape) if len(values) == case.R.size else None

    def collect_remarks(self, method: Method) -> list[Diagnostic]:
        return self.request_diagnostics(Request.COLLECT_REMARKS, method)

    def collect_notes(self, method: Method) -> list[Diagnostic]:
        if method not in self.notes:  # compute_posterior's two routes share theirs
            self.notes[method] = self.request_diagnostics(Request.COLLECT_NOTES, method)
        return self.notes[method]

    def apply_repair(
        self, method: Method, cases: list[Case], expected: list[Array]
    ) -> list[Diagnostic]:
        return self.request_diagnostics(Request.APPLY_REPAIR, method, cases, expected)

    def select_edit(self, method: Method, index: int) -> None:
        self.request_diagnostics(Request.SELECT_EDIT, method, index)

    def undo_repair(self) -> None:
        self.needs_reload = True

    def find_loop(
        self, method: Method, omits_mask: bool, excused: list[Method]
    ) -> list[Diagnostic]:
        """Return the evidence of a loop in `method`, outside the `excused` methods, or []."""
        return self.request_diagnostics(Request.FIND_LOOP, method, omits_mask, excused)

    def request_diagnostics(
        self, request: Request, method: Method | None, *arguments: object
    ) -> list[Diagnostic]:
        reply = self.send_request(request, method, *arguments)
        if reply.failure:
            raise reply.failure
        return reply.diagnostics

    def send_request(self, request: Request, method: Method | None, *arguments: object) -> Reply:
        """Return the reply about `method`, or about loading. Raise Failure if none comes."""
        if self.connection is None:
            self.reload_module()
        connection, subject = self.connection, method or Message.LOADING()
        assert connection
        timeout = LOAD_TIMEOUT if method is None else CALL_TIMEOUT
        timeout += self.load_seconds if self.needs_reload else 0
        timeout = min(timeout, self.remaining_seconds)
        message = encode_request(request, self.needs_reload, (method, *arguments))
        self.is_used, self.needs_reload = True, False
        try:
            reply = decode_reply(*connection.send_request(message, timeout))
        except WorkerTimeout as error:
            code = Message.TIMEOUT if error.was_computing else Message.IDLE_TIMEOUT
            raise self.terminate_worker(code(method=subject, seconds=max(timeout, 0))) from None
        except EOFError:
            status = connection.close()
            self.was_killed |= status == KILLED_STATUS
            code = Message.KILLED if status == KILLED_STATUS else Message.CRASHED
            raise self.terminate_worker(code(method=subject, status=status)) from None
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            raise self.terminate_worker(Message.INVALID_REPLY(method=subject)) from None
        finally:
            self.remaining_seconds -= connection.clock.seconds
        if method is None:
            self.load_seconds = connection.clock.seconds
        if reply.failure and reply.failure.kind is FailureKind.TERMINATED:
            self.close()
        return reply

    def terminate_worker(self, hint: Diagnostic) -> Failure:
        self.close()
        return Failure([hint], kind=FailureKind.TERMINATED)


def decode_reply(body: dict[str, list[object]], data: bytes) -> Reply:
    """Return a worker's reply, with its text made safe. Raise an exception if it is malformed."""
    failure = decode_failure(body["failure"]) if "failure" in body else None
    if failure:
        if not failure.hints:
            raise ValueError("a failure has no hint")
        failure.hints = sanitize_diagnostics(failure.hints)
        failure.evidence = sanitize_diagnostics(failure.evidence)
    diagnostics = sanitize_diagnostics(decode_diagnostics(body.get("diagnostics", [])))
    return Reply(diagnostics, failure, np.frombuffer(data))


def sanitize_diagnostics(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Return a few diagnostics with short, printable text. Raise if one cannot be rendered."""

    def sanitize_argument(value: Argument) -> Argument:
        if isinstance(value, Diagnostic):
            return sanitize_diagnostics([value])[0]
        if isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**12):
            return value
        return re.sub(r"[^ -~]+", " ", escape_non_ascii(str(value)[:MAX_ARGUMENT_LENGTH]))

    sanitized = [
        Diagnostic(d.code, {name: sanitize_argument(value) for name, value in d.arguments.items()})
        for d in diagnostics[:MAX_DIAGNOSTICS]
    ]
    if any(len(str(diagnostic)) > 10 * MAX_ARGUMENT_LENGTH for diagnostic in sanitized):
        raise ValueError("a diagnostic is too long")
    return sanitized
