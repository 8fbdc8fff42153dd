"""Files as they are really submitted: scripts, notebooks and their exports, tidy or not."""

import ast
import itertools
import random
import re

import pytest

from autograder import rubric
from autograder.diagnostics.messages import Message
from autograder.execution.loader import Program
from autograder.execution.parser import parse_source
from autograder.failure import Failure
from autograder.report import Status
from course.distribution.starter import create_starter
from tests.project.corpus import GOOD_PI, TRAILING_STATEMENTS
from tests.project.reports import get_total, render_text, shorten_id
from tests.project.submissions import (
    KIT_1_SOLUTION,
    KIT_2_SOLUTION,
    PI,
    SOLUTION,
    TEXTBOOK,
    build_notebook,
    build_submission,
)

STARTER = create_starter(SOLUTION, TEXTBOOK)
# A notebook's way to fill the blanks in later cells.
PATCHES = """
def pi(self, R):
    counts = R.sum(0) + self.prior.a_mix - 1
    return counts / counts.sum()
def theta(self, X, R):
    on, off = R.T @ X + self.prior.a_pixels - 1, R.T @ (1 - X) + self.prior.b_pixels - 1
    return on / (on + off)
def posterior(self, X, M=1):
    log_pi, on, off = self.params.logs()
    return softmax(log_pi + (M * X) @ on.T + (M - M * X) @ off.T, axis=1)
Model.update_pi, Model.update_theta = pi, theta
setattr(Model, "compute_posterior", posterior)
Model.posterior_predictive_means = lambda s, X, M: s.compute_posterior(X, M) @ s.params.theta
"""
SCIPY_IMPORT = "from scipy.special import logsumexp, softmax"
WITHOUT_SCIPY_IMPORT = KIT_2_SOLUTION.replace(SCIPY_IMPORT, "")


def build_pi_submission(body):
    return build_submission(update_pi=body)


def require_full_marks(report):
    assert (get_total(report), report.status) == (10, Status.GRADED), render_text(report)


@pytest.mark.parametrize("statements", TRAILING_STATEMENTS, ids=shorten_id)
def test_trailing_statements_cost_nothing(grade, statements):
    require_full_marks(grade(f"{SOLUTION}\n{statements}\n"))


@pytest.mark.parametrize(
    "source",
    [
        SOLUTION.encode("utf-8-sig"),
        SOLUTION.replace("\n", "\r\n"),
        SOLUTION.replace("\n", "\r"),
        SOLUTION.replace("    ", "\t"),
        f"# θ π 数字\n{SOLUTION}",
        f"# café\n{SOLUTION}".encode("cp1252"),
        re.sub(r"(?m)^ *#.*\n", "", SOLUTION),
        f"from __future__ import annotations\n{SOLUTION}".replace("R: Array", "R: Undefined"),
        f"# coding: latin-1\n{SOLUTION}".replace("counts", "coûts").encode("latin-1"),
        f"import pandas, tqdm\nfrom google.colab import drive\n{SOLUTION}drive.mount()",
        f"from helper import *\n{SOLUTION}",
        SOLUTION.replace("import numpy as np", "import sklearn, numpy as np, scipy.misc"),
        SOLUTION.replace("import util\n", "import pandas as pd\nimport util\n").replace(
            "    def sample(",
            "    def table(self):\n        return pd.DataFrame()\n    def sample(",
        ),
        f"%matplotlib inline\n!pip install tqdm\n{SOLUTION}\nif True:\n    %time main()\n",
        build_pi_submission(f"import matplotlib.pyplot as plt\nplt.plot(n)\nreturn {GOOD_PI}"),
        "from pylab import *\n"
        + build_pi_submission("c = sum(R, axis=0) + alpha - 1\nreturn c / sum(c)"),
        build_pi_submission(f"return {GOOD_PI}\n# raise NotImplementedError('not written yet')"),
        SOLUTION.replace("def print_part_2_values", "def renamed"),
        build_pi_submission(f"return ONE * {GOOD_PI}")
        + "def set_up():\n    global ONE\n    ONE = 1\nset_up()",
        build_pi_submission(f"return ONES[0] * {GOOD_PI}") + "ONES = []\nONES.append(1)",
        f"get_ipython().run_cell_magic('writefile', 'mixture.py', {SOLUTION!r})\n",
        SOLUTION + "get_ipython().run_cell_magic('time', '', 'oops(')\n",
        STARTER
        + re.sub(r"(?m)^setattr.*", r"get_ipython().run_line_magic('time', '\g<0>')", PATCHES),
        "# Commented out IPython magic to ensure Python compatibility.\n# %%writefile mixture.py\n"
        + re.sub("(?m)^", "# ", SOLUTION),
    ],
    ids=itertools.count(),
)
def test_script_gets_full_marks(grade, source):
    require_full_marks(grade(source))


@pytest.mark.parametrize(
    "cells",
    [
        ["%%bash\nls -l", "!ls", f"%%writefile mixture.py\n{SOLUTION}", "oops(", "train_with_em()"],
        [STARTER, PATCHES],
        [
            f"%%writefile mixture.py\n{STARTER}",
            "import mixture",
            PATCHES.replace("Model", "mixture.Model"),
        ],
        [
            "%pylab inline",
            build_pi_submission(
                "%time c = add.reduce(R) + alpha - 1\ndisplay(c)\nreturn c / c.sum()"
            ),
        ],
        [build_pi_submission("c = %time n + alpha - 1\nreturn c / c.sum()")],
        [SOLUTION, "# does class Model work?\noops(", "Model.update_pi == (1 2)"],
        ["# half of an emoji: \ud83d\n" + SOLUTION],
        [SOLUTION, "np = np", "print(softmax)", "for pi in range(3): theta = pi"],
    ],
    ids=itertools.count(),
)
def test_notebook_gets_full_marks(grade, cells):
    require_full_marks(grade(build_notebook(*cells)))


@pytest.mark.parametrize(
    "cell",
    [
        f" {SCIPY_IMPORT}",
        f"\n\n\t{SCIPY_IMPORT}\n\timport os",
        f"  import os\n{SCIPY_IMPORT}",
        f">>> {SCIPY_IMPORT}\n>>> for _ in range(2):\n...     pass",
        f"In [3]: import os\n   ...: {SCIPY_IMPORT}",
        f"%%prun -s time\n{SCIPY_IMPORT}",
        f"\n%%capture\n {SCIPY_IMPORT}",
        f"%%time\n%%capture\n{SCIPY_IMPORT}",
        f"!pip install numpy \\\n    scipy \\\n    matplotlib\n{SCIPY_IMPORT}",
        f"%pip install -q \\\n  scipy\n{SCIPY_IMPORT}",
        f"%prun {SCIPY_IMPORT}",
    ],
    ids=itertools.count(),
)
def test_cell_is_read_as_ipython_reads_it(grade, cell):
    require_full_marks(grade(build_notebook(cell, WITHOUT_SCIPY_IMPORT)))


@pytest.mark.parametrize("cell", [f"{SCIPY_IMPORT}\noops(", f"%%timeit\n{SCIPY_IMPORT}"])
def test_unread_cell_that_binds_a_needed_name_sets_review_status(grade, cell):
    report = grade(build_notebook("x = 1", cell, WITHOUT_SCIPY_IMPORT))
    assert (get_total(report), report.status) == (6, Status.MISSING_METHOD)
    assert [(d.code, d.arguments["cell"]) for d in report.diagnostics] == [(Message.UNREAD_CELL, 2)]


def test_unread_cell_that_binds_no_needed_name_is_ignored(grade):
    report = grade(build_notebook(build_pi_submission("return n / N"), "theta = oops("))
    assert (get_total(report), report.status) == (7, Status.GRADED)


@pytest.mark.parametrize(
    "cell",
    [
        "softmax = np.exp([1, 2])",
        "def softmax(z):\n    return np.exp(z) / np.exp(z).sum()",
        "for np in range(3):\n    pass",
        "len = 5",
        "Prior = Prior.default_prior()",
        "CONFIG['scale'] = 0",
        "CONFIG.clear()",
    ],
)
def test_later_cell_that_rebinds_a_name_costs_nothing(grade, cell):
    source = build_submission(**TEXTBOOK | {PI: f"return CONFIG['scale'] * {GOOD_PI}"})
    report = grade(build_notebook("CONFIG = {'scale': 1}", source, "print_part_2_values()", cell))
    assert (get_total(report), report.status) == (10, Status.AMBIGUOUS_VERSION), render_text(report)
    assert [diagnostic.code for diagnostic in report.diagnostics] == [Message.REBOUND_NAME]


@pytest.mark.parametrize(
    "cells, total",
    [
        ([SOLUTION, STARTER], 0),
        ([SOLUTION, "Model.update_pi = lambda self, R: R.mean(0)"], 7),
        ([STARTER, PATCHES, "Model.update_pi = lambda self, R: R.mean(0)", "x = 1"], 7),
        ([SOLUTION, "%%writefile old.py\n" + build_pi_submission("return n / N")], 7),
    ],
    ids=itertools.count(),
)
def test_better_earlier_version_of_the_class_sets_review_status(grade, cells, total):
    report = grade(build_notebook(*cells))
    assert (get_total(report), report.status) == (total, Status.AMBIGUOUS_VERSION)
    assert [diagnostic.code for diagnostic in report.diagnostics] == [Message.CLASS_CHANGED]


@pytest.mark.parametrize(
    "source", [STARTER, STARTER + "main(['em'])\n", KIT_1_SOLUTION, KIT_2_SOLUTION], ids=range(4)
)
def test_kits_own_code_has_one_reading(source):
    """Each further reading would be graded in full, for every student who loses a mark."""
    assert Program(parse_source(source.encode())).list_ambiguities() == []


def test_else_branch_of_the_main_block_runs(grade):
    source = build_pi_submission(f"return ONE * ({GOOD_PI})")
    require_full_marks(grade(f"{source}else:\n    ONE = 1\n"))


def test_wrong_final_version_needs_no_review_if_no_earlier_one_is_better(grade):
    report = grade(build_notebook(STARTER, build_pi_submission("return n / N")))
    assert (get_total(report), report.status) == (7, Status.GRADED)


@pytest.mark.parametrize(
    "name, status", [("update_pi", Status.AMBIGUOUS_VERSION), ("update_theta", Status.GRADED)]
)
def test_unattached_method_sets_review_status_if_that_method_fails(grade, name, status):
    cell = f"    def {name}(self, R):\n        return R"
    report = grade(build_notebook(build_pi_submission("return n / N"), cell))
    assert (get_total(report), report.status) == (7, status)


def test_syntax_error_in_a_notebooks_class_names_the_cell(grade):
    report = grade(build_notebook("x = 1", "class Model:\n    def f(:"))
    assert "In code cell 2: Line 2: SyntaxError" in str(report.diagnostics[0])


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("seed", range(3))
def test_damaged_source_is_parsed_or_refused_with_a_hint(seed):
    rng = random.Random(seed)
    fragments = ["x = 1", "\n", "%", "%%time", "%time ", "\\", "'", "(", ")", " ", "!", ">>> ", "1"]
    fragments += ["# coding: hex\n", "class Model:", "get_ipython().run_line_magic('time', '"]
    fragments += ["get_ipython().run_cell_magic('time', '', ", "'y')\n", "', 2)\n", "\xff"]
    for _ in range(500):
        cells = ["".join(rng.choices(fragments, k=rng.randrange(8))) for _ in range(2)]
        for text in "".join(cells), build_notebook(*cells):
            try:
                parsed = parse_source(text.encode("latin-1"))
            except Failure as failure:
                assert str(failure.hints[0])
            else:
                assert ast.dump(ast.parse(parsed.text)) == ast.dump(parsed.tree)


def test_later_cell_that_corrects_a_helper_is_used(grade):
    cells = ["def scale(c): return c", build_pi_submission("return scale(n + alpha - 1)")]
    require_full_marks(grade(build_notebook(*cells, "def scale(c): return c / c.sum()")))


@pytest.mark.parametrize(
    "source, code",
    [
        ("x = 1\nprint 'pi', x\n", Message.PYTHON_2),
        (SOLUTION + "def f(:\n", Message.SYNTAX_ERROR),
        (SOLUTION.replace("from dataclasses import", "from nowhere import"), Message.ERROR_AT_LINE),
        ("", Message.EMPTY_FILE),
        ("\ufeff \r\n", Message.EMPTY_FILE),
        ('{"cells": [{"cell_ty', Message.DAMAGED_NOTEBOOK),
        (b"%PDF-1.7\n\xff\x00", Message.PDF_FILE),
        (SOLUTION.encode("utf-16"), Message.NULL_BYTES),
        ("x = 1", Message.MISSING_CLASS),
        ("from mixture import *\nclass Model(Model): pass", Message.IMPORTS_MIXTURE),
        ("(" * 10**5, Message.SYNTAX_ERROR),
        (SOLUTION + "#" * rubric.MAX_SOURCE_BYTES, Message.FILE_TOO_LARGE),
    ],
    ids=range(12),
)
def test_unloadable_file_gets_zero_and_review_status(grade, source, code):
    report = grade(source)
    assert (get_total(report), report.status) == (0, Status.CANNOT_LOAD)
    assert [diagnostic.arguments["cause"].code for diagnostic in report.diagnostics] == [code]


@pytest.mark.parametrize(
    "source, words",
    [
        (SOLUTION.replace("def update_pi", "def update_Pi"), "defines update_Pi"),
        (SOLUTION.replace("def update_pi", "def f") + "def update_pi(self, R): pass", "Indent it"),
        ("from checking import ln\n" + build_pi_submission("return ln(n)"), "not offer checking"),
        (build_pi_submission("import pandas\nreturn pandas.Series(n)"), "not offer pandas"),
        (build_pi_submission("return util.normalise(n)"), "`util` has no `normalise`"),
    ],
    ids=itertools.count(),
)
def test_missing_method_or_import_sets_review_status_and_the_rest_is_graded(grade, source, words):
    report = grade(source)
    assert (report.status, get_total(report)) == (Status.MISSING_METHOD, 7)
    assert words in " ".join(map(str, report.diagnostics))
