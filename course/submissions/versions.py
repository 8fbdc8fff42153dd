"""Find every version of the code, and the written work, among one student's files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from autograder.report import (
    Report,
    Status,
    compute_marks,
    compute_total,
    render_header,
    render_table,
)
from autograder.settings import Settings
from course.submissions.files import (
    CODE_NAME,
    DOCUMENT_NAME,
    MAX_ATTACHMENT_BYTES,
    MAX_FILES_PER_STUDENT,
    STANDARD_NAME,
    UNREADABLE_FORMAT,
    File,
    expand_archives,
)
from util import InputError, Method, escape_non_ascii

MAX_BYTES_PER_STUDENT = 200 * 2**20
MAX_VERSIONS = 10

# Formats that cannot be code that runs. Any other file is searched for a graded method.
BINARY_NAME = re.compile(
    r".*\.(pdf|png|jpe?g|heic|gif|tiff?|webp|np[yz]|pkl|pyc|mp4|mov|docx|pptx|xlsx)", re.I | re.S
)
# What the kit holds or draws, and Blackboard's receipt.
NON_ANSWER_NAME = re.compile(
    r"README\.md|(requirements|receipt)\.txt|(completions|training|labels|part[34])\.png"
)
METHOD_DEFINITION = re.compile(rf"def\s+({'|'.join(Method)})\b".encode())


@dataclass
class Contents:
    files: list[File]
    versions: dict[bytes, File] = field(default_factory=dict)  # by source, likeliest first
    unread: list[tuple[File | None, str]] = field(default_factory=list)  # with the reason

    @property
    def documents(self) -> list[File]:
        """The files that may hold written answers, PDFs first."""
        documents = [
            file
            for file in self.files
            if DOCUMENT_NAME.fullmatch(file.name)
            and not (NON_ANSWER_NAME.fullmatch(file.name) or CODE_NAME.fullmatch(file.name))
            and not file.is_from_kit
            and file not in self.versions.values()
        ]
        return sorted(documents, key=lambda file: not file.name.lower().endswith(".pdf"))

    def describe_missing_code(self) -> str:
        paths = ", ".join(file.path for file in self.files[:10])
        return f"There is no mixture.py; found {paths or 'nothing'}."


@dataclass(frozen=True)
class Selection:
    """The version that counts. `status` and `notes` are about the submission as a whole."""

    file_name: str
    report: Report
    status: Status
    notes: list[str]

    def render_header(self) -> str:
        header = render_header(replace(self.report, status=self.status), self.file_name)
        return "\n".join([header, *map(escape_non_ascii, self.notes)])

    def render_text(self, settings: Settings) -> str:
        return f"{self.render_header()}\n\n{render_table(self.report, settings)}"


def scan_submission(files: list[File]) -> Contents:
    """A version is named mixture.py or defines a graded method. Failing those, any code is."""
    files = list(islice(expand_archives(files), MAX_FILES_PER_STUDENT + 1))
    contents, byte_count = Contents(files), 0
    other_code: dict[bytes, File] = {}
    if len(files) > MAX_FILES_PER_STUDENT:
        contents.unread.append((None, f"Only the first {MAX_FILES_PER_STUDENT} files were read."))
    for file in sorted(
        files, key=lambda f: (not STANDARD_NAME.fullmatch(f.name), len(f.path), f.path)
    ):
        if file.is_from_kit:
            continue
        if UNREADABLE_FORMAT.fullmatch(file.name):
            reason = (
                f"{file.path} was not opened. Only code, notebooks and whole zips of up to "
                f"{MAX_ATTACHMENT_BYTES >> 20} MB are, and not a zip in a zip."
            )
            contents.unread.append((file, reason))
            continue
        if BINARY_NAME.fullmatch(file.name):
            continue
        try:
            source = file.read()
        except InputError as error:
            contents.unread.append((file, str(error)))
            continue
        without_nulls = source.replace(b"\0", b"")  # so that code saved as UTF-16 is found
        if STANDARD_NAME.fullmatch(file.name) or METHOD_DEFINITION.search(without_nulls):
            contents.versions.setdefault(source, file)
        elif CODE_NAME.fullmatch(file.name) and not other_code:
            other_code[source] = file
        if len(contents.versions) > MAX_VERSIONS:
            contents.versions.popitem()
            contents.unread.append((file, f"Only the first {MAX_VERSIONS} versions were marked."))
            break
        byte_count += len(source)
        if byte_count > MAX_BYTES_PER_STUDENT:
            reason = f"Only the first {MAX_BYTES_PER_STUDENT >> 20} MB were read."
            contents.unread.append((None, reason))
            break
    contents.versions = contents.versions or other_code
    return contents


def select_version(
    reports: Sequence[tuple[str, Report]], problems: Sequence[str], settings: Settings
) -> Selection:
    """Select the best of `reports`, each with its file's path. `problems` name unread files.

    The status is GRADED only if no other version or unread file could change the marks.
    """
    notes = list(problems[:10])
    if not reports:
        return Selection("none", Report(0, Status.NO_USABLE_FILE), Status.NO_USABLE_FILE, notes)
    path, best = reports[0]
    is_ambiguous = bool(problems)
    if len(reports) > 1:
        path, best = max(
            reports, key=lambda r: (compute_total(r[1], settings), r[1].status is Status.GRADED)
        )
        outcomes = [f"{name} gets {describe_outcome(r, settings)}" for name, r in reports]
        notes.append(f"Marked {len(reports)} versions: {'; '.join(outcomes)}.")
        results = {(r.status, *compute_marks(r, settings).values()) for _, r in reports}
        is_ambiguous |= len(results) > 1
    elif not STANDARD_NAME.fullmatch(path.rpartition("/")[2]):
        notes.append(f"There is no mixture.py, so {path} was graded.")

    status = best.status
    if any(report.status is Status.OUT_OF_MEMORY for _, report in reports):
        status = Status.OUT_OF_MEMORY
    elif status is Status.GRADED and is_ambiguous:
        status = Status.AMBIGUOUS_VERSION
    return Selection(path, best, status, notes)


def describe_outcome(report: Report, settings: Settings) -> str:
    status = f" ({report.status})" if report.status.needs_review else ""
    return f"{compute_total(report, settings):g}{status}"
