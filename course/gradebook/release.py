"""The `release` command: write the final marks and feedback, or list all that is in the way."""

import shlex
import shutil
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from course.archives import Files, create_zip, write_directory
from course.gradebook import annotations, changes, fields, outputs, session
from course.gradebook.book import Gradebook
from course.gradebook.exports import RELEASE_DIRECTORY, commit_and_export, move_release
from course.gradebook.facts import RELEASED_TOTALS, Alias, Decision, NameSource, Student
from course.gradebook.feedback import FEEDBACK_DIRECTORY, render_final_feedback
from course.gradebook.grades import NOTHING_SUBMITTED
from course.gradebook.merging import Problem
from course.gradebook.reviews import describe_reviews
from course.gradebook.sheets import import_sheets
from course.gradebook.summary import Sections, describe_absent_students, render_sections
from course.names import Identity, create_list_error, sanitize_line
from course.platforms import canvas, markus, moodle
from course.platforms.platform import Feedback
from course.platforms.roster import TOTAL, Column
from course.tables import (
    encode_for_excel,
    escape_text,
    format_count,
    format_csv,
    format_number,
)
from util import InputError

ENTER_BY_HAND = "Enter these on the platform yourself, as the upload will not"
RETURN_BY_HAND = "Return these from feedback/ yourself, as feedback.zip cannot hold them"


def run_release(options: Namespace) -> None:
    with session.open_gradebook(options) as book:
        session.validate_teams(book, session.apply_roster(book, options.roster, options.title))
        problems = import_sheets(book)
        apply_same_pairs(book, options.same)
        record_left_out(book, options.leave_out)
        release = Release(book, options.code_only)
        release.require_roster_match()
        try:
            columns = release.select_columns()
        except InputError as error:
            problems.append(Problem(str(error)))
        if obstacles := list(release.list_obstacles(problems)):
            if not problems:  # so that the sheet shows the reviews, and `accept` can cover them
                commit_and_export(book, "import")
            raise create_list_error("Nothing was released. In the way", obstacles, limit=None)
        work_state = annotations.import_annotations(book)
        if not move_release(book.directory):
            raise InputError("A file of an earlier release is open. Close it, and release again.")

        files = release.render_totals() | release.render_upload(columns) | release.render_feedback()
        notes = release.list_notes()
        files["notes.txt"] = render_sections(notes).lstrip().encode() + b"\n"
        changed = changes.list_changes(book, release.totals)
        report = render_sections({"Changed since the last release": changed} | notes)
        book.set_option(RELEASED_TOTALS, {str(s.id): text for s, text in release.totals.items()})
        book.has_changes = True
        commit_and_export(book, "release", work_state=work_state)
        draft = book.directory / f".{RELEASE_DIRECTORY}"  # so that a release is always whole
        shutil.rmtree(draft, ignore_errors=True)
        write_directory(files, draft)
        draft.rename(book.directory / RELEASE_DIRECTORY)
    mark_count = format_count(len(release.marked), "mark")
    print(f"Released {mark_count}, out of {release.settings.total:g}.\n{report}".rstrip())
    if settings_path := book.options.get("settings_path"):
        print(sanitize_line(f"\nThe settings are from {settings_path}."))
    names = sorted({name.partition("/")[0] for name in files})
    print(f"\nIn {options.out / RELEASE_DIRECTORY}: {', '.join(names)}")


def apply_same_pairs(book: Gradebook, pairs: list[list[str]]) -> None:
    """Give each OLD student the name that the roster has for NEW."""
    for old_name, new_name in pairs:
        student, roster = book.registry.require_student(old_name), book.roster
        typed = Identity(new_name)
        people = roster.find_people(typed)
        if not people and (with_id := canvas.parse_label(typed)):
            people, typed = roster.find_people(with_id), with_id
        if not people:
            raise InputError(f"--same: {new_name!r} is not on the roster.")
        if others := [s for s in book.registry.owners.get(people[0], []) if s is not student]:
            raise InputError(f"--same: {new_name} is in the class already, as {others[0].label}.")
        is_own_name = typed.platform or roster.get_team(people[0])
        identity = typed if is_own_name else roster.get_identity(people[0])
        if identity != student.identity:
            book.add_alias(student, Alias(identity, NameSource.TYPED))
            book.reset_derived_state()


def record_left_out(book: Gradebook, names: list[str]) -> None:
    for student in map(book.resolve_typed_name, names):
        if (grade := book.get_grade(student)).exclusion != fields.LEFT_OUT:
            subject = grade.work.get_subject(fields.EXCUSED, book.settings)
            decision = Decision(fields.EXCUSED, fields.LEFT_OUT, work=subject, sheet="--leave-out")
            book.add_decision(student, decision)
    if names:
        book.reset_derived_state()


class Release:
    def __init__(self, book: Gradebook, is_code_only: bool) -> None:
        settings = replace(book.settings, written_weights={}) if is_code_only else book.settings
        self.book, self.roster, self.settings = book, book.roster, settings
        self.grades = book.list_grades(settings)
        self.marked = {s: grade for s, grade in self.grades.items() if not grade.exclusion}
        self.totals = {s: g.exclusion or format_number(g.total) for s, g in self.grades.items()}
        self.maxima = {**settings.code_weights, **settings.written_weights}
        self.is_anonymous = any(canvas.is_anonymous(student.identity) for student in self.marked)
        self.platform = self.roster.platform or outputs.choose_upload_platform(self.marked)
        self.notes: Sections = {ENTER_BY_HAND: [], RETURN_BY_HAND: []}

    @cached_property
    def has_canvas_groups(self) -> bool:
        return canvas.has_groups((s.identity for s in self.grades if s.downloads), self.roster)

    # ---- What is in the way ----

    def require_roster_match(self) -> None:
        people = self.book.registry.people
        if self.roster and self.marked and not any(people[student] for student in self.marked):
            raise InputError(
                "The class is anonymous. First add a download with names, with --update."
                if self.is_anonymous
                else f"None of these students is in {self.roster.table.name}. Is it the right file?"
                "\nIf the names were hidden, download again, and give both to grade --update."
            )

    def select_columns(self) -> dict[str, Column]:
        columns = self.book.select_columns(self.roster, self.settings)
        for part, column in columns.items():
            maximum = self.maxima.get(part, self.settings.total)
            if column.maximum is not None and abs(column.maximum - maximum) > 0.001:
                raise InputError(
                    f'On the roster, "{column.title}" is out of {column.maximum:g}, and these '
                    f"marks are out of {maximum:g}. Change it on the platform, export it again, "
                    "and give that file as --roster."
                )
        return columns

    def list_obstacles(self, problems: list[Problem]) -> Iterator[str]:
        rejected_cells, roster = {problem.cell for problem in problems}, self.roster
        for row, (student, grade) in enumerate(self.grades.items(), 2):
            subject = f"{fields.MAIN_SHEET}, row {row}: {student.label}"
            has_extension = (
                grade.exclusion == NOTHING_SUBMITTED and fields.EXTENSION in grade.values
            )
            if has_extension and self.has_canvas_groups:
                yield (
                    f"{subject} has {fields.EXTENSION}, but no work of their own. If it is for a "
                    "group, move it to the group's row. If their own work is still to come, "
                    f"release with --leave-out {shlex.quote(student.label)}."
                )
            if grade.exclusion:
                continue
            yield from (f"{subject} is under {line}" for line in describe_reviews(grade.reviews))
            tasks = [task for task in self.settings.written_weights if task not in grade.values]
            if tasks := [task for task in tasks if (student, task) not in rejected_cells]:
                yield f"{subject} has no mark for {', '.join(tasks)}."
            has_row = roster or canvas.has_user_id(student.identity)
            if self.platform == canvas.NAME and not has_row:
                yield f"{student.label} has no Canvas id. Give --roster the gradebook."
            if self.platform == markus.NAME and grade.has_only_code_total:
                yield f"{subject} has only a {fields.CODE_TOTAL}; MarkUs needs each task's mark."
        for person in filter(roster.has_submitted, roster.people):
            owners = self.book.registry.owners[person]
            if all(self.grades[owner].exclusion == NOTHING_SUBMITTED for owner in owners):
                yield (
                    f"{roster.table.locate_row(person.row_index)}: "
                    f"{roster.get_identity(person).label} has submitted, but has no work here. "
                    "Download again and run grade --update, or release with --leave-out."
                )
        yield from (problem.text for problem in problems)

    # ---- The files ----

    def render_totals(self) -> Files:
        rows: dict[str, list[str | float]] = {
            self.roster.get_identity(person).label: [NOTHING_SUBMITTED, "", ""]
            for person in self.book.registry.list_absent_people()
        }
        for student, grade in self.grades.items():
            written = sum(grade.written_marks.values()) if self.settings.written_weights else ""
            if not grade.exclusion:
                rows[student.label] = [grade.code_total, written, grade.total]
            elif grade.exclusion in (NOTHING_SUBMITTED, fields.EXCUSED):
                rows[student.label] = [grade.exclusion, "", ""]
        table: list[list[str | float]] = [["student", "code", "written", TOTAL, "out_of"]]
        for label in sorted(rows, key=lambda label: (label.casefold(), label)):
            table.append([escape_text(label), *rows[label], self.settings.total])
        return {"totals.csv": encode_for_excel(format_csv(table))}

    def render_upload(self, columns: dict[str, Column]) -> Files:
        marks = {student: grade.parts for student, grade in self.marked.items()}
        by_hand = self.notes[ENTER_BY_HAND]
        for student, grade in self.grades.items():
            bonus = grade.get_number(fields.BONUS)
            has_had_bonus = any(decision.field == fields.BONUS for decision in student.decisions)
            is_withdrawn = grade.exclusion in (fields.LEFT_OUT, NOTHING_SUBMITTED)
            if grade.exclusion == fields.EXCUSED and not student.enrollment.is_excused:
                if self.platform == canvas.NAME:
                    marks[student] = {}
                else:
                    by_hand.append(f"{student.label}: excused")
            elif self.platform == markus.NAME and has_had_bonus and not grade.exclusion:
                text = f"a bonus of {bonus:g}, as an" if bonus else "no bonus now, so remove any"
                by_hand.append(f"{student.label}: {text} extra mark")
            elif is_withdrawn and changes.has_mark_to_clear(self.book, student):
                by_hand.append(f"{student.label}: no mark. Clear the one that was released before.")
        if self.roster:
            return self.fill_roster(columns, marks)
        if not (uploads := outputs.render_uploads(self.book, self.maxima, marks, is_release=True)):
            self.notes["No gradebook"] = [
                "An anonymous download has no ids. --update with one that has."
                if self.is_anonymous
                else "This platform's uploads need its own export, as --roster."
            ]
        return uploads

    def fill_roster(self, columns: dict[str, Column], marks: outputs.UploadMarks) -> Files:
        book, roster = self.book, self.roster
        marks_by_person = {
            person: parts
            for student, parts in marks.items()
            for person in book.registry.people[student]
            if person not in student.enrollment.excused_people
        }
        outputs.record_uploads(book, marks, columns, is_release=True)
        for person, parts in marks_by_person.items():
            if parts and (reason := roster.explain_skip(person, parts[TOTAL])):
                label, total = roster.get_identity(person).label, format_number(parts[TOTAL])
                self.notes[ENTER_BY_HAND].append(f"{label}: {total}. {reason}.")
        headings = [roster.table.header[column.position] for column in columns.values()]
        self.notes["Filled in"] = [", ".join(headings)]
        return {"gradebook.csv": roster.render_upload(columns, marks_by_person)}

    def render_feedback(self) -> Files:
        files: Files = {}
        entries: Files = {}
        read_object = self.book.store.read_object
        platforms = {student.identity.platform for student in self.marked}
        for student, grade in self.marked.items():
            slots = annotations.list_annotated_files(student)
            text = render_final_feedback(student, grade, [slot.name for slot in slots])
            copies = [(slot.name, slot.upload_name, read_object(slot.hash)) for slot in slots]
            stem = f"{FEEDBACK_DIRECTORY}/{student.directory_name}"
            files[f"{stem}.txt"] = text.encode()
            files |= {f"{stem}/{name}": content for name, _, content in copies}

            feedback = Feedback(text, list_upload_names(student), copies)
            omitted: list[str] = []
            if canvas.NAME in platforms:
                own_entries, omitted = canvas.pack_feedback(student.identity, feedback)
                entries |= own_entries
            elif moodle.NAME in (*platforms, self.platform):
                identity = find_moodle_identity(self.book, student)
                entries |= moodle.pack_feedback(identity, feedback) if identity else {}
                omitted = [] if identity else ["the feedback", *(slot.name for slot in slots)]
            if omitted:
                self.notes[RETURN_BY_HAND].append(f"{student.label}: {', '.join(omitted)}")
        return files | {"feedback.zip": create_zip(entries)} if entries else files

    def list_notes(self) -> Sections:
        late = [
            student.label
            for student, grade in self.marked.items()
            if grade.is_flagged_late
            and not (self.settings.late_policy or fields.PENALTY in grade.values)
        ]
        absent, excluded = describe_absent_students(self.book, self.grades)
        withdrawn = [
            f"{student.label}: {annotation.name}, kept as objects/{annotation.hash}"
            for student in self.book.students.values()
            for annotation in annotations.list_withdrawn_annotations(student)
        ]
        unreturned = annotations.list_unreturned_paths(self.book, self.marked)
        return self.notes | {
            "In work/, but not returned: private, about replaced work, or nobody's": unreturned,
            "Annotated, but not returned: the original was put back, or the work undone": withdrawn,
            "Late, with no late policy and no penalty typed": late,
            "Handed in nothing, and so not in the upload": absent,
            "No mark released": excluded,
        }


def list_upload_names(student: Student) -> list[str]:
    """Return the names of the student's files in the platform's downloads, the latest first."""
    submissions = sorted(student.submissions, key=lambda s: (s.attempt.order, s.id), reverse=True)
    return [file.upload_name for s in submissions for file in s.files if file.upload_name]


def find_moodle_identity(book: Gradebook, student: Student) -> Identity | None:
    """With teams, Moodle takes every id for a group's, so only the download's id is safe."""
    if identity := student.get_download_identity(moodle.NAME):
        return identity
    roster, people = book.roster, book.registry.people[student]
    if roster.platform == moodle.NAME and people and roster.team_column is None:
        return roster.get_identity(people[0])
    return None
