"""The `sheets` command: give each marker their tasks and students, and write their workbooks."""

import re
from argparse import Namespace

from course.gradebook import fields
from course.gradebook.book import Gradebook
from course.gradebook.exports import commit_and_export
from course.gradebook.facts import Student
from course.gradebook.session import import_edits, open_gradebook
from course.gradebook.workbooks import get_workbook_name, render_workbook
from course.tables import format_count
from util import InputError

type Markers = dict[str, list[str]]  # each marker's tasks


def run_sheets(options: Namespace) -> None:
    with open_gradebook(options) as book:
        markers = parse_markers(options.markers, book)
        import_edits(book)
        earlier_markers = book.options.get("markers", {})
        book.set_option("markers", markers)
        students = [student for student, grade in book.list_grades().items() if not grade.exclusion]
        shares = assign_students(markers, students, book.options.get("shares", {}), earlier_markers)
        book.set_option("shares", {name: [s.id for s in share] for name, share in shares.items()})
        workbooks = {
            get_workbook_name(name): render_workbook(book, name, tasks, shares[name])
            for name, tasks in markers.items()
        }
        commit_and_export(book, "sheets", workbooks)
        for name, tasks in markers.items():
            path = book.directory / get_workbook_name(name)
            print(f"{path}: {format_count(len(shares[name]), 'student')}; {', '.join(tasks)}")
        for name in sorted(earlier_markers.keys() - markers.keys()):
            print(f"{name} has no task now, but {get_workbook_name(name)} is still read.")
        assigned = {task for tasks in markers.values() for task in tasks}
        if unassigned := [task for task in book.settings.written_weights if task not in assigned]:
            print(f"No marker has {', '.join(unassigned)}. Those are typed in {fields.MAIN_SHEET}.")


def parse_markers(arguments: list[str], book: Gradebook) -> Markers:
    """Parse each NAME=TASK,TASK. A NAME alone has every task; no argument repeats the last."""
    all_tasks = list(book.settings.written_weights)
    markers: Markers = {}
    if not all_tasks:
        raise InputError("The settings have no written task that is worth more than 0.")
    remembered = [
        f"{name}={','.join(remaining_tasks)}"
        for name, tasks in book.options.get("markers", {}).items()
        if (remaining_tasks := [task for task in tasks if task in all_tasks])
    ]
    for argument in arguments or remembered:
        name, _, text = argument.partition("=")
        tasks = [task for task in re.split(r"[,\s]+", text.lower()) if task] or all_tasks
        if not re.fullmatch(r"[\w-]{1,40}", name) or name.casefold() in map(str.casefold, markers):
            raise InputError(f"A marker needs a distinct name of letters and digits; got {name!r}.")
        if unknown := [task for task in tasks if task not in all_tasks]:
            choices = ", ".join(all_tasks)
            raise InputError(f"{name} is given {unknown[0]!r}; the written tasks are {choices}.")
        tasks = [task for task in all_tasks if task in tasks]
        for other, other_tasks in markers.items():
            if other_tasks != tasks and (shared := [task for task in tasks if task in other_tasks]):
                raise InputError(
                    f"{other} and {name} both have {shared[0]}, but their other tasks differ. "
                    "Markers who share a task need the same list of tasks."
                )
        markers[name] = tasks
    if not markers:
        raise InputError(f"Name each marker and their tasks, as in ann={','.join(all_tasks[:2])}")
    return markers


def assign_students(
    markers: Markers,
    students: list[Student],
    earlier_shares: dict[str, list[int]],
    earlier_markers: Markers,
) -> dict[str, list[Student]]:
    """Markers with the same tasks keep their students, and new ones go to the smallest share.

    Only a new marker takes students from the others, whose workbooks may be away.
    """
    shares: dict[str, list[Student]] = {}
    for tasks in set(map(tuple, markers.values())):
        names = [name for name in markers if tuple(markers[name]) == tasks]
        earlier = {key: name for name in names for key in earlier_shares.get(name, [])}
        kept = {name: [s for s in students if earlier.get(s.id) == name] for name in names}
        has_new_marker = any(earlier_markers.get(name) != markers[name] for name in names)
        ranking = sorted(names, key=lambda name: -len(kept[name]))
        sizes = {name: 0 if has_new_marker else len(kept[name]) for name in ranking}
        for _ in range(len(students) - sum(sizes.values())):
            sizes[min(sizes, key=sizes.__getitem__)] += 1
        owners = {student: name for name in names for student in kept[name][: sizes[name]]}
        vacancies = (name for name in names for _ in range(sizes[name] - len(kept[name])))
        owners |= zip([s for s in students if s not in owners], vacancies, strict=True)
        shares |= {name: [s for s in students if owners[s] == name] for name in names}
    return shares
