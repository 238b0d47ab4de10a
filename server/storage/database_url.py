"""The database's URL. No message from here repeats it, as it may hold a password."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from tanksim._util.data_folder import data_folder

NO_DATABASE = "none"
SQLITE = "sqlite:///"
POSTGRES = ("postgresql://", "postgres://", "postgresql+psycopg://")
POSTGRES_DEFAULTS = {"connect_timeout": "3", "tcp_user_timeout": "5000"}


def default_url() -> str:
    return f"{SQLITE}{data_folder() / 'tanksim.db'}"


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
