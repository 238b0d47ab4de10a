"""Calls that are due on later ticks."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count


@dataclass(order=True)
class Timer:
    """From `Game.after` and `Game.every`. The end of a round cancels all."""

    due: int
    order: int
    period: int | None = field(compare=False)
    action: Callable[[], object] | None = field(compare=False)

    def cancel(self) -> None:
        self.action = None


class Timers:
    def __init__(self) -> None:
        self._heap: list[Timer] = []
        self._order = count()

    @property
    def next_due(self) -> int | None:
        return self._heap[0].due if self._heap else None

    def add(self, due: int, period: int | None, action: Callable[[], object]) -> Timer:
        heapq.heappush(self._heap, timer := Timer(due, next(self._order), period, action))
        return timer

    def take_due(self, now: int) -> Iterator[Callable[[], object]]:
        while self._heap and self._heap[0].due <= now:
            timer = heapq.heappop(self._heap)
            if action := timer.action:
                if timer.period:
                    timer.due += timer.period
                    heapq.heappush(self._heap, timer)
                else:
                    timer.cancel()  # so that a kept timer does not keep its mode alive
                yield action

    def clear(self) -> None:
        while self._heap:
            self._heap.pop().cancel()
