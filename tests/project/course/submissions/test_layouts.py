"""Every download gives the right students, or stops."""

import random
from contextlib import ExitStack

import pytest

from course.names import normalize_identifier
from course.submissions.sources import open_source
from course.submissions.versions import scan_submission
from tests.project.course.exports import ATTEMPT, TIME
from tests.project.course.helpers import make_code, make_zip, write_files
from util import InputError


def list_versions(path, known=(), layout=None, student=None):
    """Return each student's label, with the texts in their last attempt that has code."""

    def is_known(name):
        return normalize_identifier(name) in known

    students = {}
    with ExitStack() as stack:
        download = open_source(path, stack, is_known, layout=layout, student_name=student)
        for identity, attempts in download.students.items():
            versions = [scan_submission(attempts[key]).versions for key in sorted(attempts)]
            students[identity.label] = set(
                map(bytes.decode, next(filter(None, versions[::-1]), []))
            )
    return students


# Each file's owner: None if it is not marked, and ":none" after a student who has no code.
CLEAR_DOWNLOADS = {
    "folders": {
        "007/mixture.py": "007",
        "ann/Mixture.py": "ann",
        "ann/util.py": None,
        "ann/conftest.py": None,
        "ann/._mixture.py": None,
        "bo/mixture (1).py": "bo",
        "bo/report.pdf": None,
        "bo/.ipynb_checkpoints/mixture.py": None,
        "cy/mixture_soln.py": "cy",
        "gus/gus_a3.ipynb": "gus",
        "cy/checking.py": None,
        "di/report.pdf": "di:none",
        "ed/.DS_Store": "ed:none",
        "fa lee/Fa_Lee_HW3/mixture.py": "fa lee",
        "rubric/rubric.pdf": "rubric:none",
        "notes.txt": None,
    },
    "a photo in a folder": {
        "ann/kit/mixture.py": "ann",
        "ann/IMG_20270101_120000_123.jpg": None,
        "bo/kit/mixture.py": "bo",
        "cy/kit/mixture.py": "cy",
    },
    "versions in folders": {
        "ann/mixture.py": "ann",
        "ann/draft/mixture.py": "ann",
        "bo/mixture.py": "bo",
        "bo/old/mixture.py": "bo",
    },
    "a dated roster": {
        "ann/mixture.py": "ann",
        "bob/mixture.py": "bob",
        "roster_2024_10_01.csv": None,
    },
    "canvas": {
        "lee_ann_101_5001_mixture.py": "lee_ann_101",
        "lee_ann_LATE_101_5090_mixture-1.py": "lee_ann_101",
        "lee_ann_0102_5002_mixture.py": "lee_ann_0102",
        "müller_123456_5123_1004567890_mixture.py": "müller_123456",
        "team_7_103_5003_mixture.py": "team_7_103",
        "o_2_LATE_106_5006_3_4_mixture.py": "o_2_106",
        "wu_104_text.html": "wu_104:none",
        "ng_105_5005_report.pdf": "ng_105:none",
        "roster_2024_10_01.csv": None,
        "IMG_20270101_120000_123.jpg": None,
        "rubric_2024_1001_v2.pdf": None,
    },
    "Canvas with no name": {
        "_101_9000_mixture.py": "_101",
        "_101_9001_hw3.py": "_101",
        "_LATE_102_9002_mixture.py": "_102",
    },
    "a Canvas team": {"team_101_123461_9000010_mixture.py": "team_101_123461"},
    "anonymous Canvas": {
        "LATE_anon_x9Q_5004_mixture.py": "anon_x9Q",
        "anon_42xYz_5005_1_2_mixture.py": "anon_42xYz",
    },
    "Canvas with a zip unpacked": {
        "ann_101_9001_mixture.py": "ann_101",
        "bo_102_9002_a3/mixture.py": "bo_102",
    },
    "moodle": {
        "Ann Lee_11_assignsubmission_file/mixture.py": "Ann Lee_11",
        "Ann Lee_12_assignsubmission_file_/x_1_2_mixture.py": "Ann Lee_12",
        "Zoë O'Neil_13_assignsubmission_file_mixture.py": "Zoë O'Neil_13",
        "Bo_14_assignsubmission_onlinetext/onlinetext.pdf": "Bo_14:none",
        "Default team__assignsubmission_file/mixture.py": "Default team",
    },
    "one name is a dot": {
        ". Ravi_15_assignsubmission_file/mixture.py": ". Ravi_15",
        "._. Ravi_15_assignsubmission_file": None,
    },
    "brightspace": {
        "11-77 - Ann Lee-Ng - Oct 10, 2025 122 PM/mixture.py": "Ann Lee-Ng_11",
        "11-77 - Ann Lee-Ng - Oct 10, 2025 1202 PM/mixture.py": None,
        "11-77 - Ann Lee-Ng - Sep 30, 2025 1159 PM/mixture.py": None,
        f"12-77 - Bo Wu - {TIME}/mixture.py": "Bo Wu_12",
        "12-77 - Bo Wu - Oct 11, 2025 900 AM/report.pdf": None,
        "13-77 - Cy Roy - 10 oct. 2025 1022/mixture.py": "Cy Roy_13",
        "13-77 - Cy Roy - 9 oct. 2025 1022/mixture.py": None,
        "15-77 - Ed Fox - 10-09-2025 1022/mixture.py": "Ed Fox_15",
        "15-77 - Ed Fox - 09-10-2025 1022/mixture.py": "Ed Fox_15",
        f"14-77 - Di Li - {TIME} - a3 - mixture.py": "Di Li_14",
        "index.html": None,
    },
    "blackboard": {
        f"A3_ann_lee_{ATTEMPT}_mixture.py": None,
        "A3_ann_lee_attempt_2025-10-11-09-00-00_mixture.py": "ann_lee",
        f"A3_bo_{ATTEMPT}_a_1_2_mixture.py": "bo",
    },
    "files": {
        "j.pyne.py": "j.pyne",
        "j.pyle.py": "j.pyle",
        "bo_mixture.py": "bo",
        "bo (1).py": "bo",
        "bo_report.pdf": None,
        "cy.pdf": "cy:none",
        "util.py": None,
    },
    "numbered groups": {
        **{f"g{n}/mixture.py": f"g{n}" for n in range(3)},
        "g3/my stuff/mixture.py": "g3",
    },
    "numbered students": {f"student_0{n}/mixture.py": f"student_0{n}" for n in range(2)},
    "all nested": {"ann/x/mixture.py": "ann", "bo/x/mixture.py": "bo"},
    "two students, one with code": {"a1/report.pdf": "a1:none", "bo/mixture.py": "bo"},
    "with a starter": {"mixture.py": None, "ann/mixture.py": "ann", "bo/mixture.py": "bo"},
}


def list_expected_versions(owners):
    students = {}
    for name, owner in owners.items():
        if owner:
            texts = students.setdefault(owner.removesuffix(":none"), set())
            texts.update([] if owner.endswith(":none") else [make_code(tag=name)])
    return students


@pytest.mark.parametrize("download", ["download", "download.zip"])
@pytest.mark.parametrize("wrapper", ["", "CSC 311/downloads/"])
@pytest.mark.parametrize("case", CLEAR_DOWNLOADS)
def test_every_student_is_found_with_the_right_files(tmp_path, case, wrapper, download):
    files = {
        wrapper + name: "" if name.endswith(".html") else make_code(tag=name)
        for name in CLEAR_DOWNLOADS[case]
    }
    path = write_files(tmp_path / download, files | {"__MACOSX/x/._mixture.py": ""})
    assert list_versions(path) == list_expected_versions(CLEAR_DOWNLOADS[case])


AMBIGUOUS_DOWNLOADS = {
    "late folder": (["ann/mixture.py", "bob/mixture.py", "late/cy/mixture.py"], "late holds cy/"),
    "any folder": (["ann/mixture.py", "bob/mixture.py", "spät/cy/mixture.py"], "spät holds cy/"),
    "late file": (["ann/mixture.py", "late/cy.py"], "late holds cy.py"),
    "sections": (
        ["sec1/ann/mixture.py", "sec1/bob/mixture.py", "sec2/cy/mixture.py"],
        "sec1 holds",
    ),
    "sections of zips": (["mon/ann/a3.zip", "mon/bob/a3.zip", "tue/cy/a3.zip"], "tue holds cy/"),
    "sections of files": (["mon/ann_mixture.py", "mon/bo_mixture.py", "tue/cy.py"], "mon holds"),
    "sections of Canvas": (["x/a_1_501_mixture.py", "x/b_2_502_mixture.py", "y/c.py"], "x holds"),
    "numbered": ([f"a3_2024_{n}_mixture.py" for n in (1001, 1002, 1003)], "--layout files"),
    "two numbered": ([f"a3_2024_{n}_mixture.py" for n in (1001, 1002)], "--layout files"),
    "numbered and named": ([f"a3_2024_100{n}_{'xyz'[n]}.py" for n in range(3)], "--layout files"),
    "a year for an id": (["wei_2024_001_mixture.py", "li_2024_002_mixture.py"], "may hold dates"),
    "a dated backup": (["ann_101_5001_mixture.py", "marks_2024_10_01.zip"], "may hold dates"),
    "attempt numbers": (["ann_1001234_2_mixture.py"], "may hold dates"),
    "a numbered crowd": (
        [f"s{n}/mixture.py" for n in range(3)] + ["s3/ann/mixture.py", "s3/bo/mixture.py"],
        "s3 holds ann/, bo/",
    ),
    "a folder of one named file": (["ann/mixture.py", "spät/cy_mixture.py"], "spät holds"),
    "a folder of one file": (["ann/mixture.py", "stragglers/cy.py"], "stragglers holds cy.py"),
    "a folder of one notebook": (["ann/mixture.py", "redo/1004567.ipynb"], "redo holds"),
    "sections of one": (["mon/ann.py", "tue/bo.py"], "mon holds"),
    "a second folder": (["ann/mixture.py", "ann-2/mixture.py"], "ann and ann-2 may be one"),
    "which number": (["ann_123456_7890123_1004567890_mixture.py"], "123456 or 7890123"),
    "folders and files": (["ann/mixture.py", "bo/mixture.py", "cy.py"], "mixes layouts"),
    "Canvas and a folder": (["ann_101_5001_mixture.py", "cy/mixture.py"], "mixes layouts"),
    "one person twice": (["ann.py", "ann_final.py", "bo.py"], "ann and ann_final may be one"),
    "another file name": (["ann/mixture.py", "cy/hw3.py"], "cy holds hw3.py"),
    "one student's versions": (["ann/mixture.py", "ann/old/mixture.py"], "--student"),
    "Gradescope": (["submission_1/mixture.py", "submission_metadata.yml"], "course gradescope"),
    "which folder": (["ann/stuff/mixture.py"], "--student"),
    "folder or file": (["ann/asdf.py"], "--student"),
    "helpers or a class": (["mixture.py", "ann.py", "bo.py"], "--layout files"),
    "which title": ([f"A_3_j_{n}_{ATTEMPT}_mixture.py" for n in ("li", "wu")], "receipts"),
}


@pytest.mark.parametrize("case", AMBIGUOUS_DOWNLOADS)
def test_a_download_that_reads_two_ways_stops(tmp_path, case):
    names, message = AMBIGUOUS_DOWNLOADS[case]
    with pytest.raises(InputError, match=message):
        list_versions(write_files(tmp_path / "download.zip", dict.fromkeys(names, make_code())))


@pytest.mark.parametrize(
    "case, options, students",
    [
        ("any folder", {"layout": "folders"}, ["ann", "bob", "spät"]),
        ("any folder", {"known": {"spät"}}, ["ann", "bob", "spät"]),
        ("a folder of one file", {"layout": "folders"}, ["ann", "stragglers"]),
        ("a folder of one file", {"known": {"stragglers"}}, ["ann", "stragglers"]),
        ("two numbered", {"layout": "files"}, ["a3_2024_1001", "a3_2024_1002"]),
        ("which number", {"known": {"123456"}}, ["ann_123456"]),
        ("folders and files", {"layout": "folders"}, ["ann", "bo"]),
        ("one student's versions", {"known": {"ann"}}, ["ann"]),
        ("another file name", {"known": {"cy"}}, ["ann", "cy"]),
        ("which folder", {"layout": "folders"}, ["ann"]),
        ("one student's versions", {"student": "ann"}, ["ann"]),
        ("which folder", {"known": {"ann"}}, ["ann"]),
        ("helpers or a class", {"layout": "files"}, ["ann", "bo"]),
        ("which title", {"known": {"j_li"}}, ["j_li", "j_wu"]),
    ],
)
def test_the_remedy_that_a_stop_offers_works(tmp_path, case, options, students):
    path = write_files(
        tmp_path / "download.zip", dict.fromkeys(AMBIGUOUS_DOWNLOADS[case][0], make_code())
    )
    assert sorted(list_versions(path, **options)) == students


def test_a_blackboard_receipt_gives_the_username(tmp_path):
    files = {
        f"A_3_j_li_{ATTEMPT}_mixture.py": make_code(),
        f"A_3_j_li_{ATTEMPT}.txt": "Name: Jo (Jojo) Li (j_li)\r\nAssignment: A_3\r\n",
        f"A_3_j_wu_{ATTEMPT}.txt": "Name: Jo Wu (j_wu)\r\n",
    }
    assert list_versions(write_files(tmp_path / "download", files)) == {
        "j_li": {make_code()},
        "j_wu": set(),
    }


def test_zips_of_sections_are_not_students(tmp_path):
    section = make_zip({"ann/mixture.py": make_code(), "bo/mixture.py": make_code()})
    with pytest.raises(InputError, match="monday holds"):
        list_versions(
            write_files(tmp_path / "download", {"monday.zip": section, "cy.py": make_code()})
        )
    assert sorted(list_versions(write_files(tmp_path / "alone", {"monday.zip": section}))) == [
        "ann",
        "bo",
    ]


def test_earlier_results_inside_a_download_are_nobodys(tmp_path):
    results = ["grades.csv", "summary.txt", "feedback/ann.txt", "work/ann/mixture.py"]
    files = {f"marks/{name}": make_code() for name in results} | {
        "ann.py": make_code(),
        "bo.py": make_code(),
    }
    assert sorted(list_versions(write_files(tmp_path / "download", files))) == ["ann", "bo"]


@pytest.mark.parametrize(
    "source, student",
    [
        ("ann/mixture.py", "ann"),
        ("ann", "ann"),
        ("bo_101_7_mixture.py", "bo_101"),
        ("cy.py", "cy"),
        ("di.zip", "di"),
        ("ed_102_8_a3.zip", "ed_102"),
        ("Fa_9_assignsubmission_file", "Fa_9"),
        ("Fa_9_assignsubmission_file/a3.py", "Fa_9"),
    ],
)
def test_one_students_file_directory_or_zip(tmp_path, source, student):
    names = ["ann/mixture.py", "bo_101_7_mixture.py", "cy.py", "Fa_9_assignsubmission_file/a3.py"]
    kit = make_zip({"kit/mixture.py": make_code(), "kit/util.py": ""})
    files = dict.fromkeys(names, make_code()) | {
        "ann/data/x": "",
        "di.zip": make_zip({"mixture.py": make_code()}),
        "ed_102_8_a3.zip": kit,
    }
    assert list_versions(write_files(tmp_path, files) / source) == {student: {make_code()}}


NAMES = ["ann", "Bo Wu", "Zoë", "o'neil", "-minus", "007", "j_doe", "x_12", "李明", "nikita", "a.b"]
SUBDIRECTORIES = [
    "",
    "",
    "",
    "",
    "kit/",
    "a3/code/",
    "draft/",
    "Mixture (2)/",
    "my stuff/",
    "IMG_1_2_3/",
]
OWN_NAMES = ["mixture.py", "mixture.py", "Mixture (1).py", "hw3_final.py", "2024_10_mixture.py"]
OTHER_FILES = [
    "IMG_20270101_120000_123.jpg",
    "report.pdf",
    "util.py",
    "x_1_assignsubmission_file.png",
]
UNMATCHED_FILES = [
    "roster_2024_10_01.csv",
    "index.html",
    "notes/todo.txt",
    "IMG_20270101_120000_123.jpg",
]


def make_random_class(rng, layout):
    """Return a download's files, and the code that each student should be marked on."""
    files, students = {}, {}
    for number, name in enumerate(rng.sample(NAMES, rng.randint(1, 6)), 301):
        label = name if layout in ("folders", "files", "blackboard") else f"{name}_{number}"
        work = rng.choice(OWN_NAMES)
        own = {work: make_code(tag=label)} | dict.fromkeys(
            rng.sample(OTHER_FILES, rng.randint(0, 2)), ""
        )
        subdirectory = rng.choice(SUBDIRECTORIES)
        if layout == "files":
            own = {rng.choice([".py", "_mixture.py", " (1).py"]): own[work], ".pdf": ""}
        elif rng.random() < 0.2:
            own = {"a3.zip": make_zip({subdirectory + file: text for file, text in own.items()})}
        for count, (file, text) in enumerate(own.items()):
            path = {
                "folders": f"{name}/{subdirectory}{file}",
                "files": name + file,
                "canvas": f"{name}_{number}_{90000 + 10 * number + count}_{file}",
                "moodle": f"{name}_{number}_assignsubmission_file/{subdirectory}{file}",
                "brightspace": f"{number}-77 - {name} - {TIME}/{subdirectory}{file}",
                "blackboard": f"HW_3_{name}_{ATTEMPT}_{file}",
            }[layout]
            files[path] = text
        if layout == "blackboard":
            files[f"HW_3_{name}_{ATTEMPT}.txt"] = f"Name: Some One ({name})"
        students[label] = {make_code(tag=label)}
    return files | dict.fromkeys(rng.sample(UNMATCHED_FILES, rng.randint(0, 2)), ""), students


@pytest.mark.parametrize(
    "layout", ["folders", "files", "canvas", "moodle", "brightspace", "blackboard"]
)
def test_random_classes_give_the_same_students_or_stop(tmp_path, layout):
    stop_count = 0
    for seed in range(60):
        rng = random.Random(seed)
        files, students = make_random_class(rng, layout)
        wrapper = rng.choice(["", "", "submissions/", "Fall 2027/A3/"])
        entries = [(wrapper + name, text) for name, text in files.items()]
        rng.shuffle(entries)
        path = write_files(tmp_path / "download.zip", dict(entries))
        try:
            found = list_versions(path)
            assert {label: texts for label, texts in found.items() if texts} == students, (
                seed,
                sorted(dict(entries)),
            )
        except InputError:
            stop_count += 1
        if layout in ("folders", "files"):  # a roster removes all doubt
            known = set(map(normalize_identifier, students))
            found = list_versions(path, known)
            assert {label: texts for label, texts in found.items() if texts} == students, seed
    # Always stopping would be no use. In plain directories, only the roster can tell.
    assert stop_count < 15 or layout == "folders"


def test_random_sections_are_never_taken_for_students(tmp_path):
    for seed in range(60):
        rng = random.Random(seed)
        files, students = make_random_class(rng, rng.choice(["folders", "canvas", "moodle"]))
        sections = rng.choice([["sec1/", "sec2/"], ["", "late/"], ["mon/", "tue/"], ["", "spät/"]])
        section_of = {name.split("/")[0]: rng.choice(sections) for name in files}
        files = {section_of[name.split("/")[0]] + name: text for name, text in files.items()}
        try:
            found = list_versions(write_files(tmp_path / "download.zip", files))
        except InputError:
            continue
        with_code = {label: texts for label, texts in found.items() if texts}
        assert with_code == students, (seed, sorted(files))
