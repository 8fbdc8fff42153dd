"""MarkUs: a plain directory for each group, and a mark for each criterion."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import takewhile

from course.platforms.roster import Column, Person, Roster
from course.tables import Rows, escape_formula, format_csv, has_headings, parse_number
from util import InputError, Method

NAME = "markus"
UPLOAD_FILE = "markus.csv"
PYTHON_VERSION = "3.13"  # the only one in both the old and the new images of its autotester
TIMEOUT_SECONDS = 60
GROUP_HEADING = "Group name"
HEADINGS = GROUP_HEADING, "User name", "Last name", "First name", "Section", "Id number", "Email"
GROUP_NAME = re.compile(r"[A-Za-z0-9_ -]+")


class MarkusRoster(Roster):
    platform = NAME

    @staticmethod
    def matches_header(rows: Rows) -> bool:
        """In any language, the criteria have the tasks' names, over a row that names nobody."""
        has_maxima = len(rows) > 1 and any(rows[1]) and not "".join(rows[1][:2]).strip()
        has_criteria = not set(Method).isdisjoint(rows[0][2:])
        return has_headings(rows[0], GROUP_HEADING) or (has_maxima and has_criteria)

    def find_columns(self, *headings: str) -> list[int]:
        """A translated export has the English one's order, up to the first maximum."""
        if has_headings(self.table.header, GROUP_HEADING):
            return self.table.find_columns(*headings)
        maxima = map(parse_number, self.table.rows[self.table.header_index + 1])
        count = len(list(takewhile(lambda maximum: maximum is None, maxima)))
        return [HEADINGS.index(heading) for heading in headings if heading in HEADINGS[:count]]

    def read_people(self) -> Iterator[Person]:
        group_column = self.find_default_team_column()
        key_columns = self.find_columns("User name", "Id number", "Email")
        name_columns = self.find_columns("First name", "Last name")
        for index, cells in self.table.body.items():
            if cells[group_column]:
                name = " ".join(cells[column] for column in name_columns)
                keys = [cells[column] for column in key_columns]
                yield Person(index, cells, cells[group_column], name, keys)

    def find_default_team_column(self) -> int:
        return self.table.find_column(GROUP_HEADING) or 0

    def list_identity_columns(self) -> list[int]:
        return self.find_columns(GROUP_HEADING, "User name")

    def list_assignments(self) -> list[Column]:
        """The row of maxima has no group."""
        group_column, header = self.find_default_team_column(), self.table.header
        rows = (cells for cells in self.table.body.values() if not cells[group_column])
        maxima = map(parse_number, next(rows, [""] * len(header)))
        return [Column(i, header[i], header[i], maximum) for i, maximum in enumerate(maxima)]

    def select_columns(
        self, title: str, remembered_key: str, tasks: Collection[str]
    ) -> dict[str, Column]:
        columns = {column.title: column for column in self.list_assignments()}
        if missing_tasks := [task for task in tasks if task not in columns]:
            raise InputError(
                f"{self.table.name} has no column for {', '.join(missing_tasks)}. Upload the "
                "criteria to MarkUs, export the marks again, and give that file as --roster."
            )
        return {task: columns[task] for task in tasks}


def render_upload(
    maxima: Mapping[str, float], marks: Iterable[tuple[str, Mapping[str, float]]]
) -> bytes:
    """Return the marks of each group for upload, for when there is no export to fill."""
    rows: list[list[str | float]] = [[GROUP_HEADING, *maxima], ["", *maxima.values()]]
    for group, values in marks:
        # MarkUs would reject "'-minus", and its group names cannot form a harmful formula.
        name = group if GROUP_NAME.fullmatch(group) else escape_formula(group)
        rows.append([name, *(values[task] for task in maxima)])
    return format_csv(rows).encode()


# ---- The two files that set the assignment up ----


def get_script_name(task: str) -> str:
    return f"test_{task}.py"


def render_criteria(weights: Mapping[str, float]) -> str:
    """Return the criteria as YAML. They are flexible, as a checkbox would make part marks 0."""
    lines = []
    for task, weight in weights.items():
        lines += [f"{task}:", "  type: flexible", f"  max_mark: {weight}"]
    return "\n".join(lines) + "\n"


def render_test_settings(tasks: Iterable[str]) -> str:
    """Return the test settings as JSON, with a test group for each task's criterion."""
    groups = [
        {
            "script_files": [get_script_name(task)],
            "tester": "pytest",
            "output_verbosity": "short",
            "timeout": TIMEOUT_SECONDS,
            "category": ["instructor", "student"],  # with no category, a group never runs
            "extra_info": {
                "name": task,
                "criterion": task,
                "display_output": "instructors_and_students",  # the default hides the hints
            },
        }
        for task in tasks
    ]
    tester = {
        "tester_type": "py",
        "env_data": {"python_version": PYTHON_VERSION, "pip_requirements_file": "requirements.txt"},
        "test_data": groups,
    }
    return json.dumps({"testers": [tester]}, indent=2) + "\n"
