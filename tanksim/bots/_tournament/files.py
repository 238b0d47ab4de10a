"""Naming and making a tournament's files, so that every system takes them and Ctrl-C cuts none."""

import re
import signal
import unicodedata
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from tanksim._system import HANG_UP_SIGNALS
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
def handling_stop_signals(handler: Any) -> Iterator[None]:
    """But for those that are ignored, as under nohup."""
    numbers = signal.SIGINT, signal.SIGTERM, *HANG_UP_SIGNALS
    before = {
        n: signal.signal(n, handler) for n in numbers if signal.getsignal(n) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, usual in before.items():
            signal.signal(number, usual)


def uninterrupted() -> AbstractContextManager[None]:
    """For a short piece of work that must not be left half done."""
    return handling_stop_signals(signal.SIG_IGN)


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


def check_replaceable(path: Path, mark: bytes, what: str) -> None:
    """Only a file that is empty, or begins as one of tanksim's own does."""
    with error_context(path):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(len(BOM_UTF8 + mark)).removeprefix(BOM_UTF8)
            if start and not start.startswith(mark):
                raise ValueError(f"it is not from a {what}, and this one would overwrite it")


def check_writable(path: Path) -> None:
    """Leaves the file as it was, or missing."""
    with error_context(path), uninterrupted():
        is_new = not path.exists()
        path.open("a").close()
        if is_new:
            path.resolve().unlink()
