"""The error boundary around a mode's code: its hooks, and the actions of its timers."""

import logging
import threading
from collections.abc import Callable, Iterable
from traceback import TracebackException, walk_tb
from typing import ClassVar, NamedTuple

from tanksim.modes._base_mode import BaseMode

ENTRY_HOOKS = ("_initialise", "on_start", "on_join")

log = logging.getLogger("tanksim.modes")


class HookTimeout(BaseException):
    """Raised by the watchdog. It is no Exception, so that `except Exception` does not stop it."""

    def __str__(self) -> str:
        return "the mode held up the server: a hook must be quick, and never wait"


class HookSkipped(HookTimeout):
    def __str__(self) -> str:
        return "a hook was not run, as the mode has just hung in several other arenas"


class _CircuitBreaker(threading.local):
    def __init__(self) -> None:
        self.is_open_for: Callable[[type[BaseMode]], bool] | None = None
        """Whether a mode's hooks fail without being run. The thread's watchdog sets it."""


circuit_breaker = _CircuitBreaker()


class Failure(NamedTuple):
    timed_out: bool
    at_entry: bool
    """It happened as the round began, or as someone joined."""


class Hooks:
    """An error unwinds through any hooks that it is nested in, and is handled once, outside."""

    passed_on: ClassVar[tuple[type[BaseException], ...]] = (KeyboardInterrupt,)
    """Not the mode's errors. A process that takes Ctrl-C as a signal empties this."""

    def __init__(
        self, mode: BaseMode, on_return: Callable[[], None], on_failure: Callable[[Failure], None]
    ) -> None:
        self.mode, self._on_return, self._on_failure = mode, on_return, on_failure
        self.are_enabled = False
        """Between rounds they are not."""
        self.are_running = False
        self._failed_at_entry = False

    def call(self, name: str, *arguments: object) -> None:
        if self.are_enabled:
            self.run(self._call_hook, name, *arguments)

    def call_at_any_time(self, name: str, *arguments: object) -> list[object]:
        """Between rounds too. Returns the hook's answer, in a list that is empty if it failed."""
        answers: list[object] = []
        self.run(lambda: answers.append(self._call_hook(name, *arguments)))
        return answers

    def run(self, action: Callable[..., object], *arguments: object) -> None:
        if self.are_running:
            action(*arguments)
            return
        self.are_running, self._failed_at_entry = True, False
        try:
            self._run_interruptibly(action, arguments)
        except self.passed_on:
            raise
        except BaseException as error:
            self._log(error)
            self._on_failure(Failure(isinstance(error, HookTimeout), self._failed_at_entry))
        finally:
            self.are_running = False

    def run_each(self, actions: Iterable[Callable[[], object]]) -> None:
        for action in actions:
            self.run(_skip if self._must_skip() else action)

    def close(self) -> None:
        """Let go of the game, which refers back to this."""
        self.are_enabled = False
        self._on_return = self._on_failure = _ignore

    def _run_interruptibly(
        self, action: Callable[..., object], arguments: tuple[object, ...]
    ) -> None:
        action(*arguments)
        self._on_return()

    def _call_hook(self, name: str, *arguments: object) -> object:
        try:
            if self._must_skip():
                _skip()
            return getattr(self.mode, name)(*arguments)
        except BaseException:
            self._failed_at_entry |= name in ENTRY_HOOKS
            raise

    def _must_skip(self) -> bool:
        is_open_for = circuit_breaker.is_open_for
        return is_open_for is not None and self.are_enabled and is_open_for(type(self.mode))

    def _log(self, error: BaseException) -> None:
        kind = type(self.mode)
        text = str(TracebackException(type(error), error, None))  # even if its `__str__` raises
        cause = f"{type(error).__name__}: {text}".removesuffix(": ")
        traced = None if isinstance(error, HookSkipped) else error
        log.error(
            "%s%s (the mode %s failed)", _place(error, kind), cause, kind.name, exc_info=traced
        )


def _place(error: BaseException, kind: type[BaseMode]) -> str:
    """The innermost line in the mode's own files, or else the outermost that is not tanksim's."""
    own = {base.__module__ for base in kind.__mro__ if base is not BaseMode}
    place = ""
    for frame, line in walk_tb(error.__traceback__):
        module = str(frame.f_globals.get("__name__"))
        if module in own or not (place or module.startswith("tanksim.")):
            place = f"{frame.f_code.co_filename}, line {line or frame.f_code.co_firstlineno}: "
    return place


def _skip() -> None:
    raise HookSkipped


def _ignore(*_: object) -> None:
    pass
