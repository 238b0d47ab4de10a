"""Naming and making a tournament's files, so that every system takes them and Ctrl-C cuts none."""

import re
import signal
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from tanksim._util.validation import error_context
from tanksim.bots._output import printable

# By Windows. A report is apt to be copied to another system, so these hold on all.
REFUSED_LETTERS = re.compile(r'[<>:"/\\|?*]')
DEVICE_NAME = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)\w)(?= *(\.|$))", re.I)


def _portable(name: str, most_bytes: int) -> str:
    name = REFUSED_LETTERS.sub("_", printable(name)).encode()[:most_bytes].decode(errors="ignore")
    return f"_{name}" if DEVICE_NAME.match(name) else name


def _folded(name: str) -> str:
    """Equal for two names that Windows or macOS would take for one."""
    return unicodedata.normalize("NFD", name.upper()).casefold()


def file_stems(names: Iterable[str], most_bytes: int) -> list[str]:
    """A different one for each name. They are numbered where they would be the same file."""
    stems: dict[str, str] = {}
    for name in (_portable(name, most_bytes) for name in names):
        numbered = (name if number == 1 else f"{name} {number}" for number in count(1))
        stem = next(choice for choice in numbered if _folded(choice) not in stems)
        stems[_folded(stem)] = stem
    return list(stems.values())


@contextmanager
def handling(number: signal.Signals, handler: Any) -> Iterator[None]:
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For a short piece of work that must not be left half done."""
    with handling(signal.SIGINT, signal.SIG_IGN), handling(signal.SIGTERM, signal.SIG_IGN):
        yield


@contextmanager
def new_folder(path: Path) -> Iterator[None]:
    """Makes it if it is missing, and takes it away again if nothing was put there."""
    with error_context(path):
        missing = [folder for folder in (path, *path.parents) if not folder.exists()]
        path.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        for folder in missing:
            with suppress(OSError):
                folder.rmdir()


def check_writable(path: Path) -> None:
    """Leaves the file as it was, or missing."""
    with error_context(path), uninterrupted():
        is_new = not path.exists()
        path.open("a").close()
        if is_new:
            path.resolve().unlink()
