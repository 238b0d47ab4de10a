"""The database's URL. No message from here repeats it, as it may hold a password."""

import os
import sqlite3
import threading
from concurrent.futures import Future
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from platformdirs import user_data_path

from tanksim._util.validation import error_context
from tanksim.server.storage.compatibility import IncompatibleError, checked_revision

NO_DATABASE = "none"
SQLITE = "sqlite:///"
POSTGRES = ("postgresql://", "postgres://", "postgresql+psycopg://")
POSTGRES_DEFAULTS = {"connect_timeout": "3", "tcp_user_timeout": "5000"}
CHECK_SECONDS = 2  # the longest that a database which does not answer holds up the start


def default_url() -> str:
    return f"{SQLITE}{user_data_path('tanksim') / 'tanksim.db'}"


def is_shared(url: str | None) -> bool:
    """Whether every server that uses it is in one fleet."""
    return url is not None and url.startswith(POSTGRES)


def sqlite_path(url: str) -> Path:
    """No shell expands a ~ in the middle of a URL."""
    return Path(os.path.expanduser(url.removeprefix(SQLITE)))  # noqa: PTH111


def _is_well_formed(url: str) -> bool:
    """A bare @ or / in a password would make a part of it the host, which errors then name."""
    try:
        parts = urlsplit(url)
        return url.count("@") == parts.netloc.count("@") <= 1 and parts.port != 0
    except ValueError:
        return False


def checked_url(url: object) -> object:
    if url is None or url == NO_DATABASE:
        return None
    if not isinstance(url, str) or not url.startswith((SQLITE, *POSTGRES)) or url == SQLITE:
        raise ValueError(f"must be sqlite:///FILE, postgresql://USER@HOST/NAME or {NO_DATABASE}")
    if url.startswith(SQLITE) and ("?" in url or url == f"{SQLITE}:memory:"):
        raise ValueError(f"must name a file, with no options. To store nothing, say {NO_DATABASE}")
    if is_shared(url) and not _is_well_formed(url):
        raise ValueError("is not a valid URL: check the port, and percent-encode the password")
    return url


def postgres_options(url: str) -> dict[str, Any]:
    """What psycopg is given beside the URL."""
    from psycopg import ClientCursor

    given = dict(parse_qsl(urlsplit(url).query))
    defaults = {name: value for name, value in POSTGRES_DEFAULTS.items() if name not in given}
    # Each statement is then one message. Nothing is prepared, which a pooler would lose, and a
    # link that is cut leaves the server idle in its transaction, for which there is a timeout.
    simple_queries = {"cursor_factory": ClientCursor, "prepare_threshold": None}
    return defaults | simple_queries | {"client_encoding": "utf8"}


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
