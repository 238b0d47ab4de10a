"""Notices that the SQLite file has been deleted or replaced, and puts a deleted one back."""

import os
import sqlite3
import stat
import time
from contextlib import closing, suppress
from pathlib import Path

# For whoever is moving files to finish, and for other nodes' transactions on the old one to end.
SETTLE_SECONDS = 0.5
RESCUE_SECONDS = 20  # the longest wait for another node's rescue
CHANGE_COUNTER = slice(24, 28)  # of the file's header. Each transaction that writes adds one.


class SqliteFile:
    """Use it only between transactions: closing a file drops the process's locks on it."""

    def __init__(self, path: Path) -> None:
        self._path, self._changes = path, 0
        self._held: tuple[sqlite3.Connection, os.stat_result] | None = None
        self.replaced = f"the database {path} was replaced: writes go to the file that is there now"

    def hold(self) -> None:
        """Keep the file open, which keeps its contents if it is deleted."""
        if not self._held:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            connection = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
            self._held, self._changes = (connection, self._path.stat()), 0

    def close(self) -> None:
        if self._held:
            self._held[0].close()
            self._held = None

    def has_changed(self) -> bool:
        """Whether the path names another file or none, or an earlier state was copied over it."""
        if not self._held:
            return False
        try:
            with self._path.open("rb", buffering=0) as file:
                is_same = os.path.samestat(os.fstat(file.fileno()), self._held[1])
                changes = int.from_bytes(file.read(CHANGE_COUNTER.stop)[CHANGE_COUNTER])
        except FileNotFoundError:
            return True
        if not is_same or changes < self._changes:
            return True
        self._changes = changes
        return False

    def recover(self) -> str:
        """Let go of the old file, after rescuing it if its place is empty. Returns what to log."""
        time.sleep(SETTLE_SECONDS)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(f"{self._path}.lock", timeout=RESCUE_SECONDS)) as lock:
            lock.execute("BEGIN EXCLUSIVE")  # so that one node rescues, and the others find it done
            lock.execute("CREATE TABLE IF NOT EXISTS last_rescue (files TEXT)")
            if self._is_vacant() and self._rescue():
                lock.execute("DELETE FROM last_rescue")
                lock.execute("INSERT INTO last_rescue VALUES (?)", [self._old_and_new()])
            rescues = lock.execute("SELECT files FROM last_rescue").fetchall()
            is_rescued = (self._old_and_new(),) in rescues
            lock.commit()
        self.close()
        if is_rescued:
            return f"the database {self._path} was deleted, and has been put back with all its rows"
        return self.replaced

    def _old_and_new(self) -> str:
        """Identifies the file that is held and the one that has its name now."""
        assert self._held
        with suppress(FileNotFoundError):
            return f"{self._held[1].st_ino} {self._path.stat().st_ino}"
        return ""

    def _is_vacant(self) -> bool:
        """A node that starts makes an empty file."""
        assert self._held
        with suppress(FileNotFoundError):
            found = self._path.stat()
            return not found.st_size and not os.path.samestat(found, self._held[1])
        return True

    def _rescue(self) -> bool:
        assert self._held
        (old, status), target = self._held, self._path.resolve()
        copy = Path(f"{target}.rescued")
        try:
            copy.unlink(missing_ok=True)
            for file in copy, target:  # SQLite opens no journal while the database's name is free
                file.touch(stat.S_IMODE(status.st_mode))
            old.executescript("BEGIN EXCLUSIVE; ROLLBACK")  # waits for a write that is under way
            with closing(sqlite3.connect(copy)) as new:
                old.backup(new)
            if is_vacant := self._is_vacant():
                copy.replace(target)
        except sqlite3.OperationalError:
            raise  # a lock or a full disk, so the next transaction tries again
        except sqlite3.DatabaseError:
            return False  # it was damaged, which may be why it was deleted
        finally:
            copy.unlink(missing_ok=True)
        return is_vacant
