"""The settings for marking, and what the kit and the bundles take from them."""

import pytest

from autograder.settings import load_settings, parse_settings
from course.distribution import bundles, kit
from tests.project.course.helpers import (
    CODE_TASKS,
    LATE_POLICY,
    SETTINGS,
    read_text,
    write_settings,
)
from util import InputError


def load_edited_settings(directory, late="", **replacements):
    return load_settings(write_settings(directory, late, **replacements)[1])


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"late": "deadline = 2027-03-05\npercent_per_day = 10"}, "date and time"),
        ({"late": "deadline = 05/03/2027 17:00\npercent_per_day = 10"}, "date and time"),
        ({"late": "deadline = 2027-03-05 17:00"}, "percent_per_day must be a number"),
        ({"late": LATE_POLICY.replace("10", "0.1")}, "must be a percentage"),
        ({"late": LATE_POLICY.replace("max_percent", "cap")}, "got 'cap'"),
        ({"d1a": "derivation_1, 1,5, Text."}, "must have the form"),
        ({"d1a": "derivation_1, -1, Text."}, "d1a must be a number"),
        ({"d1a": "update_pi, 1, Text."}, "d1a is for 'update_pi'"),
        ({"question_3": "2\nbonus = 1"}, "another column"),
        ({"question_3": "2\nquestion3 = 1"}, "another column"),
        ({"question_3": "2\nquestion 4 = 1"}, "no spaces"),
        (dict.fromkeys(CODE_TASKS, 0), "at least one task"),
    ],
)
def test_bad_settings_are_named(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_edited_settings(tmp_path, **changes)


def test_kit_and_bundles_hold_no_deduction_and_no_guide():
    texts = [d.text for d in SETTINGS.deductions.values()] + list(SETTINGS.marking_guide.values())
    assert len(texts) > 10
    for build in kit.build_kit, bundles.build_markus_bundle, bundles.build_gradescope_bundle:
        content = b"".join(file for name, file in build(SETTINGS).items() if ".gz" not in name)
        assert not [text for text in texts if text.encode() in content]


def test_handout_kit_and_criteria_follow_an_added_task_and_a_zero_weight(tmp_path):
    path = write_settings(tmp_path, LATE_POLICY, update_pi=0, question_3="2\nquestion_4 = 3")[1]
    settings = parse_settings(read_text(path).replace("# question_4 =", "question_4 ="))
    files = kit.build_kit(settings)
    handout = files["README.md"].decode()
    assert "There are 21 marks: 8 for code and 13" in handout and "10% off for each day" in handout
    assert "never fall during E-M? *(3 marks)*" in handout
    public = parse_settings(files["autograder/settings.ini"].decode())
    assert (public.code_weights, public.written_weights) == (
        settings.code_weights,
        settings.written_weights,
    )
    criteria = bundles.build_markus_bundle(settings)["markus-criteria.yml"].decode()
    assert "question_4:" in criteria and "update_pi:" not in criteria
    assert "Further questions" not in kit.build_kit(SETTINGS)["README.md"].decode()
