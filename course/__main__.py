"""Hand the assignment out, mark a class, and release the marks."""

# Each command imports only what it uses.
__lazy_modules__ = [
    "autograder.execution.launcher",
    "course.answers",
    "course.distribution",
    "course.distribution.quiz",
    "course.gradebook.commands",
    "course.gradebook.markers",
    "course.gradebook.release",
    "course.gradebook.show",
]

import argparse
import gc
import io
import os
import signal
import sys
from pathlib import Path

# Marking needs every core, and idle BLAS threads spin on them. NumPy reads this when imported.
if sys.argv[1:2] == ["grade"]:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from autograder.execution.launcher import LaunchError
from autograder.settings import DEFAULT_SETTINGS_PATH, load_settings
from course.answers import show_evidence
from course.archives import is_zip
from course.distribution import bundles, kit
from course.distribution.quiz import write_quiz
from course.gradebook.commands import run_grade, run_undo
from course.gradebook.markers import run_sheets
from course.gradebook.release import run_release
from course.gradebook.show import run_show
from course.names import sanitize_line
from course.submissions.layouts import LAYOUTS
from experiments.plotting import FIGURE_DIRECTORY
from util import InputError


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m course", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    def add_command(name: str, description: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=description, description=description)
        if name in ("sheets", "show", "undo", "release"):
            subparser.add_argument("out", type=Path, metavar="DIR", help="the --out of grade")
        subparser.add_argument(
            "--settings",
            type=Path,
            metavar="FILE",
            help="the course's settings (default: those given before for DIR, or the project's)",
        )
        return subparser

    kit = add_command("kit", "write what students get")
    kit.add_argument("out", type=Path, metavar="OUT", help="a new directory, or a new .zip")
    kit.add_argument("--lab", action="store_true", help="add the hidden-variables lab")
    add_grade_options(add_command("grade", "mark the code of a class, or add late work to it"))
    sheets = add_command("sheets", "write a workbook for each marker of the written tasks")
    sheets.add_argument(
        "markers",
        nargs="*",
        metavar="NAME=TASK,TASK",
        help="markers with the same tasks share the students (default: as given before)",
    )
    show = add_command("show", "print one student's work, what was typed, and the arithmetic")
    show.add_argument("student", metavar="STUDENT", help="a name, login or id")
    add_command("undo", "cancel the last grade, and keep what was typed")
    add_release_options(add_command("release", "write the final marks, gradebook and feedback"))

    answers = add_command("answers", "print and draw the evidence for the answers to Part 3")
    answers.add_argument(
        "--out", type=Path, default=FIGURE_DIRECTORY, metavar="DIR", help="default: figures"
    )
    quiz = add_command("quiz", "write versions of a quiz for paper, and their key")
    quiz.add_argument("out", type=Path, metavar="DIR", help="a new directory, or a new .zip")
    quiz.add_argument("--seed", type=int, required=True, help="the same seed gives the same papers")
    quiz.add_argument("--versions", type=int, default=2, metavar="K", help="default: 2")
    gradescope = add_command("gradescope", "write the autograder for Gradescope")
    gradescope.add_argument("out", type=Path, metavar="OUT.zip")
    markus = add_command("markus", "write the test files for MarkUs")
    markus.add_argument("out", type=Path, metavar="OUT", help="a new directory, or a new .zip")
    return parser


def add_grade_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", type=Path, nargs="+", metavar="SOURCE", help="a directory, a .zip or one file")
    add("--out", type=Path, required=True, metavar="DIR", help="the directory for the results")
    add_gradebook_options(parser)
    add_mode = parser.add_mutually_exclusive_group().add_argument
    add_mode("--update", action="store_true", help="mark those in SOURCE, and keep everybody else")
    add_mode("--overwrite", action="store_true", help="grade all code again, with new settings")
    add("--rescaled", action="store_true", help="typed marks are out of the changed weights")
    add("--layout", choices=LAYOUTS, help="how SOURCE names its students (default: detect it)")
    add("--student", metavar="NAME", help="everything in SOURCE is this one student's")
    add("--seed", type=int, help="for the test cases (default: GRADING_SEED, or a random one)")
    add("--workers", type=int, metavar="N", help="default: the cores that memory allows")
    add("--unconfined", action="store_true", help="go on if submissions cannot be confined")


def add_release_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_gradebook_options(parser)
    add("--code-only", action="store_true", help="the written half is marked elsewhere")
    add(
        "--leave-out",
        action="append",
        default=[],
        metavar="STUDENT",
        help="release no mark, as for one who has dropped the course; remembered; repeatable",
    )


def add_gradebook_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--roster", type=Path, metavar="EXPORT.csv", help="your gradebook's export; remembered")
    add("--title", help="the assignment's title in the gradebook (default: that in the settings)")
    add(
        "--same",
        nargs=2,
        action="append",
        default=[],
        metavar=("OLD", "NEW"),
        help="OLD in the results is NEW in SOURCE, or at release on the roster; repeatable",
    )


def run_command(options: argparse.Namespace) -> None:
    match options.command:
        case "grade":
            run_grade(options)
        case "sheets":
            run_sheets(options)
        case "show":
            run_show(options)
        case "undo":
            run_undo(options)
        case "release":
            run_release(options)
        case "answers":
            show_evidence(options.out)
        case "quiz":
            settings = load_settings(options.settings or DEFAULT_SETTINGS_PATH)
            write_quiz(settings, options.out, options.seed, options.versions)
        case _:
            write_bundle(options)


def write_bundle(options: argparse.Namespace) -> None:
    settings = load_settings(options.settings or DEFAULT_SETTINGS_PATH)
    if options.command == "kit":
        files = kit.build_kit(settings, options.lab)
    elif options.command == "markus":
        files = bundles.build_markus_bundle(settings)
    elif is_zip(options.out):
        files = bundles.build_gradescope_bundle(settings)
    else:
        raise InputError(f"Gradescope takes a zip archive. Try {options.out}.zip")
    bundles.write_checked_bundle(files, settings, options.out)
    print(f"Wrote {options.out}: {len(files)} files, with no solution inside.")


def main(argv: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if argv is None else argv
    options = create_parser().parse_args(arguments, argparse.Namespace(arguments=arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it lacks some letters
        sys.stdout.reconfigure(errors="backslashreplace")
    # Treat SIGTERM as Ctrl-C. By default it ends Python at once, and would leave drafts behind.
    usual_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run_command(options)
    except (InputError, LaunchError, OSError) as error:
        sys.exit("\n".join(map(sanitize_line, str(error).split("\n"))))
    except UnicodeEncodeError as error:
        sys.exit(f"This locale cannot spell the file name {error.object}. Set PYTHONUTF8=1.")
    except KeyboardInterrupt:
        print("\nInterrupted. Nothing is lost: run the command again.", file=sys.stderr)
        sys.exit(130)
    finally:
        signal.signal(signal.SIGTERM, usual_handler)


if __name__ == "__main__":
    gc.set_threshold(200_000)  # a large class is many small objects, and none of them is garbage
    main()
    gc.freeze()  # so that they are not traversed at exit
