"""Finds and reads the files that a mode's `looks` name."""

import inspect
from collections.abc import Mapping
from pathlib import Path

from tanksim._util.validation import error_context, read_at_most
from tanksim.looks import MAX_PICTURE_BYTES, Look, Picture, check_total_size
from tanksim.modes._base_mode import BaseMode
from tanksim.modes._definition import uses_name
from tanksim.views import own_look_names


def _values_in(looks: object) -> list[object]:
    return [*looks.values()] if isinstance(looks, Mapping) else []


def _looks_of(mode: type[BaseMode]) -> Mapping[str, Look]:
    """An attribute of that name that has no Look, and that the mode's code reads, is its own."""
    looks: object = mode.looks
    are_looks = [isinstance(value, Look) for value in _values_in(looks)]
    if isinstance(looks, Mapping) and all(are_looks):
        own_look_names(looks)
        return looks
    if not any(are_looks) and uses_name(mode, "looks"):
        return {}
    raise ValueError(f'looks must be like {{"mine": Look("mine.svg")}}, not {looks!r:.60}')


def _folder_of(mode: type[BaseMode], look: Look) -> Path:
    """That of the first class to have it, since a subclass elsewhere may inherit or copy it."""
    owner = next(
        (
            kind
            for kind in reversed(mode.__mro__)
            if any(each is look for each in _values_in(vars(kind).get("looks")))
        ),
        mode,
    )
    try:
        return Path(inspect.getfile(owner)).parent.resolve()
    except (TypeError, OSError):
        raise ValueError("a mode with pictures must be defined in a file") from None


def picture_paths(mode: type[BaseMode]) -> list[Path]:
    with error_context(f"the mode {mode.__name__}"):
        return [_folder_of(mode, look) / look.path for look in _looks_of(mode).values()]


def _read(folder: Path, look: Look) -> Picture:
    if not (path := folder / look.path).is_file():
        raise ValueError(f"no such file in {folder}")
    if not path.resolve().is_relative_to(folder):
        raise ValueError(f"it is outside the mode's folder, {folder}")
    picture = Picture.of(read_at_most(path, MAX_PICTURE_BYTES))
    if picture.suffix != look.suffix:
        raise ValueError(f"its name should end in {picture.suffix}, for that is what it holds")
    return picture


def load_pictures(mode: type[BaseMode]) -> dict[str, Picture]:
    """By the name of each look, in the mode's order."""
    pictures = {}
    for name, look in _looks_of(mode).items():
        with error_context(f"the look {name!r}: {look.path}"):
            pictures[name] = _read(_folder_of(mode, look), look)
    check_total_size(len(picture.data) for picture in pictures.values())
    return pictures
