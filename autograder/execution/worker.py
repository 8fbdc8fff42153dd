"""The process that runs a submission: it carries out requests, and reports what happened."""

import io
import operator
import os
import random
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import util
from autograder.cases import Case
from autograder.diagnostics.diagnostic import Diagnostic
from autograder.diagnostics.exceptions import describe_syntax_error, format_error
from autograder.diagnostics.messages import Message
from autograder.execution import loop_detection, migration, parser, sandbox
from autograder.execution.loader import Program
from autograder.execution.protocol import Request, RequestUnpickler, encode_reply
from autograder.failure import Failure, FailureKind, encode_diagnostics, encode_failure
from util import Array, Method

MAX_OUTPUT_CHARACTERS = 20_000_000  # for one request


class NullOutput(io.TextIOBase):
    """Discards what is printed, and calls `on_overflow` after MAX_OUTPUT_CHARACTERS."""

    def __init__(self, on_overflow: Callable[[], None]) -> None:
        self.on_overflow, self.length = on_overflow, 0

    def write(self, text: str) -> int:
        self.length += len(text)
        if self.length > MAX_OUTPUT_CHARACTERS:
            self.on_overflow()
        return len(text)


class Worker:
    """Each protocol.Request is a method of this class, or else of its `code`.

    It returns diagnostics, or adds arrays to `results`.
    """

    def __init__(self) -> None:
        self.results: list[Array] = []

    def handle_request(
        self, request: Request, reloads_module: bool, arguments: tuple[object, ...]
    ) -> bytes:
        """Return the encoded reply. The first of `arguments` is the method, or None for loading."""
        self.results, numpy_values = [], list(vars(np).values())
        body: dict[str, object]
        try:
            try:
                if reloads_module:
                    self.reload_module()
                handler = getattr(self, request, None) or getattr(self.code, request)
                body = {"diagnostics": encode_diagnostics(handler(*arguments) or [])}
            finally:
                if not all(map(operator.is_, numpy_values, vars(np).values())):
                    self.results = []
                    raise Failure([Message.NUMPY_MODIFIED()], kind=FailureKind.TERMINATED)
        except Failure as failure:
            body = {"failure": encode_failure(failure)}
        except BaseException as error:
            subject = str(arguments[0]) if arguments[0] else Message.LOADING()
            hint = Message.INTERRUPTED(method=subject, error=format_error(error))
            body = {"failure": encode_failure(Failure([hint], kind=FailureKind.TERMINATED))}
        return encode_reply(body, self.results)

    def reload_module(self) -> None:
        """Run the module again, so that no state is left over from another task."""
        random.seed(0)
        np.random.seed(0)
        self.code = self.program.load_module()

    def load_source(self, method: None, source: bytes, cutoff_line: int | None) -> list[Diagnostic]:
        try:
            self.program = Program(parser.parse_source(source), cutoff_line)
        except SyntaxError as error:  # of a kind that only compiling finds
            raise Failure([describe_syntax_error(error)]) from None
        self.reload_module()
        return self.program.list_ambiguities()

    def call_batch(self, method: Method, cases: tuple[Case, ...]) -> None:
        for case in cases:
            self.results.append(self.code.call_method(method, case))

    def capture_log_joint(self, method: Method, case: Case) -> None:
        if (log_joint := self.code.capture_log_joint(case)) is not None:
            self.results.append(log_joint)

    def find_loop(
        self, method: Method, omits_mask: bool, excused: list[Method]
    ) -> list[Diagnostic]:
        return loop_detection.find_loop(self.program, self.code, method, omits_mask, excused)


def serve_requests(request_fd: int, reply_fd: int, scratch_directory: str) -> None:
    """Apply the sandbox, then serve `request_fd` until EOF, replying on `reply_fd`."""
    null_fd = os.open(os.devnull, os.O_RDWR)
    for standard_fd in 0, 1, 2:
        os.dup2(null_fd, standard_fd)
    os.chdir(scratch_directory)
    variables = "HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"
    os.environ.update(dict.fromkeys(variables, scratch_directory))
    util.DATA = Path(scratch_directory)  # it has no MNIST, so a call that trains fails at once
    migration.restore_util_names()
    with open(request_fd, "rb", closefd=False) as requests, open(reply_fd, "wb") as replies:

        def send_reply(reply: bytes) -> None:
            replies.write(reply)
            replies.flush()

        def exit_on_overflow() -> None:
            hint = Message.OUTPUT_LIMIT(limit=MAX_OUTPUT_CHARACTERS)
            failure = Failure([hint], kind=FailureKind.TERMINATED)
            send_reply(encode_reply({"failure": encode_failure(failure)}, worker.results))
            os._exit(0)  # unlike an exception, this cannot be caught

        features = sandbox.apply_sandbox(Path(scratch_directory))
        rules = sandbox.list_read_rules() if sandbox.SandboxFeature.LANDLOCK in features else []
        readable_paths = [str(path) for path, rights in rules if rights & sandbox.READ_FILE]
        send_reply(encode_reply({"features": features, "readable_paths": readable_paths}))
        worker = Worker()
        while requests.peek(1):
            request = RequestUnpickler(requests).load()
            sys.stdout = sys.stderr = NullOutput(exit_on_overflow)
            send_reply(worker.handle_request(*request))
