"""Record the work in each SOURCE, and grade the code that has no result yet."""

__lazy_modules__ = ["course.grading", "tqdm"]

import sys
import threading
from argparse import Namespace
from collections import defaultdict
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path

import tqdm

import course.grading
from autograder.execution.sandbox import PROJECT_ROOT
from autograder.report import Status, serialize_report
from course.archives import is_zip
from course.gradebook.admission import Admission, Arrival
from course.gradebook.attempts import select_current
from course.gradebook.book import Gradebook
from course.gradebook.facts import (
    DIRECT,
    DOWNLOAD_TIME,
    REPLACED,
    Kind,
    Result,
    Role,
    StoredFile,
    Student,
    Submission,
    compute_digest,
    compute_hash,
)
from course.gradebook.renames import reject_renamed_students
from course.gradebook.store import Store
from course.names import Identity, sanitize_line
from course.platforms import PLATFORMS, detect_platform
from course.platforms.platform import Attempt
from course.submissions.files import DOCUMENT_NAME, File
from course.submissions.sources import open_source
from course.submissions.versions import scan_submission
from util import InputError

MAX_DOCUMENT_COUNT = 20


def import_sources(book: Gradebook, options: Namespace, stack: ExitStack) -> dict[Student, bool]:
    """Record all new submissions. Return whether each student's work in SOURCE is now current."""
    arrivals = open_sources(book, options, stack)
    earlier_students = set(book.list_students())
    students = Admission(book, arrivals, options).assign_students()
    if options.overwrite and earlier_students and earlier_students.isdisjoint(students.values()):
        raise InputError(
            f"Nobody in SOURCE is in {book.directory}. To add late work, use --update instead.\n"
            "For another class, choose another --out."
        )

    uploads: dict[tuple[Student, str, Attempt], list[File]] = defaultdict(list)
    given_alone = {students[arrival.identity] for arrival in arrivals if arrival.is_alone}
    for arrival in sorted(arrivals, key=lambda arrival: arrival.origin == DIRECT):
        student = students[arrival.identity]
        for attempt in sorted(arrival.attempts, key=lambda attempt: attempt.order):
            files, origin = arrival.attempts[attempt], arrival.origin
            orders = [submission.attempt.order for submission in student.submissions]
            if origin == DIRECT and attempt.order > max(orders, default=""):
                origin = arrival.identity.platform  # one file, of the platform's latest attempt
            uploads[student, origin, attempt] += files

    latest_digests = {}
    for (student, origin, attempt), files in uploads.items():
        for submission in read_submissions(book.store, origin, attempt, files):
            if submission.kind is Kind.EMPTY and origin == DIRECT and student.submissions:
                raise InputError(f"There is no written work in SOURCE. {submission.problems[0]}")
            # Only one student's work, given on its own, brings back what has been replaced.
            is_repeat = any(submission.digest == s.digest for s in student.submissions)
            is_ignored = origin == DIRECT and is_repeat and student not in given_alone
            if not is_ignored and is_new_submission(submission, student.submissions):
                book.add_submission(student, submission)
            if submission.kind is not Kind.EMPTY:
                latest_digests[student, submission.kind] = submission.digest
    book.reset_derived_state()
    if not (options.layout or options.student):
        reject_renamed_students(book, earlier_students, set(students.values()))
    is_current = dict.fromkeys(students.values(), True)
    for (student, kind), digest in latest_digests.items():
        is_current[student] &= select_current(student.submissions, kind).digest == digest
    return is_current


def open_sources(book: Gradebook, options: Namespace, stack: ExitStack) -> list[Arrival]:
    """A SOURCE that lies inside another, such as its late/ directory, is not read twice."""
    results_directory = book.directory.resolve()
    paths = {source.resolve() for source in options.sources}
    for path in paths:
        if path == results_directory:
            raise InputError("--out is the download itself. Name a directory for the results.")
        if any(path.is_relative_to(results_directory / name) for name in ("release", "feedback")):
            raise InputError(f"{path} holds feedback, and not the students' work.")
    origins = {s.origin for student in book.students.values() for s in student.submissions}
    class_layouts, excluded_paths = origins - {DIRECT, REPLACED}, {results_directory, *paths}
    arrivals: list[Arrival] = []
    identities: set[Identity] = set()
    unmatched_paths = list(book.options.get("unmatched_paths", []))
    for source in sorted(options.sources, key=is_document):
        download = open_source(
            source, stack, book.registry.is_known, excluded_paths, options.layout, options.student
        )
        layout, count = download.layout, len(download.students)
        print(sanitize_line(f"{source}: layout: {layout or 'one student'}; students: {count}"))
        unmatched_paths += map(sanitize_line, download.unmatched_paths)
        is_archive = is_zip(source) and not detect_platform(source.name)
        # Plain names are a download only where the class's own downloads have them.
        is_download = layout in PLATFORMS or layout in class_layouts or not class_layouts
        origin = layout if layout and is_download and (is_archive or source.is_dir()) else DIRECT
        for identity, attempts in download.students.items():
            can_repeat = identity.platform or options.student or is_document(source)
            if identity in identities and not can_repeat:
                raise InputError(
                    f"{identity.label} is in two SOURCEs. If these are two people, rename one.\n"
                    "If not, leave the later work out, and add it afterwards with --update."
                )
            identities.add(identity)
            # An undecodable byte in a file's name cannot be stored as text.
            name = identity.name.encode(errors="backslashreplace").decode()
            arrivals.append(Arrival(replace(identity, name=name), origin, attempts, count == 1))
    if times := [source.stat().st_mtime for source in options.sources if is_zip(source)]:
        # Not by `set_option`, as a download that adds nothing must leave no batch.
        book.new_options[DOWNLOAD_TIME] = str(datetime.fromtimestamp(int(max(times))))
    if unmatched_paths:
        book.set_option("unmatched_paths", list(dict.fromkeys(unmatched_paths)))
    return arrivals


def is_document(source: Path) -> bool:
    """ann.pdf, given as a SOURCE of its own, goes with any code of Ann's."""
    return source.is_file() and bool(DOCUMENT_NAME.fullmatch(source.name))


def read_submissions(
    store: Store, origin: str, attempt: Attempt, files: list[File]
) -> list[Submission]:
    """Store the code and the written work among `files`, and return a submission for each."""

    def store_file(file: File, content: bytes, role: Role) -> StoredFile:
        path, upload_name = sanitize_line(file.path), sanitize_line(file.upload_name)
        return StoredFile(path, store.write_object(content), role, upload_name)

    def store_attachments(attachments: list[File], problems: list[str]) -> list[StoredFile]:
        stored = []
        for file in attachments:
            try:
                stored.append(store_file(file, file.read(), Role.ATTACHMENT))
            except InputError as error:
                problems.append(f"{error} ({file.size:,} bytes)")
        return stored

    def create_submission(kind: Kind, stored: list[StoredFile], problems: list[str]) -> Submission:
        lines = tuple(map(sanitize_line, problems))
        hashes = [file.hash for file in stored] + [compute_hash(line.encode()) for line in lines]
        return Submission(kind, compute_digest(hashes), origin, attempt, tuple(stored), lines)

    contents, submissions = scan_submission(files), []
    documents, unread = contents.documents, contents.unread
    if contents.versions or unread:
        stored = [store_file(file, code, Role.VERSION) for code, file in contents.versions.items()]
        stored += store_attachments([f for f, _ in unread if f and f not in documents], [])
        submissions.append(create_submission(Kind.CODE, stored, [reason for _, reason in unread]))
    if documents:
        problems = []
        if len(documents) > MAX_DOCUMENT_COUNT:
            problems.append(f"Only {MAX_DOCUMENT_COUNT} of {len(documents)} documents were copied.")
        stored = store_attachments(documents[:MAX_DOCUMENT_COUNT], problems)
        submissions.append(create_submission(Kind.WRITTEN, stored, problems))
    return submissions or [create_submission(Kind.EMPTY, [], [contents.describe_missing_code()])]


def is_new_submission(new: Submission, submissions: list[Submission]) -> bool:
    """Whether recording `new` would add a fact. Importing a source twice adds none."""
    if new.kind is Kind.EMPTY:
        return not submissions
    current, rivals, last = select_current(submissions, new.kind)
    if new.origin == DIRECT:
        if not current or current.digest != new.digest or rivals:
            return True
        lateness = new.attempt._replace(order="")
        return lateness not in (Attempt(), current.attempt._replace(order=""))
    if new.attempt.order:
        return all(new != other._replace(id=0, batch=0) for other in submissions)
    return not last or (new.digest, new.files) != (last.digest, last.files)


def grade_submissions(book: Gradebook, options: Namespace, seed: int) -> None:
    """Grade this batch's code, unless this grader has done so. With --overwrite, grade all code."""
    grader_version = course.grading.compute_grader_version(book.settings)
    hashes = {}
    for student in book.list_students():
        for submission in student.submissions:
            if options.overwrite and submission.versions and submission.key in book.results:
                book.add_result(submission.key, Result("", ""))  # blanks the migrated result
            for file in submission.versions:
                is_graded = is_reusable(book.results.get(file.hash), grader_version)
                if options.overwrite or (submission.batch == book.batch_id and not is_graded):
                    hashes[file.hash] = partial(book.store.read_object, file.hash)
    private_paths = [*options.sources, book.directory]
    reports = course.grading.grade_sources(
        hashes, book.settings, seed, options.workers, options.unconfined, private_paths
    )
    interval = 0.1 if sys.stderr.isatty() else 5
    tqdm.tqdm.set_lock(threading.RLock())  # its default lock starts a process
    with closing(reports):
        progress = tqdm.tqdm(
            reports, "Marking", len(hashes), unit="file", mininterval=interval, disable=not hashes
        )
        for source_hash, report in progress:
            source = hashes[source_hash]()
            is_from_starter = any(line in source for line in list_starter_lines())
            result = Result(serialize_report(report), grader_version, is_from_starter)
            book.add_result(source_hash, result)
    book.reset_derived_state()


def is_reusable(result: Result | None, grader_version: str) -> bool:
    if not result or result.grader_version != grader_version:
        return False
    return result.report.status is not Status.OUT_OF_MEMORY


@cache
def list_starter_lines() -> list[bytes]:
    """Return two lines of the starter that writing the methods leaves alone."""
    first_line = (PROJECT_ROOT / "mixture.py").read_text(encoding="utf-8-sig").splitlines()[0]
    return [first_line.strip('"').encode(), b"BEGIN YOUR CODE"]
