"""The guards around a submission, tried on files and a loopback server that are made here."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from autograder import rubric
from autograder.diagnostics.messages import Message
from autograder.execution import client, launcher
from autograder.execution.launcher import Launcher
from autograder.execution.sandbox import PROJECT_ROOT, SandboxFeature, is_confined
from autograder.report import Status
from checking import compute_expected_result
from tests.project.reports import (
    SETTINGS,
    find_diagnostics,
    get_marks,
    get_total,
    list_hint_codes,
    render_text,
)
from tests.project.submissions import PI, SOLUTION, TEXTBOOK, THETA, build_submission
from util import InputError


def grade_with(own_launcher, source):
    return rubric.grade_source(source.encode(), own_launcher, compute_expected_result, SETTINGS)


def test_sandbox_takes_effect_wherever_the_kernel_offers_it(confined, grade):
    features = grade(SOLUTION).sandbox_features
    assert is_confined(features) and SandboxFeature.MEMORY_LIMIT in features


@pytest.mark.parametrize(
    "statement",
    [
        f"open({str(PROJECT_ROOT / 'mixture.py')!r})",
        f"open({str(PROJECT_ROOT / 'checking.py')!r})",
        f"open({str(PROJECT_ROOT / 'data' / 'README.md')!r})",
        "open('{directory}/other.py')",
        "os.listdir('{directory}')",
        "open('{directory}/new', 'w')",
        "os.remove('{directory}/other.py')",
        "os.truncate('{directory}/other.py', 0)",
        "os.chmod('{directory}/other.py', 0)",
        "link = os.urandom(8).hex(); os.symlink('{directory}/other.py', link); open(link)",
        "socket.socket().connect(('127.0.0.1', {port}))",
        "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))",
        "os.kill(os.getppid(), 0)",
        "os.fork() or os._exit(0)",
    ],
)
def test_kernel_denies_access(confined, grade, tmp_path, statement):
    (tmp_path / "other.py").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as server:
        statement = statement.format(directory=tmp_path, port=server.getsockname()[1])
        report = grade(
            build_submission(update_pi=f"import os, socket\n{statement}\n{TEXTBOOK[PI]}")
        )
    (raised,) = find_diagnostics(report, PI, Message.RAISED_AT)
    assert raised.arguments["error"].startswith("PermissionError")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["secret"]


@pytest.mark.parametrize("flags", ["O_RDONLY", "O_ACCMODE", "O_WRONLY"])
def test_landlock_version_1_cannot_truncate_a_readable_file(confined, tmp_path, flags):
    library = tmp_path / "library.txt"
    library.write_text("kept")
    script = f"""
import os, pathlib
from autograder.execution import sandbox
sandbox.MAX_LANDLOCK_VERSION = 1
sandbox.list_read_rules = lambda: [(pathlib.Path({str(library)!r}), sandbox.READ_FILE)]
sandbox.drop_privileges = lambda scratch_directory: False
sandbox.apply_sandbox(pathlib.Path({str(tmp_path / "scratch")!r}))
assert open({str(library)!r}).read() == "kept"
os.open({str(library)!r}, os.{flags} | os.O_TRUNC)
"""
    (tmp_path / "scratch").mkdir()
    command = [sys.executable, "-c", script]
    process = subprocess.run(command, cwd=PROJECT_ROOT, capture_output=True, text=True)
    assert "PermissionError" in process.stderr and library.read_text() == "kept"


def test_class_among_the_libraries_is_refused(confined, launcher, tmp_path):
    launcher.require_unreadable([tmp_path, PROJECT_ROOT / "data" / "class"])
    with pytest.raises(InputError, match="every submission can read"):
        launcher.require_unreadable([Path(pytest.__file__).parents[1] / "class"])


def test_scratch_directory_and_threads_work_in_a_minimal_environment(monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "secret")
    body = """
        import os, sys, threading
        thread = threading.Thread(target=np.save, args=('notes.npy', R))
        thread.start(), thread.join()
        assert np.load('notes.npy').shape == R.shape and sys.stdin.read() == ''
        assert not {'COURSE_TOKEN', 'DISPLAY'} & set(os.environ)
        """
    with Launcher() as own_launcher:
        report = grade_with(own_launcher, build_submission(update_pi=body + TEXTBOOK[PI]))
    assert get_total(report) == 10, render_text(report)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_process_or_scratch_directory_outlives_the_run(monkeypatch):
    monkeypatch.setattr(client, "CALL_TIMEOUT", 0.5)
    body = "import os\nraise ValueError(f'{os.getpid()} {os.getppid()} {os.getcwd()}')"
    with Launcher() as own_launcher:
        source = build_submission(update_pi="while True: pass", update_theta=body)
        report, pid = grade_with(own_launcher, source), own_launcher.server.pid
        children = Path(f"/proc/{pid}/task/{pid}/children")
        assert not children.exists() or not children.read_text()
    (raised,) = find_diagnostics(report, THETA, Message.RAISED_AT)
    _, worker, server, scratch_directory = raised.arguments["error"].split()
    assert int(server) == pid
    assert not any(map(os.path.exists, [f"/proc/{worker}", f"/proc/{server}", scratch_directory]))


@pytest.mark.skipif(os.name != "posix", reason="Windows does not kill for memory")
def test_oom_kill_sets_review_status(grade):
    report = grade(build_submission(update_pi="import os\nos.kill(os.getpid(), 9)"))
    assert (report.status, get_marks(report)[THETA]) == (Status.OUT_OF_MEMORY, 2)


def test_spawned_workers_serve_systems_without_fork(monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    monkeypatch.setattr(client, "CALL_TIMEOUT", 1.0)
    like_windows = (
        "import os, scipy.special, signal, sys\n"
        "sys.modules['resource'] = None\n"
        "sys.platform = 'other'\n"
        "for module, name in (os, 'fork'), (os, 'killpg'), (signal, 'SIGALRM'):\n"
        "    vars(module).pop(name, None)\n"
    )
    bootstrap = launcher.BOOTSTRAP.replace("from autograder", like_windows + "from autograder")
    monkeypatch.setattr(launcher, "BOOTSTRAP", bootstrap)
    with Launcher() as own_launcher:
        assert get_total(grade_with(own_launcher, SOLUTION)) == 10
        report = grade_with(own_launcher, build_submission(update_pi="while True: pass"))
    assert get_total(report) == 7 and "timeout" in render_text(report)
    assert report.sandbox_features == [] and "NOT fully confined" in render_text(report)


# ---- Timeouts ----

SUSPENDED_GRADER = """
import os, sys
from autograder import rubric
from autograder.execution import client, launcher
from checking import compute_expected_result
from tests.project.reports import SETTINGS, get_total
from tests.project.submissions import PI, TEXTBOOK, build_submission

client.CALL_TIMEOUT = 0.9
source = build_submission(update_pi=f"import time\\ntime.sleep(0.02)\\n{TEXTBOOK[PI]}").encode()
with launcher.Launcher() as own_launcher:
    own_launcher.sandbox_features
    print(own_launcher.server.pid, flush=True)
    print(get_total(rubric.grade_once(source, own_launcher, compute_expected_result, SETTINGS, 0)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_suspending_the_grader_and_its_worker_costs_no_marks():
    command = [sys.executable, "-c", SUSPENDED_GRADER]
    with subprocess.Popen(command, cwd=PROJECT_ROOT, stdout=subprocess.PIPE, text=True) as grader:
        server = int(grader.stdout.readline())
        time.sleep(0.3)
        workers = Path(f"/proc/{server}/task/{server}/children").read_text().split()
        pids = [grader.pid, *map(int, workers)]
        for signal_number, seconds in (signal.SIGSTOP, 1.5), (signal.SIGCONT, 0):
            for pid in pids:
                os.kill(pid, signal_number)
            time.sleep(seconds)
        assert workers and float(grader.stdout.read()) == 10


def test_idle_timeout_is_confirmed_by_a_second_run(grade, monkeypatch):
    monkeypatch.setattr(client, "CALL_TIMEOUT", 0.4)
    stalls_once = f"import time\ntime.sleep(9 * (time.time() < DEADLINE))\n{TEXTBOOK[PI]}"
    grade_once, reports = rubric.grade_once, []

    def grade_with_deadline(source, *arguments):
        deadline = b"0" if reports else b"1e99"
        reports.append(grade_once(source.replace(b"DEADLINE", deadline), *arguments))
        return reports[-1]

    monkeypatch.setattr(rubric, "grade_once", grade_with_deadline)
    assert get_total(grade(build_submission(update_pi=stalls_once))) == 10
    assert list_hint_codes(reports[0], PI) == [Message.IDLE_TIMEOUT]
