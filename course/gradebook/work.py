"""work/<student>/: where each submitted or annotated file belongs, and writing it there."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from course.gradebook.attempts import select_current
from course.gradebook.book import Gradebook
from course.gradebook.facts import Annotation, Kind, Student, Submission
from course.names import create_file_name

WORK_DIRECTORY = "work"
EARLIER, ORIGINAL = "earlier", "original"

type DiskState = dict[int, dict[str, str]]  # each file's hash, by student id and then by path


class Slot(NamedTuple):
    """One file of a student's directory."""

    hash: str
    digest: str  # of the submission that it belongs to
    name: str  # within that submission; "" for the original of an annotated file
    original_hash: str = ""  # "" for a marker's own file
    upload_name: str = ""


def list_slots(student: Student, submissions: list[Submission]) -> dict[str, Slot]:
    """Return the files by path: the current ones at the top, and the others under earlier/."""
    return compute_slots(tuple(submissions), tuple(student.annotations))


@cache
def compute_slots(
    submissions: tuple[Submission, ...], annotations: tuple[Annotation, ...]
) -> dict[str, Slot]:
    directories = list_directories(submissions)
    slots: dict[str, Slot] = {}
    for directory, submission in directories:
        used_names = {EARLIER, ORIGINAL, *(path.casefold() for path in slots if not directory)}
        base_names = [file.path.rpartition("/")[2] for file in submission.stored_files]
        for file, base_name in zip(submission.stored_files, base_names, strict=True):
            unique_name = base_name if base_names.count(base_name) == 1 else file.path
            name = create_file_name(*os.path.splitext(unique_name), used_names)
            used_names.add(name.casefold())
            slot = Slot(file.hash, submission.digest, name, file.hash, file.upload_name)
            slots[directory + name] = slot
    directory_by_digest = {s.digest: directory for directory, s in reversed(directories)} | {"": ""}
    for digest, name, content_hash in {a[:2]: a for a in annotations}.values():
        if content_hash and digest in directory_by_digest:
            directory = directory_by_digest[digest]
            slot = slots.get(directory + name, Slot("", digest, name))
            if slot.original_hash:
                slots[f"{directory}{ORIGINAL}/{name}"] = slot._replace(name="")
            slots[directory + name] = slot._replace(hash=content_hash)
    return slots


def list_directories(submissions: Sequence[Submission]) -> list[tuple[str, Submission]]:
    """Return each distinct submission with its directory. The current written work is first."""
    directories = []
    for kind in Kind.WRITTEN, Kind.CODE:
        current = select_current(submissions, kind).submission
        if current is None:
            continue
        directories.append(("", current))
        seen = {(current.digest, frozenset(file.hash for file in current.files))}
        for number, other in enumerate((s for s in submissions if s.kind is kind), 1):
            key = other.digest, frozenset(file.hash for file in other.files)
            if key not in seen:
                directories.append((f"{EARLIER}/{kind}-{number}/", other))
            seen.add(key)
    return directories


def get_student_directory(book: Gradebook, student: Student) -> str:
    return os.path.join(book.directory, WORK_DIRECTORY, student.directory_name)


def export_work(book: Gradebook, state: DiskState) -> Iterator[str]:
    """Bring work/ from `state` to what the log says. Yield the paths that could not be changed."""
    for student in book.students.values():
        directory = get_student_directory(book, student)
        slots = list_slots(student, student.submissions)
        hashes = state.get(student.id, {})
        # Removals are first, as A.pdf and a.pdf are one file on Windows and macOS.
        for path in sorted(slots.keys() | hashes.keys(), key=slots.__contains__):
            if path in slots and slots[path].hash == hashes.get(path):
                continue
            full_path = os.path.join(directory, path)
            try:
                if path in slots:
                    book.store.replace_file(full_path, book.store.read_object(slots[path].hash))
                    book.store.copy_object_time(slots[path].hash, full_path)
                else:
                    os.unlink(full_path)
                    with suppress(OSError):  # it stops at the first directory that is not empty
                        os.removedirs(os.path.dirname(full_path))
            except PermissionError:
                yield full_path
