"""The one task that ticks every arena, and the budget that keeps other work from delaying it."""

import math
import time
from collections.abc import Callable
from itertools import islice
from typing import NoReturn

import trio

from tanksim.modes._engine import watchdog
from tanksim.server.game.lobby import Lobby
from tanksim.server.metrics import Metrics
from tanksim.server.tick._loop import Hub

# trio has no priorities, so the tasks that connections start are let through at these rates,
# which would fill an idle core. A busy one lets through its idle share of them.
ADMISSIONS_A_SECOND = 900
WAKINGS_A_SECOND = 1800
NEWS_A_SECOND = 4
CATCH_UP_SECONDS = 0.1  # after a longer stall, the ticks that were missed are dropped

# Shares of the tick's period that ticks take, averaged over about half a second.
OVERLOAD_BEGINS, OVERLOAD_ENDS = 0.9, 0.55
LEAST_SLACK_SECONDS = 0.001
# trio wakes up to a millisecond late, and later still if a task is running at the time.
GUARD_SECONDS = 0.0015


class Ticker:
    def __init__(self, hub: Hub, lobby: Lobby, metrics: Metrics) -> None:
        self._hub, self._lobby, self._metrics = hub, lobby, metrics
        self._admissions_left = 0
        self._waiting = trio.lowlevel.ParkingLot()
        self._resting = trio.lowlevel.ParkingLot()
        self._turns = trio.lowlevel.ParkingLot()
        self._slack_ends = self._load = 0.0
        self.ticks = self.ticks_dropped = self.ticks_overloaded = 0
        self.is_overloaded = False
        """Then newcomers are refused, and players get every second snapshot."""
        self.owns_thread = False
        """Then it blocks for the last moments before each tick, and so begins on time."""
        self.on_tick: Callable[[float, float], None] | None = None
        """Given each tick's lateness and duration, in seconds."""

    async def admission(self) -> None:
        """Wait until a tick has room for the work of one more request."""
        if self._admissions_left and trio.current_time() <= self._slack_ends:
            self._admissions_left -= 1
        else:
            await self._waiting.park()

    async def turn(self) -> None:
        """Wait, if need be, until there is time before the next tick for something slow."""
        while trio.current_time() > self._slack_ends:
            await self._turns.park()

    def _note_load(self, share: float) -> None:
        self._load += (min(share, 2) - self._load) * 2 / self._hub.tick_rate
        self.is_overloaded = self._load > (OVERLOAD_ENDS if self.is_overloaded else OVERLOAD_BEGINS)
        self.ticks_overloaded += self.is_overloaded
        self._hub.half_rate = self._lobby.is_overloaded = self.is_overloaded

    async def wait_for_idle(self) -> None:
        """Wait for a tick to end, when the next is furthest off. Returns too if there is none."""
        with trio.move_on_after(2 / self._hub.tick_rate):
            await self._resting.park()

    async def _wait_for(self, deadline: float) -> None:
        await trio.sleep_until(deadline - GUARD_SECONDS * self.owns_thread)
        if self.owns_thread:
            time.sleep(max(deadline - trio.current_time(), 0))  # noqa: ASYNC251

    async def run(self) -> None:
        with watchdog.watching() as sampler:
            await self._keep_time(sampler)

    async def _keep_time(self, sampler: watchdog.Sampler) -> NoReturn:
        period, deadline = 1 / self._hub.tick_rate, trio.current_time()
        while True:
            deadline += period
            await self._wait_for(deadline)
            start = trio.current_time()
            lateness = start - deadline
            if lateness > max(CATCH_UP_SECONDS, period):
                self.ticks_dropped += int(lateness / period)
                deadline = start
            self._tick()
            sampler.ticks += 1
            end = trio.current_time()
            self._note_load((end - start) / period)
            self._slack_ends = max(deadline + period - GUARD_SECONDS, end + LEAST_SLACK_SECONDS)
            self._let_through(self._slack_ends - end)
            self._metrics.note_tick(lateness, end - start)
            if self.on_tick:
                self.on_tick(lateness, end - start)

    def _tick(self) -> None:
        hub, lobby = self._hub, self._lobby
        self.ticks += 1
        news_ticks = hub.tick_rate // NEWS_A_SECOND
        for arena in islice(lobby.arenas.values(), self.ticks % news_ticks, None, news_ticks):
            if arena.game.display.is_stale:
                arena.publish()
        hub.tick()

    def _let_through(self, slack_seconds: float) -> None:
        budget = math.ceil(ADMISSIONS_A_SECOND * slack_seconds)
        self._admissions_left = budget - len(self._waiting.unpark(count=budget))
        self._hub.wake(math.ceil(WAKINGS_A_SECOND * slack_seconds))
        self._turns.unpark(count=2 * budget)
        self._resting.unpark_all()
        self._lobby.give_up_on_absent(budget)
