"""Each platform's download names, gradebook export and feedback format, in one module each."""

from course.platforms import blackboard, brightspace, canvas, markus, moodle
from course.platforms.platform import Platform
from course.platforms.roster import Roster
from course.tables import MAX_TITLE_ROWS, Rows, parse_tables
from util import InputError

# In both collections the first match is taken, so the least specific format is last.
PLATFORMS = {
    moodle.NAME: Platform(moodle.ENTRY_NAME, moodle.parse_names, True),
    brightspace.NAME: Platform(brightspace.ENTRY_NAME, brightspace.parse_names, True),
    blackboard.NAME: Platform(blackboard.ENTRY_NAME, blackboard.parse_names, False),
    canvas.NAME: Platform(canvas.ENTRY_NAME, canvas.parse_names, False),
}
ROSTER_TYPES: list[type[Roster]] = [
    brightspace.BrightspaceRoster,
    markus.MarkusRoster,
    canvas.CanvasRoster,
    moodle.MoodleRoster,
    blackboard.BlackboardRoster,
]


def detect_platform(name: str, is_directory: bool = False) -> str | None:
    """Return the name of the platform whose downloads have an entry called `name`."""
    for key, platform in PLATFORMS.items():
        if (platform.has_directories or not is_directory) and platform.pattern.fullmatch(name):
            return key
    return None


def parse_roster(name: str, content: bytes) -> Roster:
    """Parse the gradebook export `content`. `name` is its file's name, for messages."""

    def find_type(rows: Rows) -> type[Roster] | None:
        return next((kind for kind in ROSTER_TYPES if kind.matches_header(rows)), None)

    for table in parse_tables(name, content, find_type):
        if roster_type := find_type(table.rows[table.header_index :][:MAX_TITLE_ROWS]):
            if roster := roster_type(table, content):
                return roster
            raise InputError(f"{name} lists nobody.")
    raise InputError(
        f"{name}: found no row of headings. Expected a gradebook export from Canvas, "
        "Brightspace, Blackboard or MarkUs, or Moodle's grading worksheet."
    )
