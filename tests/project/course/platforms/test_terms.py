"""A whole term on each platform, and what all of their exports have in common."""

import csv

import openpyxl
import pytest

from tests.project.course.exports import (
    BLACKBOARD,
    BLACKBOARD_NAMES,
    BRIGHTSPACE,
    BRIGHTSPACE_NAMES,
    CANVAS,
    CANVAS_NAMES,
    CANVAS_UPLOAD,
    MOODLE,
    MOODLE_GERMAN,
    MOODLE_NAMES,
    TERMS,
    TITLE,
    fill_upload,
)
from tests.project.course.helpers import (
    CODE_TASKS,
    LATE_POLICY,
    SETTINGS,
    WRITTEN_TASKS,
    add_file,
    make_code,
    read_rows,
    read_text,
    read_upload,
    run_command,
    run_grade,
    run_release,
    start_term,
    type_cells,
    type_written_marks,
    write_files,
    write_roster,
    write_rows,
    write_settings,
)

pytestmark = pytest.mark.usefixtures("graded_sources")


@pytest.mark.parametrize("platform", TERMS)
def test_upload_holds_only_this_assignment_and_the_students_with_marks(tmp_path, platform):
    names, export, upload = TERMS[platform]
    results = start_term(tmp_path, names, export)
    marks = ["17,5", "11,5", "13,5"] if ";" in export else ["17.5", "11.5", "13.5"]
    assert "Handed in nothing" in read_text(results / "summary.txt")
    assert sorted(map(str, run_release(results).values())) == ["11.5", "17.5", "nothing handed in"]
    assert read_upload(results) == fill_upload(upload, *marks[:2], "")

    assert len(add_file(results, "croy.py", make_code(6))) == 3
    type_written_marks(results, 1.5)
    run_release(results, *write_roster(tmp_path, export.format(*marks[:2], "")))
    assert read_upload(results) == fill_upload(upload, *marks)


@pytest.mark.parametrize("platform", TERMS)
def test_other_maximum_stops_the_release(tmp_path, platform):
    results = start_term(tmp_path, *TERMS[platform][:2])
    with pytest.raises(SystemExit, match="out of 20, and these marks are out of 10"):
        run_release(results, "--code-only")


@pytest.mark.parametrize("platform", TERMS)
def test_mark_changed_on_the_platform_is_not_put_back(tmp_path, platform):
    names, export, _ = TERMS[platform]
    results = start_term(tmp_path, names, export)
    run_release(results)
    with pytest.raises(SystemExit, match=r"row 2: .* changed on the platform. The platform has 19"):
        run_release(results, *write_roster(tmp_path, export.format(19, 11.5, "")))
    type_cells(results, read_rows(results / "by-hand.csv")[1][0], accept="yes")
    assert 17.5 in run_release(results).values()


def test_platform_change_is_settled_by_marks_that_agree(tmp_path):
    results = start_term(tmp_path, CANVAS_NAMES, CANVAS)
    fresh = write_roster(tmp_path, CANVAS.format("19,00", "4,00", ""))  # 4 is the early upload's
    with pytest.raises(SystemExit, match="leeann_101") as stop:
        run_release(results, *fresh)
    assert "wubo" not in str(stop.value)
    type_cells(results, "leeann_101", bonus=1.5)
    run_release(results)
    assert read_upload(results) == fill_upload(CANVAS_UPLOAD, "19", "11,5", "")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "xlsx"])
def test_roster_is_read_as_a_spreadsheet_saves_it(tmp_path, encoding):
    results = start_term(tmp_path, MOODLE_NAMES, MOODLE_GERMAN)
    rows = list(csv.reader(MOODLE_GERMAN.replace("{}", "").splitlines(), delimiter=";"))
    path = write_rows(tmp_path / "fresh", rows, encoding.replace("xlsx", "utf-8"), delimiter="\t")
    if encoding == "xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
    run_release(results, "--roster", path)
    header, *body = read_rows(results / "release" / "gradebook.csv")
    assert header == rows[0] and [row[4] for row in body] == ["17,5", "11,5"]


def test_fresh_export_saved_over_the_copy_is_used(tmp_path):
    results = start_term(tmp_path, CANVAS_NAMES, CANVAS)
    write_roster(results, CANVAS.format("EX", "", "1"), "roster.csv")
    run_command("sheets", results, "ann")
    assert run_release(results)["leeann_101"] == "excused"
    assert read_upload(results) == fill_upload(CANVAS_UPLOAD, "", "11,5", "")  # EX and 1 stay
    assert [row[1] for row in read_rows(results / "canvas.csv")] == ["ID", "102"]


def test_column_that_cannot_be_told_stops_until_it_is_named_and_is_then_remembered(tmp_path):
    export = CANVAS.replace(TITLE, "A3")
    results = start_term(tmp_path, CANVAS_NAMES, export)
    with pytest.raises(SystemExit, match=r'Cannot tell which column.*"Quiz \(7\)", "A3 \(8\)"'):
        run_release(results)
    run_release(results, "--title", "A3")
    run_release(results, *write_roster(tmp_path, export.replace("A3", "HW").format("17,5", "", "")))
    assert read_upload(results) == fill_upload(
        CANVAS_UPLOAD.replace(TITLE, "HW"), "17,5", "11,5", ""
    )


def test_guessed_column_does_not_outrank_one_with_the_title(tmp_path):
    results = start_term(tmp_path, BRIGHTSPACE_NAMES, BRIGHTSPACE)
    export = BRIGHTSPACE.replace("End-of", f"{TITLE} Points Grade,End-of").replace(",#\n", ",,#\n")
    with pytest.raises(SystemExit, match="Cannot tell which column"):
        run_release(results, *write_roster(tmp_path, export))


def test_only_column_is_not_assumed_if_it_has_marks(tmp_path):
    with pytest.raises(SystemExit, match="Cannot tell which column"):
        run_release(start_term(tmp_path, BRIGHTSPACE_NAMES, BRIGHTSPACE.format("3", "", "")))


def test_submission_that_matches_nobody_blocks_the_release(tmp_path):
    results = start_term(tmp_path, [*CANVAS_NAMES, "gone_999_5003_mixture.py"], CANVAS)
    assert "Not on the roster\n  gone_999" in read_text(results / "summary.txt")
    with pytest.raises(SystemExit, match="gone_999 is not on the roster"):
        run_release(results)
    assert "gone_999" not in run_release(results, "--leave-out", "gone_999")


def test_wrong_roster_at_release_is_one_problem_and_is_not_remembered(tmp_path):
    results = start_term(tmp_path, MOODLE_NAMES, MOODLE)
    with pytest.raises(SystemExit, match="None of these students is in"):
        run_release(results, *write_roster(tmp_path, MOODLE.replace(" 1", " 9")))
    assert run_release(results)["Ann Lee_11"] == 17.5


def test_file_that_is_no_export_is_refused(tmp_path):
    with pytest.raises(SystemExit, match="Expected a gradebook export"):
        start_term(tmp_path, ["ann/mixture.py"], "name,mark\nann,\n")


def test_markus_gets_every_criterion_on_each_members_row(tmp_path):
    maxima = {**SETTINGS.code_weights, **SETTINGS.written_weights}
    blanks = [""] * len(maxima)
    rows = [["Group name", "User name", *maxima], ["", "", *maxima.values()]]
    rows += [[group, user, *blanks] for group, user in [("-g1", "a"), ("-g1", "b"), ("g2", "c")]]
    results = start_term(tmp_path, ["-g1/mixture.py"], read_text(write_rows(tmp_path / "x", rows)))
    type_cells(results, "'-g1", penalty_percent=50)
    run_release(results)
    marks = [f"{weight / 2:g}" for weight in SETTINGS.code_weights.values()] + ["0.75"] * 5
    filled = read_rows(results / "release" / "gradebook.csv")[2:]
    assert filled == [["-g1", "a", *marks], ["-g1", "b", *marks]]
    assert list(add_file(results, "c.py", make_code(4))) == ["'-g1", "g2"]


def test_translated_markus_export_is_recognized_by_its_structure(tmp_path):
    maxima = {**SETTINGS.code_weights, **SETTINGS.written_weights}
    headings = ["Nom du groupe", "Identifiant", "Nom", "Prénom", "Section", "Numéro", "Courriel"]
    rows = [
        [*headings, "Note finale", *maxima],
        [*" " * 6, "Sur", 20, *maxima.values()],
        ["g1", "alee", "Lee", "Ann", "L1", "001", "alee@example.org"],
        ["g2", "bwu", "Wu", "Bo", "L1", "002", "bwu@example.org"],
    ]
    results = start_term(tmp_path, ["g1/mixture.py"], read_text(write_rows(tmp_path / "x", rows)))
    assert list(add_file(results, "Bo Wu.py", make_code(4))) == ["g1", "g2"]
    type_written_marks(results, 1.5)
    run_release(results, "--roster", write_rows(results / "export.csv", rows))
    header, _, *body = read_rows(results / "release" / "gradebook.csv")
    assert header == [*headings[:2], *maxima]
    assert {row[1]: sum(map(float, row[2:])) for row in body} == {"alee": 17.5, "bwu": 11.5}


@pytest.mark.parametrize(
    "details", ["Total Pts: 20", "Gesamtpunktzahl: 20,00 Ergebnis", "总分: 20 分数"]
)
def test_blackboard_column_is_found_by_its_bracket_and_id(tmp_path, details):
    results = start_term(tmp_path, BLACKBOARD_NAMES, "Username,x\nalee,\nbwu,\n")
    rows = [["Username", f"{TITLE} [{details}] |600001"], ["alee", ""], ["bwu", "Needs Grading"]]
    run_release(results, "--roster", write_rows(tmp_path / "fresh.csv", rows))
    assert read_upload(results).splitlines()[1:] == ["alee,17.5", "bwu,11.5"]


def test_blackboard_column_shown_as_a_percentage_is_not_filled(tmp_path):
    results = start_term(
        tmp_path, BLACKBOARD_NAMES, BLACKBOARD.replace("20 Score", "20 Percentage")
    )
    with pytest.raises(SystemExit, match="Cannot tell which column"):
        run_release(results)


def test_late_files_from_two_members_are_one_groups_work(tmp_path):
    tasks = ",".join([*CODE_TASKS, *WRITTEN_TASKS])
    export = f"Group name,User name,{tasks}\ng1,alee\ng2,bwu\ng2,croy\n"
    results = start_term(tmp_path, ["g1/mixture.py"], export)
    late = write_files(tmp_path / "late", {"bwu.py": make_code(6), "croy.pdf": "answers"})
    marks = run_grade([late / "bwu.py", late / "croy.pdf"], results, "--update")
    assert {name: total for name, (_, total) in marks.items()} == {"g1": 10, "g2": 6}
    assert (results / "work" / "g2" / "croy.pdf").is_file()


def test_impossible_date_in_a_blackboard_name_is_refused(tmp_path):
    name = BLACKBOARD_NAMES[0].replace("2025-10-10", "2025-13-10")
    with pytest.raises(SystemExit, match=r"A3_alee_.* has an impossible date"):
        start_term(tmp_path, [name], BLACKBOARD, *write_settings(tmp_path, LATE_POLICY))


@pytest.mark.parametrize("is_saved_over_copy", [False, True])
@pytest.mark.parametrize("platform", ["canvas", "moodle", "blackboard"])
def test_mark_set_back_on_the_platform_is_not_overwritten(tmp_path, platform, is_saved_over_copy):
    names, export, _ = TERMS[platform]
    results = start_term(tmp_path, names, export)
    ann = read_rows(results / "by-hand.csv")[1][0]

    def release_with_mark(mark):
        text = export.format(mark, "", "")
        if is_saved_over_copy:
            write_roster(results, text, "roster.csv")
            return run_release(results)[ann]
        return run_release(results, *write_roster(tmp_path, text))[ann]

    assert release_with_mark("") == 17.5
    type_cells(results, ann, bonus=1)
    assert release_with_mark(17.5) == release_with_mark(17.5) == 18.5  # not uploaded yet
    for _ in range(2):  # accept covers one change
        assert release_with_mark(18.5) == 18.5
        with pytest.raises(SystemExit, match=rf"{ann} .* The platform has 17.5"):
            release_with_mark(17.5)
        type_cells(results, ann, accept="yes")
        assert release_with_mark(17.5) == 18.5


def test_mark_typed_again_after_an_accepted_overwrite_is_under_review(tmp_path):
    results = start_term(tmp_path, CANVAS_NAMES, CANVAS)
    roster = write_roster(tmp_path, CANVAS.format("3", "11,5", ""))
    for _ in range(3):  # each fresh export has the same bytes
        with pytest.raises(SystemExit, match=r"leeann_101 .* The platform has 3"):
            run_release(results, *roster)
        type_cells(results, "leeann_101", accept="yes")
        assert run_release(results, *roster) == run_release(results)


def test_review_of_a_repeated_export_stays_open_without_it(tmp_path):
    results = start_term(tmp_path, CANVAS_NAMES, CANVAS)
    roster = write_roster(tmp_path, CANVAS.format("3", "", ""))
    for _ in range(2):
        for options in roster, ():
            with pytest.raises(SystemExit, match="The platform has 3"):
                run_release(results, *options)
        type_cells(results, "leeann_101", accept="yes")
        run_release(results)


def test_mark_that_a_release_set_back_is_no_change_on_the_platform(tmp_path):
    results = start_term(tmp_path, CANVAS_NAMES, CANVAS)
    total = ""
    for bonus in 0, 1, 0, 2, 1, 0:
        type_cells(results, "leeann_101", bonus=bonus)
        roster = write_roster(tmp_path, CANVAS.format(total, "", ""))
        total = run_release(results, *roster)["leeann_101"]
        assert total == 17.5 + bonus


def test_mark_set_back_to_one_between_two_equal_releases_is_not_overwritten(tmp_path):
    results = start_term(tmp_path, CANVAS_NAMES, CANVAS)
    for bonus in 0, 1, 0:
        type_cells(results, "leeann_101", bonus=bonus)
        run_release(results)
    run_release(results, *write_roster(tmp_path, CANVAS.format("17,5", "", "")))
    with pytest.raises(SystemExit, match=r"leeann_101 .* The platform has 18.5"):
        run_release(results, *write_roster(tmp_path, CANVAS.format("18,5", "", "")))


def test_excuse_set_again_on_the_platform_stays(tmp_path):
    results = start_term(tmp_path, CANVAS_NAMES, CANVAS)
    type_cells(results, "wubo_102", excused="yes")
    run_release(results)
    type_cells(results, "wubo_102", excused="")
    for cell, expected in ("EX", 11.5), ("11,5", 11.5), ("EX", "excused"):
        roster = write_roster(tmp_path, CANVAS.format("", cell, ""))
        assert run_release(results, *roster)["wubo_102"] == expected
    with pytest.raises(SystemExit, match=r"wubo_102 .* had an excuse"):
        run_release(results, *write_roster(tmp_path, CANVAS))
