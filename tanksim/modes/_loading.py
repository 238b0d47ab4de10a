"""Finds a mode by name or in a file, and the maps that it asks for."""

import importlib
import inspect
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from types import ModuleType

from tanksim._util.user_code import run_file
from tanksim._util.validation import error_context
from tanksim.maps import Map
from tanksim.modes._base_mode import BaseMode, MapName
from tanksim.modes._definition import check_definition

BUILTIN_MODES = ("stars", "deathmatch", "duel", "ctf", "royale", "football")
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
            importlib.import_module(f"tanksim.modes.builtin.{name}")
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


def map_names(mode: type[BaseMode]) -> list[MapName]:
    return [*mode.maps] or [mode.map]


def map_path(mode: type[BaseMode], name: MapName) -> Path | None:
    """None for a `Map`, or the name of a built-in one."""
    if isinstance(name, Map) or (isinstance(name, str) and not Path(name).suffix):
        return None
    return Path(inspect.getfile(mode)).parent / name


def load_maps(mode: type[BaseMode]) -> tuple[Map, ...]:
    """All the arenas of a mode share them."""
    return tuple(
        name if isinstance(name, Map) else _load_once(str(map_path(mode, name) or name))
        for name in map_names(mode)
    )


def forget_maps() -> None:
    """So that their files are read again."""
    _load_once.cache_clear()
