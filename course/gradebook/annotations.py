"""Markers' files in work/: record them, and choose those that go back to the student."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from course.gradebook.book import Gradebook
from course.gradebook.facts import Annotation, Kind, Student, Submission, compute_hash
from course.gradebook.fields import NOTE
from course.gradebook.work import (
    WORK_DIRECTORY,
    DiskState,
    Slot,
    get_student_directory,
    list_directories,
    list_slots,
)
from course.names import create_file_name, sanitize_line
from course.submissions.files import IGNORED_NAME
from util import InputError

TEMPORARY_SUFFIXES = "~", ".tmp"

type DocumentIndex = dict[str, list[tuple[Student, str]]]  # each owner and path, by hash


# ---- Recording ----


def walk_files(directory: str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(directory) as entries:
        for entry in entries:
            if IGNORED_NAME.fullmatch(entry.name) or not entry.name.isprintable():
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from walk_files(entry.path, f"{prefix}{entry.name}/")
            elif entry.is_file(follow_symlinks=False):
                yield prefix + entry.name, entry


def list_earlier_submissions(book: Gradebook, student: Student) -> list[Submission]:
    """Return those that work/ shows: all but this batch's."""
    return [submission for submission in student.submissions if submission.batch < book.batch_id]


def import_annotations(book: Gradebook) -> DiskState:
    """Record the files that people changed or added in work/ before this batch."""
    state: DiskState = {}
    get_documents = cache(partial(index_documents, book))
    for student in book.students.values():
        submissions = list_earlier_submissions(book, student)
        slots, hashes = list_slots(student, submissions), state.setdefault(student.id, {})
        for path, entry in walk_files(get_student_directory(book, student)):
            if path not in slots and path.endswith(TEMPORARY_SUFFIXES):
                continue
            if path in slots and has_object_time(book, entry, slots[path].hash):
                hashes[path] = slots[path].hash
                continue
            content = Path(entry.path).read_bytes()
            hashes[path] = compute_hash(content)
            if path in slots and hashes[path] == slots[path].hash:
                with suppress(OSError):  # the time is lost when a directory is copied
                    book.store.copy_object_time(hashes[path], entry.path)
            elif not content:
                pass  # a save has failed, so the export restores the file
            elif annotation := classify_change(book, student, submissions, path, hashes[path]):
                reject_misplaced_copy(book, student, path, content, get_documents())
                book.store.write_object(content)
                book.add_annotation(student, annotation)
        if hashes and book.were_exports_complete:  # deleting a marker's own file withdraws it
            # A migrated annotation may be the only copy of the work.
            digests = {"", *(s.digest for s in submissions if s.stored_files)}
            for path, slot in slots.items():
                if path not in hashes and not slot.original_hash and slot.digest in digests:
                    book.add_annotation(student, Annotation(slot.digest, slot.name, ""))
    return state


def has_object_time(book: Gradebook, entry: os.DirEntry[str], content_hash: str) -> bool:
    """A copy has its object's modification time, so that unchanged files need not be read."""
    with suppress(FileNotFoundError):
        actual, expected = entry.stat(), os.stat(book.store.get_object_path(content_hash))
        return (actual.st_size, actual.st_mtime_ns) == (expected.st_size, expected.st_mtime_ns)
    return False


def classify_change(
    book: Gradebook, student: Student, submissions: list[Submission], path: str, content_hash: str
) -> Annotation | None:
    """Return what a file that differs from its slot means; None if an export left it behind."""
    slots = list_slots(student, submissions)
    slot = slots.get(path)
    if slot and slot.name and book.were_exports_complete:
        if content_hash == slot.original_hash:
            return Annotation(slot.digest, slot.name, "")
        if Annotation(slot.digest, slot.name, content_hash) in student.annotations:
            return Annotation(slot.digest, slot.name, content_hash)
    every_submission = student.submissions + student.undone_submissions
    known = {file.hash for submission in every_submission for file in submission.files}
    if content_hash in known.union(annotation.hash for annotation in student.annotations):
        return None
    if slot:  # if an original was changed too, it gets a name of its own
        used_names = {other.name.casefold() for other in slots.values()}
        name = slot.name or create_file_name(*os.path.splitext(os.path.basename(path)), used_names)
        return Annotation(slot.digest, name, content_hash)
    owners = [pair for pair in list_directories(submissions) if path.startswith(pair[0])]
    directory, owner = max(owners, key=lambda pair: len(pair[0])) if owners else ("", None)
    return Annotation(owner.digest if owner else "", path.removeprefix(directory), content_hash)


def index_documents(book: Gradebook) -> DocumentIndex:
    """Return where each submitted document, of any version, lies in work/."""
    index: DocumentIndex = {}
    for student in book.students.values():
        digests = {s.digest for s in student.submissions if s.kind is Kind.WRITTEN}
        for path, slot in list_slots(student, list_earlier_submissions(book, student)).items():
            if slot.name and slot.original_hash and slot.digest in digests:
                index.setdefault(slot.original_hash, []).append((student, path))
    return index


def hash_pdf_revisions(content: bytes) -> Iterator[str]:
    """Yield the hash of `content`, and those of the PDFs that an editor appended to, to make it."""
    digest, start = hashlib.sha256(), 0
    for match in re.finditer(rb"%%EOF\s{0,4}", content):
        for end in range(match.start() + len(b"%%EOF"), match.end() + 1):
            digest.update(content[start:end])
            start = end
            yield digest.hexdigest()
    yield compute_hash(content)


def reject_misplaced_copy(
    book: Gradebook, student: Student, path: str, content: bytes, documents: DocumentIndex
) -> None:
    """Raise InputError if `content` is from another student's work, or hides another version."""
    sources = [source for key in hash_pdf_revisions(content) for source in documents.get(key, [])]
    slots = list_slots(student, list_earlier_submissions(book, student))
    replaces_original = path in slots and slots[path].original_hash
    own_slots = [slots[path]] if replaces_original else slots.values()
    originals = (book.store.read_object(s.original_hash) for s in own_slots if s.original_hash)
    if sources and not any(original and content.startswith(original) for original in originals):
        owner, source_path = next((s for s in sources if s[0] is student), sources[-1])
        actual = f"{WORK_DIRECTORY}/{student.directory_name}/{path}"
        expected = f"{WORK_DIRECTORY}/{owner.directory_name}/{source_path}"
        raise InputError(
            sanitize_line(f"Nothing was changed, as {actual} is a copy of {expected}.")
            + "\nIf it is about that file, move it beside it, under a new name. Otherwise delete "
            "it.\nWhat it replaced will be restored."
        )


# ---- Returning ----


def list_markers_files(student: Student) -> dict[str, Slot]:
    slots = list_slots(student, student.submissions) if student.annotations else {}
    return {path: slot for path, slot in slots.items() if slot.hash != slot.original_hash}


def list_annotated_files(student: Student) -> list[Slot]:
    """Return what goes back with the feedback: markers' files about the current work."""
    if not (markers_files := list_markers_files(student)):
        return []
    slots = list_slots(student, student.submissions)
    submitted = [slot for path, slot in slots.items() if path == slot.name and slot.original_hash]
    current_hashes = {slot.original_hash for slot in submitted}
    stems = {Path(slot.name).stem.lower() for slot in submitted} - {NOTE, f"{NOTE}s"}
    note_like_stems = tuple(stem for stem in stems if stem.startswith(NOTE))  # as "notebook"
    returned: dict[str, Slot] = {}
    for path, slot in markers_files.items():  # the current version's are first
        name = slot.name.lower()
        is_private = name.startswith(NOTE) and not name.startswith(note_like_stems)
        # A file that was handed in again unchanged keeps its annotated copy.
        if slot.original_hash in current_hashes or (path == slot.name and not is_private):
            returned.setdefault(name, slot)
    return list(returned.values())


def list_unreturned_paths(book: Gradebook, students: Iterable[Student]) -> list[str]:
    """Return the paths in work/ of markers' files that are private, outdated or nobody's."""
    entries = (book.directory / WORK_DIRECTORY).glob("*")
    names = (entry.name for entry in entries if not IGNORED_NAME.fullmatch(entry.name))
    paths = [name for name in names if name.casefold() not in book.directory_names]
    for student in students:
        returned = list_annotated_files(student)
        paths += [
            f"{student.directory_name}/{path}"
            for path, slot in list_markers_files(student).items()
            if slot not in returned
        ]
    return sorted(paths)


def list_withdrawn_annotations(student: Student) -> list[Annotation]:
    """Return the last copy of each file that is the original again, or whose work was undone."""
    if not (latest := {(a.digest, a.name): a for a in student.annotations if a.hash}):
        return []
    slots = list_slots(student, student.submissions)
    restored = {(s.digest, path) for path, s in slots.items() if s.hash == s.original_hash}
    digests = {"", *(submission.digest for submission in student.submissions)}
    return [a for key, a in latest.items() if key in restored or a.digest not in digests]
