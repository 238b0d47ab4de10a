"""Finds a map file, and tells its format by its content."""

import math
from collections.abc import Iterable
from numbers import Real
from os import PathLike
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from tanksim._util.untrusted_files import reading_file
from tanksim.maps._documents import read_document
from tanksim.maps._drawing import Reading
from tanksim.maps._json_formats import from_colliders, from_own_format

BUILTIN_FOLDER = Path(__file__).with_name("builtin")
# Tiled writes these in its maps, tilesets and templates, and our own format has none of them.
_TILED_KEYS = {"layers", "orientation", "tiledversion", "tilewidth", "object"}


def _locate(name: str | PathLike[str]) -> Path:
    builtin = {path.stem: path for path in sorted(BUILTIN_FOLDER.glob("*.json"))}
    if isinstance(name, str) and name in builtin:
        return builtin[name]
    if not Path(name).exists():
        raise ValueError(f"no such file, and the built-in maps are {', '.join(builtin)}")
    return Path(name)


def _layer_names(solid: Iterable[str] | None) -> list[str]:
    if solid is None:
        return []
    names = list(solid) if isinstance(solid, Iterable) and not isinstance(solid, str) else [solid]
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f"solid must be a list of layer names, not {solid!r}")
    return names


def _read(path: Path, scale: float, solid: list[str]) -> Reading:
    document = read_document(path)
    if isinstance(document, Element) or (isinstance(document, dict) and _TILED_KEYS & {*document}):
        from tanksim.maps._tiled import from_tiled  # slow to import, and most servers never need it

        return from_tiled(document, path.parent, scale, solid)
    if solid:
        raise ValueError("--solid chooses among the layers of a Tiled map, and this is not one")
    drawing = from_colliders(document) if isinstance(document, list) else from_own_format(document)
    with np.errstate(over="ignore"):  # an infinity is refused by name further on
        return Reading(drawing.scaled(scale))


def read(name: str | PathLike[str], scale: float, solid: Iterable[str] | None) -> Reading:
    if not isinstance(name, str | PathLike):
        raise ValueError(f"a map is loaded by its name or path, not {name!r}")
    if not (isinstance(scale, Real) and 0 < scale < math.inf):
        raise ValueError(f"scale must be a positive number, not {scale!r}")
    layer_names = _layer_names(solid)
    with reading_file(name):
        return _read(_locate(name), float(scale), layer_names)
