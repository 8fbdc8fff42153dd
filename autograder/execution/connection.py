"""Exchange messages with one worker, within a timeout that counts only the worker's own time."""

import json
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from autograder.execution.protocol import HEADER, MAX_REPLY_BYTES

POLL_SECONDS = 0.02


class WorkerTimeout(Exception):
    def __init__(self, was_computing: bool) -> None:
        self.was_computing = was_computing


class WorkerClock:
    """Measures the time charged to the process `pid`, one poll at a time.

    Waiting for a free core is not charged, and no poll is charged much more than its length, so
    neither a busy host nor a suspended grader costs marks.
    """

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.seconds = self.cpu_seconds = 0.0
        self.last_reading: tuple[float, float] | None = None
        self.next_poll = time.monotonic() + POLL_SECONDS

    def update_seconds(self) -> float:
        """Return the seconds charged so far. A call that is quicker than one poll costs nothing."""
        if time.monotonic() < self.next_poll:
            return self.seconds
        self.next_poll = time.monotonic() + POLL_SECONDS
        reading = self.read_times()
        if self.last_reading:
            cpu_seconds, wall_seconds = (
                min(now - before, 5 * POLL_SECONDS)
                for now, before in zip(reading, self.last_reading, strict=True)
            )
            self.cpu_seconds += cpu_seconds
            self.seconds += max(cpu_seconds, wall_seconds)
        self.last_reading = reading
        return self.seconds

    def read_times(self) -> tuple[float, float]:
        """Return the CPU time, and the wall time less waits for a core, as far as Linux says."""
        cpu_seconds = waiting_seconds = 0.0
        with suppress(OSError, ValueError, IndexError):
            with open(f"/proc/{self.pid}/stat", "rb", 0) as file:
                cpu_seconds = sum(map(int, file.read().rpartition(b")")[2].split()[11:13])) / 100
            with open(f"/proc/{self.pid}/schedstat", "rb", 0) as file:
                waiting_seconds = int(file.read().split()[1]) / 1e9
        return cpu_seconds, time.monotonic() - waiting_seconds


class Connection:
    """The grader's end of `channel`. `kill_process` ends the worker and returns its exit status."""

    def __init__(self, pid: int, channel: socket.socket, kill_process: Callable[[], int]) -> None:
        self.pid, self.channel, self.kill_process = pid, channel, kill_process
        self.exit_status: int | None = None
        self.clock = WorkerClock(pid)
        self.timeout = 0.0
        channel.settimeout(POLL_SECONDS)

    def send_request(self, request: bytes, timeout: float) -> tuple[Any, bytes]:
        """Send `request`, and return the reply's JSON value and its array data.

        Raise WorkerTimeout, EOFError if the worker has exited, or ValueError on an invalid reply.
        Afterwards, `clock.seconds` is the time that the request took.
        """
        self.clock, self.timeout = WorkerClock(self.pid), timeout
        remaining = memoryview(request)
        while remaining:
            remaining = remaining[self.retry_until_timeout(self.channel.send, remaining) :]
        reply = bytearray()
        self.receive_bytes(reply, HEADER.size)
        text_length, data_length = HEADER.unpack_from(reply)
        if text_length + data_length > MAX_REPLY_BYTES:
            raise ValueError(f"a reply of {text_length + data_length} bytes is too long")
        data_start = HEADER.size + text_length
        self.receive_bytes(reply, data_start + data_length)
        return json.loads(reply[HEADER.size : data_start]), bytes(reply[data_start:])

    def receive_bytes(self, buffer: bytearray, length: int) -> None:
        """Extend `buffer` until it has `length` bytes."""
        while len(buffer) < length:
            chunk = self.retry_until_timeout(self.channel.recv, 2**16)
            if not chunk:
                raise EOFError
            buffer += chunk

    def retry_until_timeout[Argument, Result](
        self, operation: Callable[[Argument], Result], argument: Argument
    ) -> Result:
        while self.clock.update_seconds() < self.timeout:
            try:
                with suppress(TimeoutError):
                    return operation(argument)
            except ConnectionError:
                raise EOFError from None
        raise WorkerTimeout(was_computing=self.clock.cpu_seconds > self.clock.seconds / 2)

    def close(self) -> int:
        """Kill the worker if it is still running, and return its exit status."""
        if self.exit_status is None:
            self.exit_status = self.kill_process()
            self.channel.close()
        return self.exit_status
