"""The database's URL. No message from here repeats it, as it may hold a password."""

import os
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path

from tanksim._validation import blaming

NO_DATABASE = "none"
SQLITE = "sqlite:///"
POSTGRES = ("postgresql://", "postgres://", "postgresql+psycopg://")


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


def prepare(url: str) -> None:
    """Raise ValueError for what no amount of trying again would put right."""
    if is_shared(url):
        if not find_spec("psycopg"):
            raise ValueError("PostgreSQL needs tanksim's postgres extra: install '.[postgres]'")
        return
    path = sqlite_path(url)
    with blaming(f"cannot keep a database in {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("ab").close()
