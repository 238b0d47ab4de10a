"""Follows people through their games, and gets what they did to the database off the tick."""

import logging
import secrets
import time
from collections import deque
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, cycle
from typing import Any, NoReturn

import trio

from tanksim.server.storage.database_client import (
    DatabaseClient,
    LockedError,
    RejectedError,
    UnavailableError,
)
from tanksim.server.storage.periods import day_of
from tanksim.server.storage.quotas import Quotas
from tanksim.server.storage.saves import Saves
from tanksim.server.storage.tracked import Tracked
from tanksim.server.storage.write_queue import COUNTS, Write, WriteQueue

# A total or a save is behind by these two and the time of a write.
SWEEP_SECONDS = 1.5
FLUSH_SECONDS = 0.3
RETRY_SECONDS = 0.5
PRUNE_SECONDS = 20
START_SECONDS = 5  # the longest that someone who returns waits for the database worker to start
# Small enough that the work on either fits between two ticks.
TURNS = 20  # of a sweep
READ_AT_ONCE = 100
BATCH_SIZE = 500
RESULT_KEYS = ("won", "place", "score", "seconds", *COUNTS)
ZEROS = (0,) * len(COUNTS)

WaitForIdle = Callable[[], Awaitable[None]]

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Account:
    round: int
    turn: dict[Tracked, None]
    """Those who are swept with it. It never changes, so that sweeps are evenly spaced."""
    counts: tuple[int, ...] = ZEROS
    """The player's, when they were last tallied."""


@dataclass(slots=True)
class _Batch:
    """It is sent as it is until the database confirms or rejects it."""

    writes: dict[Hashable, Write]
    is_within_quotas: bool = False
    number: int = 0
    """Given when it is first sent, as the database ignores a number below the last."""


def _new_write(kind: str, session: Tracked, fields: dict[str, Any]) -> Write:
    who = {"player": session.id, "name": session.name, "address": session.address}
    return {"kind": kind, "mode": session.mode, "at": time.time()} | who | fields


class StatsTracker:
    """Without a database worker it stores nothing. Only `run` and `flush` ever wait."""

    def __init__(self, database: DatabaseClient | None, max_per_address: int = 0) -> None:
        self._database, self._queue = database, WriteQueue()
        self._saves, self.quotas = Saves(self._queue, _new_write), Quotas(max_per_address)
        self._writer, self._numbers = secrets.token_hex(12), count(1)
        self._accounts: dict[Tracked, _Account] = {}
        self._turns: list[dict[Tracked, None]] = [{} for _ in range(TURNS)]
        self._next_turns = cycle(self._turns)
        self._on_done: dict[Hashable, Callable[[bool], None]] = {}  # by the key of a result's write
        self._batches: deque[_Batch] = deque()
        self._written = self._rejected = 0
        self._is_urgent = trio.Event()

    @property
    def _writes_waiting(self) -> int:
        return len(self._queue) + sum(len(batch.writes) for batch in self._batches)

    def statistics(self) -> dict[str, int]:
        return {
            "database_up": int(bool(self._database and self._database.is_up)),
            "writes_waiting": self._writes_waiting,
            "writes": self._written,
            "writes_overflowed": self._queue.overflows,
            "writes_rejected": self._rejected + self._saves.bad_values,
            "writes_withheld": self.quotas.withheld,
        }

    async def wait_for_start(self) -> None:
        """For someone who returns to a new node, and would otherwise play without their save."""
        with trio.move_on_after(START_SECONDS):
            while self._database and self._database.is_up is None:  # noqa: ASYNC110
                await trio.sleep(0.02)

    def enter(self, session: Tracked, *, is_returning: bool) -> None:
        if self._database:
            account = _Account(session.round, next(self._next_turns))
            self._accounts[session], account.turn[session] = account, None
            self._saves.enter(session, is_returning=is_returning)
            if is_returning:
                self._is_urgent.set()

    @contextmanager
    def leaving(self, session: Tracked) -> Iterator[None]:
        """The counts go with the tank, and the mode has its say in `saved` as the tank goes."""
        self._saves.before_leaving(session)
        self._tally_if_playing(session)
        try:
            yield
        finally:
            if account := self._accounts.pop(session, None):
                del account.turn[session]
                self._saves.leave(session)
                if self._saves.is_queued(session):  # they may be on their way to another node
                    self._is_urgent.set()

    def store_result(
        self, session: Tracked, result: dict[str, Any], on_done: Callable[[bool], None]
    ) -> None:
        """`on_done` is told whether it is saved. While the database is down, that is at once."""
        if self._database and session in self._accounts:
            self._tally(session)
            write = _new_write("result", session, {name: result[name] for name in RESULT_KEYS})
            key = next(self._numbers)
            self._is_urgent.set()
            if self._queue.put(key, write) and self._database.is_up is not False:
                self._on_done[key] = on_done
                return
        on_done(False)

    def _tally_if_playing(self, session: Tracked) -> None:
        """What happens between rounds is in no result, so it is in no total either."""
        if session.is_playing:
            self._tally(session)

    def _tally(self, session: Tracked) -> None:
        if not (account := self._accounts.get(session)):
            return
        if account.round != session.round and not session.player.tank.present:
            return  # its counts are still those of the round that it left
        counts, before = session.player.counts, account.counts
        if account.round != session.round or any(map(int.__lt__, counts, before)):
            before = ZEROS  # a new round, or the mode, has cleared them
        account.round, account.counts = session.round, counts
        if counts != before:
            gains = dict(zip(COUNTS, map(int.__sub__, counts, before), strict=True))
            write = _new_write("tally", session, gains)
            self._queue.add((session.id, write["mode"], day_of(write["at"])), write)

    async def run(self, wait_for_idle: WaitForIdle) -> None:
        """Each piece of work, here and in the worker, starts when `wait_for_idle` returns."""
        if self._database:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._sweep, wait_for_idle)
                nursery.start_soon(self._exchange, self._database, wait_for_idle)
                nursery.start_soon(self._prune, self._database)

    async def flush(self, seconds: float) -> None:
        """Wait for `run` to write all that there is."""
        self._is_urgent.set()
        with trio.move_on_after(seconds):
            while self._writes_waiting:  # noqa: ASYNC110
                await trio.sleep(0.01)
        if lost := self._writes_waiting:
            log.error("%d writes are lost, as the database did not take them in time", lost)

    async def _sweep(self, wait_for_idle: WaitForIdle) -> NoReturn:
        """Shots, hits and changes to `player.saved` come with no event, so they are polled."""
        due = trio.current_time()
        while True:
            for turn in self._turns:
                due += SWEEP_SECONDS / TURNS
                if due > trio.current_time():
                    await trio.sleep_until(due)
                    if turn:
                        await wait_for_idle()
                for session in turn:
                    self._tally_if_playing(session)
                    self._saves.poll(session)
            self._queue.log_overflows()
            self.quotas.log_withheld()
            await trio.lowlevel.checkpoint()
            due = max(due, trio.current_time() - SWEEP_SECONDS / TURNS)  # a stall is not made up

    async def _exchange(self, database: DatabaseClient, wait_for_idle: WaitForIdle) -> NoReturn:
        while True:
            with trio.move_on_after(FLUSH_SECONDS):
                await self._is_urgent.wait()
            self._is_urgent = trio.Event()
            try:
                await self._write_then_read(database, wait_for_idle)
            except UnavailableError:
                await trio.sleep(RETRY_SECONDS)

    async def _write_then_read(self, database: DatabaseClient, wait_for_idle: WaitForIdle) -> None:
        """In that order, so that someone who comes straight back finds what they left."""
        readings = self._saves.begin_reading(READ_AT_ONCE)
        try:
            await self._send_batches(database)
            for _ in range(0, len(self._queue), BATCH_SIZE):
                await wait_for_idle()
                self._batches.append(_Batch(self._queue.take(BATCH_SIZE)))
                await self._send_batches(database)
        except LockedError:  # another's lock holds up writes, and need not hold up the rest
            readings = {key: each for key, each in readings.items() if not self._has_save_for(key)}
        if readings:
            found = await database.call("saved", [*readings])
            for reading, stored in zip(readings.values(), found, strict=True):
                self._saves.finish_reading(reading, stored)
        if self._saves.is_reading:
            self._is_urgent.set()

    def _has_save_for(self, key: tuple[str, str]) -> bool:
        """Whether one is still to be written."""
        return any(
            self._queue.get(each) or any(each in batch.writes for batch in self._batches)
            for each in (key, (*key, "unread"))
        )

    async def _send_batches(self, database: DatabaseClient) -> None:
        while self._batches:
            batch = self._batches[0]
            if not batch.is_within_quotas:
                self._give_up_on(await self.quotas.apply(database, batch.writes))
                batch.is_within_quotas = True
            batch.number = batch.number or next(self._numbers)
            try:
                if batch.writes:
                    await database.call(
                        "write", self._writer, batch.number, [*batch.writes.values()]
                    )
            except RejectedError as error:
                self._narrow_down(self._batches.popleft().writes, error)
            else:
                self._written += len(self._batches.popleft().writes)
                self._tell(batch.writes, is_saved=True)

    def _narrow_down(self, writes: dict[Hashable, Write], error: RejectedError) -> None:
        """Send each half by itself, until the writes that are at fault stand alone."""
        if middle := len(writes) // 2:
            items = [*writes.items()]
            for half in items[middle:], items[:middle]:
                self._batches.appendleft(_Batch(dict(half), is_within_quotas=True))
            return
        (write,) = writes.values()
        self._rejected += 1
        log.error("the database rejected a %s of %s: %s", write["kind"], write["player"], error)
        self._give_up_on(writes)

    def _give_up_on(self, writes: dict[Hashable, Write]) -> None:
        self._tell(writes, is_saved=False)
        for write in writes.values():
            self._saves.note_dropped(write)

    def _tell(self, writes: dict[Hashable, Write], *, is_saved: bool) -> None:
        for key in writes:
            if on_done := self._on_done.pop(key, None):
                on_done(is_saved)

    async def _prune(self, database: DatabaseClient) -> NoReturn:
        while True:
            await trio.sleep(PRUNE_SECONDS)
            with suppress(UnavailableError):
                await database.call("prune", time.time())
