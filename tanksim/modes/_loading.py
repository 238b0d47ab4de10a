"""Finds a mode by name or in a file, and the map that it asks for."""

import importlib
import inspect
from functools import cache
from pathlib import Path
from types import ModuleType

from pydantic import BaseModel, Field, InstanceOf

from tanksim._user_code import run_file
from tanksim._validation import blaming
from tanksim.maps import Map
from tanksim.modes._mode import Mode
from tanksim.rules import Rules

BUILTIN_MODES = ("stars", "deathmatch", "duel", "ctf")
"""The default first."""


class _Attributes(BaseModel, strict=True, defer_build=True):
    """The ranges of a mode's class attributes."""

    name: str = Field(pattern=r"^\w[\w-]{0,31}$")
    title: str
    rules: InstanceOf[Rules]
    teams: int = Field(ge=0, le=255)
    max_players: int = Field(ge=1)
    bots: int | None = Field(ge=0)
    round_seconds: float | None = Field(gt=0, lt=1e9)
    pause_seconds: float = Field(ge=0, le=240)
    resume_seconds: float = Field(ge=0, le=3600)


_load_once = cache(Map.load)


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise ValueError(f"no such file, and the built-in modes are {', '.join(BUILTIN_MODES)}")
    return run_file(path, f"tanksim_mode_{path.stem}")


def load_mode(name: str) -> type[Mode]:
    """A built-in mode, or the last Mode that a Python file defines. The file is run."""
    with blaming(name):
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
            and issubclass(value, Mode)
            and value.__module__ == module.__name__
        ]
        if not modes:
            raise ValueError("it defines no subclass of tanksim.Mode")
        _Attributes(**{key: getattr(modes[-1], key) for key in _Attributes.model_fields})
        return modes[-1]


def load_map(mode: type[Mode]) -> Map:
    """All the arenas of a mode share it."""
    if isinstance(mode.map, Map):
        return mode.map
    is_builtin = isinstance(mode.map, str) and not Path(mode.map).suffix
    return _load_once(
        str(mode.map if is_builtin else Path(inspect.getfile(mode)).parent / mode.map)
    )
