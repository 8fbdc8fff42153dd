"""Making the starter from the solved file."""

import re

import pytest

from course.distribution.starter import create_starter, find_regions
from tests.project.submissions import PARTIAL, SOLUTION, TEXTBOOK
from util import InputError, Method


def test_solution_fits_in_twelve_lines():
    assert sum(len(find_regions(SOLUTION)[method].lines) for method in TEXTBOOK) <= 12


def generate_damaged_sources():
    lines = SOLUTION.splitlines()
    for region in find_regions(SOLUTION).values():
        first, last = region.first_line - 1, region.last_line - 1
        yield lines[:first] + lines[first + 1 : last] + lines[last + 1 :]
        for index, inward in (first, 1), (last, -1):
            for text in (
                "",
                lines[index].lower(),
                lines[index].replace("UT", "T"),
                f"{lines[index]}\n" * 2,
            ):
                yield [*lines[:index], text, *lines[index + 1 :]]
            moved = lines.copy()
            moved[index], moved[index + inward] = moved[index + inward], moved[index]
            yield moved


def test_any_damaged_marker_stops_the_build():
    for lines in generate_damaged_sources():
        with pytest.raises(InputError, match=r"mixture\.py"):
            create_starter("\n".join(lines), Method)


def test_part_4_is_in_the_starter_only_if_it_is_graded():
    without, with_part_4 = create_starter(SOLUTION, TEXTBOOK), create_starter(SOLUTION, Method)
    assert not re.search(r"(?i)part.?4|partial|optional", without)
    assert f"{PARTIAL} is not written yet (Part 4)" in with_part_4 and "OPTIONAL" not in with_part_4


@pytest.mark.parametrize("methods", [TEXTBOOK, Method])
@pytest.mark.parametrize("marker", ["# BEGIN OPTIONAL Part 4", "# END OPTIONAL"])
def test_missing_optional_marker_stops_the_build(marker, methods):
    with pytest.raises(InputError, match="Part 4 must lie between"):
        create_starter(SOLUTION.replace(marker, "", 1), methods)
