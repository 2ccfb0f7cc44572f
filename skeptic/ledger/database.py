"""The ledger's file: its format, and how it is created, locked and opened."""

from __future__ import annotations

import fcntl
import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from skeptic.core.errors import InputError

FILE = "ledger.sqlite"
KEY_FILE = "mask.key"
FORMAT = 1
_LOCK_FILE = "ledger.lock"
_APPLICATION = 0x534B5054  # "SKPT", which tells a ledger from any other SQLite file
_IGNORED = (f"{FILE}*", _LOCK_FILE, f"{KEY_FILE}*")

# AUTOINCREMENT makes SQLite remember the highest seq, which is how a lost tail is noticed.
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE records (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, type TEXT NOT NULL, at REAL NOT NULL, data TEXT NOT NULL,
    body TEXT, hash TEXT NOT NULL
);
CREATE INDEX records_by_type ON records (type);
CREATE TABLE bodies (hash TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE stored (hash TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TRIGGER records_update BEFORE UPDATE ON records BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER records_delete BEFORE DELETE ON records BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER bodies_update BEFORE UPDATE ON bodies BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER stored_update BEFORE UPDATE ON stored BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER stored_delete BEFORE DELETE ON stored BEGIN SELECT RAISE(ABORT, 'append-only'); END;
COMMIT;
PRAGMA journal_mode = WAL;
"""


def connect(directory: Path, stack: ExitStack, *, write: bool, create: bool) -> sqlite3.Connection:
    """A checked connection. Whatever must be released afterwards is put on the stack."""
    path = directory / FILE
    try:
        if create:
            directory.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            raise InputError(f"There is no ledger in {directory}. Start one with `skeptic run`, or pass its --dir.")
        if write:
            _lock(directory, stack)
        if create:
            _ignore(directory)
            if not path.exists():
                _create(path)
        db = _open(path, "mode=rw", stack) if write else _open_to_read(path, stack)
        _check(db, path)
        # In WAL mode this survives the death of the process, without a disk flush for each record.
        db.execute("PRAGMA synchronous = NORMAL")
    except OSError as error:
        raise InputError(f"Cannot use {directory}: {error.strerror}. Pass another --dir.") from None
    except sqlite3.Error as error:
        raise unusable(path, error) from None
    return db


def unusable(path: Path, cause: object) -> InputError:
    return InputError(f"The ledger {path} cannot be used: {cause}. Repair or restore it, or pass another --dir.")


def has_writer(directory: Path) -> bool:
    """Asking holds the lock for an instant, in which a writer would be turned away, so ask seldom."""
    try:
        with (directory / _LOCK_FILE).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _lock(directory: Path, stack: ExitStack) -> None:
    descriptor = os.open(directory / _LOCK_FILE, os.O_RDWR | os.O_CREAT, 0o600)
    stack.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"{directory} is busy: another run is writing to it. Wait for that run, or pass another --dir."
        ) from None


def _ignore(directory: Path) -> None:
    path = directory / ".gitignore"
    present = path.read_text("utf-8", "replace") if path.exists() else ""
    if missing := [line for line in _IGNORED if line not in present.splitlines()]:
        with path.open("a", encoding="utf-8") as file:
            file.write("\n" * bool(present) + "# Private: these hold the target's data.\n" + "\n".join(missing) + "\n")


def _create(path: Path) -> None:
    """Built aside and then renamed, so that a kill leaves a whole ledger or none."""
    draft = path.with_name(f"{FILE}.new")
    for leftover in (*path.parent.glob(f"{FILE}.new*"), Path(f"{path}-wal"), Path(f"{path}-shm")):
        leftover.unlink(missing_ok=True)
    draft.touch(0o600)
    with closing(sqlite3.connect(draft, isolation_level=None)) as db:
        db.executescript(_SCHEMA)
    draft.replace(path)


def _open(path: Path, options: str, stack: ExitStack) -> sqlite3.Connection:
    uri = f"{path.resolve().as_uri()}?{options}"
    db = stack.enter_context(closing(sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)))
    db.execute("SELECT count(*) FROM sqlite_master").fetchall()
    return db


def _open_to_read(path: Path, stack: ExitStack) -> sqlite3.Connection:
    try:
        return _open(path, "mode=ro", stack)
    except sqlite3.OperationalError:
        # A WAL reader needs side files, which it cannot make in a read-only directory.
        log = Path(f"{path}-wal")
        if not log.exists():
            return _open(path, "immutable=1", stack)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for file in (path, log):
            shutil.copyfile(file, scratch / file.name)
        return _open(scratch / FILE, "mode=ro", stack)


def _check(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise InputError(f"{path} is not a Skeptic ledger. Move it away, or pass another --dir.")
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version != FORMAT:
        raise InputError(f"{path} has format {version}, and this Skeptic reads format {FORMAT}. Upgrade Skeptic.")
