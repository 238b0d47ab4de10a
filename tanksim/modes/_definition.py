"""Finds the mistakes in a mode's class that would otherwise show late, or never."""

import inspect
import sys
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakSet

from tanksim._util.validation import error_context
from tanksim.modes._attributes import Attributes
from tanksim.modes._mode import Mode, takes_game
from tanksim.modes._values import nearest

HOOKS = {name: hook for name, hook in vars(Mode).items() if name.startswith("on_")}
KNOWN_NAMES = (*HOOKS, *Attributes.model_fields, "check_map")

_sound: WeakSet[type[Mode]] = WeakSet()


def check_definition(mode: object) -> type[Mode]:
    """Raise a ValueError that names the attribute or hook."""
    if not (isinstance(mode, type) and issubclass(mode, Mode)):
        raise ValueError(
            f"a mode is a subclass of tanksim.Mode, a name or a file, not {mode!r:.60}"
        )
    with error_context(f"the mode {mode.__name__}"):
        Attributes.model_validate(
            {k: getattr(mode, k, mode.__name__) for k in Attributes.model_fields}
        )
        if mode not in _sound:
            _check_spelling(mode)
            for name, hook in HOOKS.items():
                _check_method(mode, name, [*inspect.signature(hook).parameters])
            _check_method(mode, "__init__", ["self", "game"] if takes_game(mode) else ["self"])
            _sound.add(mode)
    return mode


def check_runs_at_once(what: str, action: object) -> None:
    if not callable(action):
        raise ValueError(f"{what} must be a function, not {action!r:.60}")
    lazy = inspect.CO_COROUTINE | inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
    if isinstance(code := getattr(action, "__code__", None), CodeType) and code.co_flags & lazy:
        raise ValueError(
            f"{what} would never run, as it is async or yields. Use game.after to wait"
        )


def _check_method(mode: type[Mode], name: str, parameters: list[str]) -> None:
    check_runs_at_once(name, getattr(mode, name))
    if inspect.isfunction(method := inspect.getattr_static(mode, name)):
        try:
            inspect.signature(method, follow_wrapped=False).bind(*parameters)
        except TypeError:
            line, wanted = method.__code__.co_firstlineno, ", ".join(parameters)
            raise ValueError(f"line {line}: {name} must take ({wanted})") from None


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _names_in_use(classes: list[type]) -> set[str]:
    """Every name that the code of these classes, or the rest of their files, refers to."""
    members = [value for kind in classes for value in vars(kind).values()]
    for module in filter(None, {sys.modules.get(kind.__module__) for kind in classes}):
        for value in vars(module).values():
            if isinstance(value, type) and value.__module__ == module.__name__:
                members += vars(value).values()
            elif inspect.isfunction(value):
                members.append(value)
    getters = [member.fget if isinstance(member, property) else member for member in members]
    methods: list[Any] = [
        m for m in getters if isinstance(m, FunctionType | classmethod | staticmethod)
    ]
    functions = map(inspect.unwrap, methods)
    return {name for f in functions if inspect.isfunction(f) for name in _names_in(f.__code__)}


def _check_spelling(mode: type[Mode]) -> None:
    """A name that the mode's own code uses is the mode's own business."""
    classes = [kind for kind in mode.__mro__ if kind not in Mode.__mro__]
    own = {name for kind in classes for name in vars(kind) if name[0] != "_"} - {*KNOWN_NAMES}
    for name in sorted(own and own - _names_in_use(classes)):
        if not name.isupper() and (meant := nearest(name, KNOWN_NAMES)):
            raise ValueError(f"nothing uses {name}: did you mean {meant}?")
        if name.startswith("on_"):
            hooks = ", ".join(HOOKS)
            warnings.warn(f"{mode.__name__}.{name} is not one of the hooks: {hooks}", stacklevel=1)
