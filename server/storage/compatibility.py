"""Whether this release can use a database. It needs only the driver, so a node can ask at once."""

from collections.abc import Callable, Sequence
from typing import Any

VERSION_TABLE = "tanksim_version"
REVISIONS = ("1", "2", "3", "4")
TABLES = (
    *("players", "totals", "standings", "results", "saves", "writers", "nodes"),
    *("service_time", "expiries", "arena_claims"),
    *("sanctions", "sanctions_version", "node_calls"),
)
OLDEST_SQLITE = (3, 24)  # for ON CONFLICT DO UPDATE
ENCODINGS = ("UTF8", "SQL_ASCII")  # the second stores UTF-8 as it comes
# 0.1.0 kept its revision in alembic_version, which any program may own, so these tell instead.
FIRST_REVISION_COLUMNS = {("players", "review_day"), ("writers", "batch")}

_NAMES = str((VERSION_TABLE, *TABLES))
# Each row is a table, a column, and whether a new table of that name would clash with it.
_SQLITE_COLUMNS = f"""
    SELECT lower(t.name), c.name, 1 FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE lower(t.name) IN {_NAMES}"""
_POSTGRES_COLUMNS = f"""
    SELECT relname, attname, nspname = current_schema()
    FROM pg_class t JOIN pg_attribute ON attrelid = t.oid
    JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relname IN {_NAMES} AND pg_table_is_visible(t.oid)"""

Query = Callable[[str], Sequence[Sequence[Any]]]


class IncompatibleError(ValueError):
    """The database answers, and no amount of trying again would make it work."""


def _check_sqlite(query: Query) -> None:
    ((version,),) = query("SELECT sqlite_version()")
    if tuple(map(int, version.split("."))) < OLDEST_SQLITE:
        oldest = ".".join(map(str, OLDEST_SQLITE))
        raise IncompatibleError(f"this Python has SQLite {version}, and tanksim needs {oldest}")


def _check_postgres(query: Query) -> None:
    ((encoding,),) = query("SHOW server_encoding")
    if encoding not in ENCODINGS:
        raise IncompatibleError(
            f"its encoding is {encoding}, which cannot hold every player's name:"
            " move it to a database made with ENCODING 'UTF8'"
        )


def checked_revision(query: Query, *, is_postgres: bool) -> str | None:
    """The revision of tanksim's tables, or None if there are none yet."""
    (_check_postgres if is_postgres else _check_sqlite)(query)
    columns = query(_POSTGRES_COLUMNS if is_postgres else _SQLITE_COLUMNS)
    if any(table == VERSION_TABLE for table, _, _ in columns):
        for (revision,) in query(f"SELECT version_num FROM {VERSION_TABLE}"):
            if revision not in REVISIONS:
                raise IncompatibleError(
                    f"it is from a newer release of tanksim: its tables are at revision"
                    f" {revision}, and this release knows up to {REVISIONS[-1]}"
                )
            return str(revision)
    if FIRST_REVISION_COLUMNS.issubset((table, column) for table, column, _ in columns):
        return REVISIONS[0]
    if taken := sorted({table for table, _, clashes in columns if clashes} - {VERSION_TABLE}):
        raise IncompatibleError(
            f"another program has tables named {', '.join(taken)} in it:"
            " give tanksim a database of its own"
        )
    return None
