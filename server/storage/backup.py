"""A consistent copy of a SQLite database that is being written."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tanksim.server.storage.database_url import is_shared, sqlite_path

LOCK_SECONDS = 10


def _copy(source: Path, target: Path) -> None:
    """Writers wait while it reads, so the copy is not synced: it is only on its way."""
    existing = f"{source.resolve().as_uri()}?mode=rw"
    with (
        closing(sqlite3.connect(existing, timeout=LOCK_SECONDS, uri=True)) as live,
        closing(sqlite3.connect(target)) as copy,
    ):
        copy.executescript("PRAGMA synchronous=OFF; PRAGMA journal_mode=OFF")
        # `backup` would wait for ever for a lock, and this gives up.
        live.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
        live.backup(copy)
        live.rollback()
        if copy.execute("PRAGMA table_info(node_calls)").fetchall():  # it may not be migrated yet
            copy.executescript("PRAGMA secure_delete=ON; DELETE FROM node_calls")


def temporary_copy(url: str | None) -> Path:
    """Blocks. The caller deletes the file."""
    if url is None:
        raise ValueError("this server stores nothing, so there is nothing to back up")
    if is_shared(url):
        raise ValueError(
            "this server uses PostgreSQL, so back it up with pg_dump:"
            " pg_dump --format custom --file FILE DATABASE_URL"
        )
    descriptor, name = tempfile.mkstemp(prefix="tanksim-backup-")
    os.close(descriptor)
    try:
        _copy(sqlite_path(url), Path(name))
    except sqlite3.Error as error:
        Path(name).unlink()
        raise ValueError(f"the database could not be copied to {name}: {error}") from None
    return Path(name)
