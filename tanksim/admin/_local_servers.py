"""The URLs of this user's running servers, so that `tanksim admin` need not be told."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tanksim._util.data_folder import data_folder

CLOCK_DRIFT_SECONDS = 60  # setting the clock moves the time at which a process seems to have begun


def _folder() -> Path:
    return data_folder() / "running"


@contextmanager
def registered(url: str) -> Iterator[None]:
    """A server that cannot write the file still serves, and `tanksim admin` then needs --url."""
    path = _folder() / f"{os.getpid()}.json"
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"url": url, "started": psutil.Process().create_time()}))
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()


def local_urls() -> list[str]:
    """One that was killed leaves its file behind, and another process may since have its id."""
    urls = set()
    for path in _folder().glob("*.json"):
        with suppress(OSError, ValueError, psutil.Error):
            note, process = json.loads(path.read_text()), psutil.Process(int(path.stem))
            is_same = abs(process.create_time() - note["started"]) < CLOCK_DRIFT_SECONDS
            if is_same and process.status() != psutil.STATUS_ZOMBIE:
                urls.add(note["url"])
    return sorted(urls)
