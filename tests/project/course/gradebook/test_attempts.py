"""Which submission counts, as downloads and late files arrive in any order."""

import pytest

from course.gradebook.reviews import Reason
from tests.project.course.exports import CANVAS, CANVAS_NAMES, TERMS
from tests.project.course.helpers import (
    AMBIGUOUS,
    CLASS_FILES,
    GRADED,
    add_download,
    add_file,
    make_code,
    read_grades,
    read_row,
    read_text,
    run_command,
    run_grade,
    run_release,
    start_term,
    type_cells,
    write_files,
    write_roster,
)

pytestmark = pytest.mark.usefixtures("graded_sources")

BO = {"wubo_102_5002_mixture.py": make_code(4)}


def add_canvas_attempt(results, attachment, total, others=BO, flag=""):
    files = {f"leeann_{flag}101_{attachment}_mixture.py": make_code(total)}
    return add_download(results, files | others)["leeann_101"]


def test_latest_attempt_counts_even_if_it_repeats_an_earlier_one(tmp_path):
    attempts = [(5001, 10), (5003, 5), (5005, 10)]
    marks = [add_canvas_attempt(tmp_path / "marks", *attempt) for attempt in attempts]
    assert marks == [(GRADED, 10), (GRADED, 5), (GRADED, 10)]


@pytest.mark.parametrize("others", [{}, BO])
def test_older_canvas_download_of_any_size_changes_nothing(tmp_path, others, capsys):
    add_canvas_attempt(tmp_path / "marks", 5009, 10)
    assert add_canvas_attempt(tmp_path / "marks", 5001, 7, others) == (GRADED, 10)
    assert "Left as they were" in capsys.readouterr().out
    assert read_text(tmp_path / "marks/work/leeann_101/earlier/code-2/mixture.py") == make_code(7)


@pytest.mark.parametrize(
    "platform, earlier, later",
    [("brightspace", "Oct 10", "Nov 2"), ("blackboard", "10-10-", "11-02-")],
)
def test_older_dated_download_changes_nothing(tmp_path, platform, earlier, later):
    (ann, bo), export, _ = TERMS[platform]
    results = start_term(tmp_path, [ann.replace(earlier, later), bo], export)
    before = read_grades(results)
    assert add_download(results, {ann: make_code(2), bo: make_code(4)}) == before


def test_one_canvas_file_given_directly_restores_an_earlier_attempt(tmp_path):
    results = tmp_path / "marks"
    add_canvas_attempt(results, 5001, 7)
    add_canvas_attempt(results, 5009, 10)
    assert add_file(results, "leeann_101_5001_mixture.py", make_code(7))["leeann_101"][1] == 7
    assert add_canvas_attempt(results, 5009, 10) == (GRADED, 7)


@pytest.mark.parametrize("total, status", [(5, AMBIGUOUS), (10, GRADED)])
def test_new_attempt_against_a_mailed_file_is_reviewed_if_the_marks_differ(tmp_path, total, status):
    results = tmp_path / "marks"
    add_canvas_attempt(results, 5001, 2)
    add_file(results, "leeann.py", make_code(10, "mailed"))
    assert add_canvas_attempt(results, 5001, 2) == (GRADED, 10)
    assert add_canvas_attempt(results, 5009, total) == (status, total)


def test_order_review_is_closed_by_accept_or_by_giving_the_file_again(tmp_path):
    results = tmp_path / "marks"
    add_canvas_attempt(results, 5001, 2)
    add_file(results, "leeann.py", make_code(10))
    add_canvas_attempt(results, 5009, 5)
    with pytest.raises(SystemExit, match=r"leeann_101 is under .* given directly gets 10"):
        run_release(results, "--code-only")
    type_cells(results, "leeann_101", accept="yes")
    assert run_release(results, "--code-only")["leeann_101"] == 5
    add_file(results, "leeann.py", make_code(10))
    assert run_release(results, "--code-only")["leeann_101"] == 10


def test_first_download_again_does_not_undo_late_files(results):
    add_file(results, "bo.py", make_code(8))
    late = write_files(results.parent / "mail", {"ann.py": make_code(6), "cy.py": make_code(2)})
    expected = {"ann": (GRADED, 6), "bo": (GRADED, 8), "cy": (GRADED, 2)}
    assert run_grade(late, results, "--update") == expected
    assert add_download(results, CLASS_FILES) == expected


def test_undated_attempt_is_reviewed_if_it_scores_lower_or_repeats(results):
    assert add_download(results, CLASS_FILES | {"bo/mixture.py": make_code(8)})["bo"] == (GRADED, 8)
    assert add_download(results, CLASS_FILES)["bo"] == (AMBIGUOUS, 4)
    marks = add_download(results, {"ann/mixture.py": make_code(7)})
    assert marks["ann"] == (AMBIGUOUS, 7)
    assert "Another download's code gets 10" in read_text(results / "summary.txt")
    assert add_download(results, CLASS_FILES)["ann"] == (AMBIGUOUS, 10)
    assert run_grade(results.parent / "download" / "ann", results, "--update")["ann"] == (
        GRADED,
        10,
    )


def test_undated_written_work_that_repeats_is_reviewed(results):
    assert add_download(results, CLASS_FILES | {"ann/answers.pdf": "second"})["ann"][0] == GRADED
    assert add_download(results, CLASS_FILES)["ann"][0] == Reason.WRITTEN_ORDER


def test_unreadable_late_work_keeps_the_mark_and_sets_review_status(results):
    assert add_file(results, "bo.rar", "archive", "--student", "bo")["bo"] == (AMBIGUOUS, 4)
    assert read_text(results / "work" / "bo" / "bo.rar") == "archive"


def test_later_attempt_with_only_a_pdf_leaves_the_code(tmp_path):
    add_canvas_attempt(tmp_path / "marks", 5001, 7)
    marks = add_download(tmp_path / "marks", {"leeann_101_5009_answers.pdf": "answers"} | BO)
    assert marks["leeann_101"] == (GRADED, 7)


def test_late_file_and_its_pdf_can_be_two_sources(results):
    late = write_files(results.parent / "late", {"bo.py": make_code(8), "bo.pdf": "answers"})
    assert run_grade([late / "bo.pdf", late / "bo.py"], results, "--update")["bo"] == (GRADED, 8)
    assert read_text(results / "work" / "bo" / "bo.pdf") == "answers"


def test_late_file_can_come_with_the_first_download(tmp_path):
    download = write_files(tmp_path / "download.zip", dict.fromkeys(CANVAS_NAMES, make_code(4)))
    late = write_files(tmp_path / "late", {"alee.py": make_code(8)}) / "alee.py"
    marks = run_grade([late, download], tmp_path / "marks", *write_roster(tmp_path, CANVAS))
    assert marks == {"leeann_101": (GRADED, 8), "wubo_102": (GRADED, 4)}


@pytest.mark.parametrize("flags", [("LATE_", ""), ("", "LATE_")])
def test_extension_that_clears_the_late_flag_counts_in_any_order(tmp_path, flags):
    for flag in flags:
        add_canvas_attempt(tmp_path / "marks", 5001, 10, flag=flag)
    assert read_row(tmp_path / "marks" / "grades.csv", "leeann_101")["late"] == ""


@pytest.mark.parametrize("is_extension", [True, False])
def test_typed_penalty_is_stale_once_the_work_is_not_late(tmp_path, is_extension):
    results = tmp_path / "marks"
    add_canvas_attempt(results, 5001, 7)
    add_canvas_attempt(results, 5009, 10, flag="LATE_")
    type_cells(results, "leeann_101", penalty_percent=20)
    assert run_release(results, "--code-only")["leeann_101"] == 8
    if is_extension:
        add_canvas_attempt(results, 5009, 10)
    else:
        add_file(results, "leeann.py", make_code(7))
    with pytest.raises(SystemExit, match=r"leeann_101 .* penalty_percent = 20 was typed before"):
        run_release(results, "--code-only")
    type_cells(results, "leeann_101", penalty_percent="")
    assert run_release(results, "--code-only")["leeann_101"] == (10 if is_extension else 7)


def test_later_attempt_that_is_on_time_clears_the_late_flag_of_earlier_code(tmp_path):
    add_canvas_attempt(tmp_path / "marks", 5001, 10, flag="LATE_")
    add_download(tmp_path / "marks", {"leeann_101_5009_answers.pdf": "answers"})
    assert read_row(tmp_path / "marks" / "grades.csv", "leeann_101")["late"] == ""


@pytest.mark.parametrize("old_name", ["ann", "bo"])  # with written work, and without
def test_renamed_group_is_not_added_as_a_second_student(results, old_name):
    type_cells(results, old_name, penalty_percent=50)
    files = {path.replace(f"{old_name}/", "team 7/"): text for path, text in CLASS_FILES.items()}
    with pytest.raises(SystemExit, match=f"--same {old_name} 'team 7'"):
        add_download(results, files)
    assert len(add_download(results, files, "--same", old_name, "team 7")) == 3
    totals = run_release(results, "--code-only", "--leave-out", "cy")
    assert totals["team 7"] == {"ann": 5, "bo": 2}[old_name]


def test_renamed_group_with_new_code_is_found_by_its_written_work(results):
    with pytest.raises(SystemExit, match="--same ann owls"):
        add_download(
            results,
            {
                "owls/mixture.py": make_code(2),
                "owls/answers.pdf": "first",
                "bo/mixture.py": make_code(4),
            },
        )


def test_new_student_with_another_students_files_can_be_added(results):
    files = {path.replace("ann/", "di/"): text for path, text in CLASS_FILES.items()}
    assert len(add_download(results, files, "--layout", "folders")) == 4


def test_download_with_only_a_hidden_file_is_refused(tmp_path):
    with pytest.raises(SystemExit, match=r"download\.zip"):
        add_download(tmp_path / "marks", {"A_al_attempt_2027-03-06-10-00-00_/.pdf": "text"})


def test_renamed_group_whose_files_are_all_new_keeps_its_penalty(results):
    type_cells(results, "bo", penalty_percent=50)
    files = CLASS_FILES | {"owls/mixture.py": make_code(8)}
    del files["bo/mixture.py"]
    with pytest.raises(SystemExit, match="--same bo owls"):
        add_download(results, files)
    add_download(results, files, "--same", "bo", "owls")
    type_cells(results, "owls", accept="yes")
    assert run_release(results, "--code-only", "--leave-out", "cy") == {"ann": 10, "owls": 4}


def test_download_of_late_work_alone_renames_nobody(results):
    files = {"bo/mixture.py": make_code(8), "di/mixture.py": make_code(6)}
    assert list(add_download(results, files)) == ["ann", "bo", "cy", "di"]


@pytest.mark.parametrize(
    "others, options", [([], []), (["ann", "cy"], ["--layout", "folders"])], ids=["part", "layout"]
)
def test_renamed_group_is_not_released_twice(results, others, options):
    type_cells(results, "bo", penalty_percent=50)
    files = {path: text for path, text in CLASS_FILES.items() if path.split("/")[0] in others}
    files |= {"owls/mixture.py": make_code(8), "di/mixture.py": make_code(6)}
    add_download(results, files, *options)
    with pytest.raises(SystemExit, match=r"owls is under review: which student.*--same OLD NEW"):
        run_release(results, "--code-only", "--leave-out", "cy")
    run_command("undo", results)
    add_download(results, files, *options, "--same", "bo", "owls")
    type_cells(results, "*", accept="yes")
    totals = run_release(results, "--code-only")
    assert totals["owls"] == 4 and "bo" not in totals


@pytest.mark.parametrize("is_section", [False, True])
def test_new_names_beside_the_whole_class_or_as_a_section_need_no_review(results, is_section):
    files = {f"group {name}/mixture.py": make_code(tag=name) for name in "abcdefghij"}
    marks = add_download(results, files if is_section else files | CLASS_FILES)
    assert marks["group a"] == (GRADED, 10)
