"""The settings file, and the handout that is filled in from it."""

import random
import re
from dataclasses import replace
from decimal import Decimal

import pytest

from autograder.settings import load_settings
from course.distribution import handout
from tests.project.reports import SETTINGS
from util import InputError

TEMPLATE = handout.read_template()
PAGE = handout.render_handout(TEMPLATE, SETTINGS, includes_lab=False)
KEYS = {
    "course": ["name", "due", "title"],
    "code marks": [*SETTINGS.code_weights],
    "written marks": [*SETTINGS.written_weights],
}
TASKS = KEYS["code marks"] + KEYS["written marks"]


def format_settings(**values):
    values = {"name": "", "due": "", "title": "A3", **dict.fromkeys(TASKS, "2"), **values}
    lines = []
    for section, names in KEYS.items():
        lines += [f"[{section}]", *(f"{name} = {values[name]}" for name in names)]
    return "\n".join(lines) + "\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "settings.ini").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / "settings.ini")

    return read_text


# ---- The settings ----


def test_settings_as_editors_save_them(read):
    text = format_settings(name="École 100%", title="Assignment #3; E-M", due="Friday, 17:00")
    clean = read(text)
    assert (clean.course_name, clean.title) == ("École 100%", "Assignment #3; E-M")
    assert clean.due_date == "Friday, 17:00"
    assert read(text.replace("\n", " \r\n"), "utf-8-sig") == clean
    assert read(text.replace("update_theta = 2", "\tUpdate_Theta=2.0")) == clean
    with pytest.raises(InputError, match="save this file as UTF-8"):
        read(text, "cp1252")


@pytest.mark.parametrize("value", ["", "two", "-1", "1,5", "nan", "inf", "1e9", "0.001"])
def test_bad_weight_is_named(read, value):
    with pytest.raises(InputError, match=r"settings.ini: update_theta must be [^\n]*$"):
        read(format_settings(update_theta=value))


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("update_pi = 2\n", "", "no line for update_pi"),
        ("update_pi =", "update_py =", "got 'update_py'"),
        ("update_pi =", "update_pi", "line 6 is not of the form"),
        ("update_theta", "update_pi", "line 7 repeats"),
        ("[course]\n", "", "line 1 comes before"),
        ("[written marks]", "[written]", r"\[written marks\] is missing"),
        ("[course]", "[extra]\n[course]", r"\[extra\] is not one"),
        ("A3", "A3  # ask about this", "line 4 seems to end in a comment"),
        ("A3", "", "title is blank"),
    ],
)
def test_error_in_the_settings_is_named(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(format_settings().replace(old, new))


# ---- Filling in ----


def test_any_weights_add_up_in_the_handout(read):
    rng = random.Random(0)
    for _ in range(50):
        weights = {task: Decimal(rng.randint(1, 600)) / 100 for task in TASKS}
        page = handout.render_handout(
            TEMPLATE, read(format_settings(**weights)), includes_lab=False
        )
        shown = []
        for total, body in re.findall(r"(?s)## Part \d[^(]*\((\S+) marks?\)(.*?)(?=\n## )", page):
            marks = [Decimal(text) for text in re.findall(r"\*\((\S+) mark", body)]
            assert sum(marks) == Decimal(total)
            shown += marks
        order = [
            task for tasks in handout.TASKS_BY_PART.values() for task in tasks if task in TASKS
        ]
        assert shown == [weights[task] for task in order]
        totals = re.search(r"There are (\S+) marks: (\S+) for code and (\S+) for", page).groups()
        total, code, written = map(Decimal, totals)
        assert total == code + written == sum(weights.values())
        assert code == sum(weights[task] for task in KEYS["code marks"])


def test_the_name_and_date_are_text_and_are_left_out_when_blank():
    settings = replace(SETTINGS, title="<b>A*3*</b> {{total}}", course_name="", due_date="")
    page = handout.render_handout(TEMPLATE, settings, includes_lab=False)
    assert page.startswith(r"# \<b\>A\*3\*\</b\> \{\{total\}\}") and "Due:" not in page
    page = handout.render_handout(
        TEMPLATE, replace(settings, course_name="ML_1 $", due_date="3 March"), includes_lab=False
    )
    assert "**Course:** ML\\_1 <span>\\$</span>\n\n**Due:** 3 March\n" in page


def test_only_a_kit_with_the_lab_points_to_it():
    assert "hidden_variables" not in PAGE
    page = handout.render_handout(TEMPLATE, SETTINGS, includes_lab=True)
    views = [re.findall(r"-m hidden_variables (\w+)", part) for part in page.split("## Part ")]
    assert views == [[], ["em"], ["digits", "draw"], []]
    assert "<!--" not in page + PAGE


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("{{title}}", "{{titel}}", "{{titel}} is not one of: "),
        ("<!-- end lab -->\n", "", "needs one <!-- end lab -->"),
        ("<!-- lab -->\n", "", "needs one <!-- end lab -->"),
    ],
)
def test_error_in_the_handout_is_named(old, new, message):
    with pytest.raises(InputError, match=message):
        handout.render_handout(TEMPLATE.replace(old, new, 1), SETTINGS, includes_lab=False)
