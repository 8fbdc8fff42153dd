"""The handout's text: its mathematics, its examples and its code."""

import ast
import re
import zipfile

import numpy as np
import pytest
from scipy import stats

import checking
from course.distribution.handout import read_template, render_handout


@pytest.fixture(scope="module")
def page(part_4_settings):
    return render_handout(read_template(), part_4_settings, includes_lab=True)


def find_code(page, title):
    """Return the first block of Python after the heading `title`."""
    return re.search(rf"(?ms)^#+ {title}.*?```python\n(.*?)```", page)[1]


@pytest.fixture
def example(page):
    """Return the variables of the example for paper."""
    namespace = {}
    exec(find_code(page, "An example for paper"), namespace)
    return namespace


def test_formulas_avoid_markdown_syntax(page):
    assert "```math" not in page
    displayed = re.findall(r"\n\n\$\$\n(.*)\n\$\$\n(?=\n)", page)
    assert len(displayed) == page.count("$$") / 2 > 0
    for formula in displayed + re.findall(r"\$([^$\n]+)\$", page):
        # GitHub reads \, and \{ as escapes, and * and }_ as emphasis, before it sees a formula.
        assert not re.search(r"\\\W|[*<>]|\W_", formula), formula


def test_paper_example_shows_the_methods_results(page, example):
    rows = re.findall(r"\| `(model\..*)` \| `(.*)` \|", page)
    assert len(rows) == 6
    for call, shown in rows:
        assert np.round(eval(call, example), 3).tolist() == ast.literal_eval(shown), call


def test_bound_is_tight_only_at_the_posterior(example):
    model, X, pi, theta = (example[name] for name in ("model", "X", "pi", "theta"))
    log_prior = stats.dirichlet.logpdf(pi, [7, 7]) + stats.beta.logpdf(theta, 4, 6).sum()
    objective = model.log_likelihood(X) + log_prior
    assert checking.variational_objective(model, X, example["R"], pi, theta) < objective - 0.1
    bound = checking.variational_objective(model, X, model.compute_posterior(X), pi, theta)
    assert bound == pytest.approx(objective)


def test_warm_up_code_computes_its_formula(page):
    rng = np.random.default_rng(0)
    W, P, d = rng.random((2, 3)), rng.random((4, 3)), rng.random(4)
    namespace = {"W": W, "P": P, "d": d}
    exec(find_code(page, "Warm-up"), namespace)
    for c, s in np.ndindex(2, 4):
        bill = d[s] + sum(W[c, f] * P[s, f] for f in range(3))
        assert namespace["bills"][c, s] == pytest.approx(bill)
        assert namespace["per_kilo"][c, s] == pytest.approx(bill / sum(W[c]))


def test_first_notebook_cell_never_overwrites_work(page, tmp_path, monkeypatch):
    cell = find_code(page, "Colab and Jupyter").partition("%pip")[0]
    with zipfile.ZipFile(tmp_path / "kit.zip", "w") as archive:
        archive.writestr("checking.py", "")
        archive.writestr("mixture.py", "blank")
    monkeypatch.chdir(tmp_path)
    exec(cell, {})
    path = tmp_path / "kit" / "mixture.py"
    assert path.read_text() == "blank"
    path.write_text("edited")
    exec(cell, {})  # in the same kernel
    monkeypatch.chdir(tmp_path)
    exec(cell, {})  # after a restart
    assert path.read_text() == "edited" and path.samefile("mixture.py")


def test_part_4_appears_only_if_it_has_marks(page, settings):
    assert "## Part 4: learning from partly observed images (2 marks)" in page
    assert "hidden_variables rate" in page
    default_page = render_handout(read_template(), settings, includes_lab=True)
    assert not re.search(r"(?i)part.?4|partial|hidden_variables rate", default_page)
    assert not re.search(r"four (short )?methods", page)
