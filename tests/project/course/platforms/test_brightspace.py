"""Brightspace's name forms, dates and groups."""

import pytest

from course.platforms.times import parse_time
from tests.project.course.exports import (
    BRIGHTSPACE,
    BRIGHTSPACE_NAMES,
    TIME,
    fill_upload,
    translate_export,
)
from tests.project.course.helpers import read_upload, run_release, start_term

pytestmark = pytest.mark.usefixtures("graded_sources")

EXPORT = BRIGHTSPACE.replace("#001", "#N0700001")


@pytest.mark.parametrize(
    "path",
    [
        "410001-52000 - N0700001 - Ann Lee- 12 March, 2026 1130 AM - mixture.py",
        "410001-52000 - N0700001 - Annie Leigh- 12 March, 2026 1130 AM - mixture.py",
        f"410001-52000 - Lee, Ann - {TIME}/mixture.py",
        f"410001-52000 - Lee Ann - {TIME}/mixture.py",
        f"410001-52000 - alee - {TIME}/mixture.py",
        f"410001-52000 - Ánn Lee (N0700001) - {TIME} - a3 - mixture.py",
        "410001-52000 - Ann Lee - 12 mars 2026 11h30/mixture.py",
    ],
)
def test_name_forms_match_the_roster(tmp_path, path):
    results = start_term(tmp_path, [path], EXPORT)
    run_release(results)
    assert read_upload(results) == fill_upload(EXPORT, 17.5, "", "")


def test_id_and_name_of_different_people_stop(tmp_path):
    with pytest.raises(SystemExit, match="more than one person"):
        start_term(tmp_path, [f"4-5 - N0700001 - Bo Wu - {TIME}/mixture.py"], EXPORT)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Oct 10, 2025 122 PM", "2025-10-10 13:22:00"),
        ("Oct 10, 2025 1202\u202fAM", "2025-10-10 00:02:00"),
        ("12 March, 2026 1130 AM", "2026-03-12 11:30:00"),
        ("3 févr. 2026 9h05", "2026-02-03 09:05:00"),
        ("3 de diciembre de 2026 1_05 p. m.", "2026-12-03 13:05:00"),
        ("mardi 5 janvier 2027, 09:00", "2027-01-05 09:00:00"),
        ("2026-03-12 2359", "2026-03-12 23:59:00"),
        ("03-12-2026 1130", ""),
        ("Oct 99999999999, 2026 1130", ""),
        ("Feb 30, 2026 1130 AM", ""),
    ],
)
def test_dates_are_parsed_only_if_unambiguous(text, expected):
    assert parse_time(text) == expected


@pytest.mark.parametrize("group", ["Group 1", "Équipe 1 - Bo Wu"])
def test_every_member_of_a_group_is_filled(tmp_path, group):
    name = group.partition(" - ")[0]
    export = translate_export(
        BRIGHTSPACE,
        ("First Name,", "First Name,Sections,Teams,"),
        ("Ann,", f"Ann,L1,{name},"),
        ("Bo,", f"Bo,L1,{name},"),
        ("Cy,", "Cy,L2,Other,"),
    )
    results = start_term(tmp_path, [f"5001-900 - {group} - {TIME}/mixture.py"], export)
    run_release(results)
    assert read_upload(results) == fill_upload(BRIGHTSPACE, 17.5, 17.5, "")


def test_test_accounts_that_share_an_id_block_nobody(tmp_path):
    export = BRIGHTSPACE + "#ZZ,#demo1,Demo,One,,#\n#ZZ,#demo2,Demo,Two,,#\n"
    results = start_term(tmp_path, BRIGHTSPACE_NAMES, export)
    run_release(results)
    assert read_upload(results) == fill_upload(BRIGHTSPACE, 17.5, 11.5, "")


def test_two_people_with_one_name(tmp_path):
    export = BRIGHTSPACE.replace("Roy,Cy", "Lee,Ann")
    with pytest.raises(SystemExit, match="could be more than one person"):
        start_term(tmp_path, [BRIGHTSPACE_NAMES[0].replace("2-77", "9-77")], export)
    names = [BRIGHTSPACE_NAMES[0].replace("2-77", "003-77"), BRIGHTSPACE_NAMES[1]]
    results = start_term(tmp_path, names, export)
    run_release(results)
    assert read_upload(results) == fill_upload(export, "", 11.5, 17.5)


def test_column_of_full_names_does_not_make_namesakes_a_group(tmp_path):
    pairs = ("First Name,", "First Name,Shown as,"), ("Ann,", "Ann,Ann Lee,"), ("Bo,", "Bo,Bo Wu,")
    export = translate_export(BRIGHTSPACE, *pairs, ("Roy,Cy,", "Lee,Ann,Ann Lee,"))
    with pytest.raises(SystemExit, match="could be more than one person"):
        start_term(tmp_path, [BRIGHTSPACE_NAMES[0].replace("2-77", "9-77")], export)


@pytest.mark.parametrize("is_membership_equal", [True, False])
def test_group_categories_with_the_same_names_must_agree(tmp_path, is_membership_equal):
    export = translate_export(
        BRIGHTSPACE,
        ("First Name,", "First Name,Labs,Project,"),
        ("Ann,", "Ann,Group 1,Group 1,"),
        ("Bo,", f"Bo,Group 2,Group {2 if is_membership_equal else 1},"),
        ("Cy,", "Cy,Group 2,Group 2,"),
    )
    paths = [f"500{n}-900 - Group {n} - {TIME}/mixture.py" for n in (1, 2)]
    if is_membership_equal:
        results = start_term(tmp_path, paths, export)
        run_release(results)
        assert read_upload(results) == fill_upload(BRIGHTSPACE, 17.5, 11.5, 11.5)
    else:
        with pytest.raises(SystemExit, match=r"(?s)other members.*Labs.*Project"):
            start_term(tmp_path, paths, export)


def test_messages_name_the_people_behind_bare_ids(tmp_path, capsys):
    results = start_term(tmp_path, BRIGHTSPACE_NAMES[:1], BRIGHTSPACE)
    run_release(results)
    output = capsys.readouterr().out
    assert "Released 1 mark," in output and output.count("  003 (Cy Roy)\n") == 2
    with pytest.raises(SystemExit, match=r"Likeliest: 003 \(Cy Roy\)"):
        run_release(results, "--leave-out", "Cy Roi")
