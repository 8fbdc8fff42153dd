"""The autograders for Gradescope and MarkUs, and the checks before anything is handed out."""

import gzip
import json
import math
import re
import struct
from pathlib import Path

import util
from autograder import rubric
from autograder.execution.launcher import Launcher
from autograder.report import render_report
from autograder.settings import Settings
from checking import compute_expected_result
from course.archives import Files, require_new_destination, write_bundle
from course.distribution import starter
from course.distribution.kit import collect_autograder, collect_files, read_requirements
from course.platforms import markus
from util import InputError

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
GRADED_IMAGE_COUNT = 50  # the printed values use no more
MIN_LEAK_LENGTH = 20  # characters; shorter lines of code recur by chance


def collect_hosted_files(settings: Settings, runner: str) -> Files:
    """Return the autograder, the images that it reads, and the module `runner` of one platform."""
    files = collect_autograder(settings)
    files |= collect_files("course/__init__.py", f"course/{runner}.py")
    modules = "__init__", "files", "versions", "hosted"
    files |= collect_files(*(f"course/submissions/{module}.py" for module in modules))
    for name, item_shape in ("train-images-idx3-ubyte", [28, 28]), ("train-labels-idx1-ubyte", []):
        files[f"data/{name}.gz"] = truncate_idx(util.find_file(name), item_shape)
    return files


def truncate_idx(path: Path, item_shape: list[int]) -> bytes:
    """Return a gzipped IDX file of the first GRADED_IMAGE_COUNT items in the one at `path`."""
    shape = [GRADED_IMAGE_COUNT, *item_shape]
    header = struct.pack(f">{1 + len(shape)}I", 0x800 + len(shape), *shape)
    with gzip.open(path) as file:
        file.seek(len(header))
        return gzip.compress(header + file.read(math.prod(shape)), mtime=0)


def format_hosted_requirements() -> bytes:
    """Return what grading needs. MarkUs pins its own pytest, so that must not be listed."""
    lines = [line for line in read_requirements() if line.startswith(("numpy", "scipy"))]
    return "\n".join([*lines, ""]).encode()


def build_gradescope_bundle(settings: Settings) -> Files:
    files = collect_hosted_files(settings, "on_gradescope")
    files |= collect_files("setup.sh", "run_autograder", root=TEMPLATE_DIRECTORY)
    return files | {"requirements.txt": format_hosted_requirements()}


def build_markus_bundle(settings: Settings) -> Files:
    # Students' files share the top directory, so the grader's are in one of their own.
    hosted_files = collect_hosted_files(settings, "on_markus")
    files = {f"autograder/{name}": content for name, content in hosted_files.items()}
    files["requirements.txt"] = format_hosted_requirements()
    files["conftest.py"] = (TEMPLATE_DIRECTORY / "markus_conftest.txt").read_bytes()
    files["pytest.ini"] = (TEMPLATE_DIRECTORY / "markus_pytest.txt").read_bytes()
    test = (TEMPLATE_DIRECTORY / "markus_test.txt").read_text()
    for task, marks in settings.code_weights.items():
        files[markus.get_script_name(task)] = test.format(task=task, marks=marks).encode()
    weights = {**settings.code_weights, **settings.written_weights}
    files["markus-criteria.yml"] = markus.render_criteria(weights).encode()
    files["markus-settings.json"] = markus.render_test_settings(settings.code_weights).encode()
    # The runner reads this list to tell the student's files from the bundle's.
    top_level_names = sorted({name.partition("/")[0] for name in files})
    files["autograder/ours.json"] = json.dumps(top_level_names).encode()
    return files


def require_no_leaks(files: Files) -> None:
    """Raise InputError if a file holds a line of the solution, however it is spaced."""
    solution_lines = {}
    for region in starter.find_regions(starter.read_solution()).values():
        for line in region.lines:
            code = line.partition("#")[0].strip()
            if len(compact := remove_whitespace(code.encode())) >= MIN_LEAK_LENGTH:
                solution_lines[compact] = code
    for name, content in files.items():
        text = b"" if name.endswith((".gz", ".png")) else remove_whitespace(content)
        for compact, code in solution_lines.items():
            if compact in text:
                raise InputError(f"{name} holds a line of the solution: {code}")


def remove_whitespace(text: bytes) -> bytes:
    return re.sub(rb"\s", b"", text)


def require_right_solution(settings: Settings) -> None:
    """Raise InputError unless the solution gets full marks: if it cannot, perhaps nobody can."""
    with Launcher() as launcher:
        source = starter.read_solution().encode()
        report = rubric.grade_source(source, launcher, compute_expected_result, settings)
    if report.status.needs_review or not all(map(report.has_passed, settings.code_weights)):
        table = render_report(report, settings, "mixture.py")
        raise InputError(f"{table}\n\nNothing was written: the solution must get full marks.")


def write_checked_bundle(files: Files, settings: Settings, destination: Path) -> None:
    """Check a kit or bundle, then write it as a new .zip, or into a new or empty directory."""
    require_new_destination(destination)
    require_no_leaks(files)
    require_right_solution(settings)
    write_bundle(files, destination)
