"""Find the students whose name has changed between downloads: on proof, by --same, or by asking."""

import shlex
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from course.gradebook.book import Gradebook
from course.gradebook.facts import Kind, Student
from course.gradebook.identity import Registry
from course.names import Identity, create_list_error, extract_letters
from course.platforms import canvas
from util import InputError


def parse_same_pairs(
    registry: Registry, identities: list[Identity], pairs: list[list[str]]
) -> dict[Identity, Student]:
    students: dict[Identity, Student] = {}
    for old_name, new_name in pairs:
        student, key = registry.require_student(old_name), extract_letters(new_name)
        matches = [i for i in identities if i.label == new_name] or [
            i for i in identities if key in map(extract_letters, (i.label, i.name, i.id))
        ]
        if len(matches) != 1:
            count = "more than one" if matches else "no"
            raise InputError(f"--same: there is {count} {new_name!r} in SOURCE.")
        owner = registry.by_label.get(matches[0].label, student)
        if students.get(matches[0], student) is not student:
            raise InputError(
                f"--same: {matches[0].label} can continue only one student. Keep the line for the "
                "one whose marks it is to have, and add --layout if you are asked again.\n"
                "If they have merged, release with --leave-out for the other."
            )
        if owner is not student and owner.label == matches[0].label:
            raise InputError(
                f"--same: {matches[0].label} is in the class already. If the last grade "
                "command added that name, run undo first."
            )
        students[matches[0]] = student
    return students


def match_canvas_attachments(
    registry: Registry, orders: Iterable[tuple[Identity, str]]
) -> dict[Identity, Student]:
    """An upload keeps its number when names are revealed, or a group gets another id."""
    owners = {
        submission.attempt.order: student
        for student in registry.students
        for submission in student.submissions
        if submission.attempt.order and student.identity.platform == canvas.NAME
    }
    students = {}
    for new, order in orders:
        if new.platform == canvas.NAME and new not in registry.by_identity and order in owners:
            old = owners[order].identity
            is_revealed = canvas.is_anonymous(old) != canvas.is_anonymous(new)
            if is_revealed or old.id == new.id or old.name == new.name != "anon":
                students[new] = owners[order]
    return students


def match_canvas_ids(
    registry: Registry, unmatched: list[Identity], absent: list[Student], should_ask: bool
) -> tuple[dict[Identity, Student], set[Identity]]:
    """Return the names that the roster proves to be those of `absent` students, and the doubtful.

    A group bears any one member's id, so neither a name nor an id alone is proof.
    """

    def get_roster_name(identity: Identity) -> str:
        people = registry.roster.find_people(identity)
        return extract_letters(people[0].name) if people else ""

    is_group = partial(canvas.is_group, roster=registry.roster)
    newcomers = list(filter(canvas.has_user_id, unmatched))
    by_id, by_name = {new.id: new for new in newcomers}, defaultdict(list)
    for new in newcomers:
        by_name[new.name].append(new)
    new_groups = list(filter(is_group, newcomers)) if absent else []
    students, doubtful, pairs = {}, set(), []
    for student in absent:
        old = student.identity
        if old.platform != canvas.NAME:
            continue
        candidates = newcomers if canvas.is_anonymous(old) else by_name[old.name]
        if not (candidates or old.id in by_id) and is_group(old):
            candidates = new_groups
        # Two rows of the roster with one name are two people, and no group.
        candidates = [c for c in candidates if not get_roster_name(c) == get_roster_name(old) != ""]
        if not should_ask:
            doubtful.update(candidates)
            candidates = []
        if not candidates and (same_id := by_id.get(old.id)):
            if get_roster_name(same_id) and not is_group(same_id):
                students[same_id] = student
            else:
                candidates = [same_id]
        pairs += [shlex.join(["--same", old.label, new.label]) for new in candidates[:10]]
    if pairs:
        raise create_list_error(
            "Each of these may be one student or group, under an old name and a new one",
            pairs,
            "Add the lines that are true. If the rest are not, add --layout canvas too.",
            "If an id has moved from one group to another, give a download that has both.",
        )
    return students, doubtful


def reject_renamed_students(book: Gradebook, earlier: set[Student], imported: set[Student]) -> None:
    """A plain name has no id, so a renamed group shows only as one name gone and another new."""

    def list_downloads(student: Student) -> set[tuple[Kind, str]]:
        return {(s.kind, s.digest) for s in student.downloads}

    new_students = [s for s in imported - earlier if not s.identity.platform and list_downloads(s)]
    absent = [s for s in earlier - imported if list_downloads(s)] if new_students else []
    is_whole_class = len(earlier & imported) >= len(absent)
    # The same code, such as the untouched starter, is evidence only in a whole class's download.
    owners = {
        (kind, digest): new
        for new in new_students
        for kind, digest in list_downloads(new)
        if is_whole_class or kind is Kind.WRITTEN
    }
    pairs = {(old, owners[key]) for old in absent for key in list_downloads(old) & owners.keys()}
    if is_whole_class and not pairs:
        people = book.registry.people  # two names that are both on the roster are two students
        pairs = {
            (old, new)
            for old in absent
            for new in new_students
            if not (old.is_left_out or (people[old] and people[new]))
        }
    if pairs:
        raise create_list_error(
            "A new name may be that of a student or group that is no longer in SOURCE",
            sorted(shlex.join(["--same", old.label, new.label]) for old, new in pairs),
            "Add the lines that are true. If the rest are not, add --layout as printed above.",
        )
