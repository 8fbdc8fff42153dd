"""Resolve a name from a download, a file or a sheet to one student of the class."""

import difflib
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from course.gradebook.facts import NameSource, Student
from course.names import (
    Identity,
    create_list_error,
    extract_letters,
    normalize_identifier,
    sort_words,
    split_words,
    strip_zeros,
)
from course.platforms import canvas
from course.platforms.roster import Person, Roster
from util import InputError


class Registry:
    """An index of the class and its roster. Build a new one after either changes."""

    def __init__(
        self, students: Iterable[Student], roster: Roster, new_names: Iterable[str] = ()
    ) -> None:
        """`new_names` are those of a download, which may show the roster's team column."""
        self.students, self.roster = list(students), roster
        self.by_label: dict[str, Student] = {}
        self.by_identity: dict[Identity, Student] = {}
        self.by_platform_id: dict[tuple[str, str], Student] = {}
        for student in self.students:
            for identity, source in student.aliases:
                self.by_label[identity.label] = self.by_identity[identity] = student
                if identity.id and source is NameSource.DOWNLOAD:
                    self.by_platform_id[identity.platform, identity.id] = student
        self.by_label |= {student.label: student for student in self.students}

        self.people: dict[Student, list[Person]] = defaultdict(list)
        self.owners: dict[Person, list[Student]] = defaultdict(list)
        self.roster_errors: dict[Student, str] = {}
        names = [*(student.identity.name for student in self.students), *new_names]
        roster.select_team_column({part for name in names for part in (name, *name.split(" - "))})
        for student in self.students:
            try:
                self.people[student] = roster.find_people(student.identity)
            except InputError as error:
                self.roster_errors[student] = " ".join(str(error).split())
            for person in self.people[student]:
                self.owners[person].append(student)

    @cached_property
    def by_typed_name(self) -> tuple[dict[str, set[Student]], dict[str, set[Student]]]:
        """Students by their labels in any case; and by a platform's id or name on its own."""
        by_label, by_part = defaultdict(set), defaultdict(set)
        for identity, student in self.by_identity.items():
            by_label[normalize_identifier(identity.label)].add(student)
            if identity.id:  # platforms drop accents, spaces and punctuation from names
                by_part[normalize_identifier(identity.id)].add(student)
                by_part[extract_letters(identity.name)].add(student)
                by_part[sort_words(identity.name)].add(student)
        by_part.pop("", None)
        return dict(by_label), dict(by_part)

    def is_known(self, name: str) -> bool:
        key = normalize_identifier(name)
        by_label, by_part = self.by_typed_name
        return key in by_label or key in by_part or bool(self.roster.find_typed(name))

    def resolve_student(self, identity: Identity) -> Student | None:
        """Try the platform's id, then a recorded alias, then a unique login, number or name.

        Return None if `identity` is new to the class. Raise InputError if it is ambiguous.
        """
        student, platform = self.by_identity.get(identity), identity.platform
        # A Canvas group bears any one member's id, so there the id alone proves nothing.
        if not student and not canvas.has_user_id(identity):
            student = self.by_platform_id.get((platform, identity.id))
        if student := student or self.by_label.get(identity.label):
            return student

        by_label, by_part = self.by_typed_name
        key = "" if platform else normalize_identifier(identity.name)
        candidates = by_label.get(key, set())
        is_group = canvas.is_group(identity, self.roster)  # and so not the person with its id
        people = [] if candidates or is_group else self.roster.find_people(identity)
        if people:
            owners = (owner for person in people for owner in self.owners.get(person, []))
            # A member whose work is theirs alone is not the team.
            candidates = {owner for owner in owners if len(self.people[owner]) >= len(people)}
            if identity.id:  # with another id from a download, it is another team of that name
                candidates = {c for c in candidates if not c.get_download_identity(platform)}
        elif key and not candidates:
            keys = key, extract_letters(key), sort_words(key)
            candidates = next((by_part[part] for part in keys if part in by_part), set())
        if len(candidates) > 1:
            raise create_list_error(
                f"{identity.label} could be more than one student",
                sorted(candidate.label for candidate in candidates),
                "Write the name exactly as it is here.",
            )
        return next(iter(candidates), None)

    def require_student(self, name: str) -> Student:
        if student := self.resolve_student(Identity(name)):
            return student
        raise InputError(
            f"There is no student {name!r}.{self.describe_matches(name)} "
            "Use the name that grades.csv has."
        )

    def find_shared_row(self, student: Student) -> tuple[Student, str] | None:
        """Return another student who has one of the roster's rows for `student`, and that row."""
        for person in self.people[student]:
            for other in self.owners[person]:
                if other is not student and not other.is_left_out:
                    return other, self.roster.table.locate_row(person.row_index)
        return None

    def list_absent_people(self) -> list[Person]:
        """Return those on the roster who are not in the results."""
        return [p for p in self.roster.people if not (self.owners.get(p) or p.is_test_account)]

    def describe_matches(self, name: str, is_roster_only: bool = False) -> str:
        """Return a sentence with the likeliest meanings of `name`, which are never applied."""
        labels = {}
        for student in [] if is_roster_only else self.students:
            labels[extract_letters(student.identity.name)] = student.label
        for person in self.list_absent_people():
            for text in person.name, person.id, *person.other_ids:
                labels[extract_letters(text)] = self.roster.describe_person(person)
        letters, words = extract_letters(name), set(split_words(name))
        keys = [key for key in labels if key in words or strip_zeros(key) == strip_zeros(letters)]
        keys += difflib.get_close_matches(letters, labels, n=3)
        matches = list(dict.fromkeys(labels[key] for key in keys))[:3]
        return f" Likeliest: {'; '.join(matches)}." if matches else ""


def create_member_error(name: str, team: str) -> InputError:
    return InputError(
        f"{name} is in {team}, whose members get one mark. For all of them, use the team's name. "
        "For this one alone, change the mark on the platform after the upload."
    )
