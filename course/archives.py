"""Write a set of files as a zip or a directory, which appears only when it is complete."""

import io
import secrets
import shutil
import zipfile
from pathlib import Path

from util import InputError

type Files = dict[str, bytes]  # contents, by relative POSIX path

UNIX = 3  # a zip entry's "system"; under any other, its mode is ignored
PLAIN_MODE, EXECUTABLE_MODE = 0o100644, 0o100755


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def require_new_destination(destination: Path) -> None:
    """Raise InputError unless `destination` is absent, or an empty directory."""
    is_empty_directory = destination.is_dir() and not any(destination.iterdir())
    if destination.exists() and (is_zip(destination) or not is_empty_directory):
        raise InputError(
            f"{destination} already exists, and may hold somebody's work. Choose a new name."
        )


def write_bundle(files: Files, destination: Path) -> None:
    """Write `files` to a temporary path on the same disk, then rename that to `destination`."""
    require_new_destination(destination)
    # An empty directory is filled, not replaced: it may be a process's working directory.
    fills_directory = destination.is_dir()
    parent = destination if fills_directory else destination.parent
    temporary_directory = parent / f".draft-{secrets.token_hex(4)}"
    draft = temporary_directory / "bundle"
    try:
        temporary_directory.mkdir(parents=True)
        if is_zip(destination):
            draft.write_bytes(create_zip(files))
        else:
            write_directory(files, draft)
        if fills_directory:
            for path in sorted(draft.iterdir()):
                path.rename(destination / path.name)
        else:
            require_new_destination(destination)  # it may have appeared meanwhile
            draft.rename(destination)
    except OSError as error:
        raise InputError(f"Could not write {destination}: {error.strerror}.") from None
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)


def create_zip(files: Files) -> bytes:
    """Return a zip of `files`, in which a script that starts with #! is executable."""
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as archive:
        for name, content in sorted(files.items()):
            mode = EXECUTABLE_MODE if content.startswith(b"#!") else PLAIN_MODE
            entry = zipfile.ZipInfo(name)
            entry.create_system = UNIX
            entry.external_attr = mode << 16  # the mode is in the upper two bytes
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return result.getvalue()


def write_directory(files: Files, directory: Path) -> None:
    for parent in {name.rpartition("/")[0] for name in files}:
        (directory / parent).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (directory / name).write_bytes(content)
