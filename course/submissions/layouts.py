"""Group a download's files by student, from its structure and the known names, or stop."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

from course.names import Identity, create_list_error, normalize_identifier, split_words
from course.platforms import PLATFORMS, canvas, detect_platform, gradescope
from course.platforms.platform import Attempt, Entries, NameTest, Upload
from course.submissions.files import (
    DOCUMENT_NAME,
    MAX_FILES_PER_STUDENT,
    STANDARD_NAME,
    UNLISTED,
    File,
    expand_archives,
)

LAYOUTS = "folders", "files", *PLATFORMS
STUDENT_REMEDY = "If it is all one student's work, add --student NAME."
CLASS_REMEDY = "If it is a class, add --roster, --layout folders or --layout files."
MAX_STUDENTS_TO_EXPAND = 20  # with so few, each zip is opened in case it holds a section

type Attempts = dict[Attempt, list[File]]


@dataclass
class Download:
    layout: str  # "" for one student's work, given directly
    students: dict[Identity, Attempts]
    unmatched_paths: list[str]


def group_files_by_student(
    source_name: str, files: list[File], layout: str | None, is_known: NameTest
) -> Download:
    """`source_name` is the name of the download itself. A given `layout` is not questioned."""
    gradescope.reject_export(files)
    wrappers: list[str] = []
    entries = list_entries(files, wrappers)
    while directory := find_wrapper(entries, is_known):
        wrappers.append(directory)
        entries = list_entries(files, wrappers)

    name = find_only_student(source_name, wrappers, entries, layout, is_known)
    if name:
        wrappers = wrappers[: wrappers.index(name) + 1] if name in wrappers else []
        own_files = [file for group in list_entries(files, wrappers).values() for file in group]
        entries = list_entries([replace(f, parts=(name, *f.parts)) for f in own_files], [])
        chosen = detect_platform(name, is_directory=True) or "folders"
    else:
        chosen = layout or detect_layout(entries)

    uploads = assign_entries(chosen, entries, is_known)
    students = collect_attempts(uploads, entries)
    if not layout and chosen == canvas.NAME:
        canvas.validate_uploads(uploads, entries, is_known)
    elif not layout and chosen not in PLATFORMS:
        validate_plain_names(chosen, students, is_known)
    unmatched_paths = [file.path for file in files if file.name and not is_under(file, wrappers)]
    for entry in entries.keys() - uploads.keys():
        unmatched_paths += ["/".join([*wrappers, f.path]) for f in entries[entry] if f.name]
    is_direct = name and not wrappers and chosen == "folders"
    return Download("" if is_direct else chosen, students, sorted(unmatched_paths))


def parse_owner(file_name: str) -> str:
    """Return "ann" for ann.py, ann_mixture.py, ann.pdf and ann (1).zip."""
    name = re.sub(r"(?i)(\.py|\.tar)*\.\w+$", "", file_name)
    return re.sub(r"(?i)(?<=.)([_ -]mixture)?( ?\(\d\d?\))*$", "", name, count=1)


def is_under(file: File, directories: list[str]) -> bool:
    return list(file.parts[: len(directories)]) == directories


def list_entries(files: Iterable[File], directories: list[str]) -> Entries:
    entries = defaultdict(list)
    for file in files:
        parts = file.parts[len(directories) :]
        if is_under(file, directories) and any(parts):
            entries[parts[0]].append(replace(file, parts=parts) if directories else file)
    return dict(entries)


def list_directories(entries: Entries) -> list[str]:
    return [name for name, files in entries.items() if len(files[0].parts) > 1]


def list_code_entries(entries: Entries) -> list[str]:
    return [name for name, files in entries.items() if any(f.may_hold_code for f in files)]


def find_wrapper(entries: Entries, is_known: NameTest) -> str | None:
    """Return the only directory, if it holds all the code and is not known to be a student's."""
    directories = list_directories(entries)
    if len(directories) != 1 or set(list_code_entries(entries)) - set(directories):
        return None
    is_student = is_known(directories[0]) or detect_platform(directories[0], is_directory=True)
    return None if is_student else directories[0]


def find_only_student(
    source_name: str, wrappers: list[str], entries: Entries, layout: str | None, is_known: NameTest
) -> str | None:
    """If `entries` are one student's work, return the directory or zip that names the student."""
    if detect_platform(source_name, is_directory=True):
        return source_name
    code_entries, directories = list_code_entries(entries), set(list_directories(entries))
    if layout == "files" or any(map(detect_platform, code_entries or entries)):
        return None
    owners = {name: name if name in directories else parse_owner(name) for name in entries}
    known_owners = set(filter(is_known, owners.values()))
    own_name = normalize_identifier(source_name)
    if is_known(source_name) and set(map(normalize_identifier, known_owners)) <= {own_name}:
        return source_name

    others = [name for name in code_entries if not is_assignment_name(owners[name])]
    if any(STANDARD_NAME.fullmatch(name) for name in code_entries):
        if len(directories.intersection(others)) > 1 or known_owners or (others and layout):
            return None  # a class, with the instructor's mixture.py beside it
        if others:
            problem = "There is a mixture.py beside other names"
            raise create_list_error(problem, others, STUDENT_REMEDY, CLASS_REMEDY)
    elif len(others) == 1 and wrappers and not (known_owners or directories or layout):
        candidates = [*wrappers, owners[others[0]]]  # ann/hw3.py, or tuesday/ann.py
        problem = "The student could be any of"
        raise create_list_error(problem, candidates, STUDENT_REMEDY, CLASS_REMEDY)
    elif others or known_owners or (not code_entries and (directories or not wrappers)):
        return None
    if len(wrappers) > 1 and not layout:  # ann/src/mixture.py, or week3/ann/mixture.py
        raise create_list_error("The student could be any of", wrappers, STUDENT_REMEDY)
    return wrappers[0] if wrappers else source_name


def is_assignment_name(name: str) -> bool:
    return split_words(name)[:1] == ["mixture"]


def detect_layout(entries: Entries) -> str:
    """Only entries that may hold code count, so that a photo or a roster cannot mislead."""
    directories, names_by_layout = set(list_directories(entries)), defaultdict(list)
    for name in list_code_entries(entries) or directories or filter(detect_platform, entries):
        if name in directories:
            names_by_layout[detect_platform(name, is_directory=True) or "folders"].append(name)
        elif not STANDARD_NAME.fullmatch(name):
            names_by_layout[detect_platform(name) or "files"].append(name)
    if "canvas" in names_by_layout and all(map(detect_platform, names_by_layout["folders"])):
        del names_by_layout["folders"]  # they are students' zips that have been extracted
    if len(names_by_layout) > 1:
        raise create_list_error(
            "The download mixes layouts",
            [
                f"{len(names)} as {key}, such as {names[0]}"
                for key, names in names_by_layout.items()
            ],
            "Add --layout with the right one, and the rest will be listed as nobody's.",
            "To mark those as well, give each as another SOURCE.",
        )
    return next(iter(names_by_layout), "files")


def assign_entries(layout: str, entries: Entries, is_known: NameTest) -> dict[str, Upload]:
    """Return the owner of each entry that has one."""
    if platform := PLATFORMS.get(layout):
        matches = {name: match for name in entries if (match := platform.pattern.fullmatch(name))}
        return platform.parse_names(matches, entries, is_known)
    directories = list_directories(entries)
    loose_names = sorted(entries.keys() - set(directories))
    if layout == "folders":
        uploads = {name: Upload(Identity(name), "") for name in directories}
    else:
        code_names = set(list_code_entries(entries)).intersection(loose_names)
        uploads = {
            name: Upload(Identity(parse_owner(name)), name)
            for name in sorted(code_names)
            if not STANDARD_NAME.fullmatch(name)
        }
    owners = defaultdict(set)
    for upload in uploads.values():
        owners[tuple(split_words(upload.identity.name))].add(upload.identity)
    for name in loose_names:
        if name in uploads or not DOCUMENT_NAME.fullmatch(name):
            continue
        owner = Identity(parse_owner(name))
        words = tuple(split_words(owner.name))
        prefixes = [words[:count] for count in range(len(words), 0, -1)]  # as in ann_report.pdf
        candidates = next((owners[prefix] for prefix in prefixes if prefix in owners), set())
        if len(candidates) == 1 and (words in owners or not is_known(owner.name)):
            uploads[name] = Upload(next(iter(candidates)), name)
        elif is_known(owner.name) or (
            layout == "files" and name.lower().endswith((".pdf", ".docx"))
        ):
            uploads[name] = Upload(owner, name)
    return uploads


def collect_attempts(uploads: dict[str, Upload], entries: Entries) -> dict[Identity, Attempts]:
    """Return each student's files by attempt, under the names that the student gave them."""
    students: dict[Identity, Attempts] = defaultdict(dict)
    for name, upload in sorted(uploads.items()):
        prefix = (upload.file_name,) if upload.file_name else ()
        students[upload.identity].setdefault(upload.attempt, []).extend(
            File((*prefix, *file.parts[1:]) or ("",), file.size, file.open, name)
            for file in entries[name]
        )
    return dict(students)


def validate_plain_names(
    layout: str, students: dict[Identity, Attempts], is_known: NameTest
) -> None:
    files_by_name = {identity.name: attempts[Attempt()] for identity, attempts in students.items()}
    ambiguities = list_nested_students(files_by_name, is_known)
    names_by_words: dict[tuple[str, ...], str] = {}
    for name in sorted(files_by_name, key=split_words):
        words = tuple(split_words(name))
        for count in range(1, len(words) + 1):
            other = names_by_words.get(words[:count])
            if other and not (is_known(name) and is_known(other)):
                ambiguities.append(f"{other} and {name} may be one person")
        names_by_words[words] = name
    if ambiguities:
        raise create_list_error(
            "These may not be one student each",
            ambiguities,
            f"If they are, add --layout {layout}, or a --roster that names them.",
            "If one is a section or holds late work, give it as another SOURCE (unzip first).",
            STUDENT_REMEDY,
        )


def list_nested_students(files_by_name: dict[str, list[File]], is_known: NameTest) -> list[str]:
    """ann/kit/ has the structure of late/cy/. A name that other entries hold too is no person's."""
    inner_names = {}
    for name, files in files_by_name.items():
        if len(files_by_name) <= MAX_STUDENTS_TO_EXPAND:
            files = list(islice(expand_archives(files), MAX_FILES_PER_STUDENT))
        inner_names[name] = find_inner_names(name, files)
    holder_counts = Counter(inner for names in inner_names.values() for inner in names)
    with_own_code = {
        name
        for name, files in files_by_name.items()
        if any(STANDARD_NAME.fullmatch(file.path) for file in files)
    }
    # If group_01 to group_03 are students, then so is group_04.
    pattern_counts = Counter(re.sub(r"\d", "0", name) for name in with_own_code)

    ambiguities = []
    for name, paths in inner_names.items():
        is_student = name in with_own_code or pattern_counts[re.sub(r"\d", "0", name)] >= 3
        has_unique_name = any(holder_counts[inner] == 1 for inner in paths)
        is_nested = len(paths) > 1 or (has_unique_name and not is_student)
        holds_student = any(map(is_known, paths))
        if (is_nested and holds_student) if is_known(name) else (is_nested or holds_student):
            ambiguities.append(f"{name} holds {', '.join(sorted(paths.values())[:3])}")
    return ambiguities


def find_inner_names(owner: str, files: list[File]) -> dict[str, str]:
    """Return the names on the way to the code that could be another student's, with their paths."""
    code_files = [file for file in files if file.may_hold_code]
    standard_files = [file for file in code_files if STANDARD_NAME.fullmatch(file.name)]
    standard_parents = {file.parts[:-1] for file in standard_files}  # other code there is a helper
    own_words, paths = set(split_words(owner)), {}
    for file in standard_files + [f for f in code_files if f.parts[:-1] not in standard_parents]:
        for depth, part in enumerate(file.parts, 1):
            is_file = part == file.name or part.lower().endswith(".zip")
            name = parse_owner(part) if is_file else part
            is_own = name == owner or (own_words and own_words <= set(split_words(name)))
            if not (is_own or part == UNLISTED or is_assignment_name(name)):
                path = "/".join(file.parts[:depth]) + ("" if is_file else "/")
                paths[normalize_identifier(name)] = path
                break
    return paths
