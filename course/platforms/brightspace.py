"""Brightspace: a dated directory for each attempt, joined to the export by id, name or group."""

import re
from collections.abc import Iterator
from functools import cached_property

from course.names import Identity
from course.platforms.platform import Attempt, Entries, Matches, NameTest, Upload
from course.platforms.roster import Column, Person, Roster
from course.platforms.times import parse_time
from course.tables import Rows, has_headings, parse_number

NAME = "brightspace"
ENTRY_NAME = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- "
    r"(?P<time>(?:(?!- ).)*?(?<!\d)20\d\d\D(?:(?! - ).)*?\d(?:(?! - ).)*)( - (?P<file>.+))?",
    re.S,
)
ASSIGNMENT_HEADING = re.compile(
    r"(?P<title>.+) Points Grade( <.*>)?|(?P<translated>.+?) <[^>]*:\s*\d.*>", re.S
)


def parse_names(matches: Matches, entries: Entries, is_known: NameTest) -> dict[str, Upload]:
    """If one of a student's dates cannot be parsed, all their files are one attempt."""
    times = {name: parse_time(match["time"]) for name, match in matches.items()}
    undated_ids = {match["id"] for name, match in matches.items() if not times[name]}
    # A group's directories may each bear the name of the member who submitted.
    latest_names = {
        matches[n]["id"]: matches[n]["name"] for n in sorted(times, key=times.__getitem__)
    }
    uploads = {}
    for name, match in matches.items():
        time = "" if match["id"] in undated_ids else times[name]
        identity = Identity(latest_names[match["id"]], NAME, match["id"])
        uploads[name] = Upload(identity, match["file"] or "", Attempt(time, time))
    return uploads


class BrightspaceRoster(Roster):
    platform = NAME

    @staticmethod
    def matches_header(rows: Rows) -> bool:
        """In any language, every row ends with "#"."""
        endings = {[cell for cell in row if cell][-1].strip() for row in rows[1:] if any(row)}
        is_header = "#" not in rows[0] and len(rows) > 1 and len(rows[0]) == len(rows[1])
        return has_headings(rows[0], "End-of-Line Indicator") or (
            endings == {"#"} and is_header and all(rows[0][:3])
        )

    @cached_property
    def columns_by_role(self) -> dict[str, list[int]]:
        """Classify the columns by their values. Names precede the sections and groups."""
        table = self.table
        roles: dict[str, list[int]] = {"id": [], "email": [], "end": [], "text": []}
        id_columns = table.find_columns("OrgDefinedId", "Username")
        for index, heading in enumerate(table.header):
            values = {cells[index] for cells in table.body.values()} - {""}
            has_letters = any(map(str.isalpha, "".join(values)))
            if values == {"#"} and index not in id_columns:
                roles["end"].append(index)
            elif index in id_columns or (values and all(v.startswith("#") for v in values)):
                roles["id"].append(index)
            elif values and all("@" in value for value in values):
                roles["email"].append(index)
            elif has_letters and not ASSIGNMENT_HEADING.fullmatch(heading):
                roles["text"].append(index)
        roles["name"] = table.find_columns("First Name", "Last Name")
        if not table.find_columns("First Name", "Last Name", "End-of-Line Indicator"):
            roles["name"] = roles["text"][:2]
        return roles

    def read_people(self) -> Iterator[Person]:
        roles = self.columns_by_role
        for index, cells in self.table.body.items():
            keys = [cells[column].lstrip("#") for column in roles["id"] + roles["email"]]
            if any(keys):
                name = " ".join(cells[column] for column in roles["name"])
                yield Person(index, cells, next(filter(None, keys)), name, keys)

    def list_assignments(self) -> list[Column]:
        columns = []
        for index, heading in enumerate(self.table.header):
            if match := ASSIGNMENT_HEADING.fullmatch(heading):
                title = match["title"] or match["translated"]
                number = re.search(r"<[^:>]*:\s*(\d+([.,]\d+)?)", heading)
                maximum = parse_number(number[1]) if number else None
                columns.append(Column(index, title, title, maximum))
        return columns

    def list_identity_columns(self) -> list[int]:
        return [i for role in ("id", "name", "email", "end") for i in self.columns_by_role[role]]

    def list_team_columns(self) -> list[int]:
        roles = self.columns_by_role
        return [index for index in roles["text"] if index not in roles["name"]]

    def find_submitters(self, identity: Identity) -> list[Person]:
        """The directory's number may be an internal id, so it only decides between namesakes."""
        segments = identity.name.split(" - ")
        for name in identity.name, *segments:
            if team := self.find_team(name):
                return team
        words = re.split(r"[\s,()]+", identity.name)
        id_words = [w for w in words if (w in segments or not w.isalpha()) and self.find_by_key(w)]
        by_key = list(dict.fromkeys(p for word in id_words for p in self.find_by_key(word)))
        names = [" ".join(word for word in words if word not in id_words), *segments]
        by_name = next(filter(None, map(self.find_by_name, names)), [])
        by_number = self.find_by_id(identity.id)
        return (
            [person for person in by_name if person in by_key]
            or [person for person in by_name if person in by_number]
            or by_key + by_name
        )
