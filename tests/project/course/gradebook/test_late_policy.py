"""Days late come from the platform's time, and unknown lateness is never taken for none."""

import re

import pytest

from course.gradebook.reviews import Reason
from tests.project.course.exports import MOODLE, MOODLE_NAMES, format_moodle_path
from tests.project.course.helpers import (
    CLASS_FILES,
    GRADED,
    LATE_POLICY,
    add_download,
    add_file,
    make_code,
    read_feedback,
    read_grades,
    read_row,
    run_release,
    start_term,
    type_cells,
    type_written_marks,
    write_roster,
    write_settings,
)

pytestmark = pytest.mark.usefixtures("graded_sources")


def add_blackboard_attempt(results, time, *options):
    return add_download(
        results, {f"A3_ann_attempt_2027-03-{time}_mixture.py": make_code()}, *options
    )


@pytest.mark.parametrize(
    "time, cells, total, text",
    [
        ("05-17-00-00", {}, 10, "Total 10 / 10 ----"),
        ("05-17-00-01", {}, 9, "Penalty 10% 1 day late: 1 x 10% Total 9 / 10 = 10 code x 0.9"),
        ("06-17-00-00", {}, 9, "1 day late"),
        (
            "08-09-00-00",
            {"extension_days": 1},
            8,
            "3 days late, less an extension of 1 day: 2 x 10%",
        ),
        ("08-09-00-00", {"extension_days": 5}, 10, "less an extension of 5 days: 0 x 10%"),
        ("20-09-00-00", {"bonus": 1}, 6, "15 x 10%, at most 50%"),
        ("08-09-00-00", {"days_late": 1}, 9, "1 day late"),
        ("08-09-00-00", {"penalty_percent": 0}, 10, "Penalty 0% set by a marker"),
    ],
)
def test_penalty_is_the_rate_times_the_begun_days(tmp_path, time, cells, total, text):
    results = tmp_path / "marks"
    add_blackboard_attempt(results, time, *write_settings(tmp_path, LATE_POLICY))
    type_cells(results, "ann", **cells)
    assert run_release(results, "--code-only") == {"ann": total}
    assert text in read_feedback(results, "ann")


def test_policy_is_off_by_default_and_can_be_added_later(tmp_path):
    results = tmp_path / "marks"
    add_blackboard_attempt(results, "08-09-00-00")
    assert run_release(results, "--code-only") == {"ann": 10}
    assert run_release(results, "--code-only", *write_settings(tmp_path, LATE_POLICY)) == {"ann": 7}


def test_days_late_with_no_policy_is_not_ignored(results):
    type_cells(results, "ann", days_late=2)
    with pytest.raises(SystemExit, match=r"ann is under .* no late policy"):
        run_release(results, "--code-only", "--leave-out", "cy")


def test_flagged_or_direct_work_needs_days_late(tmp_path):
    names = ["a_1_501_mixture.py", "b_LATE_2_502_mixture.py", "c_3_503_mixture.py"]
    results = tmp_path / "marks"
    add_download(results, dict.fromkeys(names, make_code()), *write_settings(tmp_path, LATE_POLICY))
    add_file(results, "c.pdf", "answers")
    type_cells(results, "*", accept="yes")
    with pytest.raises(SystemExit) as stop:
        run_release(results, "--code-only")
    assert re.findall(r"(\w+) is under review: how late", str(stop.value)) == ["b_2", "c_3"]
    type_cells(results, "b_2", days_late=2)
    type_cells(results, "c_3", days_late=0)
    assert run_release(results, "--code-only") == {"a_1": 10, "b_2": 8, "c_3": 10}
    assert add_file(results, "c.pdf", "later answers")["c_3"][0] == Reason.STALE_DECISION


def test_undated_work_in_a_later_download_needs_days_late(tmp_path):
    add_download(tmp_path / "marks", CLASS_FILES, *write_settings(tmp_path, LATE_POLICY))
    marks = add_download(tmp_path / "marks", CLASS_FILES | {"bo/mixture.py": make_code(8)})
    assert (marks["ann"][0], marks["bo"][0]) == (GRADED, Reason.UNKNOWN_LATENESS)


def test_extension_typed_after_a_penalty_is_not_ignored(tmp_path):
    results = tmp_path / "marks"
    add_blackboard_attempt(results, "08-09-00-00", *write_settings(tmp_path, LATE_POLICY))
    type_cells(results, "ann", penalty_percent=25)
    run_release(results, "--code-only")
    type_cells(results, "ann", extension_days=3)
    with pytest.raises(SystemExit, match="extension_days was typed after penalty_percent"):
        run_release(results, "--code-only")
    type_cells(results, "ann", penalty_percent="")
    assert run_release(results, "--code-only") == {"ann": 10}


@pytest.mark.parametrize(
    "first_status, note",
    [("3 days 2 hours late", ""), ("1 day 2 hours late", " - Extension granted until: 7 May 2026")],
)
def test_extension_both_typed_and_on_moodle_is_under_review(tmp_path, first_status, note):
    def format_worksheet(status):
        return MOODLE.replace("Submitted", f"Submitted - {status}", 1)

    settings = write_settings(tmp_path, LATE_POLICY)
    results = start_term(tmp_path, MOODLE_NAMES, format_worksheet(first_status), *settings)
    type_cells(results, "Ann Lee_11", extension_days=2)
    roster = write_roster(tmp_path, format_worksheet(f"1 day 2 hours late{note}"))
    with pytest.raises(SystemExit, match=r"Ann Lee_11 .* extension_days is 2, and Moodle"):
        run_release(results, *roster)
    type_cells(results, "Ann Lee_11", extension_days="")
    assert run_release(results, *roster)["Ann Lee_11"] == 17.5 * 0.8


def test_moodle_lateness_follows_the_worksheet(tmp_path):
    status = "Submitted for grading - 2 days 3 hours late"
    late_export = MOODLE.replace("Submitted", status, 1)
    results = start_term(
        tmp_path, MOODLE_NAMES, late_export, *write_settings(tmp_path, LATE_POLICY)
    )
    assert read_row(results / "grades.csv", "Ann Lee_11")["late"] == "yes"
    assert run_release(results)["Ann Lee_11"] == 12.25
    assert run_release(results, *write_roster(tmp_path, MOODLE))["Ann Lee_11"] == 17.5
    with pytest.raises(SystemExit, match="Bo Wu_12 is under review: how late"):
        run_release(results, *write_roster(tmp_path, MOODLE.replace("Submitted", status)))
    add_file(results, "alee.py", make_code(8))  # which the worksheet says nothing about
    assert read_grades(results)["Ann Lee_11"][0] == Reason.UNKNOWN_LATENESS


LATE_STATUS = "Submitted for grading - 3 days 1 hour late"


@pytest.mark.parametrize("is_roster_with_download", [True, False])
@pytest.mark.parametrize("new_file", ["mixture.py", "answers.pdf"])
def test_moodle_worksheet_dates_a_partial_resubmission(tmp_path, new_file, is_roster_with_download):
    results, directory = tmp_path / "marks", "Ann Lee_11_assignsubmission_file"
    files = {f"{directory}/mixture.py": make_code(), f"{directory}/answers.pdf": "first"}
    export = MOODLE.replace("Submitted", "Draft")
    add_download(
        results, files, *write_roster(tmp_path, export), *write_settings(tmp_path, LATE_POLICY)
    )
    files[f"{directory}/{new_file}"] += " second"
    roster = write_roster(tmp_path, export.replace("Draft", LATE_STATUS, 1))
    add_download(results, files, *(roster if is_roster_with_download else ()))
    type_written_marks(results)
    assert run_release(results, *roster)["Ann Lee_11"] == 12


def test_team_whose_members_differ_in_lateness_is_under_review(tmp_path):
    export = (
        "Identifier,Full name,Status,Group,Grade,Maximum grade\n"
        f"Participant 1,Ann Lee,{LATE_STATUS},Red,,20.00\n"
        "Participant 2,Bo Wu,Submitted for grading - Extension granted until: 2027,Red,,20.00\n"
    )
    settings = write_settings(tmp_path, LATE_POLICY)
    results = start_term(tmp_path, [format_moodle_path("Red_7")], export, *settings)
    with pytest.raises(SystemExit, match="Red_7 is under review: how late"):
        run_release(results)
    type_cells(results, "Red_7", days_late=0)
    assert run_release(results) == {"Red_7": 17.5}


@pytest.mark.parametrize("typed_days", [4, 2])
def test_typed_days_late_is_stale_only_if_a_later_worksheet_disagrees(tmp_path, typed_days):
    results = start_term(tmp_path, MOODLE_NAMES, MOODLE, *write_settings(tmp_path, LATE_POLICY))
    add_download(results, {MOODLE_NAMES[0]: make_code(10, "late")})
    type_cells(results, "Ann Lee_11", days_late=typed_days)
    roster = write_roster(tmp_path, MOODLE.replace("Submitted", LATE_STATUS, 1))
    if typed_days != 4:
        with pytest.raises(SystemExit, match="days_late = 2 was typed before"):
            run_release(results, *roster)
        type_cells(results, "Ann Lee_11", days_late="")
    assert run_release(results, *roster)["Ann Lee_11"] == 10.5


def test_update_reports_the_status_from_before_its_roster(tmp_path, capsys):
    results = start_term(tmp_path, MOODLE_NAMES, MOODLE, *write_settings(tmp_path, LATE_POLICY))
    roster = write_roster(
        tmp_path, MOODLE.replace("Wu,bwu@example.org,Submitted", f"Wu,,{LATE_STATUS}")
    )
    add_download(results, {MOODLE_NAMES[1]: make_code(10)}, *roster)
    assert "Bo Wu_12: 4 -> 10\n" in capsys.readouterr().out
