"""The one task that ticks every arena, and the budget that keeps other work from delaying it."""

import math
import time
from collections.abc import Callable
from typing import NoReturn, Protocol

import trio

from tanksim import _system as system
from tanksim.modes._engine import watchdog
from tanksim.server.tick._loop import TickLoop

# trio has no priorities, so the tasks that connections start are let through at these rates,
# which would fill an idle core. A busy one lets through its idle share of them.
ADMISSIONS_A_SECOND = 900
WAKINGS_A_SECOND = 1800
CATCH_UP_SECONDS = 0.1  # after a longer stall, the ticks that were missed are dropped

# Shares of the tick's period that ticks take, averaged over about half a second.
OVERLOAD_BEGINS, OVERLOAD_ENDS = 0.9, 0.55
LEAST_SLACK_SECONDS = 0.001
# trio wakes up to a millisecond late, and later still if a task is running at the time.
GUARD_SECONDS = 0.0015


OnTick = Callable[[float, float], None]
"""Is given each tick's lateness and duration, in seconds."""


class Ticked(Protocol):
    """What has rooms in the loop."""

    def before_tick(self, number: int) -> None: ...

    def after_tick(self, budget: int) -> None:
        """There is time for about `budget` small jobs before the next."""


class Ticker:
    def __init__(self, tick_rate: int) -> None:
        self.loop = TickLoop(tick_rate)
        self._admissions_left = 0
        self._waiting = trio.lowlevel.ParkingLot()
        self._resting = trio.lowlevel.ParkingLot()
        self._turns = trio.lowlevel.ParkingLot()
        self._slack_ends = self._load = 0.0
        self.ticks = self.ticks_dropped = self.ticks_overloaded = 0
        self._busy_seconds = self._longest_seconds = 0.0
        self._timed_from = 0
        self.is_overloaded = False
        """Then newcomers are refused, and players get every second snapshot."""
        self.owns_thread = False
        """Then it blocks for the last moments before each tick, and so begins on time."""
        self.on_tick: OnTick | None = None
        """For a profiler."""

    @property
    def is_busy(self) -> bool:
        """Then nobody gets a second connection. It comes before an overload, and lasts as long."""
        return self._load > OVERLOAD_ENDS

    def statistics(self) -> dict[str, int]:
        counts = {
            name: getattr(self, name) for name in ("ticks", "ticks_dropped", "ticks_overloaded")
        }
        return counts | self.loop.counters()

    def take_durations(self) -> tuple[float, float]:
        """In seconds, the mean and the longest of the ticks since the last call."""
        ticks = max(self.ticks - self._timed_from, 1)
        durations = self._busy_seconds / ticks, self._longest_seconds
        self._busy_seconds, self._longest_seconds, self._timed_from = 0.0, 0.0, self.ticks
        return durations

    async def wait_for_request_budget(self) -> None:
        """Wait until a tick has room for the work of one more request."""
        if self._admissions_left and trio.current_time() <= self._slack_ends:
            self._admissions_left -= 1
        else:
            await self._waiting.park()

    async def wait_for_slack(self) -> None:
        """Wait, if need be, until there is time before the next tick for something slow."""
        while trio.current_time() > self._slack_ends:
            await self._turns.park()

    def _note_duration(self, seconds: float) -> None:
        self._busy_seconds += seconds
        self._longest_seconds = max(self._longest_seconds, seconds)
        share = seconds * self.loop.tick_rate
        self._load += (min(share, 2) - self._load) * 2 / self.loop.tick_rate
        self.is_overloaded = self._load > (OVERLOAD_ENDS if self.is_overloaded else OVERLOAD_BEGINS)
        self.ticks_overloaded += self.is_overloaded
        self.loop.half_rate = self.is_overloaded

    async def wait_for_idle(self) -> None:
        """Wait for a tick to end, when the next is furthest off. Returns too if there is none."""
        with trio.move_on_after(2 / self.loop.tick_rate):
            await self._resting.park()

    async def _wait_for(self, deadline: float) -> None:
        await trio.sleep_until(deadline - GUARD_SECONDS * self.owns_thread)
        if self.owns_thread:
            time.sleep(max(deadline - trio.current_time(), 0))  # noqa: ASYNC251

    async def run(self, ticked: Ticked, note_tick: OnTick) -> None:
        system.use_fine_timer()
        with watchdog.watching() as sampler:
            await self._keep_time(ticked, note_tick, sampler)

    async def _keep_time(
        self, ticked: Ticked, note_tick: OnTick, sampler: watchdog.Sampler
    ) -> NoReturn:
        period, deadline = 1 / self.loop.tick_rate, trio.current_time()
        while True:
            deadline += period
            await self._wait_for(deadline)
            start = trio.current_time()
            lateness = start - deadline
            if lateness > max(CATCH_UP_SECONDS, period):
                self.ticks_dropped += int(lateness / period)
                deadline = start
            self._tick(ticked)
            sampler.ticks += 1
            end = trio.current_time()
            self._note_duration(end - start)
            self._slack_ends = max(deadline + period - GUARD_SECONDS, end + LEAST_SLACK_SECONDS)
            ticked.after_tick(self._let_through(self._slack_ends - end))
            note_tick(lateness, end - start)
            if self.on_tick:
                self.on_tick(lateness, end - start)

    def _tick(self, ticked: Ticked) -> None:
        self.ticks += 1
        ticked.before_tick(self.ticks)
        self.loop.tick()

    def _let_through(self, slack_seconds: float) -> int:
        budget = math.ceil(ADMISSIONS_A_SECOND * slack_seconds)
        self._admissions_left = budget - len(self._waiting.unpark(count=budget))
        self.loop.transports.wake(math.ceil(WAKINGS_A_SECOND * slack_seconds))
        self._turns.unpark(count=2 * budget)
        self._resting.unpark_all()
        return budget
