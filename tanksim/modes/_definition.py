"""Finds the mistakes in a mode's class that would otherwise show late, or never."""

import inspect
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakSet

from tanksim._util.validation import error_context
from tanksim.modes._attributes import Attributes
from tanksim.modes._base_mode import BaseMode, takes_game
from tanksim.modes._values import ModeWarning, nearest
from tanksim.rules import Rules

HOOKS = {name: hook for name, hook in vars(BaseMode).items() if name.startswith("on_")}
KNOWN_NAMES = (*HOOKS, *Attributes.model_fields, "check_map")

_sound: WeakSet[type[BaseMode]] = WeakSet()


def check_definition(mode: object) -> type[BaseMode]:
    """Raise a ValueError that names the attribute or hook."""
    if not (isinstance(mode, type) and issubclass(mode, BaseMode)):
        raise ValueError(
            f"a mode is a subclass of tanksim.Mode, a name or a file, not {mode!r:.60}"
        )
    with error_context(f"the mode {mode.__name__}"):
        Attributes.model_validate(
            {k: getattr(mode, k, mode.__name__) for k in Attributes.model_fields}
        )
        if mode not in _sound:
            _check_spelling(mode)
            _warn_of_stray_hooks(mode)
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


def _check_method(mode: type[BaseMode], name: str, parameters: list[str]) -> None:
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


def _own_classes(mode: type[BaseMode]) -> list[type]:
    return [kind for kind in mode.__mro__ if kind not in BaseMode.__mro__]


def uses_name(mode: type[BaseMode], name: str) -> bool:
    return name in _names_in_use(_own_classes(mode))


def _check_spelling(mode: type[BaseMode]) -> None:
    """A name that the mode's own code uses is the mode's own business."""
    classes = _own_classes(mode)
    own = {name for kind in classes for name in vars(kind) if name[0] != "_"} - {*KNOWN_NAMES}
    for name in sorted(own and own - _names_in_use(classes)):
        if name in Rules.model_fields:
            _warn_of_stray_rule(mode, name)
        elif not name.isupper() and (meant := nearest(name, KNOWN_NAMES)):
            raise ValueError(f"nothing uses {name}: did you mean {meant}?")
        if name.startswith("on_"):
            hooks = ", ".join(HOOKS)
            warnings.warn(f"{mode.__name__}.{name} is not one of the hooks: {hooks}", stacklevel=1)


def _place_of(kind: type, name: str) -> tuple[str, int]:
    """The file and line that set a class's attribute, as nearly as its source tells."""
    with suppress(OSError, TypeError):  # a class that was made by a call has no source
        lines, first = inspect.getsourcelines(kind)
        found = (n for n, line in enumerate(lines, first) if re.match(rf"\s+{name}\b", line))
        return inspect.getfile(kind), next(found, first)
    return kind.__module__, 1


def _warn_of_stray_rule(mode: type[BaseMode], name: str) -> None:
    """If the rules agree with it, the class body may have made them from it."""
    value = getattr(mode, name)
    if isinstance(value, int | float) and value != getattr(mode.rules, name):
        owner = next(kind for kind in mode.__mro__ if name in vars(kind))
        why = (
            f"{owner.__name__}.{name} does nothing to the game, as it is one of the rules: "
            f"write rules = Rules({name}={value!r}) in the class"
        )
        warnings.warn_explicit(why, ModeWarning, *_place_of(owner, name))


def _warn_of_stray_hooks(mode: type[BaseMode]) -> None:
    """A function beside the class is no slip if the file's code or classes have its name."""
    own = {
        name: value
        for name, value in getattr(sys.modules.get(mode.__module__), "__dict__", {}).items()
        if isinstance(value, type | FunctionType) and value.__module__ == mode.__module__
    }
    classes = [mode, *(value for value in own.values() if isinstance(value, type))]
    for name in HOOKS:
        if inspect.isfunction(hook := own.get(name)) and not (
            any(name in vars(kind) for kind in classes) or name in _names_in_use([mode])
        ):
            why = (
                f"{name} is never called, as it is outside the class: "
                f"indent it into {mode.__name__}, with self as its first parameter"
            )
            code = hook.__code__
            warnings.warn_explicit(why, ModeWarning, code.co_filename, code.co_firstlineno)
