"""The facts that the log holds about a student. None is changed once it is recorded."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import lru_cache
from typing import NamedTuple

from autograder.report import Report, deserialize_report
from course.gradebook.fields import EXCUSED, LEFT_OUT
from course.names import Identity
from course.platforms.platform import Attempt, Lateness
from course.platforms.roster import Person

# A submission's origin is a download's layout, or one of these.
DIRECT = "direct"
REPLACED = "replaced"  # known only to be earlier than the first version in the log

UPLOAD = "upload"  # the `sheet` of an export that holds marks for the platform
RELEASE_BATCH = "release batch"  # beside such marks, if a release wrote them; no task's name
RELEASED_TOTALS = "released_totals"  # a release's option: each total or exclusion, by student id
DOWNLOAD_TIME = "download_time"  # a grade's option: when its zip was saved, in ISO format


class Kind(StrEnum):
    CODE = auto()
    WRITTEN = auto()
    EMPTY = auto()  # an entry in a download that holds neither


class Role(StrEnum):
    VERSION = auto()  # of the code, and so graded
    ATTACHMENT = auto()
    NAME_ONLY = auto()  # its content was not kept by the format that it was migrated from


class NameSource(StrEnum):
    DOWNLOAD = auto()
    UNCONFIRMED = auto()  # new to the class, but perhaps nobody's name, or a student's second one
    TYPED = auto()
    FORMER = auto()  # recognized, and never shown


class Alias(NamedTuple):
    identity: Identity
    source: NameSource


class StoredFile(NamedTuple):
    path: str
    hash: str
    role: Role
    upload_name: str = ""


class Submission(NamedTuple):
    """One version of a student's code or written work."""

    kind: Kind
    digest: str  # equal for equal contents, whatever the files' names
    origin: str
    attempt: Attempt = Attempt()
    files: tuple[StoredFile, ...] = ()
    problems: tuple[str, ...] = ()  # why some of it was not read
    id: int = 0
    batch: int = 0

    @property
    def key(self) -> str:
        return f"submission {self.id}"

    @property
    def versions(self) -> list[StoredFile]:
        return [file for file in self.files if file.role == Role.VERSION]

    @property
    def stored_files(self) -> list[StoredFile]:
        return [file for file in self.files if file.role != Role.NAME_ONLY]


class Decision(NamedTuple):
    """A value that a person typed. A blank `value` withdraws the earlier one."""

    field: str
    value: str
    previous: str = ""  # what the cell held before
    work: str = ""  # identifies the work that it was about
    maximum: float | None = None
    reviews: tuple[str, ...] = ()  # the keys of the reviews that its row showed
    sheet: str = ""
    row: int = 0
    revision: str = ""
    id: int = 0
    batch: int = 0

    @property
    def location(self) -> str:
        return f"{self.sheet}, row {self.row}" if self.row else self.sheet


class Annotation(NamedTuple):
    """A file that a marker changed or added in work/. A blank `hash` withdraws the earlier one."""

    digest: str  # of the submission that it is about
    name: str
    hash: str


class Result(NamedTuple):
    serialized_report: str
    grader_version: str
    is_from_starter: bool = True
    # For a result that was migrated, and so has text instead of diagnostics.
    feedback: str = ""
    mistakes: tuple[str, ...] = ()

    @property
    def report(self) -> Report:
        return load_report(self.serialized_report)


load_report = lru_cache(None)(deserialize_report)


class ChangedCell(NamedTuple):
    """A cell of the roster that was changed on the platform."""

    part: str  # a task, or TOTAL
    mark: float | None  # None for an excuse
    release_batch: int  # the last before the roster; a change after each release is a new review
    person: Person  # whose row it is in


class Enrollment(NamedTuple):
    """What the roster says about a student."""

    problem: str = ""  # why they cannot be matched to it
    is_listed: bool = False
    is_excused: bool = False
    was_excused: bool = False  # by the platform, at the last release
    is_test_account: bool = False
    lateness: Lateness | None = None
    roster_batch: int = 0
    has_extension: bool = False  # which `lateness` already allows for
    missing_attempt: str = ""  # identifies one that the roster shows, and no download has
    changed_cells: tuple[ChangedCell, ...] = ()
    excused_people: tuple[Person, ...] = ()  # in a team, not every member need be


@dataclass(eq=False)
class Student:
    """A person or team, with their whole history. Lists are in the order of import."""

    id: int
    directory_name: str  # in work/, and of the feedback file
    results: Mapping[str, Result]  # of the whole class, by source hash or submission key
    aliases: list[Alias] = field(default_factory=list)
    submissions: list[Submission] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    annotations: list[Annotation] = field(default_factory=list)
    undone_submissions: list[Submission] = field(default_factory=list)
    identity: Identity = field(init=False)  # of the latest alias that is shown
    enrollment: Enrollment = field(default_factory=Enrollment)
    first_batch: int = 0  # of the class's first marking

    def group_decisions(self) -> dict[str, list[Decision]]:
        """Return the decisions by field. A field that has none gives an empty list."""
        decisions = defaultdict(list)
        for decision in self.decisions:
            decisions[decision.field].append(decision)
        return decisions

    def list_results(self, submission: Submission) -> list[tuple[str, Result]]:
        """Return each version's path and result. A migrated result serves until it is blanked."""
        migrated = self.results.get(submission.key)
        if migrated and migrated.serialized_report:
            return [(submission.files[0].path, migrated)]
        return [(file.path, self.results[file.hash]) for file in submission.versions]

    def get_download_identity(self, platform: str) -> Identity | None:
        """Return the latest name that had an id in a download from `platform`."""
        identities = [i for i, source in self.aliases if source is NameSource.DOWNLOAD and i.id]
        return next((i for i in reversed(identities) if i.platform == platform), None)

    def add_alias(self, alias: Alias) -> None:
        self.aliases.append(alias)
        if alias.source is not NameSource.FORMER:
            self.identity = alias.identity

    @property
    def label(self) -> str:
        return self.identity.label

    @property
    def downloads(self) -> list[Submission]:
        return [submission for submission in self.submissions if submission.origin != DIRECT]

    @property
    def is_left_out(self) -> bool:
        return [d.value for d in self.decisions if d.field == EXCUSED][-1:] == [LEFT_OUT]

    @property
    def is_active(self) -> bool:
        """False if all that was known about the student has been undone."""
        return bool(self.submissions or self.decisions)


def compute_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def compute_digest(hashes: Iterable[str]) -> str:
    """Return one key for the contents with these `hashes`, in any order."""
    return compute_hash(b"".join(sorted(map(bytes.fromhex, hashes))))[:20]
