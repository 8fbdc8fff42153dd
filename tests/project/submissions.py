"""Build synthetic submissions from short method bodies."""

import json
import textwrap
from pathlib import Path

from course.distribution.starter import read_solution, replace_regions
from util import Method

PI, THETA, POSTERIOR, MEANS, PARTIAL = Method

FIXTURE_DIRECTORY = Path(__file__).with_name("fixtures")
SOLUTION = read_solution()
KIT_1_SOLUTION = (FIXTURE_DIRECTORY / "kit_1_solution.txt").read_text()
KIT_2_SOLUTION = (FIXTURE_DIRECTORY / "kit_2_solution.txt").read_text()
KIT_2_STARTER = (FIXTURE_DIRECTORY / "kit_2_starter.txt").read_text()
TORONTO_TEMPLATE = (FIXTURE_DIRECTORY / "toronto_style.txt").read_text()

# Short names, so that a body can be one line.
SHORT_NAMES = """\
alpha, a, b = self.prior.a_mix, self.prior.a_pixels, self.prior.b_pixels
pi, theta, K, log = self.params.pi, self.params.theta, len(self.params.pi), np.log
"""
SHORT_NAMES_BY_METHOD = {
    PI: "N, n = len(R), R.sum(0)\n",
    THETA: "N, n = len(R), R.sum(0)[:, None]\n",
    POSTERIOR: "M = np.ones(X.shape, int) if M is None else M\n"
    "on, off = log(theta).T, log(1 - theta).T\n",
    MEANS: "",
    PARTIAL: "N, n = len(R), R.sum(0)[:, None]\n",
}
TEXTBOOK = {
    PI: "return (n + alpha - 1) / (N + K * (alpha - 1))",
    THETA: "return (R.T @ X + a - 1) / (R.T @ X + R.T @ (1 - X) + a + b - 2)",
    POSTERIOR: "log_joint = log(pi) + (M * X) @ on + (M * (1 - X)) @ off",
    MEANS: "return np.dot(self.compute_posterior(X, M), theta)",
}


def add_short_names(method, body):
    return SHORT_NAMES + SHORT_NAMES_BY_METHOD[method] + textwrap.dedent(body).strip()


def build_submission(base=SOLUTION, **bodies):
    """Return the solved file `base`, with `bodies` in place of those methods' solutions."""
    return replace_regions(base, {m: add_short_names(m, body) for m, body in bodies.items()})


def build_toronto_submission(**bodies):
    """Return a file with the layout and habits of one written for the Toronto course."""
    blocks = {m: add_short_names(m, body) for m, body in (TEXTBOOK | bodies).items()}
    return TORONTO_TEMPLATE.format(**{m: textwrap.indent(b, " " * 8) for m, b in blocks.items()})


def build_notebook(*cells):
    code_cells = [{"cell_type": "code", "source": c.splitlines(keepends=True)} for c in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Work"}, *code_cells]})
