"""As names, ids and teams change, nobody is split in two, and no two are joined without proof."""

import random

import pytest

from course.gradebook.reviews import Reason
from tests.project.course.exports import (
    BLACKBOARD,
    BLACKBOARD_NAMES,
    BLACKBOARD_UPLOAD,
    CANVAS,
    CANVAS_NAMES,
    CANVAS_UPLOAD,
    MOODLE,
    MOODLE_NAMES,
    MOODLE_TEAMS,
    fill_upload,
    format_moodle_path,
)
from tests.project.course.helpers import (
    CLASS_MARKS,
    GRADED,
    add_download,
    add_file,
    make_code,
    read_grades,
    read_rows,
    read_tree,
    read_upload,
    read_zip,
    run_grade,
    run_release,
    start_term,
    type_cells,
    type_written_marks,
    write_files,
    write_roster,
    write_rows,
)

pytestmark = pytest.mark.usefixtures("graded_sources")


def test_anonymous_marks_reach_the_gradebook_once_the_download_has_names(tmp_path):
    names, export = CANVAS_NAMES, CANVAS
    files = {"anon_7xZ_5001_mixture.py": make_code(10), "anon_8Qa_5002_mixture.py": make_code(4)}
    results = tmp_path / "marks"
    run_grade(write_files(tmp_path / "anonymous.zip", files), results)
    type_written_marks(results, 1.5)
    type_cells(results, "anon_8Qa", update_pi=1)
    named = write_files(tmp_path / "named.zip", dict(zip(names, files.values(), strict=True)))
    run_grade(named, results, "--update", *write_roster(tmp_path, export))
    run_release(results)
    assert read_upload(results) == fill_upload(CANVAS_UPLOAD, "17,5", "10,5", "")
    assert sorted(read_zip(results / "release" / "feedback.zip")) == names


def test_a_canvas_group_that_resubmits_through_another_member_stays_one(tmp_path):
    results = start_term(tmp_path, ["team_7_101_5001_mixture.py"], CANVAS)
    again = write_files(tmp_path / "again.zip", {"team_7_102_5009_mixture.py": make_code(8)})
    with pytest.raises(SystemExit, match="--same team_7_101 team_7_102"):
        run_grade(again, results, "--update")
    marks = run_grade(again, results, "--update", "--same", "team_7_101", "team_7_102")
    assert marks == {"team_7_102": ("graded", 8)}


@pytest.mark.parametrize("new_name", ["team_7_102", "owls_102"])
def test_a_canvas_group_under_another_id_is_not_released_twice(tmp_path, new_name):
    results = start_term(tmp_path, ["team_7_101_5001_mixture.py"], CANVAS)
    files = {f"{new_name}_5009_mixture.py": make_code(8)}
    with pytest.raises(SystemExit, match=f"--same team_7_101 {new_name}"):
        add_download(results, files)
    for _ in range(2):
        assert add_download(results, files, "--layout", "canvas")[new_name] == (Reason.UNMATCHED, 8)


def test_a_canvas_group_keeps_its_marks_when_the_member_on_its_files_drops(tmp_path):
    export = CANVAS
    results = start_term(
        tmp_path, ["team_7_101_5001_mixture.py", "team_8_103_5002_mixture.py"], export
    )
    export = export.replace("Lee, Ann;101", "Orr, Gus;104")
    fresh = write_roster(tmp_path, export)
    with pytest.raises(SystemExit, match="--same team_7_101 NEW"):
        run_release(results, *fresh)
    run_release(results, "--same", "team_7_101", "bwu")
    expected = CANVAS_UPLOAD.replace("Lee, Ann;101", "Orr, Gus;104")
    assert read_upload(results) == fill_upload(expected, "", "17,5", "11,5")


def test_a_moodle_team_is_one_through_an_email_a_download_and_a_new_name(tmp_path):
    results, export = (
        start_term(tmp_path, [format_moodle_path("Red_13")], MOODLE_TEAMS),
        MOODLE_TEAMS,
    )
    with pytest.raises(SystemExit, match="all of its members, add --student Blue"):
        add_file(results, "a3.py", make_code(2), "--student", "Bo Wu")
    add_file(results, "a3.py", make_code(2), "--student", "Blue")
    assert add_file(results, "a3.py", make_code(4), "--student", "Cy Roy")["Blue"] == ("graded", 4)
    type_written_marks(results, 1.5)
    export = export.replace("Red", "Pandas")
    fresh = write_roster(tmp_path, export)
    files = {
        format_moodle_path("Pandas_13"): make_code(10),
        format_moodle_path("Blue_11"): make_code(6),
    }
    run_grade(write_files(tmp_path / "second.zip", files), results, "--update", *fresh)
    type_cells(results, "Blue_11", accept="yes")  # the download's code, and not the mailed file
    run_release(results)
    assert read_upload(results) == fill_upload(export, 17.5, 13.5, 13.5)


def test_a_late_file_under_a_wholly_new_name_on_moodle(tmp_path):
    names, export = MOODLE_NAMES, MOODLE
    results, export = start_term(tmp_path, names, export), export.replace("Bo Wu", "Zoe Quill")
    add_file(
        results,
        "Zoe Quill.py",
        make_code(8),
        "--same",
        "Bo Wu",
        "Zoe Quill",
        *write_roster(tmp_path, export),
    )
    run_release(results)
    assert read_upload(results) == fill_upload(export, 17.5, 15.5, "")


def test_a_late_namesake_on_canvas_is_somebody_else(tmp_path):
    names, export = CANVAS_NAMES, CANVAS
    results = start_term(tmp_path, names, export.replace("Roy, Cy", "Lee, Ann"))
    late = write_files(tmp_path / "late.zip", {"leeann_103_5009_mixture.py": make_code(6)})
    assert list(run_grade(late, results, "--update")) == ["leeann_101", "leeann_103", "wubo_102"]


def test_new_name_on_canvas_is_proved_by_the_id_and_the_roster(tmp_path):
    results = start_term(tmp_path, CANVAS_NAMES, CANVAS)
    files = {"wongann_101_5009_mixture.py": make_code(8)}
    with pytest.raises(SystemExit, match="--same leeann_101 wongann_101"):
        add_download(results, files)
    add_download(results, files, *write_roster(tmp_path, CANVAS.replace("Lee,", "Wong,")))
    assert run_release(results)["wongann_101"] == 15.5


def test_a_name_that_changes_on_moodle_keeps_its_marks(tmp_path):
    names, export = MOODLE_NAMES, MOODLE
    results, export = start_term(tmp_path, names, export), export.replace("Ann Lee", "Ann Lee-Wong")
    run_release(results, *write_roster(tmp_path, export))
    assert read_upload(results) == fill_upload(export, 17.5, 11.5, "")


def test_punctuation_that_a_platform_dropped_invents_no_student(tmp_path, capsys):
    directories = ["Siobhán OBrien_11_assignsubmission_file", "Bo Wu_12_assignsubmission_file"]
    download = write_files(
        tmp_path / "download", {f"{name}/mixture.py": make_code(4) for name in directories}
    )
    run_grade(download, tmp_path / "marks")
    late = write_files(tmp_path / "late", {"mixture.py": make_code(8)})
    marks = run_grade(late, tmp_path / "marks", "--update", "--student", "Siobhan O'Brien")
    assert marks == {"Bo Wu_12": ("graded", 4), "Siobhán OBrien_11": ("graded", 8)}
    assert "Siobhán OBrien_11: 4 -> 8" in capsys.readouterr().out


def test_a_row_for_one_member_of_a_team_says_what_to_do(tmp_path):
    export = "Identifier,Full name,Group,Grade,Maximum grade\n"
    export += "Participant 11,Ann Lee,Red,,20\nParticipant 12,Bo Wu,Red,,20\n"
    results = start_term(tmp_path, ["Red_3_assignsubmission_file/mixture.py"], export)
    write_rows(results / "by-hand-2.csv", [["student", "penalty_percent"], ["Bo Wu", 50]])
    with pytest.raises(SystemExit, match="Bo Wu is in Red_3, whose members get one mark"):
        run_release(results)


@pytest.mark.parametrize("real_name", ["Lee, Annabel", "Lee, Ann (she/her)"])
def test_a_namesake_whom_the_roster_spells_otherwise_is_asked_about(tmp_path, real_name):
    names, export = CANVAS_NAMES, CANVAS
    results = start_term(tmp_path, names, export.replace("Roy, Cy", real_name))
    late = write_files(tmp_path / "late.zip", {"leeann_103_5009_mixture.py": make_code(6)})
    with pytest.raises(SystemExit, match="--layout canvas"):
        run_grade(late, results, "--update")
    assert len(run_grade(late, results, "--update", "--layout", "canvas")) == 3


@pytest.mark.parametrize("seed", range(10))
def test_canvas_groups_keep_marks_when_members_move(tmp_path, seed):
    rng, results, worth = random.Random(seed), tmp_path / "marks", [10, 6, 2]
    uploads, ids = [5001, 5002, 5003], [101, 102, 103]

    def write_download(name):
        names = [f"team_{t}_{ids[t]}_{uploads[t]}_mixture.py" for t in range(3)]
        return write_files(tmp_path / name, dict(zip(names, map(make_code, worth), strict=True)))

    run_grade(write_download("first.zip"), results, "--layout", "canvas")
    for team in range(3):
        type_cells(results, f"team_{team}_{ids[team]}", penalty_percent=10 * team)
    ids = rng.sample(range(101, 106), 3)
    uploads = [upload + rng.choice([0, 10]) for upload in uploads]
    try:
        run_grade(write_download("second.zip"), results, "--update")
    except SystemExit as question:
        lines = [line for line in str(question).splitlines() if line.startswith("  --same")]
        run_grade(
            tmp_path / "second.zip", results, "--update", *" ".join(lines).replace('"', "").split()
        )
    totals = {f"team_{t}_{ids[t]}": worth[t] * (1 - t / 10) for t in range(3)}
    assert run_release(results, "--code-only") == pytest.approx(totals)


def test_a_resubmission_before_names_are_revealed_is_asked_about(tmp_path):
    results = tmp_path / "marks"
    run_grade(
        write_files(tmp_path / "anonymous.zip", {"anon_7xZ_5001_mixture.py": make_code(4)}), results
    )
    with pytest.raises(SystemExit, match="class is anonymous"):
        add_file(results, "alee.py", make_code(), *write_roster(tmp_path, CANVAS))
    named = write_files(tmp_path / "named.zip", {"leeann_101_5009_mixture.py": make_code(8)})
    with pytest.raises(SystemExit, match="--same anon_7xZ leeann_101"):
        run_grade(named, results, "--update")
    assert list(run_grade(named, results, "--update", "--same", "anon_7xZ", "leeann_101")) == [
        "leeann_101"
    ]


def test_another_moodle_team_with_the_same_name_is_not_joined(tmp_path):
    results = start_term(
        tmp_path, [format_moodle_path("Red_3"), format_moodle_path("Blue_4")], MOODLE_TEAMS
    )
    with pytest.raises(SystemExit, match="Red_3 and Red_9 are both"):
        run_grade(
            write_files(tmp_path / "other.zip", {format_moodle_path("Red_9"): make_code(2)}),
            results,
            "--update",
        )


def test_an_old_download_does_not_swap_two_teams_names_back(tmp_path):
    results = start_term(
        tmp_path, [format_moodle_path("Red_3"), format_moodle_path("Blue_4")], MOODLE_TEAMS
    )
    export = MOODLE_TEAMS.replace("Blue", "Red").replace("Lee,Red", "Lee,Blue")
    with pytest.raises(SystemExit, match="Blue_4 has none of its earlier members"):
        run_release(results, *write_roster(tmp_path, export))
    swapped = write_files(
        tmp_path / "new.zip",
        {format_moodle_path("Blue_3"): make_code(10), format_moodle_path("Red_4"): make_code(4)},
    )
    run_grade(swapped, results, "--update", *write_roster(tmp_path, export))
    run_grade(tmp_path / "download.zip", results, "--overwrite")
    run_release(results)
    assert read_upload(results) == fill_upload(export, 17.5, 11.5, 11.5)


def test_somebody_with_no_team_can_be_marked_alone(tmp_path):
    export = MOODLE_TEAMS.replace("Blue", "Default group")
    results = start_term(tmp_path, [format_moodle_path("Red_12")], export)
    add_file(results, "a3.py", make_code(4), "--student", "Bo Wu_12")
    type_written_marks(results, 1.5)
    run_release(results)
    assert read_upload(results) == fill_upload(export, 17.5, 11.5, "")


@pytest.mark.parametrize("red, blue", [("Team 1.1", "Team 11"), ("12", "11")])
def test_teams_whose_names_are_alike_or_are_ids(tmp_path, red, blue):
    export = MOODLE_TEAMS.replace("Red", red).replace("Blue", blue)
    results = start_term(tmp_path, [format_moodle_path(f"{red}_3")], export)
    add_file(results, "a3.py", make_code(4), "--student", blue)
    type_written_marks(results, 1.5)
    run_release(results)
    assert read_upload(results) == fill_upload(export, 17.5, 11.5, 11.5)


def test_work_with_no_upload_number_proves_nothing(tmp_path):
    results = tmp_path / "marks"
    run_grade(write_files(tmp_path / "download", {"lee_101_501_mixture.py": make_code(4)}), results)
    add_file(results, "a3.py", make_code(6), "--student", "team_7_102")
    with pytest.raises(SystemExit, match="--same team_7_102 team_9_102"):
        add_file(results, "a3.py", make_code(8), "--student", "team_9_102")


def test_same_names_its_own_mistakes(results):
    with pytest.raises(SystemExit, match="no 'ed' in SOURCE"):
        add_file(results, "di.py", make_code(), "--same", "bo", "ed")
    with pytest.raises(SystemExit, match="ann is in the class already"):
        add_file(results, "ann.py", make_code(), "--same", "bo", "ann")
    assert list(add_file(results, "di.py", make_code(), "--same", "bo", "di")) == [
        "ann",
        "cy",
        "di",
    ]


@pytest.mark.parametrize("name", ["bo_late.py", "Bo-2.py", "b.o.py"])
def test_name_like_a_students_stops_until_student_is_given(results, name):
    before = read_tree(results)
    with pytest.raises(SystemExit, match=r"may be bo.*--student"):
        add_file(results, name, make_code(8))
    assert read_grades(results) == CLASS_MARKS and read_tree(results) == before
    assert add_file(results, name, make_code(8), "--student", "bo")["bo"] == (GRADED, 8)


@pytest.mark.parametrize("path, name", [("di.py", "di"), ("Downloads/mixture.py", "Downloads")])
def test_new_name_on_a_late_file_blocks_release_until_accepted(results, path, name):
    assert add_file(results, path, make_code(8))[name] == (Reason.UNMATCHED, 8)
    with pytest.raises(SystemExit, match=f"{name} is under review: which student"):
        run_release(results, "--code-only", "--leave-out", "cy")
    type_cells(results, name, accept="yes")
    assert run_release(results, "--code-only")[name] == 8


def test_name_that_differs_only_in_punctuation_is_not_a_new_student(results):
    with pytest.raises(SystemExit, match=r"A\.nn may be ann"):
        add_file(results, "mixture.py", make_code(), "--student", "A.nn")


def test_ids_that_differ_in_leading_zeros_are_two_students(tmp_path):
    results = tmp_path / "marks"
    add_download(results, {"0123/mixture.py": make_code(10), "77/mixture.py": make_code(2)})
    with pytest.raises(SystemExit, match="123 may be 0123"):
        add_file(results, "123.py", make_code(4))
    add_file(results, "123.py", make_code(4), "--student", "123")
    type_cells(results, "'0123", student="123", penalty_percent=50)  # the revision tells them apart
    assert run_release(results, "--code-only") == {"0123": 5, "123": 4, "77": 2}


def test_roster_shows_that_an_id_has_lost_its_zeros(tmp_path):
    results = start_term(tmp_path, BLACKBOARD_NAMES, BLACKBOARD)
    assert add_file(results, "2.py", make_code(8)) == {"alee": (GRADED, 10), "bwu": (GRADED, 8)}


def test_unmatched_submission_is_listed_with_its_likeliest_match(tmp_path):
    results = start_term(tmp_path, ["alee/mixture.py", "croyy/mixture.py"], BLACKBOARD)
    with pytest.raises(SystemExit, match=r"croyy is not on the roster. Likeliest: croy"):
        run_release(results)
    run_release(results, "--same", "croyy", "croy")
    assert read_upload(results) == fill_upload(BLACKBOARD_UPLOAD, 17.5, "", 11.5)


def test_late_files_in_a_canvas_class_need_an_id(tmp_path):
    files = {"lee_0101_501_mixture.py": make_code(4), "wu_LATE_102_502_mixture.py": make_code(4)}
    results = tmp_path / "marks"
    add_download(results, files, "--title", "A3")
    assert [row[-1] for row in read_rows(results / "grades.csv")] == ["late", "", "yes"]
    add_file(results, "lee.py", make_code(6))
    with pytest.raises(SystemExit, match="NAME_ID"):
        add_file(results, "roy_2024.py", make_code(8))
    add_file(results, "roy_2024.py", make_code(8), "--student", "roy_103")
    assert read_rows(results / "canvas.csv") == [
        ["Student", "ID", "Section", "A3"],
        ["lee", "0101", "", "6"],
        ["roy", "103", "", "8"],
        ["wu", "102", "", "4"],
    ]


def test_two_submissions_for_one_roster_row_stop(tmp_path):
    with pytest.raises(SystemExit, match=r"are both gradebook\.csv, row 4"):
        start_term(tmp_path, ["alee/mixture.py", "101/mixture.py"], CANVAS)


def test_suggested_command_quotes_names(tmp_path):
    results = start_term(tmp_path, ["alee/mixture.py", "$(x) y/mixture.py"], BLACKBOARD)
    with pytest.raises(SystemExit) as stop:
        run_release(results)
    assert "--leave-out '$(x) y'" in str(stop.value)


@pytest.mark.parametrize(
    "paths",
    [
        ["ann_101_5001_mixture.py", "bo_101_5002_mixture.py"],
        [format_moodle_path("Ann_11"), format_moodle_path("Bo_11")],
    ],
)
def test_two_names_with_one_id_stop(tmp_path, paths):
    with pytest.raises(SystemExit, match="Two names have one id"):
        add_download(tmp_path / "marks", dict.fromkeys(paths, make_code()))


def test_mark_changed_on_the_platform_names_the_team_member(tmp_path):
    results_directory = start_term(tmp_path, [format_moodle_path("Blue_4")], MOODLE_TEAMS)
    run_release(results_directory)
    export = MOODLE_TEAMS.format("", "", "3.00")
    with pytest.raises(SystemExit, match="has 3 for total in the row of Cy Roy") as error:
        run_release(results_directory, *write_roster(tmp_path, export))
    assert "Bo Wu" not in str(error.value)
