"""The files of the student kit."""

from pathlib import Path

from autograder.execution.launcher import ISSUED_UTIL_DIRECTORY
from autograder.execution.sandbox import PROJECT_ROOT
from autograder.settings import KEYS_BY_SECTION, OPTIONAL_TASK, Settings, list_graded_methods
from course.archives import Files
from course.distribution import handout, starter
from util import InputError

# The wheel installs no package named `tests`, so it holds the kit's tests here.
PACKAGED_TESTS_ROOT = Path(__file__).with_name("kit_tests")
LAB_SECTION = "# The lab"


def collect_files(*patterns: str, root: Path = PROJECT_ROOT) -> Files:
    """Read the files that match `patterns`. Listing what goes in is safer than what stays out."""
    files: Files = {}
    for pattern in patterns:
        paths = sorted(root.glob(pattern))
        if not paths:
            raise InputError(f"{root / pattern} is missing")
        files |= {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    return files


def collect_autograder(settings: Settings) -> Files:
    """Return the code and settings that grade a file, without MNIST."""
    files = collect_files("checking.py", "util.py", "autograder/**/*.py")
    files |= collect_files("data/learned-from-labels.npz", "data/README.md")
    return files | {"autograder/settings.ini": format_public_settings(settings).encode()}


def format_public_settings(settings: Settings) -> str:
    """Return a settings file with only what students may see, and none of its comments."""
    values = {"name": settings.course_name, "due": settings.due_date, "title": settings.title}
    weights = {**settings.code_weights, **settings.written_weights}
    lines = ["# The grader uses the instructor's settings, so a change here changes no mark."]
    for section in "course", "code marks", "written marks":
        keys = [key for key in KEYS_BY_SECTION[section] if key != OPTIONAL_TASK or key in weights]
        keys += settings.added_questions if section == "written marks" else []
        lines += ["", f"[{section}]", *(f"{k} = {values.get(k, weights.get(k, 0))}" for k in keys)]
    return "\n".join(lines) + "\n"


def read_requirements(*headings: str) -> list[str]:
    """Return the first section of requirements.txt, and those that start with `headings`."""
    first, *others = (PROJECT_ROOT / "requirements.txt").read_text().strip().split("\n\n")
    selected = [section for section in others if section.startswith(headings)]
    return "\n\n".join([first, *selected]).splitlines()


def build_kit(settings: Settings, includes_lab: bool = False) -> Files:
    methods = list_graded_methods(settings)
    files = collect_autograder(settings)
    files |= collect_files("experiments/*.py", "data/*-ubyte.gz", "data/completions.png")
    files |= collect_files(
        "tests/__init__.py",
        "tests/conftest.py",
        *{f"tests/test_part{method.part}.py" for method in methods},
        root=PACKAGED_TESTS_ROOT if PACKAGED_TESTS_ROOT.exists() else PROJECT_ROOT,
    )
    # The student's pytest runs their code beside this copy, as the grader does.
    files[f"{ISSUED_UTIL_DIRECTORY}/util.py"] = files["util.py"]
    files["mixture.py"] = starter.create_starter(starter.read_solution(), methods).encode()
    page = handout.render_handout(handout.read_template(), settings, includes_lab)
    files["README.md"] = page.replace("](../data/", "](data/").encode()
    requirements = read_requirements(LAB_SECTION) if includes_lab else read_requirements()
    files["requirements.txt"] = "\n".join([*requirements, ""]).encode()
    return files | collect_lab() if includes_lab else files


def collect_lab() -> Files:
    files = collect_files("hidden_variables/**/*.py", "hidden_variables/views/*.toml")
    files |= collect_files(*(f"hidden_variables/web/*.{s}" for s in ("html", "css", "js", "svg")))
    files |= collect_files("data/two-gaussians-200.txt")
    for name, content in collect_files("docs/hidden-variables.md", "docs/views/*.png").items():
        name = name.replace("hidden-variables.md", "README.md")
        files[name.replace("docs/", "hidden_variables/")] = content
    return files
