"""The files of a folder that take part."""

import re
from pathlib import Path
from typing import NamedTuple

from tanksim._util.user_code import MAX_FILE_BYTES
from tanksim._util.validation import error_context, read_at_most
from tanksim.bots._match import distinct_names
from tanksim.bots._tournament.files import file_stems

STEM_BYTES = 80  # two of them go into the name of a replay


class Entrant(NamedTuple):
    path: Path
    name: str
    """In the game and in the table."""
    stem: str
    """In the names of its log and its replays."""


def _is_test(path: Path, tests: set[str]) -> bool:
    if path.stem.replace("-", "_") not in tests:
        return False
    with error_context(path):
        return not re.search(rb"^def act\b", read_at_most(path, MAX_FILE_BYTES), re.MULTILINE)


def _is_python(path: Path) -> bool:
    return path.suffix.lower() == ".py" and path.is_file()


def passed_over(folder: Path) -> list[Path]:
    """The folders within it that have Python files, and may be someone's entry."""
    inner = {path.parent for path in folder.glob("[!._]*/*") if _is_python(path)}
    return sorted(inner)


def find_entrants(folder: Path) -> list[Entrant]:
    """Every Python file but helpers, and tests such as `tanksim new bot` writes."""
    with error_context(folder):
        files = [*filter(_is_python, folder.iterdir())]
    tests = {f"test_{path.stem}".replace("-", "_") for path in files}
    paths = sorted(
        path for path in files if not (path.name.startswith(("_", ".")) or _is_test(path, tests))
    )
    if len(paths) < 2:
        raise ValueError(f"{folder}: a tournament needs two bot files, and it has {len(paths)}")
    stems = file_stems((path.stem for path in paths), STEM_BYTES)
    return list(map(Entrant, paths, distinct_names(map(str, paths)), stems))
