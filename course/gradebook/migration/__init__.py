"""Import a results directory of format 1 or 2 into the log, under the rules that it was made with.

Format 2 has record.json. Format 1 has only its feedback files, which hold the automatic marks.
In both, a value typed over grades.csv or an upload file counts, and a comment settles a review.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from autograder.report import Deduction, Report, Status, TaskResult, serialize_report
from autograder.settings import Settings
from course.gradebook import facts, fields
from course.gradebook.book import Gradebook
from course.gradebook.facts import UPLOAD, Decision, Kind, Role, StoredFile, Student, Submission
from course.gradebook.merging import UNKNOWN_WORK
from course.gradebook.migration import records
from course.gradebook.migration.records import RECORD_FILE, STATUS, WRITTEN_TASKS, Entry
from course.gradebook.migration.typed import TypedValues
from course.gradebook.outputs import GRADES_FILE, ROSTER_FILE, build_grades_row
from course.gradebook.store import LOG_FILE, create_damage_error
from course.platforms import parse_roster
from course.platforms.roster import TOTAL
from course.submissions.files import STANDARD_NAME
from course.tables import parse_number


def has_earlier_results(directory: Path) -> bool:
    """Whether `directory`, whose log is empty, has an earlier format. Raise if it lost its log."""
    if (directory / RECORD_FILE).exists():
        return True
    sheet = directory / fields.MAIN_SHEET
    has_revisions = sheet.is_file() and fields.REVISION.encode() in sheet.read_bytes()[:2000]
    has_results = (directory / GRADES_FILE).exists() or (directory / "feedback").exists()
    if has_revisions or (has_results and (directory / "work").exists()):
        cause = f"it is missing or empty, and there is no {RECORD_FILE}"
        raise create_damage_error(directory / LOG_FILE, cause)
    return has_results


def rename_record(directory: Path) -> None:
    """Rename the record, so that it cannot be mistaken for the present state."""
    with suppress(FileNotFoundError):
        (directory / RECORD_FILE).replace(directory / f"{RECORD_FILE}.migrated")


def migrate_results(book: Gradebook, settings: Settings) -> None:
    record = records.read_record(book.directory, settings)
    code_weights = {task: w for task, w in record.weights.items() if task not in WRITTEN_TASKS}
    written_weights = {task: w for task, w in record.weights.items() if task in WRITTEN_TASKS and w}
    book.settings = replace(
        settings, code_weights=code_weights, written_weights=written_weights, late_policy=None
    )
    book.set_option("weights", [code_weights, written_weights])
    book.set_option("unmatched_paths", record.unmatched_paths)
    if (path := book.directory / ROSTER_FILE).is_file():
        book.set_roster(parse_roster(ROSTER_FILE, path.read_bytes()))
    typed = TypedValues(book, record)
    book.set_option("title", record.title)

    names = [Path(path).name for entry in record.entries for path in entry.kept.get(Kind.CODE, [])]
    standard_count = sum(bool(STANDARD_NAME.fullmatch(name)) for name in names)
    plain_layout = "folders" if 2 * standard_count >= len(names) else "files"
    for student, entry in typed.entries.items():
        layout = student.identity.platform or plain_layout
        add_written_work(book, student, entry, facts.DIRECT if entry.updated else layout)
        add_code(book, student, typed, facts.DIRECT if entry.came_alone else layout)
    book.reset_derived_state()
    for student in book.students.values():
        add_decisions(book, student, typed)
    book.reset_derived_state()
    record_exports(book, typed)
    book.reset_derived_state()
    book.finish_batch("migration")


def store_files(book: Gradebook, paths: Iterable[str | Path], role: Role) -> tuple[StoredFile, ...]:
    existing = filter(Path.is_file, map(book.directory.joinpath, paths))
    return tuple(
        StoredFile(p.name, book.store.write_object(p.read_bytes()), role) for p in existing
    )


def add_written_work(book: Gradebook, student: Student, entry: Entry, origin: str) -> None:
    for digest in entry.replaced:  # which may be of either kind
        for kind in Kind.CODE, Kind.WRITTEN:
            book.add_submission(student, Submission(kind, digest, facts.REPLACED))
    earlier_directory = book.directory.absolute() / "work" / student.directory_name / "earlier"
    if files := store_files(book, sorted(earlier_directory.glob("*")), Role.ATTACHMENT):
        digest = facts.compute_digest(file.hash for file in files)
        book.add_submission(student, Submission(Kind.WRITTEN, digest, facts.REPLACED, files=files))
    if digest := entry.hashes.get(Kind.WRITTEN, ""):
        files = store_files(book, entry.kept.get(Kind.WRITTEN, []), Role.ATTACHMENT)
        if facts.compute_digest(file.hash for file in files) != digest:  # they were annotated
            for file in files:
                book.add_annotation(student, facts.Annotation(digest, file.path, file.hash))
            files = tuple(file._replace(hash="", role=Role.NAME_ONLY) for file in files)
        submission = Submission(Kind.WRITTEN, digest, origin, entry.get_attempt(), files)
        book.add_submission(student, submission)


def add_code(book: Gradebook, student: Student, typed: TypedValues, origin: str) -> None:
    entry = typed.entries[student]
    if entry.status not in Status:  # on the roster, and nothing handed in
        return
    status, digest = Status(entry.status), entry.hashes.get(Kind.CODE, "")
    problems = tuple(entry.notes) if status.needs_review else ()
    if status is Status.NO_USABLE_FILE and not digest:
        book.add_submission(student, Submission(Kind.EMPTY, "", origin, problems=problems))
        return
    decided = typed.get_decided(student, Kind.CODE)
    if decided.get(STATUS, "").startswith("review"):
        problems += (f"A person set the status to {decided[STATUS]!r}.",)
    if typed.is_reopened(student, Kind.CODE) and decided.keys() <= {STATUS, fields.COMMENT}:
        problems += ("New code came after a person had settled a review.",)
    files = store_files(book, entry.kept.get(Kind.CODE, []), Role.VERSION)
    files = files or (StoredFile("mixture.py", "", Role.NAME_ONLY),)
    files = tuple(file._replace(upload_name=entry.upload) for file in files)
    digest = digest or facts.compute_hash(student.directory_name.encode())[:20]
    submission = Submission(Kind.CODE, digest, origin, entry.get_attempt(), files, problems)
    book.add_submission(student, submission)

    weights = book.settings.code_weights
    losses = {task: 1 - mark / weights[task] for task, mark in entry.marks.items()}
    tasks = {task: TaskResult([Deduction(f, [])] if f else []) for task, f in losses.items()}
    path = book.directory / "feedback" / f"{student.directory_name}.txt"
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    text = re.sub(r"\AStudent: .*\n", "", text).rstrip("\n")
    report = serialize_report(Report(entry.seed or 0, status, tasks=tasks))
    result = facts.Result(report, "", entry.on_starter, text, tuple(entry.mistakes))
    book.add_result(student.submissions[-1].key, result)


def add_decisions(book: Gradebook, student: Student, typed: TypedValues) -> None:
    work = book.get_grade(student).work
    reopened = {kind.value: UNKNOWN_WORK for kind in Kind if typed.is_reopened(student, kind)}
    for decision in typed.decisions[student]:
        if decision.field != STATUS:
            maximum = typed.maxima.get(decision.field)
            marked_work = work if maximum is None else work._replace(**reopened)
            subject = marked_work.get_subject(decision.field, book.settings)
            book.add_decision(student, decision._replace(work=subject, maximum=maximum))
    decided = typed.get_decided(student, Kind.CODE)
    is_settled = not decided.pop(STATUS, "review").startswith("review") or decided
    keys = [r.key for r in book.get_grade(student).reviews if r.affects_code and r.is_acceptable]
    if keys and is_settled and Kind.CODE not in reopened:
        accept = Decision(
            fields.ACCEPT, fields.YES, reviews=tuple(keys), sheet="the earlier format"
        )
        book.add_decision(student, accept)


def record_exports(book: Gradebook, typed: TypedValues) -> None:
    """Record the rows as they were written, and the marks that the platform may hold, in order."""
    grades = book.list_grades()
    for student, grade in grades.items():
        shown = typed.entries[student].shown if student in typed.entries else {}
        book.add_export(GRADES_FILE, student, build_grades_row(grade) | shown)
        for cell in student.enrollment.changed_cells:
            book.add_export(UPLOAD, student, {cell.part: cell.mark})
        book.add_export(UPLOAD, student, {n: v for n, v in shown.items() if not isinstance(v, str)})
    paths = book.directory.glob("earlier-*/release/totals.csv")
    earlier_paths = sorted(paths, key=lambda path: (len(str(path)), path))
    for path in *earlier_paths, book.directory / "release" / "totals.csv":
        for row in records.read_rows(path, fields.STUDENT):
            owner, total = typed.find_student(row["student"]), parse_number(row.get(TOTAL, ""))
            if owner and total is not None:
                book.add_export(UPLOAD, owner, {TOTAL: total})
    for student, grade in grades.items():
        book.add_export(UPLOAD, student, grade.parts)
