"""A gradebook export: who is in the class, which column is the assignment's, and its upload."""

import codecs
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from course.names import (
    Identity,
    create_list_error,
    extract_letters,
    normalize_identifier,
    sort_words,
    strip_zeros,
)
from course.tables import Rows, Table, escape_formula, format_csv, format_number, parse_number
from util import InputError

TOTAL = "total"
EXCUSED_CELLS = "EX", "EXEMPT"


@dataclass(eq=False)
class Person:
    row_index: int
    cells: list[str]
    id: str  # the one that the platform's import matches on
    name: str
    other_ids: list[str]
    is_test_account: bool = False

    def read_marks(self, columns: Mapping[str, Column]) -> dict[str, float | None]:
        """Return each of `columns` that holds a number, or an excuse as None."""
        cells = {part: self.cells[column.position] for part, column in columns.items()}
        return {
            part: mark
            for part, cell in cells.items()
            if (mark := parse_number(cell)) is not None or cell.upper() in EXCUSED_CELLS
        }


class Column(NamedTuple):
    position: int
    title: str
    key: str  # identifies it in a later export: the platform's id, or else the title
    maximum: float | None


class Roster:
    """The base of each platform's export. On its own it lists nobody, and is false."""

    platform = ""
    excused_cell = ""  # what the platform's import takes for an excused student

    def __init__(self, table: Table, content: bytes) -> None:
        self.table, self.content = table, content
        self.people = list(self.read_people())
        self.people_by_id: dict[str, list[Person]] = defaultdict(list)
        for person in self.people:
            self.people_by_id[strip_zeros(normalize_identifier(person.id))].append(person)
        self.select_team_column([])

    def __bool__(self) -> bool:
        return bool(self.people)

    # ---- What each platform defines ----

    @staticmethod
    def matches_header(rows: Rows) -> bool:
        """Whether the first of `rows` is the header of this platform's export."""
        raise NotImplementedError

    def read_people(self) -> Iterator[Person]:
        return iter([])

    def list_assignments(self) -> list[Column]:
        raise NotImplementedError

    def list_identity_columns(self) -> list[int]:
        """Return the columns that an upload keeps beside the assignment's."""
        raise NotImplementedError

    def list_team_columns(self) -> list[int]:
        """Return the columns that could name each person's team."""
        return []

    def find_default_team_column(self) -> int | None:
        return None

    def find_submitters(self, identity: Identity) -> list[Person]:
        """Return the people behind an `identity` from this platform's own download."""
        return self.find_by_id(identity.id or identity.name)

    def get_identity(self, person: Person) -> Identity:
        """Return the name of `person` in the results, for when they are in no download."""
        return Identity(person.id)

    def has_submitted(self, person: Person) -> bool:
        """Whether the export shows that `person` has handed something in."""
        return False

    def explain_skip(self, person: Person, total: float) -> str:
        """Return why the platform's import would ignore `total` for `person`, or ""."""
        return ""

    # ---- People ----

    @cached_property
    def people_by_key(self) -> dict[str, list[Person]]:
        index = defaultdict(list)
        for person in self.people:
            keys = [person.id, *person.other_ids, self.get_identity(person).label]
            keys += [key.partition("@")[0] for key in keys if "@" in key]
            for key in {strip_zeros(normalize_identifier(key)) for key in keys} - {""}:
                index[key].append(person)
        return index

    @cached_property
    def people_by_name(self) -> dict[str, list[Person]]:
        index = defaultdict(list)
        for person in self.people:
            family, _, given = person.name.partition(",")
            keys = sort_words(person.name), *map(extract_letters, (person.name, given + family))
            for key in set(keys) - {""}:
                index[key].append(person)
        return index

    def describe_person(self, person: Person) -> str:
        """Return the label of `person`, with their name if the label is only an id."""
        label = self.get_identity(person).label
        return label if person.name in label else f"{label} ({person.name})"

    def get_team(self, person: Person) -> str:
        return "" if self.team_column is None else person.cells[self.team_column]

    def select_team_column(self, names: Collection[str]) -> None:
        """Take for the team column the one whose values are most often among `names`."""
        self.team_column = self.find_default_team_column()
        candidates = self.list_team_columns() if self.team_column is None else []
        team_names = [name for name in names if candidates and not self.find_by_name(name)]
        keys = set(map(extract_letters, team_names)) - {""}
        memberships = {}
        for index in candidates if keys else []:
            cells = {p: extract_letters(p.cells[index]) for p in self.people}
            memberships[index] = {person: key for person, key in cells.items() if key in keys}
        counts = {index: len(set(teams.values())) for index, teams in memberships.items()}
        best = [index for index, count in counts.items() if 0 < count == max(counts.values())]
        if any(memberships[index] != memberships[best[0]] for index in best):
            raise create_list_error(
                f"In {self.table.name}, these columns name the same groups, with other members",
                [self.table.header[index] for index in best],
                "Give --roster an export with only this assignment's group category.",
            )
        self.team_column = best[-1] if best else self.team_column
        self.teams: dict[str, list[Person]] = {}
        for person in self.people:
            if team := self.get_team(person):
                self.teams.setdefault(extract_letters(team), []).append(person)

    def find_team(self, name: str) -> list[Person]:
        """Case and punctuation count only to tell two teams apart."""
        members, key = self.teams.get(extract_letters(name), []), normalize_identifier(name)
        members = [p for p in members if normalize_identifier(self.get_team(p)) == key] or members
        return [person for person in members if self.get_team(person) == name] or members

    def find_by_id(self, identifier: str) -> list[Person]:
        """Leading zeros count only to tell two people apart."""
        key = normalize_identifier(identifier)
        people = self.people_by_id.get(strip_zeros(key), [])
        return [person for person in people if normalize_identifier(person.id) == key] or people

    def find_by_key(self, text: str) -> list[Person]:
        """Return the people who have `text` as an id, a login or a student number."""
        key = normalize_identifier(text)
        people = self.people_by_key.get(strip_zeros(key), [])
        if len(people) < 2:
            return people
        exact = [p for p in people if key in map(normalize_identifier, [p.id, *p.other_ids])]
        return exact or people

    def find_by_name(self, name: str) -> list[Person]:
        by_name = self.people_by_name
        return by_name.get(sort_words(name)) or by_name.get(extract_letters(name), [])

    def find_typed(self, name: str) -> list[Person]:
        """Return the people that a typed id, login, name or team name could mean."""
        return self.find_team(name) or self.find_by_key(name) or self.find_by_name(name)

    def find_people(self, identity: Identity) -> list[Person]:
        """Return the person or whole team with `identity`. Raise InputError if it is ambiguous."""
        if identity.platform not in ("", self.platform):
            return []
        if identity.platform:
            people = self.find_submitters(identity)
        else:
            people = self.find_typed(identity.name)
        if len(people) > 1 and len({self.get_team(p) or p.row_index for p in people}) > 1:
            raise create_list_error(
                f"{identity.label} could be more than one person",
                [f"{self.table.locate_row(p.row_index)}: {p.name} {p.id}" for p in people],
                "Use the id from the right row: in a sheet, as the student; for one late file,",
                "as --student ID; in a download, in the submission's name. On Brightspace, that id",
                "replaces the directory's first number.",
            )
        return people

    # ---- Marks ----

    def find_assignment(self, title: str, remembered_key: str) -> Column:
        """Return the column used before, or that of `title`, or the only empty one that fits."""
        columns, header = self.list_assignments(), self.table.header
        letters = extract_letters(title)
        remembered = [column for column in columns if column.key == remembered_key]
        found = [column for column in columns if header[column.position] == title]
        found = found or [column for column in columns if extract_letters(column.title) == letters]
        if remembered:  # if another column has our title now, that is ambiguous
            found = remembered if remembered[0] in found else remembered + found
        if not found:
            found = [c for c in columns if len(columns) == 1 or letters in extract_letters(c.title)]
            cells = (person.cells[c.position] for c in found for person in self.people)
            if any(parse_number(cell) is not None for cell in cells):
                found = []
        if len(found) != 1:
            headings = ", ".join(f'"{header[column.position]}"' for column in columns) or "none"
            raise InputError(
                f'Cannot tell which column of {self.table.name} is "{title}". Its assignments: '
                f"{headings}. Give --title one of those, or --roster an export that has the column."
            )
        return found[0]

    def select_columns(
        self, title: str, remembered_key: str, tasks: Collection[str]
    ) -> dict[str, Column]:
        """Return the columns to fill, by the task that each takes, or by TOTAL."""
        return {TOTAL: self.find_assignment(title, remembered_key)} if self else {}

    def detect_decimal_mark(self) -> str:
        """A platform parses numbers in the instructor's locale, which is how it wrote them."""
        for column in self.list_assignments():
            for cells in self.table.body.values():
                if number := re.fullmatch(r"\d+([.,])\d\d?", cells[column.position]):
                    return number[1]
        return "," if self.table.delimiter == ";" else "."

    def render_upload(
        self, columns: Mapping[str, Column], marks: Mapping[Person, Mapping[str, float]]
    ) -> bytes:
        """Return the export's rows for `marks`, with `columns` filled. No values means excused.

        Other people and assignments are left out, as an old export would put back their old cells.
        """
        decimal_mark = self.detect_decimal_mark()
        filled_cells = {
            person.row_index: {
                column.position: format_number(values[part]).replace(".", decimal_mark)
                if values
                else self.excused_cell
                for part, column in columns.items()
            }
            for person, values in marks.items()
        }
        kept = sorted({*self.list_identity_columns(), *(c.position for c in columns.values())})
        rows = [[self.table.header[index] for index in kept]]
        for row_index in self.table.body:
            if row_index in filled_cells or row_index < self.people[0].row_index:  # the maxima
                cells = dict(enumerate(self.table.rows[row_index]))
                cells |= filled_cells.get(row_index, {})
                row = [cells.get(index, "") for index in kept]
                rows.append([escape_formula(c) if c.lstrip().startswith("=") else c for c in row])
        delimiter = ";" if self.table.delimiter == ";" else ","
        text = format_csv(rows, delimiter, "\r\n" if b"\r" in self.content else "\n")
        return text.encode("utf-8-sig" if self.content.startswith(codecs.BOM_UTF8) else "utf-8")


NO_ROSTER = Roster(Table("", [[]], 0), b"")
