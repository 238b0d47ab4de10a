"""The error boundary around a mode's code: its hooks, and the actions of its timers."""

import logging
from collections.abc import Callable, Iterable
from typing import ClassVar, NamedTuple

from tanksim.modes._mode import Mode

ENTRY_HOOKS = ("_initialise", "on_start", "on_join")

log = logging.getLogger("tanksim.modes")


class HookTimeout(BaseException):
    """Raised by the watchdog. It is no Exception, so that `except Exception` does not stop it."""

    def __str__(self) -> str:
        return "the mode held up the server for a second: a hook must be quick, and never wait"


class Failure(NamedTuple):
    timed_out: bool
    at_entry: bool
    """It happened as the round began, or as someone joined."""


class Hooks:
    """An error unwinds through any hooks that it is nested in, and is handled once, outside."""

    passed_on: ClassVar[tuple[type[BaseException], ...]] = (KeyboardInterrupt,)
    """Not the mode's errors. A process that takes Ctrl-C as a signal empties this."""

    def __init__(
        self, mode: Mode, on_return: Callable[[], None], on_failure: Callable[[Failure], None]
    ) -> None:
        self.mode, self._on_return, self._on_failure = mode, on_return, on_failure
        self.are_enabled = False
        """Between rounds they are not."""
        self.are_running = False
        self._failed_at_entry = False

    def call(self, name: str, *arguments: object) -> None:
        if self.are_enabled:
            self.run(self._call_hook, name, *arguments)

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
            self.report(Failure(isinstance(error, HookTimeout), self._failed_at_entry))
        finally:
            self.are_running = False

    def run_each(self, actions: Iterable[Callable[[], object]]) -> None:
        for action in actions:
            self.run(action)

    def report(self, failure: Failure) -> None:
        """Log the exception that is being handled, and end the round."""
        log.exception("the mode %s failed", type(self.mode).name)
        self._on_failure(failure)

    def close(self) -> None:
        """Let go of the game, which refers back to this."""
        self.are_enabled = False
        self._on_return = self._on_failure = _ignore

    def _run_interruptibly(
        self, action: Callable[..., object], arguments: tuple[object, ...]
    ) -> None:
        action(*arguments)
        self._on_return()

    def _call_hook(self, name: str, *arguments: object) -> None:
        try:
            getattr(self.mode, name)(*arguments)
        except BaseException:
            self._failed_at_entry |= name in ENTRY_HOOKS
            raise


def _ignore(*_: object) -> None:
    pass
