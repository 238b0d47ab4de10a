"""Follows people through their games, and gets what they did to the database off the tick."""

import logging
import secrets
import time
from collections import deque
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, cycle
from typing import TYPE_CHECKING, Any, NoReturn

import trio

from tanksim.server.storage.database_client import DatabaseClient, RejectedError, UnavailableError
from tanksim.server.storage.periods import day_of
from tanksim.server.storage.quotas import Quotas
from tanksim.server.storage.saves import Saves
from tanksim.server.storage.write_queue import COUNTS, Write, WriteQueue

if TYPE_CHECKING:
    from tanksim.server.game.arena import Arena
    from tanksim.server.game.sessions import Session

# A total or a save is behind by these two and the time of a write.
SWEEP_SECONDS = 1.5
FLUSH_SECONDS = 0.3
RETRY_SECONDS = 0.5
HOLD_SECONDS = 1  # a result waits this long to be told as saved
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
    turn: dict["Session", None]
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


def _new_write(kind: str, session: "Session", fields: dict[str, Any]) -> Write:
    who = {"player": session.id, "name": session.name, "address": session.address}
    return {"kind": kind, "mode": session.arena.config.mode.name, "at": time.time()} | who | fields


class StatsTracker:
    """Without a database worker it stores nothing. Only `run` and `flush` ever wait."""

    def __init__(self, database: DatabaseClient | None, max_per_address: int = 0) -> None:
        self._database, self._queue = database, WriteQueue()
        self._saves, self._quotas = Saves(self._queue, _new_write), Quotas(max_per_address)
        self._writer, self._numbers = secrets.token_hex(12), count(1)
        self._accounts: dict[Session, _Account] = {}
        self._turns: list[dict[Session, None]] = [{} for _ in range(TURNS)]
        self._next_turns = cycle(self._turns)
        # Results not yet told, by the key of their write, and when each arena's must be.
        self._held: dict[Arena, tuple[float, dict[Hashable, tuple[Session, dict[str, Any]]]]] = {}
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
            "writes_withheld": self._quotas.withheld,
        }

    async def wait_for_start(self) -> None:
        """For someone who returns to a new node, and would otherwise play without their save."""
        with trio.move_on_after(START_SECONDS):
            while self._database and self._database.is_up is None:  # noqa: ASYNC110
                await trio.sleep(0.02)

    def enter(self, session: "Session", *, is_returning: bool) -> None:
        if self._database:
            account = _Account(session.arena.game.round, next(self._next_turns))
            self._accounts[session], account.turn[session] = account, None
            self._saves.enter(session, is_returning=is_returning)
            if is_returning:
                self._is_urgent.set()

    @contextmanager
    def leaving(self, session: "Session") -> Iterator[None]:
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

    def take_result(self, session: "Session", result: dict[str, Any]) -> None:
        """Store it, and tell the player once it is safe or has taken too long."""
        if self._database and session in self._accounts:
            self._tally(session)
            write = _new_write("result", session, {name: result[name] for name in RESULT_KEYS})
            key = next(self._numbers)
            self._is_urgent.set()
            if self._queue.put(key, write) and self._database.is_up is not False:
                due = trio.current_time() + HOLD_SECONDS
                self._held.setdefault(session.arena, (due, {}))[1][key] = session, result
                return
        session.tell(result | {"saved": False})

    def is_holding_results(self, arena: "Arena") -> bool:
        return arena in self._held

    def release_results(self, arena: "Arena") -> None:
        """Tell them now, as not saved yet."""
        if arena in self._held:
            for session, result in self._held.pop(arena)[1].values():
                session.tell(result | {"saved": False})

    def _tally_if_playing(self, session: "Session") -> None:
        """What happens between rounds is in no result, so it is in no total either."""
        if session.arena.game.is_playing:
            self._tally(session)

    def _tally(self, session: "Session") -> None:
        if not (account := self._accounts.get(session)):
            return
        if account.round != session.arena.game.round and not session.player.tank.present:
            return  # its counts are still those of the round that it left
        counts, before = session.player.counts, account.counts
        if account.round != session.arena.game.round or any(map(int.__lt__, counts, before)):
            before = ZEROS  # a new round, or the mode, has cleared them
        account.round, account.counts = session.arena.game.round, counts
        if counts != before:
            gains = dict(zip(COUNTS, map(int.__sub__, counts, before), strict=True))
            write = _new_write("tally", session, gains)
            self._queue.add((session.id, write["mode"], day_of(write["at"])), write)

    async def run(self, wait_for_idle: WaitForIdle) -> None:
        """Each piece of work, here and in the database worker, starts when `wait_for_idle` returns."""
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
                self._release_overdue()
            self._queue.log_overflows()
            self._quotas.log_withheld()
            await trio.lowlevel.checkpoint()
            due = max(due, trio.current_time() - SWEEP_SECONDS / TURNS)  # a stall is not made up

    def _release_overdue(self) -> None:
        now = trio.current_time()
        for arena in [arena for arena, (due, _) in self._held.items() if due <= now]:
            self.release_results(arena)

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
        await self._send_batches(database)
        for _ in range(0, len(self._queue), BATCH_SIZE):
            await wait_for_idle()
            self._batches.append(_Batch(self._queue.take(BATCH_SIZE)))
            await self._send_batches(database)
        if readings:
            found = await database.call("saved", [*readings])
            for reading, stored in zip(readings.values(), found, strict=True):
                self._saves.finish_reading(reading, stored)
        if self._saves.is_reading:
            self._is_urgent.set()

    async def _send_batches(self, database: DatabaseClient) -> None:
        while self._batches:
            batch = self._batches[0]
            if not batch.is_within_quotas:
                self._give_up_on(await self._quotas.apply(database, batch.writes))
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
        for arena, (_, held) in list(self._held.items()):
            for key in held.keys() & writes.keys():
                session, result = held.pop(key)
                session.tell(result | {"saved": is_saved})
            if not held:
                del self._held[arena]

    async def _prune(self, database: DatabaseClient) -> NoReturn:
        while True:
            await trio.sleep(PRUNE_SECONDS)
            with suppress(UnavailableError):
                await database.call("prune", time.time())
