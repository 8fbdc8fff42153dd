"""The append-only SQLite file, and the file contents that it refers to by hash."""

import json
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from course.gradebook.facts import compute_hash
from course.platforms.platform import Attempt
from util import InputError

LOG_FILE = "gradebook.sqlite3"
OBJECTS_DIRECTORY = "objects"
PENDING_DIRECTORY = ".pending"  # holds files until they are whole, and objects until the commit
FORMAT = 3
LOCK_TIMEOUT_SECONDS = 0.5
SYNC_THREAD_COUNT = 16  # a file system joins concurrent flushes into one

COLUMNS_BY_TABLE = {
    "batch": "id INTEGER PRIMARY KEY, time, command, arguments, options JSON, undoes",
    "completion": "batch INTEGER PRIMARY KEY",  # all exports were written after this batch
    "student": "id INTEGER PRIMARY KEY, directory_name, batch",
    "alias": "student, name, platform, platform_id, source, batch",
    "submission": "student, kind, digest, origin, attempt TUPLE, files TUPLE, problems TUPLE, "
    "id INTEGER PRIMARY KEY, batch",
    "result": "source, report, grader_version, is_from_starter, feedback, mistakes TUPLE, batch",
    "decision": "student, field, value, previous, work, maximum, reviews TUPLE, sheet, row, "
    "revision, id INTEGER PRIMARY KEY, batch",
    "annotation": "student, digest, name, hash, batch",
    "export": "token TEXT PRIMARY KEY, sheet, student, content JSON",  # one row, as written
    "sheet_file": "name, hash, was_written",
}
for json_type in dict, tuple, Attempt:
    sqlite3.register_adapter(json_type, json.dumps)
sqlite3.register_converter("JSON", json.loads)
sqlite3.register_converter("TUPLE", lru_cache(256)(lambda text: tuple(json.loads(text))))


class Store:
    """One transaction on a results directory's log. It holds the lock until it is closed."""

    def __init__(self, directory: Path, connection: sqlite3.Connection) -> None:
        self.directory, self.connection = directory, connection
        self.objects_directory = str(directory / OBJECTS_DIRECTORY)
        self.pending_directory = str(directory / PENDING_DIRECTORY)
        self.pending_hashes: set[str] = set()
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the lock past the commit
        connection.execute("BEGIN EXCLUSIVE")
        (stored_format,) = connection.execute("PRAGMA user_version").fetchone()
        if stored_format > FORMAT:
            raise InputError(f"{directory} was written by a later version of this program.")
        os.makedirs(self.pending_directory, exist_ok=True)
        self.is_new = stored_format == 0
        if self.is_new:
            self.create_tables()

    def create_tables(self) -> None:
        for table, columns in COLUMNS_BY_TABLE.items():
            self.connection.execute(f"CREATE TABLE {table} ({columns})")
            for action in "UPDATE", "DELETE":
                self.connection.execute(
                    f"CREATE TRIGGER {table}_{action} BEFORE {action} ON {table} "
                    "BEGIN SELECT RAISE(ABORT, 'the gradebook is append-only'); END"
                )
        self.connection.execute("CREATE INDEX export_student ON export (student, sheet)")
        self.connection.execute(f"PRAGMA user_version = {FORMAT}")

    def append(self, table: str, *values: object) -> int:
        """Append a row unless its primary key exists, and return its id. None asks for a new id."""
        statement = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(values))})"
        return self.connection.execute(statement, values).lastrowid or 0

    def select(self, table: str, condition: str = "1", *arguments: object) -> Iterator[Any]:
        query = f"SELECT * FROM {table} WHERE {condition} ORDER BY rowid"
        return self.connection.execute(query, arguments)

    def commit(self) -> None:
        """New objects reach the disk first, so that the log never refers to a lost one."""
        if paths := list(map(self.get_object_path, self.pending_hashes)):
            with ThreadPoolExecutor(SYNC_THREAD_COUNT) as pool:
                list(pool.map(sync_path, paths))
            os.makedirs(self.objects_directory, exist_ok=True)
            for path in paths:
                os.replace(path, os.path.join(self.objects_directory, os.path.basename(path)))
            self.pending_hashes.clear()
            with suppress(OSError):  # Windows and some network drives cannot flush a directory
                sync_path(self.objects_directory, os.O_RDONLY)
        self.connection.execute("COMMIT")

    def get_object_path(self, content_hash: str) -> str:
        if content_hash in self.pending_hashes:
            return os.path.join(self.pending_directory, content_hash)
        return os.path.join(self.objects_directory, content_hash)

    def write_object(self, content: bytes) -> str:
        """Store `content` unless it is stored already, and return its hash."""
        content_hash = compute_hash(content)
        with suppress(FileNotFoundError):
            if os.stat(self.get_object_path(content_hash)).st_size == len(content):
                return content_hash
        self.pending_hashes.add(content_hash)
        path = Path(self.get_object_path(content_hash))
        path.write_bytes(content)
        # Its copies in work/ get this time, so an edit shows even on a file system's coarse clock.
        os.utime(path, (time.time() - 10,) * 2)
        return content_hash

    def copy_object_time(self, content_hash: str, path: str) -> None:
        modified_ns = os.stat(self.get_object_path(content_hash)).st_mtime_ns
        os.utime(path, ns=(modified_ns, modified_ns))

    def read_object(self, content_hash: str) -> bytes:
        path = Path(self.get_object_path(content_hash))
        if path.is_file() and compute_hash(content := path.read_bytes()) == content_hash:
            return content
        raise InputError(
            f"{path} is missing or damaged. Restore it from a backup; or delete it, and give "
            "the download that held it again with --update."
        )

    def replace_file(self, path: str, content: bytes) -> None:
        """Write `path` atomically, so that a kill leaves its old content or the new."""
        temporary_path = os.path.join(self.pending_directory, "export")
        with open(temporary_path, "wb") as file:
            file.write(content)
        try:
            os.replace(temporary_path, path)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.replace(temporary_path, path)


def sync_path(path: str, flags: int = os.O_RDWR) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def open_store(directory: Path) -> Iterator[Store]:
    """Yield the locked log. Without a commit, nothing of the command remains."""
    if directory.is_file():
        raise InputError(f"{directory} is a file, and the results need a directory.")
    path = directory / LOG_FILE
    had_directory, had_log = directory.exists(), path.exists()
    directory.mkdir(parents=True, exist_ok=True)
    is_abandoned = False  # whether this command began the log, and did not commit it
    try:
        connection = sqlite3.connect(
            path,
            timeout=LOCK_TIMEOUT_SECONDS,
            detect_types=sqlite3.PARSE_DECLTYPES,
            autocommit=True,
        )
        with closing(connection):
            store = Store(directory, connection)
            try:
                yield store
            finally:
                shutil.rmtree(store.pending_directory, ignore_errors=True)
                is_abandoned = store.is_new and connection.in_transaction and not had_log
    except sqlite3.DatabaseError as error:
        error_name = getattr(error, "sqlite_errorname", "")
        if error_name == "SQLITE_BUSY":
            raise InputError(f"Another command is using {directory}. Wait for it to end.") from None
        if error_name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise create_damage_error(path, str(error)) from None
        raise InputError(f"Cannot use {path}: {error}.") from None
    finally:
        if is_abandoned:
            with suppress(OSError):
                path.unlink()
                if not had_directory:
                    directory.rmdir()


def create_damage_error(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} is damaged ({cause}), and nothing was changed. Restore it from a backup, with\n"
        "objects/, into an empty directory, and give any later work again.\n"
        "If there is none, grade the downloads and any late work in work/ into another --out."
    )
