"""Read a Report under the default weights."""

from autograder.report import compute_marks, compute_total, render_report
from autograder.settings import load_settings

SETTINGS = load_settings()
FULL_MARKS = dict(SETTINGS.code_weights)


def get_marks(report):
    return compute_marks(report, SETTINGS)


def get_total(report):
    return compute_total(report, SETTINGS)


def render_text(report):
    return render_report(report, SETTINGS, "mixture.py")


def list_hints(report, task):
    return [hint for failure in report.tasks[task].failures for hint in failure.hints]


def list_hint_codes(report, task):
    return [hint.code for hint in list_hints(report, task)]


def find_diagnostics(report, task, code):
    failures = report.tasks[task].failures
    return [d for failure in failures for d in failure.diagnostics if d.code is code]


def shorten_id(value):
    return value[-40:] if isinstance(value, str) else ""
