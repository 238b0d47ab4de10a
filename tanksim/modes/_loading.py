"""Finds a mode by name or in a file, and the map that it asks for."""

import importlib
import inspect
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from types import ModuleType

from tanksim._util.user_code import run_file
from tanksim._util.validation import error_context
from tanksim.maps import Map
from tanksim.modes._base_mode import BaseMode
from tanksim.modes._definition import check_definition

BUILTIN_MODES = ("stars", "deathmatch", "duel", "ctf")
"""The default first."""

_load_once = cache(Map.load)


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise ValueError(f"no such file, and the built-in modes are {', '.join(BUILTIN_MODES)}")
    return run_file(path, f"tanksim_mode_{path.stem}")


def find_mode(given: str | PathLike[str] | type[BaseMode]) -> type[BaseMode]:
    """What `load_mode` returns, as the engine knows it."""
    if not isinstance(given, str | PathLike):
        return check_definition(given)
    name = fspath(given)
    with error_context(name):
        is_builtin = name in BUILTIN_MODES
        module = (
            importlib.import_module(f"tanksim.modes.{name}")
            if is_builtin
            else _run_file(Path(name))
        )
        modes = [
            value
            for value in vars(module).values()
            if isinstance(value, type)
            and issubclass(value, BaseMode)
            and value.__module__ == module.__name__
        ]
        if not modes:
            raise ValueError("it defines no subclass of tanksim.Mode")
        return check_definition(modes[-1])


def load_map(mode: type[BaseMode]) -> Map:
    """All the arenas of a mode share it."""
    if isinstance(mode.map, Map):
        return mode.map
    is_builtin = isinstance(mode.map, str) and not Path(mode.map).suffix
    return _load_once(
        str(mode.map if is_builtin else Path(inspect.getfile(mode)).parent / mode.map)
    )
