"""The options and error messages of `python mixture.py`."""

import argparse
import sys
import traceback
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress

import numpy as np

import util
from experiments.invocation import describe_exception
from experiments.plotting import has_window
from util import InputError, Method

PART_1 = [Method.UPDATE_PI, Method.UPDATE_THETA]
PART_2 = [Method.COMPUTE_POSTERIOR, Method.PREDICTIVE_MEANS]
METHODS_BY_EXPERIMENT = {
    "part1": PART_1,
    "part2": PART_2,
    "labels": PART_1,
    "em": PART_1 + PART_2,
    "part3": [*PART_1, Method.COMPUTE_POSTERIOR],
    "part4": [*PART_1, Method.COMPUTE_POSTERIOR, Method.UPDATE_THETA_PARTIAL],
}
DEFAULT_SIZES = {"components": 100, "steps": 50}
PART_4_SIZES = {"components": 50, "steps": 20}  # smaller, as it trains seven models


def parse_arguments(argv: list[str] | None, method_names: Container[str]) -> argparse.Namespace:
    """Return the options, with the `experiments` to run and the `methods` that they use.

    part4 is offered only if its method is among `method_names`. It takes no class, as the grader
    assumes that a call which is passed Model may change it.
    """
    has_part_4 = Method.UPDATE_THETA_PARTIAL in method_names
    defaults = {
        name: f"(default: {size}{f', or {PART_4_SIZES[name]} in part4' if has_part_4 else ''})"
        for name, size in DEFAULT_SIZES.items()
    }
    parser = argparse.ArgumentParser(description="Run the assignment, or one experiment of it.")
    add = parser.add_argument
    add(
        "experiment",
        nargs="?",
        choices=[name for name in METHODS_BY_EXPERIMENT if name != "part4" or has_part_4],
        help="the values to hand in, learning from labels, E-M, or the outcomes for Part 3 "
        f"{'or Part 4 ' if has_part_4 else ''}(default: part1, part2, labels and em)",
    )
    add("--components", type=int, metavar="K", help=f"for E-M {defaults['components']}")
    add("--steps", type=int, help=f"of E-M {defaults['steps']}")
    add(
        "--prior",
        type=float,
        nargs=3,
        default=[2.0, 2.0, 2.0],
        metavar=("ALPHA", "A", "B"),
        help="a_mix, a_pixels and b_pixels (default: 2 2 2)",
    )
    add("--seed", type=int, default=0, help="for the start of E-M (default: 0)")
    add("--start", choices=["flat", "warm"], default="flat", help="of E-M (default: flat)")
    add("--grey", "--gray", action="store_true", help="keep the grey levels; do not binarise")
    is_notebook_cell = "kernel_launcher" in sys.argv[0]  # sys.argv then holds the kernel's options
    args = parser.parse_args([] if argv is None and is_notebook_cell else argv)
    for name, size in (PART_4_SIZES if args.experiment == "part4" else DEFAULT_SIZES).items():
        if getattr(args, name) is None:
            setattr(args, name, size)
    if args.experiment == "part4" and args.start != "flat":
        parser.error("part4 takes no --start warm, as the warm start needs whole images")
    with report_errors():
        util.validate_integer("--components", args.components, max_value=util.MAX_COMPONENTS)
        util.validate_integer("--steps", args.steps)
        util.validate_integer("--seed", args.seed, min_value=0)
    args.experiments = [args.experiment] if args.experiment else ["part1", "part2", "labels", "em"]
    used = {method for name in args.experiments for method in METHODS_BY_EXPERIMENT[name]}
    args.methods = [method for method in Method if method in used]
    return args


@contextmanager
def report_errors() -> Iterator[None]:
    """Exit with a message, and no traceback, on invalid input or an error in a student's method."""
    try:
        with np.errstate(under="ignore"):  # harmless here, whatever np.seterr says
            yield
    except (NotImplementedError, InputError, FileNotFoundError, MemoryError) as error:
        sys.exit(util.escape_non_ascii(str(error)))
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:  # as with `| head`
        sys.exit(1)
    except Exception as error:
        names = [frame.name for frame in traceback.extract_tb(error.__traceback__)]
        if not (methods := [name for name in names if name in util.METHOD_NAMES]):
            raise
        sys.exit(util.escape_non_ascii(describe_exception(error, methods[-1])))


def wait_for_windows() -> None:
    """At the end of a script, keep its windows open until they are closed."""
    plt = sys.modules.get("matplotlib.pyplot")
    if plt and any(has_window(plt.figure(number)) for number in plt.get_fignums()):
        print("Close the figure windows to finish.")
        with suppress(KeyboardInterrupt):
            plt.show()
