"""Give each name in a download a student: an existing one, on proof or --same, or a new one."""

import shlex
from argparse import Namespace
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from course.gradebook import renames
from course.gradebook.book import Gradebook
from course.gradebook.facts import DIRECT, Alias, NameSource, Student
from course.gradebook.fields import EXCUSED, LEFT_OUT, MAIN_SHEET
from course.gradebook.identity import Registry
from course.names import Identity, create_list_error, extract_letters, split_words, strip_zeros
from course.platforms import canvas, markus, moodle
from course.platforms.roster import Person, Roster
from course.submissions.layouts import Attempts
from util import InputError

STUDENT_REMEDY = "Give that work on its own, with --update and --student NAME."
MIN_SECTION_SIZE = 10  # a download of this many names, none of them known, is another section


@dataclass(eq=False)
class Arrival:
    """One student's work in one SOURCE."""

    identity: Identity
    origin: str
    attempts: Attempts
    is_alone: bool  # no other student is in that SOURCE


class Admission:
    def __init__(self, book: Gradebook, arrivals: list[Arrival], options: Namespace) -> None:
        self.book, self.roster, self.arrivals, self.options = book, book.roster, arrivals, options
        self.identities = list(dict.fromkeys(arrival.identity for arrival in arrivals))
        names = [identity.name for identity in self.identities]
        self.registry = Registry(book.list_students(), book.roster, names)
        known = [student.identity for student in self.registry.students]
        self.platforms = {identity.platform for identity in known + self.identities} - {""}
        downloaded = {arrival.identity for arrival in arrivals if arrival.origin != DIRECT}
        self.direct_only = set(self.identities) - downloaded
        self.doubtful: set[Identity] = set()  # new names that may be those of absent students

    @cached_property
    def has_canvas_groups(self) -> bool:
        """Then one person's file may be their group's."""
        known = [student.identity for student in self.registry.students if student.downloads]
        return canvas.has_groups({*known, *self.identities}, self.roster)

    def assign_students(self) -> dict[Identity, Student]:
        """Return the student of each identity, after recording new students and new names."""
        reject_shared_ids(self.identities)
        stated = renames.parse_same_pairs(self.registry, self.identities, self.options.same)
        students = self.match_known_students(stated)
        if not students:
            self.require_roster_match()
        for identity, student in students.items():
            self.record_new_name(student, identity, identity in stated)
        students |= self.add_new_students(students)
        self.reject_second_names(students)
        return students

    def match_known_students(self, stated: dict[Identity, Student]) -> dict[Identity, Student]:
        registry, labels = self.registry, {identity.label for identity in self.identities}
        orders = [(a.identity, attempt.order) for a in self.arrivals for attempt in a.attempts]
        students = renames.match_canvas_attachments(registry, orders) | stated
        for identity in self.identities:
            if identity not in students and (student := registry.resolve_student(identity)):
                # "Zoë" beside "zoë" in one download is another student.
                is_taken = student.label != identity.label and student.label in labels
                if not is_taken or identity in self.direct_only:
                    students[identity] = student
        unmatched = [identity for identity in self.identities if identity not in students]
        absent = self.list_absent_students(students)
        proved, self.doubtful = renames.match_canvas_ids(
            registry, unmatched, absent, not self.options.layout
        )
        # A plain name has no id, so any new one may be that of a group that the download lacks.
        is_section = not students and len(unmatched) >= MIN_SECTION_SIZE
        if any(student.submissions for student in absent) and not is_section:
            self.doubtful.update(identity for identity in unmatched if not identity.platform)
        return students | proved

    def list_absent_students(self, known: dict[Identity, Student]) -> list[Student]:
        present = set(known.values())
        return [student for student in self.registry.students if student not in present]

    def add_new_students(self, known: dict[Identity, Student]) -> dict[Identity, Student]:
        undone = {s.identity: s for s in self.book.students.values() if not s.is_active}
        absent_keys = index_similar_names(self.list_absent_students(known))
        students: dict[Identity, Student] = {}
        by_person: dict[Person, Student] = {}
        new = [identity for identity in self.identities if identity not in known]
        # Platforms' names are first, so that a late file in the same command finds its student.
        for identity in sorted(new, key=lambda i: (not i.platform, i in self.direct_only, i.label)):
            people = self.roster.find_people(identity)
            if identity in self.direct_only and people and people[0] in by_person:
                students[identity] = by_person[people[0]]
                continue
            alias = self.choose_alias(identity, people, absent_keys)
            if student := undone.get(alias.identity):
                self.book.add_alias(student, alias)
            students[identity] = student or self.book.add_student(alias)
            if people:
                members = self.roster.find_people(alias.identity) or people
                by_person |= dict.fromkeys(members, students[identity])
        return students

    def require_roster_match(self) -> None:
        roster = self.roster
        identities = [*self.identities, *filter(None, map(canvas.parse_label, self.identities))]
        if not roster or any(map(roster.find_people, identities)):
            return
        remedy = "Is it this class's? For one student's work, add --student with their id on it."
        if any(map(canvas.is_anonymous, self.identities)):
            remedy = "An anonymous download has no ids. Give --roster once Canvas shows the names."
        elif not roster.people_by_name and self.platforms == {"brightspace"}:
            remedy = "Brightspace is matched by name, so export the first and last names too."
        describe = self.registry.describe_matches
        labels = [
            f"{identity.label}.{describe(identity.name)}" for identity in self.identities[:10]
        ]
        problem = f"None of these is on the roster, {roster.table.name}"
        raise create_list_error(problem, labels, remedy)

    def record_new_name(self, student: Student, identity: Identity, is_stated: bool) -> None:
        """A platform's latest name is the one that a fresh roster will have."""
        source = NameSource.DOWNLOAD if identity.platform else NameSource.TYPED
        if is_stated and student.identity.platform == canvas.NAME:
            identity = canvas.parse_label(identity) or identity
        is_recorded = any(
            old.label == identity.label for old, kind in student.aliases if kind != NameSource.TYPED
        )
        if is_stated and identity != student.identity:
            self.book.add_alias(student, Alias(identity, source))
        elif identity.platform and not is_recorded:
            is_off_roster = self.registry.people[student] and not self.roster.find_people(identity)
            is_former = canvas.is_anonymous(identity) or is_off_roster
            self.book.add_alias(
                student, Alias(identity, NameSource.FORMER if is_former else source)
            )

    def choose_alias(
        self, identity: Identity, people: list[Person], absent_keys: dict[object, Student]
    ) -> Alias:
        """Return the name under which `identity` joins the class, or raise InputError."""
        is_doubtful = identity in self.doubtful
        if identity.platform:
            return Alias(identity, NameSource.UNCONFIRMED if is_doubtful else NameSource.DOWNLOAD)
        class_students, roster = self.registry.students, self.roster
        if class_students and all(canvas.is_anonymous(s.identity) for s in class_students):
            raise InputError(
                f"This class is anonymous, so {identity.label} cannot be found. Give --student\n"
                "their code from grades.csv, or first add a download that has names, with --update."
            )
        if people:
            if roster.get_team(people[0]):
                identity = choose_team_identity(identity, people[0], roster)
            elif roster.platform in self.platforms & {canvas.NAME, moodle.NAME}:
                identity = roster.get_identity(people[0])
            is_guess = self.has_canvas_groups and not self.options.student
            return Alias(identity, NameSource.UNCONFIRMED if is_guess else NameSource.TYPED)
        if canvas.NAME in self.platforms:
            return Alias(self.require_canvas_id(identity), NameSource.TYPED)
        is_stated, name = self.options.student or self.options.layout, identity.name
        keys = [extract_letters(name)] if is_stated else list_similarity_keys(name)
        if other := next((absent_keys[key] for key in keys if key in absent_keys), None):
            if self.options.student:
                raise InputError(
                    f"{identity.label} may be {other.label}. If so, write that. If not, give a\n"
                    "name that differs in more than its accents and punctuation."
                )
            raise InputError(f"{identity.label} may be {other.label}, or new. {STUDENT_REMEDY}")
        is_late_file = identity in self.direct_only and (class_students or self.platforms)
        is_guess = (is_late_file and not is_stated) or (is_doubtful and not self.options.student)
        return Alias(identity, NameSource.UNCONFIRMED if is_guess else NameSource.TYPED)

    def require_canvas_id(self, typed: Identity) -> Identity:
        if not (self.options.student and (identity := canvas.parse_label(typed))):
            raise InputError(
                f"{typed.label} is nobody in this Canvas class."
                f"{self.registry.describe_matches(typed.name)} Give that work on its own, with\n"
                "--update and --student NAME_ID, where ID is their id on Canvas."
            )
        for student in self.registry.students:
            if canvas.has_user_id(student.identity) and student.identity.id == identity.id:
                raise InputError(
                    f"{student.label} has the id of {identity.label}. If they are one, add "
                    + shlex.join(["--same", student.label, identity.label])
                )
        return identity

    def reject_second_names(self, students: dict[Identity, Student]) -> None:
        """Raise InputError if two downloads' names, or a new student and an old, are one person."""
        names: dict[Student, Identity] = {}
        for identity, student in students.items():
            if identity not in self.direct_only and names.setdefault(student, identity) != identity:
                first = names[student].label
                raise InputError(f"{identity.label} is a second name for {first}. {STUDENT_REMEDY}")
        earlier = set(self.registry.students)
        newcomers = [student for student in students.values() if student not in earlier]
        if not newcomers:
            return
        registry = Registry(dict.fromkeys(self.registry.students + newcomers), self.roster)
        for student in reversed(newcomers):
            if shared := registry.find_shared_row(student):
                old, new = shared[0].label, student.label
                raise InputError(
                    f"{old} and {new} are both {shared[1]}.\n"
                    f"To join their work and marks, add {shlex.join(['--same', old, new])}.\n"
                    f"To count only {new}'s, first type {LEFT_OUT} under {EXCUSED} in {old}'s row "
                    f"of {MAIN_SHEET}."
                )


def reject_shared_ids(identities: list[Identity]) -> None:
    labels = defaultdict(list)
    for identity in identities:
        labels[identity.platform, identity.id or identity.label].append(identity.label)
    if clashes := [" and ".join(group) for group in labels.values() if len(group) > 1]:
        raise create_list_error(
            "Two names have one id",
            clashes,
            "If they are one person, give their files one name. If these numbers are not ids,",
            "add --layout files or --layout folders.",
        )


def list_similarity_keys(name: str) -> list[object]:
    """Return keys that find "ann" for "Ann-2" or "a.nn", and "0123" for "123"."""
    words, number = tuple(split_words(name)), f"#{strip_zeros(extract_letters(name))}"
    return [number, *(words[:count] for count in range(1, len(words) + 1))]


def index_similar_names(students: list[Student]) -> dict[object, Student]:
    index: dict[object, Student] = {}
    for student in students:
        letters, words = extract_letters(student.identity.name), split_words(student.identity.name)
        index |= dict.fromkeys([letters, f"#{strip_zeros(letters)}", tuple(words)], student)
    return {key: student for key, student in index.items() if key not in ("", "#")}


def choose_team_identity(typed: Identity, person: Person, roster: Roster) -> Identity:
    """A new team is not assumed, as Moodle puts all who have none in one "Default group"."""
    team, own_identity = roster.get_team(person), roster.get_identity(person)
    is_team_name = extract_letters(typed.name) == extract_letters(team)
    if roster.platform == markus.NAME or is_team_name or len(roster.find_team(team)) == 1:
        return Identity(team)
    if extract_letters(typed.name) == extract_letters(own_identity.label):
        return typed
    raise InputError(
        f'{typed.label} is in "{team}", which has handed in nothing.\n'
        f"For all of its members, add --student {shlex.quote(team)}.\n"
        f"For this one alone, add --student {shlex.quote(own_identity.label)}."
    )
