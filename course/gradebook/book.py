"""The log in memory: load its facts, append new ones, and derive each student's grade."""

import json
import re
import shlex
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from autograder.settings import Settings
from course.gradebook.enrollment import find_enrollment
from course.gradebook.facts import (
    Alias,
    Annotation,
    Decision,
    Kind,
    NameSource,
    Result,
    StoredFile,
    Student,
    Submission,
    compute_hash,
)
from course.gradebook.grades import Grade, compute_grade
from course.gradebook.identity import Registry, create_member_error
from course.gradebook.store import Store
from course.names import Identity, create_file_name, sanitize_line
from course.platforms import markus, parse_roster
from course.platforms.platform import Attempt
from course.platforms.roster import NO_ROSTER, Column, Roster
from util import InputError


class Batch(NamedTuple):
    id: int
    time: str
    command: str
    arguments: str
    options: dict[str, Any]  # what later commands remember: the settings, roster, title and so on
    undoes: int | None


class Gradebook:
    settings: Settings
    earlier_settings: Settings  # as the last command left them

    def __init__(self, store: Store, arguments: list[str]) -> None:
        self.store, self.directory, self.arguments = store, store.directory, arguments
        self.start_time = datetime.now().isoformat(" ", "seconds")
        self.batches = [Batch(*row) for row in store.select("batch")]
        self.were_exports_complete = any(store.select("completion", "batch = ?", len(self.batches)))
        self.hashes_at_start: dict[str, str] = {}  # of the sheets, when they were imported
        self.parsed_rosters: dict[str, Roster] = {}  # by hash
        self.new_options: dict[str, Any] = {}
        self.has_changes = False
        self.load_facts()

    # ---- Reading ----

    def load_facts(self) -> None:
        """An undone batch loses its options, names and work, but not what people typed."""
        select, undone = self.store.select, {batch.undoes for batch in self.batches}
        live_batches = [batch for batch in self.batches if batch.id not in undone]
        self.grade_batches = [batch for batch in live_batches if batch.command == "grade"]
        self.options = {name: value for b in live_batches for name, value in b.options.items()}
        # The name and hash of each roster, by the batch that gave it.
        self.rosters = {b.id: b.options["roster"] for b in live_batches if "roster" in b.options}
        self.results = {
            key: Result(*row) for key, *row, batch in select("result") if batch not in undone
        }
        students = {key: Student(key, name, self.results) for key, name, _ in select("student")}
        self.students, self.first_batch = students, 0  # the first that has a submission
        self.directory_names = {student.directory_name.casefold() for student in students.values()}
        self.reset_derived_state()
        for key, *identity, source, batch in select("alias"):
            if batch not in undone or not students[key].aliases:
                students[key].add_alias(Alias(Identity(*identity), NameSource(source)))
        for key, kind, digest, origin, attempt, files, *rest in select("submission"):
            files = tuple(StoredFile(*file) for file in files)
            submission = Submission(Kind(kind), digest, origin, Attempt(*attempt), files, *rest)
            if submission.batch in undone:
                students[key].undone_submissions.append(submission)
            else:
                students[key].submissions.append(submission)
                self.first_batch = self.first_batch or submission.batch
        for key, *decision in select("decision"):
            students[key].decisions.append(Decision(*decision))
        for key, *annotation, _ in select("annotation"):
            students[key].annotations.append(Annotation(*annotation))

    @property
    def batch_id(self) -> int:
        """The id that the facts of this command get."""
        return len(self.batches) + 1

    @property
    def last_release_id(self) -> int:
        return self.find_release_before(self.batch_id)

    def find_release_before(self, batch_id: int) -> int:
        """Return the id of the last release's batch before `batch_id`, or 0."""
        earlier_batches = self.batches[: batch_id - 1]
        return max((batch.id for batch in earlier_batches if batch.command == "release"), default=0)

    @property
    def title(self) -> str:
        return str(self.options.get("title") or self.settings.title)

    def get_batch(self, batch_id: int, command: str = "") -> Batch:
        if batch_id < self.batch_id:
            return self.batches[batch_id - 1]
        arguments = sanitize_line(shlex.join(self.arguments))  # this batch is not appended yet
        return Batch(batch_id, self.start_time, command, arguments, self.new_options, None)

    def list_students(self) -> list[Student]:
        students = [student for student in self.students.values() if student.is_active]
        return sorted(students, key=lambda student: (student.label.casefold(), student.label))

    def list_exports(self, sheet: str, student: Student) -> list[dict[str, Any]]:
        """Return every row that was ever written to `sheet` for `student`."""
        rows = self.store.select("export", "student = ? AND sheet = ?", student.id, sheet)
        return [content for *_, content in rows]

    def load_roster(self, batch_id: int) -> Roster:
        name, content_hash = self.rosters[batch_id]
        if content_hash not in self.parsed_rosters:
            content = self.store.read_object(content_hash)
            self.parsed_rosters[content_hash] = parse_roster(name, content)
        return self.parsed_rosters[content_hash]

    # ---- Deriving ----

    def reset_derived_state(self) -> None:
        self.grades: dict[Student, Grade] = {}
        self.columns: dict[Roster, dict[str, Column]] = {}
        self.__dict__.pop("registry", None)

    @property
    def roster(self) -> Roster:
        return self.load_roster(max(self.rosters)) if self.rosters else NO_ROSTER

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.list_students(), self.roster)

    def select_columns(self, roster: Roster, settings: Settings) -> dict[str, Column]:
        """Return the roster's columns for this assignment. Raise InputError if they are unclear."""
        tasks = [*settings.code_weights, *settings.written_weights]
        return roster.select_columns(self.title, self.options.get("column", ""), tasks)

    def get_columns(self, roster: Roster) -> dict[str, Column]:
        """Return no columns if they are unclear, which `release` reports."""
        if roster not in self.columns:
            self.columns[roster] = {}
            with suppress(InputError):
                self.columns[roster] = self.select_columns(roster, self.settings)
        return self.columns[roster]

    def get_grade(self, student: Student) -> Grade:
        if student not in self.grades:
            student.enrollment = find_enrollment(self, student)
            student.first_batch = self.first_batch
            self.grades[student] = compute_grade(student, self.settings)
        return self.grades[student]

    def list_grades(self, settings: Settings | None = None) -> dict[Student, Grade]:
        """Return the grades under the current settings, or under other `settings`."""
        grades = {student: self.get_grade(student) for student in self.list_students()}
        if settings and settings != self.settings:
            return {student: compute_grade(student, settings) for student in grades}
        return grades

    def resolve_typed_name(self, name: str) -> Student:
        """Return the student that a row or --leave-out names, adding one from the roster."""
        if not name:
            raise InputError("The student's cell is blank.")
        registry, roster = self.registry, self.roster
        student = registry.resolve_student(Identity(name))
        people = [] if name in registry.by_label else roster.find_people(Identity(name))
        if student and people and len(people) < len(registry.people[student]):
            raise create_member_error(name, student.label)
        if not student and people:
            team = roster.get_team(people[0])
            is_team = team and (len(people) > 1 or roster.platform == markus.NAME)
            identity = Identity(team) if is_team else roster.get_identity(people[0])
            student = next((s for s in self.students.values() if s.identity == identity), None)
            return student or self.add_student(Alias(identity, NameSource.TYPED))
        if not student and re.fullmatch(r"\d[.,]?\d*E\+\d+", name):
            raise InputError(f"A spreadsheet has rounded the id to {name}. Type it as text.")
        return student or registry.require_student(name)

    # ---- Appending ----

    def append_fact(self, table: str, *values: object) -> int:
        self.has_changes = True
        return self.store.append(table, *values, self.batch_id)

    def set_option(self, name: str, value: Any) -> None:
        self.has_changes |= self.options.get(name) != value
        self.options[name] = self.new_options[name] = value

    def update_option(self, name: str, value: Any) -> None:
        """Set it only if it differs: a batch that repeated a value would outlive its undoing."""
        if self.options.get(name) != value:
            self.set_option(name, value)

    def set_roster(self, roster: Roster) -> None:
        content_hash = self.store.write_object(roster.content)
        self.parsed_rosters[content_hash] = roster
        # After a release, even the same content is a new fact: a mark may have been typed again.
        self.has_changes |= self.last_release_id >= max(self.rosters, default=1)
        self.rosters[self.batch_id] = [roster.table.name, content_hash]
        self.set_option("roster", self.rosters[self.batch_id])
        self.reset_derived_state()

    def add_student(self, alias: Alias, directory_name: str = "") -> Student:
        name = directory_name or create_file_name(alias.identity.label, "", self.directory_names)
        self.directory_names.add(name.casefold())
        key = self.append_fact("student", None, name)
        self.students[key] = Student(key, name, self.results)
        self.add_alias(self.students[key], alias)
        return self.students[key]

    def add_alias(self, student: Student, alias: Alias) -> None:
        identity, source = alias
        self.append_fact("alias", student.id, identity.name, identity.platform, identity.id, source)
        student.add_alias(alias)

    def add_submission(self, student: Student, submission: Submission) -> None:
        key = self.append_fact("submission", student.id, *submission[:-2], None)
        student.submissions.append(submission._replace(id=key, batch=self.batch_id))
        self.first_batch = self.first_batch or self.batch_id

    def add_result(self, source: str, result: Result) -> None:
        self.append_fact("result", source, *result)
        self.results[source] = result

    def add_decision(self, student: Student, decision: Decision) -> None:
        key = self.append_fact("decision", student.id, *decision[:-2], None)
        student.decisions.append(decision._replace(id=key, batch=self.batch_id))
        self.grades.pop(student, None)

    def add_annotation(self, student: Student, annotation: Annotation) -> None:
        self.append_fact("annotation", student.id, *annotation)
        student.annotations.append(annotation)

    def add_export(self, sheet: str, student: Student, content: dict[str, Any]) -> str:
        """Record a row before it is written. Return its token, which no spreadsheet converts."""
        text = json.dumps(content)
        key = compute_hash(f"{sheet} {student.id} {student.directory_name} {text}".encode())
        token = f"r{key[:15]}"
        self.store.append("export", token, sheet, student.id, text)
        return token

    def finish_batch(self, command: str, undoes: int | None = None) -> None:
        """Append the row that the facts since the last batch refer to, if there are any."""
        if self.has_changes or undoes:
            self.batches.append(self.get_batch(self.batch_id, command)._replace(undoes=undoes))
            self.store.append("batch", *self.batches[-1])
            self.new_options, self.has_changes = {}, False
