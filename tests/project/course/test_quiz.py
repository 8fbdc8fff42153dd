"""The quiz for paper, and its key."""

import itertools
import re
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import mixture
from course.__main__ import main
from course.distribution import quiz, quiz_questions
from mixture import Model, Params, Prior
from tests.project.submissions import build_submission
from util import InputError


@pytest.fixture(scope="module")
def pages(settings):
    return {name: text.decode() for name, text in quiz.build_quiz(settings, 3, 14).items()}


def parse_row(page, label):
    """Return the numbers in the first table row that starts with `label`."""
    cells = re.search(rf"(?m)^\| {re.escape(label)} \|(.*)\|$", page)[1].split("|")
    return [float(Fraction(cell)) for cell in cells]


def solve_paper(paper, model_class=Model):
    """Return the answers to questions 1(a), 1(b), 2 and 3, from the printed paper alone."""
    prior = Prior(*(int(re.search(rf"\${s} = (\d)\$", paper)[1]) for s in (r"\\alpha", "a", "b")))
    X = np.array([parse_row(paper, "Pixel $x_{i1}$")]).T
    R = np.array([parse_row(paper, "$r_{i1}$"), parse_row(paper, "$r_{i2}$")]).T
    assert (R.sum(axis=1) == 1).all()
    model = model_class.random_initialization(prior, 2, 1)
    answers = {"1(a)": model.update_pi(R)[0], "1(b)": model.update_theta(X, R)[0, 0]}
    table = np.array([parse_row(paper, "1"), parse_row(paper, "2")])
    model = model_class(prior, Params(table[:, 0], table[:, 1:]))
    on, hidden = (int(re.search(rf"pixel (\d) is {s}", paper)[1]) - 1 for s in ("on", "hidden"))
    assert f"mean of pixel {hidden + 1}" in paper
    X, M = np.eye(3)[[on]], 1 - np.eye(3)[[hidden]]
    answers["2"] = model.compute_posterior(X, M)[0, 0]
    return answers | {"3": model.posterior_predictive_means(X, M)[0, hidden]}


def test_key_answers_the_printed_papers(pages, load_code):
    codes = set()
    for number in range(1, 15):
        paper = pages[f"quiz-{number:02}.md"]
        *expected, wrong_result = parse_row(pages["key.md"], str(number))
        assert list(solve_paper(paper).values()) == pytest.approx(expected)
        method, code, question = re.search(
            r"(?s)blank in `(\w+)`.*```python\n(.*)\n```.*for question (\S+)\.", paper
        ).groups()
        load_code(build_submission(**{method: code}))
        wrong_model = sys.modules["submission"].Model
        assert solve_paper(paper, wrong_model)[question] == pytest.approx(wrong_result)
        codes.add(code)
    assert len(codes) == len(quiz_questions.WRONG_LINES)


def evaluate_latex(text):
    """Return the exact value of an arithmetic expression, or None if it holds a symbol."""
    text = re.sub(r"\\frac\{(.*?)\}\{(.*?)\}", r"(\1)/(\2)", text)
    text = re.sub(r"\\mathbf\{(.*?)\}", r"\1", text).replace(r"\times", "*")
    if re.search("[a-z]", text):
        return None
    return eval(re.sub(r"\d+", r"Fraction(\g<0>)", re.sub(r"(\d)\(", r"\1*(", text)))


def test_each_equation_in_the_key_holds(pages):
    chain_count = 0
    for formula in re.findall(r"\$\$\n(.*)\n\$\$|\$([^$\n]+)\$", pages["key.md"]):
        values = [evaluate_latex(side) for side in "".join(formula).split(" = ")]
        values = [value for value in values if value is not None]
        assert len(set(values)) <= 1, formula
        chain_count += len(values) > 1
    assert chain_count == 8 * 14


def test_listed_mistakes_have_the_expected_results():
    F, Mistake = Fraction, quiz_questions.Mistake
    learning = quiz_questions.LearningProblem((2, 5, 2), (0, 0, 1, 0), (F(1, 4), 1, 1, F(1, 4)))
    theta = (F(1, 5), F(1, 3), F(1, 3)), (F(1, 4), F(3, 5), F(3, 4))
    inference = quiz_questions.InferenceProblem((F(1, 3), F(2, 3)), theta, (1, 0, None))
    answers = learning.compute_answers() + inference.compute_answers()
    assert [" ".join(map(str, [a.value, *a.mistakes.values()])) for a in answers] == [
        "7/12 5/8 9/16 7/10 1/2",
        "2/3 2/5 12/19 4/15 5/9 5/7",
        "2/5 16/25 4/7 2/7 2/45",
        "7/12 11/18 3/4 13/24",
    ]
    assert {mistake for answer in answers for mistake in answer.mistakes} == set(Mistake)


@pytest.mark.parametrize("seed", range(4))
def test_answers_are_simple_and_differ_from_mistakes_and_neighbours(seed):
    versions = quiz.generate_versions(seed, 8)
    for version, neighbour in itertools.pairwise(versions):
        assert version.wrong_line != neighbour.wrong_line
        for method, answer in version.answers.items():
            assert 0 < answer.value < 1 and 2 < answer.value.denominator <= 20
            assert len({answer.value, *answer.mistakes.values()}) == 1 + len(answer.mistakes)
            assert answer.value != neighbour.answers[method].value


def test_seed_decides_the_papers_whatever_the_version_count(settings):
    two, three = quiz.build_quiz(settings, 5, 2), quiz.build_quiz(settings, 5, 3)
    assert two["quiz-2.md"] == three["quiz-2.md"] != quiz.build_quiz(settings, 6, 2)["quiz-2.md"]


def test_course_name_stays_text(settings):
    files = quiz.build_quiz(replace(settings, course_name="ML_1 100%a", title="*A3*"), 0, 1)
    assert files["quiz-1.md"].startswith(rb"# ML\_1 100%a: \*A3\*, quiz version 1")


def test_disagreement_with_the_solution_or_checker_is_an_error(settings, monkeypatch):
    monkeypatch.setattr(quiz_questions, "compute_expected_result", lambda *args: np.zeros(2))
    with pytest.raises(InputError, match=r"checking\.py gives 0\.000000 for update_pi"):
        quiz.build_quiz(settings, 0, 1)
    monkeypatch.setattr(mixture.Model, "update_pi", lambda self, R: R.mean(axis=0))
    with pytest.raises(InputError, match=r"mixture\.py gives .* for update_pi"):
        quiz.build_quiz(settings, 0, 1)


def test_command_writes_papers_and_never_overwrites_them(tmp_path):
    main(["quiz", str(tmp_path), "--seed", "1"])
    files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert sorted(files) == ["key.md", "quiz-1.md", "quiz-2.md"]
    with pytest.raises(SystemExit, match="already exists"):
        main(["quiz", str(tmp_path), "--seed", "2"])
    assert files == {path.name: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.parametrize("option", ["--versions=0", "--versions=101", "--seed=-1"])
def test_invalid_option_is_named(tmp_path, option):
    with pytest.raises(SystemExit, match=f"{option.partition('=')[0]} must be"):
        main(["quiz", str(tmp_path / "quiz"), "--seed", "1", option])
    assert not list(tmp_path.iterdir())
