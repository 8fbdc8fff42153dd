"""What a platform's module says about its downloads and its feedback uploads."""

import re
from collections.abc import Callable
from typing import NamedTuple

from course.names import Identity
from course.submissions.files import File

type Entries = dict[str, list[File]]  # each name at one level, with the files that it holds
type Matches = dict[str, re.Match[str]]  # of the names that have a platform's pattern
type NameTest = Callable[[str], bool]  # whether the roster or the class has this name or id


class Attempt(NamedTuple):
    order: str = ""  # later attempts sort later; "" if the platform does not say
    time: str = ""  # in ISO format
    is_late: bool | None = None  # None if the platform has no such flag


class Lateness(NamedTuple):
    is_late: bool
    days: int | None = None  # begun days after the deadline, if the platform gives them


class Upload(NamedTuple):
    identity: Identity
    file_name: str  # the student's own name for it; "" for a directory that the platform made
    attempt: Attempt = Attempt()


class Feedback(NamedTuple):
    """What one student gets back."""

    text: str
    upload_names: list[str]  # in the platform's downloads, the latest work first
    annotations: list[tuple[str, str, bytes]]  # each one's name, upload name and content


class Platform(NamedTuple):
    pattern: re.Pattern[str]  # of the name of an entry in a download
    parse_names: Callable[[Matches, Entries, NameTest], dict[str, Upload]]  # gives their owners
    has_directories: bool
