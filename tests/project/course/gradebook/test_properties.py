"""Properties of seeded random terms."""

import itertools
import os
import random
import re
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.project.course.helpers import (
    add_file,
    make_code,
    read_grades,
    read_tree,
    run_command,
    run_grade,
    run_release,
    type_cells,
    write_files,
)

pytestmark = pytest.mark.usefixtures("graded_sources")

NAMES = ["ann", "bo", "cy", "di"]
PATH_FORMATS = {
    "canvas": "{name}_{number}_{attachment}_{file}",
    "blackboard": "A3_{name}_attempt_2027-03-{day:02}-09-00-00_{file}",
    "moodle": "{name}_{number}_assignsubmission_file/{file}",
    "folders": "{name}/{file}",
}


class Term:
    """Students resubmit, downloads and late files are graded, and people type and annotate."""

    def __init__(self, directory, seed, layout=None):
        self.rng, self.directory, self.results = random.Random(seed), directory, directory / "marks"
        self.layout = layout or self.rng.choice(list(PATH_FORMATS))
        self.counter = itertools.count(1)
        self.uploads = {name: self.make_attempt(name) for name in NAMES}
        self.contents, self.comments = set(), set()  # all that was submitted, annotated or typed

    def make_attempt(self, name):
        count, rng = next(self.counter), self.rng
        files = {
            "mixture.py": make_code(rng.choice([2, 6, 10]), name),
            "a.pdf": f"{name} {rng.randrange(3)}",
        }
        values = {"name": name, "number": 101 + NAMES.index(name), "day": count}
        return {
            PATH_FORMATS[self.layout].format(
                file=file, attachment=5000 + 2 * count + index, **values
            ): text
            for index, (file, text) in enumerate(files.items())
        }

    def write_download(self):
        name = self.rng.choice(NAMES)
        self.uploads[name] = self.make_attempt(name)
        files = {path: text for upload in self.uploads.values() for path, text in upload.items()}
        self.contents |= set(files.values())
        return write_files(self.directory / f"download-{next(self.counter)}.zip", files)

    def write_source(self):
        if not self.results.exists() or self.rng.random() < 0.5:
            return self.write_download()
        name = self.rng.choice(NAMES) + self.rng.choice([".py", ".pdf"])
        text = (
            make_code(self.rng.randrange(11), next(self.counter))
            if "y" in name[-1]
            else f"late {next(self.counter)}"
        )
        self.contents.add(text)
        return write_files(self.directory / f"late-{next(self.counter)}", {name: text}) / name

    def run_grade(self, source):
        return run_grade(source, self.results, *["--update"] * self.results.exists())

    def type_and_annotate(self):
        rng = self.rng
        label = rng.choice(list(read_grades(self.results)))
        comment, annotation = (
            f"{kind} {next(self.counter)}." for kind in ("Comment", "Annotation")
        )
        field = rng.choice(["question_1", "update_pi", "penalty_percent", "bonus"])
        type_cells(
            self.results,
            label,
            **{field: rng.choice(["", 1, 2])},
            comment=comment,
            accept=rng.choice(["", "yes"]),
        )
        rng.choice(sorted((self.results / "work" / label).glob("*.p*"))).write_text(annotation)
        self.comments.add((label, comment))
        self.contents.add(annotation)

    def run_steps(self, step_count=4):
        for _ in range(step_count):
            self.run_grade(self.write_source())
            self.type_and_annotate()
        return self


def read_exports(results):
    """Return all files but the log, the stored contents and what is kept of an earlier release."""
    internal = "gradebook.sqlite3", "objects/", "previous-release/"
    return {
        name: content
        for name, content in read_tree(results).items()
        if not name.startswith(internal)
    }


@pytest.mark.parametrize("seed", range(6))
def test_importing_a_source_twice_changes_nothing(tmp_path, seed):
    term = Term(tmp_path, seed)
    for _ in range(5):
        source = term.write_source()
        term.run_grade(source)
        before = read_tree(term.results)
        term.run_grade(source)
        assert read_tree(term.results) == before
        term.type_and_annotate()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("layout", ["canvas", "blackboard"])
def test_ordered_downloads_commute(tmp_path, layout, seed):
    term = Term(tmp_path, seed, layout)
    downloads = [term.write_download() for _ in range(4)]
    outcomes = []
    for sources in [downloads[-1]], downloads, term.rng.sample(downloads * 2, 8):
        term.results = tmp_path / f"marks-{len(outcomes)}"
        marks = [term.run_grade(source) for source in sources][-1]
        work = read_tree(term.results / "work")
        outcomes.append(
            (marks, {name: text for name, text in work.items() if "earlier" not in name})
        )
    assert outcomes[0] == outcomes[1] == outcomes[2]


@pytest.mark.parametrize("seed", range(6))
def test_undo_restores_every_mark(tmp_path, seed):
    term = Term(tmp_path, seed).run_steps()
    with suppress(SystemExit):
        run_release(term.results)  # which imports what was typed
    before = read_exports(term.results)
    for name in "ann", "ed":
        add_file(term.results, "x.py", make_code(3), "--student", name + "_9" * (name == "ed"))
    term.run_grade(write_files(tmp_path / "new", {"bo.pdf": "new"}) / "bo.pdf")
    for _ in range(3):
        run_command("undo", term.results)
    assert read_exports(term.results) == before


@pytest.mark.parametrize("seed", range(6))
def test_no_typed_value_and_no_file_becomes_unreachable(tmp_path, seed, capsys):
    term = Term(tmp_path, seed).run_steps(5)
    run_grade(term.write_download(), term.results, "--overwrite")
    run_command("undo", term.results)
    run_command("undo", term.results)
    capsys.readouterr()
    for label in read_grades(term.results):
        run_command("show", term.results, label)
    shown = capsys.readouterr().out
    assert all(comment in shown for _, comment in term.comments)
    assert term.contents <= set(map(bytes.decode, read_tree(term.results / "objects").values()))
    paths = re.findall(r": (\S+objects\S+)", shown)
    reachable = {*read_tree(term.results / "work").values(), *(Path(p).read_bytes() for p in paths)}
    assert {text.encode() for text in term.contents if not text.startswith("Annot")} <= reachable


def run_in_child(arguments, kill_index=None):
    """Run a command in a forked process, which gets SIGKILL before that write or statement.

    Return the number of those steps, or None if it was killed.
    """
    read_fd, write_fd = os.pipe()
    if (pid := os.fork()) == 0:
        steps = itertools.count()
        names = {"write", "replace", "rename", "unlink", "rmdir", "mkdir", "utime", "execute"}

        def count_step(frame, event, function):
            if event == "c_call" and function.__name__ in names and next(steps) == kill_index:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.stdout = sys.stderr = type(
                "Null", (), {"write": len, "flush": int, "isatty": bool}
            )()
            sys.setprofile(count_step)
            run_command(*arguments)
            sys.setprofile(None)
            os.write(write_fd, b"%d" % next(steps))
        finally:
            os._exit(0)
    os.close(write_fd)
    with open(read_fd, "rb") as pipe:
        output = pipe.read()
    _, status = os.waitpid(pid, 0)
    assert bool(output) != os.WIFSIGNALED(status)
    return int(output) if output else None


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks a process to kill")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "command, seed",
    [("first", 0), ("update", 1), ("update", 2), ("undo", 3), ("release", 4), ("migration", 5)],
)
def test_kill_at_any_point_and_the_same_command_equal_a_clean_run(tmp_path, command, seed):
    term = Term(tmp_path, seed).run_steps(0 if command in ("first", "migration") else 3)
    results, start = term.results, tmp_path / "start"
    arguments = ["grade", term.write_download(), "--out", results, "--seed", 0]
    if command == "update":
        arguments.append("--update")
    elif command == "undo":
        arguments = ["undo", results]
    elif command == "release":
        with suppress(SystemExit):
            run_release(results)
        type_cells(results, "*", accept="yes")
        arguments = ["release", results, "--code-only"]
    elif command == "migration":
        shutil.unpack_archive(Path(__file__).parent / "formats" / "format_2_plain.zip", tmp_path)
        arguments = ["release", results]
    results.mkdir(exist_ok=True)
    shutil.copytree(results, start)

    def restore_results():
        shutil.rmtree(results)
        shutil.copytree(start, results)

    run_command(*arguments)  # so that no child counts the writes of a first import
    expected = read_exports(results)
    restore_results()
    step_count = run_in_child(arguments)
    # The commit and the exports are the last steps, so most kills are there.
    indices = term.rng.sample(range(step_count), 4) + term.rng.sample(range(step_count)[-45:], 8)
    for kill_index in indices:
        restore_results()
        assert run_in_child(arguments, kill_index) is None
        run_command(*arguments)
        assert read_exports(results) == expected, kill_index
