"""Connecting and migrating: all that differs between SQLite and PostgreSQL."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from tanksim.server.storage.compatibility import REVISIONS, checked_revision
from tanksim.server.storage.database_url import is_shared, postgres_options, sqlite_path

MIGRATION_LOCK = int.from_bytes(b"tanksim")
LOCK_SECONDS = 2  # the longest wait for another's lock
# For a SQLite writer that is locked out already: while it waits, no node can begin to read.
RETRY_LOCK_SECONDS = 0.1
IDLE_SECONDS = 5  # after which PostgreSQL frees the locks of a node that has gone silent
# Bad data, a broken constraint, a size past a limit, and a trigger's refusal.
REJECTING_SQLSTATES = ("22", "23", "54", "P0")
LOCK_NOT_AVAILABLE = "55P03"
# The database's clock, as the nodes' own may disagree.
NOW = sa.cast(sa.extract("epoch", sa.func.current_timestamp()), sa.Double)

Insert = postgresql.Insert | sqlite.Insert


def _set_up_sqlite(connection: Any, _: object) -> None:
    """A write-ahead log outlives its transactions, and would be applied to any file that is put
    in the database's place. A rollback journal holds nothing between them."""
    connection.isolation_level = None  # sqlite3 would leave DDL outside the transaction
    with suppress(sqlite3.OperationalError):  # a file stays in WAL while another has it open
        connection.execute("PRAGMA journal_mode=PERSIST")
    for pragma in "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON":
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: sa.Connection) -> None:
    """A writer queues for the lock at the start. Asking later fails if another has written."""
    options = connection.get_execution_options()
    if options.get("is_locked_out"):
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {RETRY_LOCK_SECONDS * 1000:.0f}")
    connection.exec_driver_sql("BEGIN" if options.get("is_reading") else "BEGIN IMMEDIATE")


def _begin_postgres(connection: sa.Connection) -> None:
    """PgBouncer refuses these as options, and would pass a session's on to its other clients."""
    connection.exec_driver_sql(
        f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s';"
        f"SET LOCAL idle_in_transaction_session_timeout = '{IDLE_SECONDS}s'"
    )


def open_engine(url: str) -> sa.Engine:
    if is_shared(url):
        parsed = sa.make_url(url).set(drivername="postgresql+psycopg")
        engine = sa.create_engine(parsed, connect_args=postgres_options(url))
        sa.event.listen(engine, "begin", _begin_postgres)
        return engine
    # A connection for each transaction remembers nothing of a file that has been overwritten.
    parsed = sa.URL.create("sqlite", database=str(sqlite_path(url)))
    engine = sa.create_engine(parsed, poolclass=sa.NullPool, connect_args={"timeout": LOCK_SECONDS})
    sa.event.listen(engine, "connect", _set_up_sqlite)
    sa.event.listen(engine, "begin", _begin_sqlite)
    return engine


def migrate(engine: sa.Engine) -> None:
    """In a transaction that no other node is in at the same time."""
    is_postgres = engine.name == "postgresql"
    with engine.begin() as connection:
        if is_postgres:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        revision = checked_revision(
            lambda sql: connection.exec_driver_sql(sql).all(), is_postgres=is_postgres
        )
        if revision != REVISIONS[-1]:
            from alembic import command  # slow to import, and most starts have nothing to migrate
            from alembic.config import Config

            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "tanksim.server.storage.worker:migrations")
            if revision:  # 0.1.0's alembic_version is left as it is, for the nodes that read it
                command.stamp(config, revision)
            command.upgrade(config, "head")


def now(connection: sa.Connection) -> float:
    """By the database's clock. SQLite's is this machine's, in whole seconds."""
    if connection.engine.name == "postgresql":
        return float(connection.execute(sa.select(NOW)).scalar_one())
    return time.time()


def upsert(engine: sa.Engine, table: sa.Table) -> Insert:
    return postgresql.insert(table) if engine.name == "postgresql" else sqlite.insert(table)


class Bulk:
    """An insert of many rows, each a tuple in the order of the table's columns.

    PostgreSQL gets them as JSON in one statement. psycopg would otherwise use a pipeline, and no
    timeout ends a transaction whose link is cut in the middle of one.
    """

    def __init__(self, engine: sa.Engine, insert: sa.Insert) -> None:
        table, self._is_postgres = insert.table, engine.name == "postgresql"
        assert isinstance(table, sa.Table)
        self.columns = [c.name for c in table.c if c is not table.autoincrement_column]
        if self._is_postgres:
            rows = sa.text(f"json_populate_recordset(NULL::{table.name}, :rows)")
            columns = [sa.column(name, table.c[name].type) for name in self.columns]
            insert = insert.from_select(self.columns, sa.select(*columns).select_from(rows))
        dialect = type(engine.dialect)(paramstyle="format" if self._is_postgres else "qmark")  # type: ignore[call-arg]
        self._sql = str(insert.inline().compile(dialect=dialect, column_keys=self.columns))

    def run(self, connection: sa.Connection, rows: Sequence[tuple[object, ...]]) -> None:
        if rows and self._is_postgres:
            records = [dict(zip(self.columns, row, strict=True)) for row in rows]
            connection.exec_driver_sql(self._sql, (msgspec.json.encode(records).decode(),))
        elif rows:
            connection.exec_driver_sql(self._sql, rows)


def is_rejection(error: Exception) -> bool:
    """Whether the fault lies in the data, so that sending it again would be of no use."""
    cause = getattr(error, "orig", None) or error
    if sqlstate := getattr(cause, "sqlstate", None):
        return bool(sqlstate.startswith(REJECTING_SQLSTATES))
    unbindable = sqlite3.ProgrammingError, sqlite3.InterfaceError
    malformed = ValueError, TypeError, KeyError, OverflowError, RecursionError
    return isinstance(error, (sa.exc.DataError, sa.exc.IntegrityError)) or isinstance(
        cause, (*unbindable, *malformed)
    )


def is_lock_timeout(error: Exception) -> bool:
    cause = getattr(error, "orig", None)
    return (
        getattr(cause, "sqlstate", None) == LOCK_NOT_AVAILABLE
        or getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
    )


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
