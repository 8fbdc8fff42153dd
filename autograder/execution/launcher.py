"""Start and kill worker processes."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from autograder.execution.connection import Connection, WorkerTimeout
from autograder.execution.sandbox import PROJECT_ROOT, SandboxFeature
from util import InputError

STARTUP_TIMEOUT = 120
# A kit keeps a copy of util.py here, so that a student's changes to theirs change no mark.
ISSUED_UTIL_DIRECTORY = "autograder/execution/as_issued"

# -I keeps the working directory off the path, but also drops libraries installed with --user.
BOOTSTRAP = f"""
import sys
root, numpy, scipy, *arguments = sys.argv[1:]
sys.path = [root + "/{ISSUED_UTIL_DIRECTORY}", root, *sys.path, numpy, scipy]
from autograder.execution import server
del sys.path[:2], sys.argv[1:]
server.main(*arguments)
"""


class LaunchError(RuntimeError):
    """No worker could be started. This is never a submission's fault."""


@dataclass
class WorkerProcess:
    """A started worker, with what it reported before it saw any submission."""

    connection: Connection
    sandbox_features: list[SandboxFeature]
    readable_paths: list[str]


class Launcher:
    """Starts one worker at a time: on Linux by forking a server, elsewhere as a new interpreter."""

    def __init__(self) -> None:
        self.server: subprocess.Popen[bytes] | None = None
        self.is_closed = False
        if sys.platform == "linux" and hasattr(os, "fork"):
            self.start_server()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.is_closed = True
        if self.server:
            self.control.shutdown(socket.SHUT_RDWR)  # the server kills its worker, then exits
            self.server.wait()
            self.control.close()

    def start_server(self) -> None:
        self.control, server_end = socket.socketpair()
        with server_end:
            self.server = start_python([], server_end.fileno(), subprocess.DEVNULL)

    @cached_property
    def idle_worker(self) -> WorkerProcess:
        """A worker that was started only to see its sandbox, and has been killed."""
        with self.start_worker() as worker:
            return worker

    @property
    def sandbox_features(self) -> list[SandboxFeature]:
        return self.idle_worker.sandbox_features

    def require_unreadable(self, paths: Iterable[Path]) -> None:
        """Raise InputError if any of `paths` lies where submissions can read it."""
        for path in paths:
            for directory in self.idle_worker.readable_paths:
                if path.resolve().is_relative_to(directory):
                    raise InputError(
                        f"{path} is among Python's libraries, in {directory}, which every "
                        "submission can read. Move it somewhere else."
                    )

    @contextmanager
    def start_worker(self, modules: Sequence[str] = ()) -> Iterator[WorkerProcess]:
        """Yield a new worker with a scratch directory. It imports `modules` before it is timed."""
        if self.is_closed:
            raise LaunchError("grading was stopped")
        if self.server and self.server.poll() is not None:  # the system killed it for its memory
            self.control.close()
            self.start_server()
        with ExitStack() as stack:
            scratch = tempfile.TemporaryDirectory(prefix="grading-", ignore_cleanup_errors=True)
            stack.callback(remove_directory, scratch)
            start = self.fork_worker if self.server else spawn_worker
            connection = start(scratch.name, modules)
            stack.callback(connection.close)
            try:
                greeting, _ = connection.send_request(b"", STARTUP_TIMEOUT)
            except (WorkerTimeout, EOFError, ValueError):
                raise LaunchError(f"the worker exited with status {connection.close()}") from None
            features = [SandboxFeature(name) for name in greeting["features"]]
            yield WorkerProcess(connection, features, greeting["readable_paths"])

    def fork_worker(self, scratch_directory: str, modules: Sequence[str]) -> Connection:
        def kill_worker() -> int:
            with suppress(OSError, ValueError):
                self.control.sendall(b".")
                return int(self.control.recv(99))
            return -signal.SIGKILL  # the server has exited, and the worker with it

        channel, worker_end = socket.socketpair()
        try:
            with worker_end:
                request = json.dumps([scratch_directory, modules]).encode()
                socket.send_fds(self.control, [request], [worker_end.fileno()])
            return Connection(int(self.control.recv(99)), channel, kill_worker)
        except (OSError, ValueError):
            channel.close()
            raise LaunchError("the process that runs submissions has stopped") from None


def remove_directory(directory: tempfile.TemporaryDirectory[str]) -> None:
    with suppress(RecursionError):  # a very deep tree must not stop the grading
        directory.cleanup()


def spawn_worker(scratch_directory: str, modules: Sequence[str]) -> Connection:
    """Start a new interpreter. Windows has no timeout for a pipe, so threads relay to a socket."""
    child = start_python([scratch_directory, *modules], subprocess.PIPE, subprocess.PIPE)
    requests, replies = child.stdin, child.stdout
    assert requests and replies
    channel, relay = socket.socketpair()

    def send_requests() -> None:
        with suppress(OSError), requests:
            while chunk := relay.recv(2**16):
                requests.write(chunk)
                requests.flush()

    def receive_replies() -> None:
        with suppress(OSError), replies, relay:
            while chunk := os.read(replies.fileno(), 2**16):
                relay.sendall(chunk)
            relay.shutdown(socket.SHUT_RDWR)

    def kill_worker() -> int:
        with suppress(subprocess.TimeoutExpired):
            child.wait(0.01)  # if it is exiting already, get its own status
        with suppress(AttributeError, OSError):  # Windows has no process groups
            os.killpg(child.pid, signal.SIGKILL)
        child.kill()
        return child.wait()

    for target in send_requests, receive_replies:
        threading.Thread(target=target, daemon=True).start()
    return Connection(child.pid, channel, kill_worker)


def start_python(arguments: list[str], stdin: int, stdout: int) -> subprocess.Popen[bytes]:
    """Run server.main(*arguments) in an isolated interpreter with a minimal environment."""
    inherited = "PATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "TEMP", "OPENBLAS_CORETYPE"
    environment = {name: os.environ[name] for name in inherited if name in os.environ}
    for library in "OPENBLAS_NUM", "OMP_NUM", "MKL_NUM", "VECLIB_MAXIMUM":
        environment[f"{library}_THREADS"] = "1"
    # Have malloc keep freed memory, which is slow to fault in again.
    environment.update(MALLOC_MMAP_THRESHOLD_=str(2**24), MALLOC_TRIM_THRESHOLD_=str(2**26))
    paths = [str(PROJECT_ROOT), *map(find_library_directory, ["numpy", "scipy"])]
    command = [sys.executable, "-I", "-X", "utf8", "-c", BOOTSTRAP, *paths, *arguments]
    return subprocess.Popen(
        command, stdin=stdin, stdout=stdout, env=environment, start_new_session=True
    )


def find_library_directory(name: str) -> str:
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise LaunchError(f"{name} is not installed; install what requirements.txt lists")
    return str(Path(spec.origin).parents[1])
