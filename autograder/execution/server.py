"""The entry point of the other process: it imports the libraries once, then forks workers.

It never sees a submission, so a worker inherits nothing from another student's.
"""

import dataclasses
import functools
import gc
import importlib
import json
import os
import signal
import socket
from contextlib import suppress

import numpy as np

from autograder import cases
from autograder.execution import protocol, sandbox, worker
from autograder.execution.protocol import Request
from util import Method

# The outline of a submission. Its methods are not answers.
REHEARSAL_SOURCE = b"""
from dataclasses import dataclass
import numpy as np
import util

@dataclass
class Prior:
    a_mix: float
    a_pixels: float
    b_pixels: float
    def __post_init__(self):
        util.require_prior(self)

@dataclass(eq=False)
class Params:
    pi: object
    theta: object
    def __post_init__(self):
        self.pi, self.theta = util.as_parameters(self.pi, self.theta)

@util.with_argument_checks
@dataclass(eq=False)
class Model:
    prior: Prior
    params: Params
    def update_pi(self, R):
        return R.sum(axis=1) @ self.pi
    def update_theta(self, X, R):
        return np.ones(self.params.theta.shape) / np.sum(X @ self.params.theta.T)
    def compute_posterior(self, X, M=None):
        return util.softmax(X @ util.safe_log(self.params.theta).T, axis=1)
"""


def preload_resources() -> None:
    """Build, before any fork, what each worker would otherwise build for itself."""
    np.ones((300, 300)) @ np.ones((300, 300))  # OpenBLAS hangs if it first allocates under a limit
    importlib.import_module("numpy.ma")  # NumPy defers it until util validates a mask
    sandbox.list_read_rules()
    protocol.list_fixed_objects()
    # Each task gets a new copy of the module, and most of that time went to compiling the
    # methods that `dataclass` generates.
    compile_source = functools.cache(functools.partial(compile, filename="<string>", mode="exec"))
    vars(dataclasses)["exec"] = lambda text, *namespaces: exec(compile_source(text), *namespaces)
    # Python and NumPy fill many caches on first use.
    rehearsal = worker.Worker()
    for _ in range(2):
        for method in Method.UPDATE_THETA, Method.COMPUTE_POSTERIOR:
            rehearsal.load_source(None, REHEARSAL_SOURCE, cutoff_line=None)
            rehearsal.call_batch(method, tuple(cases.get_edge_cases(method.part)))
            rehearsal.code.collect_notes(method)
            rehearsal.find_loop(method, method is Method.COMPUTE_POSTERIOR, [])
    # A method that raises makes the standard library finish its lazy imports.
    rehearsal.handle_request(Request.CALL_BATCH, True, (Method.UPDATE_PI, [cases.TINY]))
    rehearsal.code.collect_remarks(Method.UPDATE_PI)
    rehearsal.code.apply_repair(Method.UPDATE_PI, [cases.TINY], [cases.TINY.pi])
    gc.set_threshold(50_000)  # a worker is short-lived, so it seldom needs the cycle collector


def serve_forks() -> None:
    """Fork a worker for each request on standard input, and kill it at the next message."""
    preload_resources()
    control = socket.socket(fileno=0)
    with suppress(ConnectionError):  # the grader has exited
        while True:
            request, descriptors, *_ = socket.recv_fds(control, 8192, 1)
            if not request:
                return
            scratch_directory, modules = json.loads(request)
            for module in modules:
                importlib.import_module(module)
            gc.freeze()  # so that a worker's garbage collector does not copy every page
            pid = os.fork()
            if pid == 0:
                try:
                    os.setsid()
                    worker.serve_requests(descriptors[0], descriptors[0], scratch_directory)
                finally:
                    os._exit(1)
            os.close(descriptors[0])
            try:
                control.sendall(b"%d" % pid)
                control.recv(1)
            finally:
                os.kill(pid, signal.SIGKILL)
                with suppress(ProcessLookupError):
                    os.killpg(pid, signal.SIGKILL)
                status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            control.sendall(b"%d" % status)


def main(scratch_directory: str | None = None, *modules: str) -> None:
    """With `scratch_directory`, be one worker: the route for systems that cannot fork."""
    for module in modules:
        importlib.import_module(module)
    if scratch_directory:
        worker.serve_requests(os.dup(0), os.dup(1), scratch_directory)
    else:
        serve_forks()
