"""Times a mode's hooks, and the methods of its own that its timers call."""

import inspect
import time
from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Any

from tanksim import Mode
from tanksim.bench.harness.report import Results


class HookClock:
    """`mode` plays as the one given does. A method that another calls counts as part of that."""

    def __init__(self, mode: type[Mode]) -> None:
        self._calls: Counter[str] = Counter()
        self._nanoseconds: Counter[str] = Counter()
        self._is_running = False
        timed = {
            name: self._timed(name, method)
            for name in dir(mode)
            if inspect.isfunction(method := inspect.getattr_static(mode, name))
            and method is not getattr(Mode, name, None)
        }
        same = {name: getattr(mode, name) for name in ("name", "title", "__module__", "__doc__")}
        self.mode: type[Mode] = type(mode.__name__, (mode,), timed | same)

    def _timed(self, name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def timed(*arguments: object, **options: object) -> Any:
            if self._is_running:
                return method(*arguments, **options)
            self._is_running, start = True, time.perf_counter_ns()
            try:
                return method(*arguments, **options)
            finally:
                self._nanoseconds[name] += time.perf_counter_ns() - start
                self._calls[name] += 1
                self._is_running = False

        return timed

    def take_times(self, ticks: int) -> Results:
        """Since the last call, the dearest first."""
        rows = {
            name: {
                "calls": self._calls[name],
                "us_a_call": total / self._calls[name] / 1000,
                "us_a_tick": total / max(ticks, 1) / 1000,
            }
            for name, total in self._nanoseconds.most_common()
        }
        self._calls.clear()
        self._nanoseconds.clear()
        return rows
