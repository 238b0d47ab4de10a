"""Interrupts a mode that holds up the thread that all arenas share.

It samples the stack, so no hook has to be timed. Counting samples, and not time, catches a mode
that is slow on every tick as well as a hook that never returns, and is not misled by a laptop's
sleep.
"""

import ctypes
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from traceback import walk_stack
from types import FrameType
from typing import Any, NoReturn

from tanksim import _system as system
from tanksim._util.sampling import OnSample, sampling
from tanksim.modes._base_mode import BaseMode
from tanksim.modes._engine.hooks import Hooks, HookTimeout, circuit_breaker

SAMPLE_SECONDS = 0.1
SAMPLES_KEPT, SAMPLES_ALLOWED = 12, 9  # one mode may be running in that many of the latest
# A mode that has been interrupted gets less for a minute, as its next arena may well hang too.
PROBATION_SAMPLES, SAMPLES_ALLOWED_ON_PROBATION = 600, 1
STALLED_TICKS = 2  # with more between two samples, nobody is being held up
# Each costs a sample. After this many arenas, the mode's others fail unrun until the next tick.
TIMEOUTS_A_TICK = 3

_INTERRUPTIBLE = Hooks._run_interruptibly.__code__
_OF_A_GAME = (_INTERRUPTIBLE, Hooks.run_each.__code__)


class Sampler:
    """Whoever ticks the games adds one to `ticks` each time."""

    def __init__(self) -> None:
        self._samples: deque[int | None] = deque(maxlen=SAMPLES_KEPT)
        self._probation_ends: dict[int, int] = {}
        self._count = self._ticks_sampled = self.ticks = 0
        self._interrupted: dict[int, set[int]] = {}  # each mode's arenas, in the tick below
        self._interrupted_tick = -1

    def has_hung_too_often(self, mode: type[BaseMode]) -> bool:
        return (
            self._interrupted_tick == self.ticks
            and len(self._interrupted.get(id(mode), ())) >= TIMEOUTS_A_TICK
        )

    def overdue_frames(self, top: FrameType | None) -> list[FrameType]:
        """Takes a sample. Returns the frames of a hook that must be interrupted, if any."""
        stack = [frame for frame, _ in walk_stack(top)] if top else []
        entries = [depth for depth, frame in enumerate(stack) if frame.f_code in _OF_A_GAME]
        is_stalled = self.ticks - self._ticks_sampled <= STALLED_TICKS
        self._ticks_sampled, self._count = self.ticks, self._count + 1
        is_debugged = any(frame.f_globals.get("__name__") == "bdb" for frame in stack)
        if not (entries and is_stalled) or is_debugged:
            self._samples.append(None)
            return []
        hooks = stack[entries[-1]].f_locals["self"]
        self._samples.append(mode := id(type(hooks.mode)))
        is_on_probation = self._count < self._probation_ends.get(mode, 0)
        allowed = SAMPLES_ALLOWED_ON_PROBATION if is_on_probation else SAMPLES_ALLOWED
        if self._samples.count(mode) <= allowed:
            return []
        self._probation_ends[mode] = self._count + PROBATION_SAMPLES
        depths = [depth for depth in entries if stack[depth].f_code is _INTERRUPTIBLE]
        if not depths:
            return []
        if self._interrupted_tick != self.ticks:
            self._interrupted, self._interrupted_tick = {}, self.ticks
        self._interrupted.setdefault(mode, set()).add(id(hooks))
        return stack[: depths[-1] + 1]


def _raise_at_next_line(frame: FrameType, event: str, _: object) -> Any:
    if event == "line":
        raise HookTimeout
    return _raise_at_next_line


def _trace_nothing(*_: object) -> None:
    pass


class _AlarmWatchdog:
    """A signal also gets into a sleep, a blocking read or a regular expression."""

    def __init__(self, sampler: Sampler) -> None:
        self._sampler, self._has_interrupted = sampler, False

    def __call__(self, top: FrameType | None) -> None:
        if frames := self._sampler.overdue_frames(top):
            self._interrupt(frames)
        self._has_interrupted = False
        if sys.gettrace() is _trace_nothing:
            sys.settrace(None)

    def _interrupt(self, frames: list[FrameType]) -> NoReturn:
        if self._has_interrupted:  # a bare `except` caught it, so raise in that clause as well
            sys.settrace(_trace_nothing)
            for frame in frames:
                frame.f_trace = _raise_at_next_line
        self._has_interrupted = True
        raise HookTimeout


def interrupt_thread(id: int) -> None:
    """It raises HookTimeout at its next line of Python."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(id), ctypes.py_object(HookTimeout))


def _interrupt_if_overdue(sampler: Sampler, thread: int, top: FrameType | None) -> None:
    if sampler.overdue_frames(top):
        interrupt_thread(thread)


def _watchdog(sampler: Sampler) -> OnSample:
    if system.may_use_alarm():
        return _AlarmWatchdog(sampler)
    return partial(_interrupt_if_overdue, sampler, threading.get_ident())


class _OfThread(threading.local):
    def __init__(self) -> None:
        self.users, self.watchdog, self.sampler = 0, ExitStack(), Sampler()


_thread = _OfThread()


@contextmanager
def watching() -> Iterator[Sampler]:
    """Watch the games of this thread for the length of the block. Blocks may overlap."""
    if not _thread.users:
        _thread.sampler = Sampler()
        circuit_breaker.is_open_for = _thread.sampler.has_hung_too_often
        _thread.watchdog.enter_context(sampling(SAMPLE_SECONDS, _watchdog(_thread.sampler)))
    _thread.users += 1
    try:
        yield _thread.sampler
    finally:
        _thread.users -= 1
        if not _thread.users:
            _thread.watchdog.close()
            circuit_breaker.is_open_for = None
