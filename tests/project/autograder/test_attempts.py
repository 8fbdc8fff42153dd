"""Synthetic, model-labelled attempts that were written without sight of the checker.

A wrong attempt lists the codes of the hints that it must get, and the text that is underlined.
"""

import ast
import json
import textwrap

import pytest

from autograder import rubric
from autograder.diagnostics.messages import Message
from autograder.report import compute_marks
from course.distribution.starter import replace_regions
from tests.project.reports import find_diagnostics, list_hint_codes, render_text
from tests.project.submissions import FIXTURE_DIRECTORY, KIT_2_SOLUTION, SOLUTION
from util import Method

BASES = {
    "kit_2_attempts.json": KIT_2_SOLUTION,
    "kit_3_attempts.json": SOLUTION,
    "fresh_attempts.json": SOLUTION,
}
ATTEMPTS = [
    pytest.param(base, attempt, id=f"{name}-{index}")
    for name, base in BASES.items()
    for index, attempt in enumerate(json.loads((FIXTURE_DIRECTORY / name).read_text()))
]


def build_source(base, attempt):
    method, body = attempt["method"], attempt["body"]
    if not attempt.get("whole_method"):
        return replace_regions(base, {method: body})
    old = next(node for node in ast.walk(ast.parse(base)) if getattr(node, "name", "") == method)
    lines = base.splitlines()
    lines[old.lineno - 1 : old.end_lineno] = [textwrap.indent(body, " " * 4)]
    return "\n".join(lines)


def summarize_report(report, settings, method):
    underlines = [d.arguments for d in find_diagnostics(report, method, Message.UNDERLINE)]
    return {
        "marks": compute_marks(report, settings)[method],
        "codes": [code.name for code in list_hint_codes(report, method)],
        "underlined": [u["text"][u["carets"].index("^") : len(u["carets"])] for u in underlines],
    }


@pytest.mark.parametrize("base, attempt", ATTEMPTS)
def test_attempt_gets_its_labelled_outcome(
    grade, settings, part_4_settings, monkeypatch, base, attempt
):
    method = Method(attempt["method"])
    is_right = attempt["truth"] == "right" or attempt.get("hint") == "full marks"
    settings = settings if method in settings.code_weights else part_4_settings
    if not is_right:  # only this method's outcome is asserted, so the other tasks are skipped
        monkeypatch.setattr(rubric, "list_graded_methods", lambda settings: [method])
        monkeypatch.setattr(rubric, "METHODS_BY_VALUES_TASK", {})
    report = grade(build_source(base, attempt), settings=settings)
    if is_right:
        assert compute_marks(report, settings) == settings.code_weights, render_text(report)
        return
    summary = summarize_report(report, settings, method)
    assert summary == {key: attempt[key] for key in summary}, render_text(report)
    assert summary["codes"] and summary["marks"] < settings.code_weights[method]
