"""Refuses, as a server starts, a database that can never work."""

import sqlite3
import threading
from concurrent.futures import Future
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path

from tanksim._util.validation import error_context
from tanksim.server.storage.compatibility import IncompatibleError, checked_revision
from tanksim.server.storage.database_url import is_shared, postgres_options, sqlite_path

CHECK_SECONDS = 2  # the longest that a database which does not answer holds up the start


def _check_postgres(url: str) -> None:
    """In a thread that can be left behind, as a pooler lets a query wait minutes for its server."""
    import psycopg

    plain_url, verdict = f"postgresql://{url.partition('://')[2]}", Future[None]()

    def check() -> None:
        try:
            with psycopg.connect(plain_url, autocommit=True, **postgres_options(url)) as connection:
                checked_revision(lambda sql: connection.execute(sql).fetchall(), is_postgres=True)
        except IncompatibleError as error:
            verdict.set_exception(error)
        except Exception:  # the database worker will meet the same, and log it without the password
            verdict.set_result(None)
        else:
            verdict.set_result(None)

    threading.Thread(target=check, daemon=True).start()
    with suppress(TimeoutError):
        verdict.result(CHECK_SECONDS)


def _check_sqlite(path: Path) -> None:
    try:
        with closing(sqlite3.connect(path, timeout=CHECK_SECONDS)) as connection:
            connection.execute("BEGIN")  # so that another node's migration is seen whole or not
            checked_revision(lambda sql: connection.execute(sql).fetchall(), is_postgres=False)
    except sqlite3.OperationalError:
        pass  # it is locked or the disk is full, either of which may pass
    except sqlite3.DatabaseError as error:
        raise IncompatibleError(str(error)) from None


def prepare(url: str) -> None:
    """Raise ValueError for what no amount of trying again would put right."""
    if is_shared(url):
        if not find_spec("psycopg"):
            raise ValueError("PostgreSQL needs tanksim's postgres extra: install '.[postgres]'")
        with error_context("cannot use the database"):
            _check_postgres(url)
        return
    path = sqlite_path(url)
    with error_context(f"cannot keep a database in {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("ab").close()
        _check_sqlite(path)
