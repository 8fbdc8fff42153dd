"""Moodle's teams, statuses and skipped rows, in any language."""

import os
import time
from datetime import datetime, timedelta

import pytest

from course.platforms import parse_roster
from tests.project.course.exports import MOODLE, MOODLE_NAMES, fill_upload, format_moodle_path
from tests.project.course.helpers import (
    AMBIGUOUS,
    GRADED,
    LATE_POLICY,
    add_download,
    add_file,
    make_code,
    read_text,
    read_upload,
    read_zip,
    run_grade,
    run_release,
    start_term,
    type_cells,
    type_written_marks,
    write_files,
    write_roster,
    write_settings,
)

pytestmark = pytest.mark.usefixtures("graded_sources")

TEAMS = """Identifier,Full name,Status,Group,Grade,Maximum grade
Participant 4,Ann Lee,,Red,{},20.00
Participant 12,Bo_Wu,,Red,{},20.00
Participant 3,Cy Roy,,Blue,{},20.00
"""
TEAM_PATHS = [format_moodle_path("Red_3"), format_moodle_path("Blue_4")]
HEADER = "Identifier,Full name,Status,Group,Grade,Maximum grade"


@pytest.mark.parametrize(
    "header", [HEADER, "Tunniste,Koko nimi,Tila,Ryhmä,Arvosana,Enimmäisarvosana"]
)
def test_each_team_gets_its_own_feedback_under_the_groups_id(tmp_path, header):
    export = TEAMS.replace(HEADER, header)
    results = start_term(tmp_path, TEAM_PATHS, export)
    write_files(results / "work" / "Red_3", {"remarks.pdf": "for Red_3"})
    run_release(results)
    assert read_upload(results) == fill_upload(export, 17.5, 17.5, 11.5)
    archive = read_zip(results / "release" / "feedback.zip")
    assert {name: b"Red_3" in content for name, content in archive.items()} == {
        "Blue_4_assignsubmission_file/feedback.txt": False,
        "Red_3_assignsubmission_file/feedback.txt": True,
        "Red_3_assignsubmission_file/remarks.pdf": True,
    }
    assert add_file(results, "Ann Lee.py", make_code(2))["Red_3"][1] == 2


@pytest.mark.parametrize("name", ["Blue", "Cy Roy"])
def test_team_with_no_group_id_gets_no_entry_in_the_archive(tmp_path, name):
    results = start_term(tmp_path, TEAM_PATHS[:1], TEAMS)
    add_file(results, "late.py", make_code(4), "--student", name)
    type_written_marks(results, 1.5)
    run_release(results)
    assert len(read_zip(results / "release" / "feedback.zip")) == 1
    assert "  Blue: the feedback" in read_text(results / "release" / "notes.txt")


def test_late_participant_gets_feedback_under_the_participant_id(tmp_path):
    results = start_term(tmp_path, MOODLE_NAMES, MOODLE.replace("Cy Roy", "Cy_Roy"))
    add_file(results, "croy.py", make_code(4))
    type_written_marks(results)
    run_release(results)
    archive = read_zip(results / "release" / "feedback.zip")
    assert "Cy Roy_13_assignsubmission_file/feedback.txt" in archive


def test_decimal_mark_follows_the_maximum(tmp_path):
    export = TEAMS.replace("Red", '"1,2"')
    results = start_term(tmp_path, [format_moodle_path("1,2_3")], export)
    run_release(results)
    assert read_upload(results) == fill_upload(export, 17.5, 17.5, "")


def test_blind_marking(tmp_path):
    export = "Identifier,Status,Grade,Maximum grade\nParticipant 11,,{},20.00\n"
    results = start_term(tmp_path, [format_moodle_path("Participant_11")], export)
    run_release(results)
    assert read_upload(results) == fill_upload(export, 17.5)


@pytest.mark.parametrize("heading", ["Status", "Estado"])
@pytest.mark.parametrize(
    "status, expected",
    [
        ("Submitted for grading - 2 days 3 hours late", (True, 3)),
        ("Submitted for grading - 1 day 1 hour late - Graded", (True, 2)),
        ("Submitted for grading \u2013\u00a01 day 1 hour late", (True, 2)),
        ("Submitted for grading - 5 mins 2 secs late", (True, 1)),
        ("Zur Bewertung abgegeben - 2 Tage 3 Stunden zu spät", (True, 3)),
        ("Remis pour évaluation - En retard de 4 heures 1 min", (True, 1)),
        ("Submitted for grading - 2 days late", (True, None)),
        ("Lähetetty arvioitavaksi - 2 päivää 3 tuntia myöhässä", (True, None)),
        ("Draft (not submitted) - Assignment is overdue by: 9 days 1 hour", (True, None)),
        ("Submitted for grading - 2 days 3 hours early", (False, None)),
        ("Zur Bewertung abgegeben - 5 Minuten 2 Sekunden zu früh", (False, None)),
        ("Zur Bewertung abgegeben - 2 Tage 3 Stunden später", (True, 3)),
        ("Submitted for grading - 2 days 3 hours to spare", (True, None)),
        ("Submitted for grading - Graded", (False, None)),
        ("Submitted for grading - Extension granted until: 5 March 2026 5:00 PM", (False, None)),
        ("No submission", None),
    ],
)
def test_status_gives_the_begun_days_late(heading, status, expected):
    export = f"ID,Name,{heading},Mark,Max\nTeilnehmer/in11,Ann - 2 Lee,{status},,20.00\n"
    roster = parse_roster("worksheet.csv", export.encode())
    assert roster.get_lateness(roster.people[0]) == expected


@pytest.mark.parametrize(
    "header, yes, no",
    [
        ("Identifier,Full name,Status,Grade,Maximum grade,Grade can be changed", "Yes", "No"),
        ("Tunniste,Nimi,Tila,Arvosana,Enimmäisarvosana,Voi muuttaa", "Kyllä", "Ei"),
        ("Kimlik,Ad,Durum,Not,En yüksek not,Değiştirilebilir", "Evet", "Hayir"),
    ],
)
def test_rows_that_moodle_would_skip_are_named(tmp_path, header, yes, no, capsys):
    people = [("Ann Lee", 11, no), ("Bo Wu", 12, yes), ("Cy Roy", 13, yes)]
    export = f"{header}\n" + "".join(
        f"P {key},{name},,,20.00,{word}\n" for name, key, word in people
    )
    results = start_term(
        tmp_path, [format_moodle_path(f"{n}_{key}") for n, key, _ in people], export
    )
    type_cells(results, "Bo Wu_12", penalty_percent=100)
    type_cells(results, "Cy Roy_13", bonus=7)
    run_release(results)
    output = capsys.readouterr().out
    assert "Ann Lee_11: 17.5. Moodle skips a locked grade" in output
    assert "Bo Wu_12: 0. Moodle 5.3 skips a grade of 0" in output
    assert "Cy Roy_13: 20.5. Moodle skips a grade over the maximum" in output


def test_work_that_only_the_worksheet_shows_blocks_the_release(tmp_path):
    results = start_term(tmp_path, MOODLE_NAMES, MOODLE)
    status = "Submitted for grading - 1 day 1 hour late"
    export = MOODLE.replace("Submitted", status, 1).replace("No submission", status)
    roster = write_roster(tmp_path, export)
    with pytest.raises(
        SystemExit, match=r"(?s)Ann Lee_11 .* later than the work.*Cy Roy_13 has submitted"
    ):
        run_release(results, *roster)
    add_download(results, {MOODLE_NAMES[0]: make_code(8)}, *roster)
    type_cells(results, "Ann Lee_11", accept="yes")  # the new code scores lower
    assert run_release(results, "--leave-out", "Cy Roy") == {"Ann Lee_11": 15.5, "Bo Wu_12": 11.5}


def test_teams_that_differ_only_in_case_are_two_teams(tmp_path):
    export = TEAMS.replace("Blue", "red")
    results = start_term(tmp_path, TEAM_PATHS[:1], export)
    run_release(results)
    assert read_upload(results) == fill_upload(export, 17.5, 17.5, "")


TIMED_HEADERS = [
    "Identifier,Full name,Status,Grade,Maximum grade,"
    "Last modified (submission),Last modified (grade)",
    "ID,Name,Status,Bewertung,Bestwertung,Geändert (Abgabe),Geändert (Bewertung)",
]


def format_worksheet(header, status, ann_hour, cy_time="-"):
    """Bo's grade has a new time in every worksheet, which is no sign of an attempt."""
    return (
        f"{header}\nP 11,Ann Lee,{status},,20.00,5 March 2026 {ann_hour}:00,-\n"
        f"P 12,Bo Wu,{status},,20.00,5 March 2026 8:00,9 March 2026 {ann_hour}:00\n"
        f"P 13,Cy Roy,,,20.00,{cy_time},-\n"
    )


@pytest.mark.parametrize("header", TIMED_HEADERS)
@pytest.mark.parametrize("status", ["Submitted", "Submitted - 5 mins 2 secs late"])
def test_resubmission_with_the_same_lateness_blocks_the_release(tmp_path, header, status):
    results = start_term(tmp_path, MOODLE_NAMES, format_worksheet(header, status, 9))
    for hour in 10, 11:  # accept covers only the attempt that its row showed
        roster = write_roster(tmp_path, format_worksheet(header, status, hour))
        with pytest.raises(SystemExit, match=r"Ann Lee_11 .* later than the work") as stop:
            run_release(results, *roster)
        assert "Bo Wu" not in str(stop.value)
        type_cells(results, "Ann Lee_11", accept="yes" if hour == 10 else "")
    add_download(results, {MOODLE_NAMES[0]: make_code(10, "again")})
    assert run_release(results, *roster)["Ann Lee_11"] == 17.5


def test_reopened_attempt_does_not_make_late_work_on_time(tmp_path):
    late = format_worksheet(TIMED_HEADERS[0], "Submitted - 1 day 2 hours late", 9)
    results = start_term(tmp_path, MOODLE_NAMES, late, *write_settings(tmp_path, LATE_POLICY))
    assert run_release(results)["Ann Lee_11"] == 14
    reopened = format_worksheet(TIMED_HEADERS[0], "Reopened", 9).replace("5 March 2026 9:00", "-")
    with pytest.raises(SystemExit, match="Ann Lee_11 is under review: how late"):
        run_release(results, *write_roster(tmp_path, reopened))


def test_attempt_after_a_mailed_file_blocks_the_release(tmp_path):
    results = start_term(tmp_path, MOODLE_NAMES, format_worksheet(TIMED_HEADERS[0], "", 9))
    add_file(results, "Cy Roy.py", make_code(4))
    fresh = format_worksheet(TIMED_HEADERS[0], "", 9, cy_time="6 March 2026 9:00")
    with pytest.raises(SystemExit, match=r"Cy Roy_13 .* later than the work"):
        run_release(results, *write_roster(tmp_path, fresh))


@pytest.mark.parametrize("header", TIMED_HEADERS)
@pytest.mark.parametrize("has_earlier_worksheet", [False, True])
def test_resubmission_after_a_download_with_no_worksheet_blocks_the_release(
    tmp_path, header, has_earlier_worksheet
):
    def write_worksheet(*hours_ago):
        times = [datetime.now() - timedelta(hours=hours) for hours in hours_ago]
        rows = [
            f'P {key},{name},,,20.00,"{moment:%A, %d %B %Y, %I:%M %p}",-\n'
            for key, name, moment in zip([11, 12], ["Ann Lee", "Bo Wu"], times, strict=True)
        ]
        return write_roster(tmp_path, "".join([f"{header}\n", *rows]))

    results = tmp_path / "marks"
    if has_earlier_worksheet:
        add_download(results, dict.fromkeys(MOODLE_NAMES, make_code(2)), *write_worksheet(30, 30))
    download = write_files(tmp_path / "download.zip", dict.fromkeys(MOODLE_NAMES, make_code(4)))
    os.utime(download, (time.time() - 5 * 3600,) * 2)
    run_grade(download, results, *["--update"] * has_earlier_worksheet)
    type_written_marks(results)
    roster = write_worksheet(3, 7)
    with pytest.raises(SystemExit, match=r"Ann Lee_11 .* later than the work") as stop:
        run_release(results, *roster)
    assert "Bo Wu" not in str(stop.value)
    add_download(results, {MOODLE_NAMES[0]: make_code(10)})
    assert run_release(results, *roster) == {"Ann Lee_11": 20, "Bo Wu_12": 14}


@pytest.mark.parametrize("hours, is_missing", [(-2, False), (2, True)])
def test_first_worksheet_shows_an_attempt_after_a_mailed_file(tmp_path, hours, is_missing):
    results = tmp_path / "marks"
    add_download(results, dict.fromkeys(MOODLE_NAMES, make_code()))
    add_file(results, "a3.py", make_code(4), "--student", "Cy Roy")
    cy_time = f"{datetime.now() + timedelta(hours=hours):%d %B %Y %H:%M}"
    roster = write_roster(tmp_path, format_worksheet(TIMED_HEADERS[0], "", 9, cy_time))
    status, _ = add_download(results, {MOODLE_NAMES[0]: make_code()}, *roster)["Cy Roy"]
    assert status == (AMBIGUOUS if is_missing else GRADED)


def test_markers_file_named_like_the_feedback_does_not_replace_it(tmp_path):
    results = start_term(tmp_path, TEAM_PATHS[:1], TEAMS)
    write_files(results / "work" / "Red_3", {"Feedback.txt": "the marker's"})
    run_release(results)
    contents = list(read_zip(results / "release" / "feedback.zip").values())
    assert len(contents) == 2 and b"the marker's" in contents


def test_one_members_mark_set_back_is_not_overwritten(tmp_path):
    results = start_term(tmp_path, TEAM_PATHS, TEAMS)
    run_release(results)
    type_cells(results, "Red_3", bonus=1)
    run_release(results)
    with pytest.raises(SystemExit, match=r"has 17\.5 for total in the row of Bo_Wu"):
        run_release(results, *write_roster(tmp_path, TEAMS.format(18.5, 17.5, 11.5)))


def test_one_members_own_work_does_not_become_the_teams(tmp_path):
    results = start_term(tmp_path, TEAM_PATHS[1:], TEAMS)
    add_file(results, "late.py", make_code(4), "--student", "Ann Lee_4")
    type_written_marks(results)
    download = {TEAM_PATHS[0]: make_code(4, "Bo's")}
    with pytest.raises(SystemExit, match=r"(?s)Ann Lee_4 and Red_3 are both.*left out"):
        add_download(results, download)
    type_cells(results, "Ann Lee_4", excused="left out")
    add_download(results, download)
    with pytest.raises(SystemExit, match="Red_3 has no mark for derivation_1"):
        run_release(results)
    type_written_marks(results, 1)
    run_release(results)
    assert read_upload(results) == fill_upload(TEAMS, 9, 9, 15)


@pytest.mark.parametrize("paths", [TEAM_PATHS, TEAM_PATHS[1:]], ids=["submitted", "not yet"])
def test_row_for_one_member_of_a_team_is_refused(tmp_path, paths):
    results = start_term(tmp_path, paths, TEAMS)
    write_files(results, {"by-hand-2.csv": "student,comment\nAnn Lee,Good.\n"})
    with pytest.raises(SystemExit, match=r"Ann Lee is in Red.*use the team's name"):
        run_release(results)


def test_release_lists_no_change_for_a_renamed_team(tmp_path, capsys):
    results = start_term(tmp_path, TEAM_PATHS, TEAMS)
    run_release(results)
    roster = write_roster(tmp_path, TEAMS.replace("Red", "Ruby"))
    assert run_release(results, *roster, "--same", "Red_3", "Ruby")["Ruby"] == 17.5
    assert "Changed since" not in capsys.readouterr().out


def test_release_lists_a_member_who_changed_team(tmp_path, capsys):
    results = start_term(tmp_path, TEAM_PATHS, TEAMS)
    run_release(results)
    run_release(results, *write_roster(tmp_path, TEAMS.replace("Bo_Wu,,Red", "Bo_Wu,,Blue")))
    assert "last release\n  Bo_Wu, now in Blue_4: 17.5 -> 11.5\n\n" in capsys.readouterr().out
