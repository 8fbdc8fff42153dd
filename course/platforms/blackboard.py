"""Blackboard: a flat download of dated attempts, and the Grade Center's export."""

import re
from collections.abc import Iterator
from datetime import datetime

from course.names import Identity
from course.platforms.platform import Attempt, Entries, Matches, NameTest, Upload
from course.platforms.roster import Column, Person, Roster
from course.tables import Rows, has_headings, parse_number
from util import InputError

NAME = "blackboard"
ENTRY_NAME = re.compile(
    r"(?P<stem>.+?)_[^\W\d_]+_(?P<time>\d{4}(-\d\d){5})(\.txt|_(?P<file>.+))", re.S
)
COLUMN_HEADING = re.compile(r"(?P<title>.+) \[(?P<details>[^\]]*)\] ?\|(?P<id>\d+)", re.S)
# A calculated column has words between the colon and its maximum: "Total Pts: up to 30".
MAXIMUM = re.compile(r"[^:\d]*[:\uff1a]\s*(?P<maximum>\d+([.,]\d+)?)(?P<display>.*)")
OTHER_DISPLAY = re.compile(r"%|p[eo]u?rcent|pro[zc]ent|lett?r|letter|buchstabe|text|complete", re.I)


def parse_names(matches: Matches, entries: Entries, is_known: NameTest) -> dict[str, Upload]:
    """Names start with <title>_<username>, and both may hold underscores."""
    stems = {match["stem"] for match in matches.values()}
    first = min(stems, default="")
    titles = [first[: underscore.end()] for underscore in re.finditer("_", first)]
    titles = [title for title in titles if all(stem.startswith(title) for stem in stems)]
    for name in [name for name, match in matches.items() if not match["file"]][:5]:
        receipt = entries[name][0].read().decode(errors="replace")
        if username := re.search(r"\((\S+)\)\s*$", receipt, re.M):
            titles = [t for t in titles if t + username[1] == matches[name]["stem"]] or titles
    if len(titles) > 1:
        titles = [t for t in titles if any(is_known(stem.removeprefix(t)) for stem in stems)]
    if stems and len(titles) != 1:
        raise InputError(
            f"Cannot tell the assignment's title from the username in {first}.\n"
            "Give one assignment's download, with its .txt receipts, or add --roster."
        )
    uploads = {}
    for name, match in matches.items():
        try:
            time = str(datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S"))
        except ValueError:
            raise InputError(f"{name} has an impossible date or time.") from None
        identity = Identity(match["stem"].removeprefix(titles[0]), NAME)
        uploads[name] = Upload(identity, match["file"] or "receipt.txt", Attempt(time, time))
    return uploads


class BlackboardRoster(Roster):
    """In any language, the columns start with the last name, first name, username and id."""

    platform = NAME

    @staticmethod
    def matches_header(rows: Rows) -> bool:
        has_column = any(COLUMN_HEADING.fullmatch(heading.strip()) for heading in rows[0][3:])
        return has_column or has_headings(rows[0], "Username")

    def read_people(self) -> Iterator[Person]:
        columns = self.find_named_columns()
        for index, cells in self.table.body.items():
            last, first, username, number = ("" if c is None else cells[c] for c in columns)
            if username:
                yield Person(index, cells, username, f"{first} {last}".strip(), [number])

    def find_named_columns(self) -> list[int | None]:
        headings = "Last Name", "First Name", "Username", "Student ID"
        columns = list(map(self.table.find_column, headings))
        if columns[2] is not None:
            return columns
        return [0, 1, 2, None if COLUMN_HEADING.fullmatch(self.table.header[3]) else 3]

    def list_identity_columns(self) -> list[int]:
        return [index for index in self.find_named_columns() if index is not None]

    def list_assignments(self) -> list[Column]:
        """A column that is shown as a percentage or a letter would misread points."""
        columns = []
        for index, heading in enumerate(self.table.header):
            match = COLUMN_HEADING.fullmatch(heading)
            details = MAXIMUM.fullmatch(match["details"]) if match else None
            if match and details and not OTHER_DISPLAY.search(details["display"]):
                maximum = parse_number(details["maximum"])
                columns.append(Column(index, match["title"], match["id"], maximum))
        return columns
