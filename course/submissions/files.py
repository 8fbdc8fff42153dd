"""List the files in a directory or a zip. Archives are read in place, and never extracted."""

import io
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from util import InputError

MAX_ATTACHMENT_BYTES = 50 * 2**20  # a student's zip, or one file of written answers
MAX_FILES_PER_STUDENT = 2000
MAX_DIRECTORY_DEPTH = 20

UNLISTED = "*"  # stands for the contents of a directory that could not be listed
IGNORED_NAME = re.compile(
    r"\._.*|\.(?!.*_assignsubmission_).*"  # on Moodle, a person with one name may start with "."
    r"|__MACOSX|__pycache__|venv|site-packages|Thumbs\.db|desktop\.ini|~\$.*"
)
CODE_NAME = re.compile(r".*\.(py|py\.txt|ipynb)", re.I | re.S)
# A browser saves another copy as "mixture (1).py", and Canvas as "mixture-1.py".
STANDARD_NAME = re.compile(r"mixture( ?\(\d\d?\)|-\d\d?)*((\.py)+(\.txt)?|\.ipynb)", re.I)
KIT_FILE_NAME = re.compile(
    r"(util|checking|conftest|test_.*?)([ -]*\(?\d+\)?)*\.py|.*ubyte.*\.gz", re.I
)
KIT_DIRECTORIES = {"tests", "autograder", "experiments", "hidden_variables"}
UNREADABLE_FORMAT = re.compile(
    r".*\.(zip|rar|7z|tar|t?gz|bz2|xz|py\.pdf)|mixture.*\.(docx?|odt|pages)", re.I | re.S
)
DOCUMENT_NAME = re.compile(
    r".*\.(pdf|docx?|odt|pages|pptx?|rtf|tex|md|txt|html?|jpe?g|png|heic|tiff?|webp)", re.I | re.S
)
READ_ERRORS = OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error


@dataclass(frozen=True, slots=True)
class File:
    parts: tuple[str, ...]  # of its path; a directory's last part is ""
    size: int = 0
    open: Callable[[], IO[Any]] | None = None  # None for what is not read, such as a link
    upload_name: str = ""  # of the entry in the platform's download that it is, or is inside

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def is_from_kit(self) -> bool:
        """Whether it is one of the kit's other files, which are never graded."""
        if STANDARD_NAME.fullmatch(self.name):
            return False
        return bool(KIT_FILE_NAME.fullmatch(self.name) or KIT_DIRECTORIES.intersection(self.parts))

    @property
    def may_hold_code(self) -> bool:
        """Whether its name says that it is the code, or could contain it."""
        has_code_name = CODE_NAME.fullmatch(self.name) or UNREADABLE_FORMAT.fullmatch(self.name)
        return bool(has_code_name or self.name == UNLISTED) and not self.is_from_kit

    def read(self, max_bytes: int = MAX_ATTACHMENT_BYTES) -> bytes:
        """Return the content, or raise InputError with the reason why it cannot be read."""
        if self.name == UNLISTED:
            raise InputError(f"{self.path}: this directory is a link, or could not be opened.")
        if self.open is None:
            raise InputError(f"{self.path} is a link or another kind of file that is not read.")
        if self.size > max_bytes:
            raise InputError(f"{self.path} is over the limit of {max_bytes >> 20} MB.")
        try:
            with self.open() as stream:
                return stream.read(self.size)
        except READ_ERRORS as error:
            raise InputError(f"{self.path} cannot be read: {error}.") from None


def walk_directory(
    directory: Path, excluded_paths: Collection[Path] = (), parts: tuple[str, ...] = ()
) -> Iterator[File]:
    """Yield the files and directories under `directory`. Links are not followed."""
    for path in sorted(directory.iterdir()):
        if IGNORED_NAME.fullmatch(path.name) or path in excluded_paths:
            continue
        status, child_parts = path.lstat(), (*parts, path.name)
        if not path.is_dir():
            opener = partial(open, path, "rb") if stat.S_ISREG(status.st_mode) else None
            yield File(child_parts, status.st_size, opener)
        elif stat.S_ISLNK(status.st_mode) or len(parts) >= MAX_DIRECTORY_DEPTH:
            yield File((*child_parts, UNLISTED))
        else:
            yield File((*child_parts, ""))
            try:
                yield from walk_directory(path, excluded_paths, child_parts)
            except OSError:
                yield File((*child_parts, UNLISTED))


def walk_archive(archive: zipfile.ZipFile) -> Iterator[File]:
    """Yield the files and directories in `archive`, as `walk_directory` does."""
    for entry in archive.infolist():
        name = entry.filename
        if not entry.flag_bits & 0x800:  # macOS and Linux write UTF-8 names without this flag
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        *directories, last = name.replace("\\", "/").split("/")
        parts = (*(part for part in directories if part not in ("", ".", "..")), last)
        ignored = next((i for i, part in enumerate(parts) if IGNORED_NAME.fullmatch(part)), None)
        if ignored is not None or parts == ("",):
            if ignored:  # its directory may be the only trace of a student
                yield File((*parts[:ignored], ""))
            continue
        # With other compression methods, zipfile cannot bound the memory that a read takes.
        is_bounded = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        is_readable = is_bounded and not stat.S_ISLNK(entry.external_attr >> 16)
        yield File(parts, entry.file_size, partial(archive.open, entry) if is_readable else None)


def expand_archives(files: list[File]) -> Iterator[File]:
    """Yield a student's files, with the contents of each zip that opens instead of the zip."""
    for file in files:
        contents = [file]
        if file.name.lower().endswith(".zip"):
            with suppress(InputError, *READ_ERRORS):
                archive = zipfile.ZipFile(io.BytesIO(file.read()))
                contents = [
                    replace(member, parts=file.parts + member.parts, upload_name=file.upload_name)
                    for member in islice(walk_archive(archive), MAX_FILES_PER_STUDENT + 1)
                ]
        yield from (item for item in contents if item.name)
