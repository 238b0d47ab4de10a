"""Finds a map file, and tells its format by its content."""

import json
from os import PathLike
from pathlib import Path

from tanksim._validation import read_at_most
from tanksim.maps._drawing import Drawing
from tanksim.maps._json_formats import from_colliders, from_own_format

BUILTIN_FOLDER = Path(__file__).with_name("builtin")
MAX_FILE_BYTES = 64 << 20


def _locate(name: str | PathLike[str]) -> Path:
    builtin = {path.stem: path for path in sorted(BUILTIN_FOLDER.glob("*.json"))}
    if isinstance(name, str) and name in builtin:
        return builtin[name]
    if not Path(name).exists():
        raise ValueError(f"no such file, and the built-in maps are {', '.join(builtin)}")
    return Path(name)


def read(name: str | PathLike[str]) -> Drawing:
    try:
        document = json.loads(read_at_most(_locate(name), MAX_FILE_BYTES))
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON: {error}") from None
    return from_colliders(document) if isinstance(document, list) else from_own_format(document)
