"""A database that a benchmark may fill with made-up players."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from tanksim._util.validation import error_context
from tanksim.server.storage import database_url, preflight


def _check_empty(url: str) -> None:
    import sqlalchemy as sa  # it is slow to import, and most runs do not need it

    from tanksim.server.storage.worker import database

    preflight.prepare(url)
    engine = database.open_engine(url)
    try:
        tables = sa.inspect(engine).get_table_names()
    except sa.exc.DBAPIError as error:
        raise ValueError(database.describe(error, url)) from None
    finally:
        engine.dispose()
    if tables:
        raise ValueError("the benchmark fills it with made-up players, so it must be empty")


@contextmanager
def scratch_database(url: str | None) -> Iterator[str]:
    """A temporary SQLite file, or the given database if it has nothing in it to spoil."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with error_context("db"):
            if url and database_url.checked_url(url):
                _check_empty(url)
        yield url or f"{database_url.SQLITE}{folder}/bench.db"
