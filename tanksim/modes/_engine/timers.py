"""Calls that are due on later ticks."""

import heapq
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

MAX_TIMERS = 20_000


class Timer:
    """From `Game.after` and `Game.every`. The end of a round cancels all."""

    def __init__(self, period: int | None, action: Callable[[], object]) -> None:
        self._period = period
        self._action: Callable[[], object] | None = action
        caller = sys._getframe(1)
        while caller.f_back and caller.f_globals.get("__name__", "").startswith("tanksim.modes._"):
            caller = caller.f_back
        self._origin = caller.f_code.co_filename, caller.f_lineno

    def cancel(self) -> None:
        self._action = None

    def _run(self, action: Callable[[], object]) -> None:
        try:
            action()
        except Exception as error:  # the action may be ours, with the mode's arguments
            error.add_note('The timer was set in "{}", line {}'.format(*self._origin))
            raise


class Timers:
    def __init__(self) -> None:
        self._heap: list[tuple[int, int, Timer]] = []
        self._order = count()
        self._weed_at = MAX_TIMERS

    @property
    def next_due(self) -> int | None:
        return self._heap[0][0] if self._heap else None

    def add(self, due: int, period: int | None, action: Callable[[], object]) -> Timer:
        if len(self._heap) >= self._weed_at:
            self._heap = sorted(entry for entry in self._heap if entry[2]._action)
            self._weed_at = len(self._heap) + MAX_TIMERS
            if len(self._heap) >= MAX_TIMERS:
                raise ValueError(f"a round has at most {MAX_TIMERS:,} timers at once")
        heapq.heappush(self._heap, (due, next(self._order), timer := Timer(period, action)))
        return timer

    def take_due(self, now: int) -> Iterator[Callable[[], object]]:
        while self._heap and self._heap[0][0] <= now:
            due, order, timer = heapq.heappop(self._heap)
            if action := timer._action:
                if timer._period:
                    heapq.heappush(self._heap, (due + timer._period, order, timer))
                else:
                    timer.cancel()  # so that a kept timer does not keep its mode alive
                yield partial(timer._run, action)

    def clear(self) -> None:
        self._weed_at = MAX_TIMERS
        while self._heap:
            self._heap.pop()[2].cancel()
