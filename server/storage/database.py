"""Connecting and migrating: all that differs between SQLite and PostgreSQL."""

import fcntl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from sqlalchemy.dialects import postgresql, sqlite

from tanksim.server.storage.address import is_shared, sqlite_path

MIGRATION_LOCK = int.from_bytes(b"tanksim")
POSTGRES_DEFAULTS = {"connect_timeout": "3", "tcp_user_timeout": "5000"}


def _set_up_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # sqlite3 would leave DDL outside the transaction
    for pragma in "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON":
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: sa.Connection) -> None:
    """A writer queues for the lock at the start. Asking later fails if another has written."""
    is_reading = connection.get_execution_options().get("is_reading")
    connection.exec_driver_sql("BEGIN" if is_reading else "BEGIN IMMEDIATE")


def open_engine(url: str) -> sa.Engine:
    if is_shared(url):
        parsed = sa.make_url(url)
        query = {**POSTGRES_DEFAULTS, **parsed.query}
        return sa.create_engine(parsed.set(drivername="postgresql+psycopg", query=query))
    engine = sa.create_engine(sa.URL.create("sqlite", database=str(sqlite_path(url))))
    sa.event.listen(engine, "connect", _set_up_sqlite)
    sa.event.listen(engine, "begin", _begin_sqlite)
    return engine


@contextmanager
def _alone(engine: sa.Engine) -> Iterator[sa.Connection]:
    """A transaction that no other node is in at the same time."""
    if engine.name == "postgresql":
        with engine.begin() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            yield connection
    else:
        # SQLite's own lock is not waited for while a new file changes to WAL.
        with Path(f"{engine.url.database}.lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with engine.begin() as connection:
                yield connection


def migrate(engine: sa.Engine) -> None:
    with _alone(engine) as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "tanksim.server.storage:migrations")
        command.upgrade(config, "head")


def upsert(engine: sa.Engine, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    return postgresql.insert(table) if engine.name == "postgresql" else sqlite.insert(table)


class Bulk:
    """An insert of whole rows of text and integers, which go to the driver as they are."""

    def __init__(self, engine: sa.Engine, insert: sa.Insert) -> None:
        style = "format" if engine.name == "postgresql" else "qmark"
        self._sql = str(insert.compile(dialect=type(engine.dialect)(paramstyle=style)))  # type: ignore[call-arg]

    def run(self, connection: sa.Connection, rows: Sequence[tuple[object, ...]]) -> None:
        if rows:
            connection.exec_driver_sql(self._sql, rows)


def describe(error: Exception, url: str) -> str:
    """One line, without the statement, its data or the password."""
    text = " ".join(str(getattr(error, "orig", None) or error).split()) or type(error).__name__
    if is_shared(url):
        parsed = sa.make_url(url)
        for password in filter(
            None, (parsed.password, *parsed.normalized_query.get("password", ()))
        ):
            text = text.replace(password, "***")
    return text
