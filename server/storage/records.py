"""Follows people through their games, and gets what they did to the database off the tick."""

import json
import logging
import secrets
import time
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NoReturn

import trio

from tanksim.server.storage.backlog import COUNTS, Backlog, Write
from tanksim.server.storage.keeper import Keeper, RejectedError, UnavailableError
from tanksim.server.storage.periods import day_of

if TYPE_CHECKING:
    from tanksim.server.arena import Arena
    from tanksim.server.members import Member

# A total is behind by these two and the time of a write.
SWEEP_SECONDS = 1.5
FLUSH_SECONDS = 0.3
RETRY_SECONDS = 0.5
HOLD_SECONDS = 1  # a result waits this long to be told as saved
PRUNE_SECONDS = 20
# Small enough that the work on either fits between two ticks.
SWEPT_AT_ONCE = 100
MOST_TURNS = 20  # of a sweep, as each waits for a tick
BATCH_SIZE = 500
MAX_SAVED_BYTES = 4096
RESULT_KEYS = ("won", "place", "score", "seconds", *COUNTS)
ZEROS = (0,) * len(COUNTS)

Lull = Callable[[], Awaitable[None]]

_counts_of = attrgetter(*COUNTS)
log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Account:
    round: int
    counts: tuple[int, ...] = ZEROS
    """The tank's, when they were last tallied."""
    saved: str = "{}"
    """What the database has for this person and mode."""


class Records:
    """Without a keeper it stores nothing. Only `run` and `flush` ever wait."""

    def __init__(self, keeper: Keeper | None, max_per_address: int = 0) -> None:
        self._keeper, self._backlog = keeper, Backlog()
        self._writer, self._numbers = secrets.token_hex(12), count(1)
        self._accounts: dict[Member, _Account] = {}
        self._unread: dict[Member, None] = {}
        # Results not yet told, by the key of their write, and when each arena's must be.
        self._held: dict[Arena, tuple[float, dict[Hashable, tuple[Member, dict[str, Any]]]]] = {}
        self._batch: dict[Hashable, Write] = {}  # sent as it is until the database confirms it
        self._batch_number = self._written = self._rejected = 0
        self._is_urgent = trio.Event()

    def statistics(self) -> dict[str, int]:
        return {
            "database_up": int(bool(self._keeper and self._keeper.is_up)),
            "writes_waiting": len(self._backlog) + len(self._batch),
            "writes": self._written,
            "writes_overflowed": self._backlog.overflows,
            "writes_rejected": self._rejected,
        }

    def enter(self, member: "Member", *, is_returning: bool) -> None:
        if self._keeper:
            self._accounts[member] = _Account(member.arena.game.round)
            if is_returning:
                self._unread[member] = None
                self._is_urgent.set()

    @contextmanager
    def leaving(self, member: "Member") -> Iterator[None]:
        """The counts go with the tank, and the mode has its say in `saved` as the tank goes."""
        self._tally_if_playing(member)
        yield
        account = self._accounts.pop(member, None)
        if member in self._unread:  # so the mode has not seen what it would be overwriting
            del self._unread[member]
        elif account:
            self._save(member, account)

    def take_result(self, member: "Member", result: dict[str, Any]) -> None:
        """Store it, and tell the player once it is safe or has taken too long."""
        if self._keeper and member in self._accounts:
            self._tally(member)
            write = self._write("result", member, {name: result[name] for name in RESULT_KEYS})
            key = next(self._numbers)
            self._is_urgent.set()
            if self._backlog.put(key, write) and self._keeper.is_up is not False:
                due = trio.current_time() + HOLD_SECONDS
                self._held.setdefault(member.arena, (due, {}))[1][key] = member, result
                return
        member.tell(result | {"saved": False})

    def is_holding_results(self, arena: "Arena") -> bool:
        return arena in self._held

    def release_results(self, arena: "Arena") -> None:
        """Tell them now, as not saved yet."""
        if arena in self._held:
            for member, result in self._held.pop(arena)[1].values():
                member.tell(result | {"saved": False})

    def _write(self, kind: str, member: "Member", fields: dict[str, Any]) -> Write:
        who = {"player": member.id, "name": member.player.name}
        return (
            {"kind": kind, "mode": member.arena.offer.mode.name, "at": time.time()} | who | fields
        )

    def _tally_if_playing(self, member: "Member") -> None:
        """What happens between rounds is in no result, so it is in no total either."""
        if member.arena.game.is_playing:
            self._tally(member)

    def _tally(self, member: "Member") -> None:
        if not (account := self._accounts.get(member)) or not member.player.tank.present:
            return
        counts, before = _counts_of(member.player.tank), account.counts
        if account.round != member.arena.game.round or any(map(int.__lt__, counts, before)):
            before = ZEROS  # a new round, or the mode, has cleared them
        account.round, account.counts = member.arena.game.round, counts
        if counts != before:
            gains = dict(zip(COUNTS, map(int.__sub__, counts, before), strict=True))
            write = self._write("tally", member, gains)
            self._backlog.add((member.id, write["mode"], day_of(write["at"])), write)

    def _save(self, member: "Member", account: _Account) -> None:
        mode = member.arena.offer.mode.name
        try:
            data = json.dumps(member.player.saved, allow_nan=False)
            if len(data) > MAX_SAVED_BYTES:
                raise ValueError(f"it is larger than {MAX_SAVED_BYTES} bytes")
        except (TypeError, ValueError, RecursionError) as error:
            self._rejected += 1
            log.error("what the mode %s put in player.saved is not kept: %s", mode, error)
            return
        if data != account.saved:
            self._backlog.put((member.id, mode), self._write("save", member, {"data": data}))
            self._is_urgent.set()

    async def run(self, lull: Lull) -> None:
        """Each piece of work, here and in the keeper, starts when `lull` returns."""
        if self._keeper:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._sweep, lull)
                nursery.start_soon(self._exchange, self._keeper, lull)
                nursery.start_soon(self._prune, self._keeper)

    async def flush(self, seconds: float) -> None:
        """Wait for `run` to write all that there is."""
        self._is_urgent.set()
        with trio.move_on_after(seconds):
            while self._backlog or self._batch:  # noqa: ASYNC110
                await trio.sleep(0.01)
        if lost := len(self._backlog) + len(self._batch):
            log.error("%d writes are lost, as the database did not take them in time", lost)

    async def _sweep(self, lull: Lull) -> NoReturn:
        """The kernel counts shots and hits without an event, so its counters are read in turn."""
        while True:
            members, start = list(self._accounts), trio.current_time()
            turns = min(max(len(members) // SWEPT_AT_ONCE, 5), MOST_TURNS)
            for turn in range(turns):
                await lull()
                for member in members[turn::turns]:
                    self._tally_if_playing(member)
                self._release_overdue()
                await trio.sleep_until(start + SWEEP_SECONDS * (turn + 1) / turns)
            self._backlog.log_overflows()

    def _release_overdue(self) -> None:
        now = trio.current_time()
        for arena in [arena for arena, (due, _) in self._held.items() if due <= now]:
            self.release_results(arena)

    async def _exchange(self, keeper: Keeper, lull: Lull) -> NoReturn:
        while True:
            with trio.move_on_after(FLUSH_SECONDS):
                await self._is_urgent.wait()
            self._is_urgent = trio.Event()
            try:
                await self._write_then_read(keeper, lull)
            except UnavailableError:
                await trio.sleep(RETRY_SECONDS)

    async def _write_then_read(self, keeper: Keeper, lull: Lull) -> None:
        """In that order, so that someone who comes straight back finds what they left."""
        readers = list(islice(self._unread, SWEPT_AT_ONCE))
        if self._batch:
            await self._send_batch(keeper)
        for _ in range(0, len(self._backlog), BATCH_SIZE):
            await lull()
            self._batch, self._batch_number = self._backlog.take(BATCH_SIZE), next(self._numbers)
            await self._send_batch(keeper)
        if readers:
            wanted = [(member.id, member.arena.offer.mode.name) for member in readers]
            for member, data in zip(readers, await keeper.call("saved", wanted), strict=True):
                self._restore(member, data)
        if self._unread:
            self._is_urgent.set()

    async def _send_batch(self, keeper: Keeper) -> None:
        try:
            await keeper.call("write", self._writer, self._batch_number, [*self._batch.values()])
        except RejectedError as error:
            self._rejected += len(self._batch)
            log.error("the database rejected %d writes: %s", len(self._batch), error)
        else:
            self._written += len(self._batch)
            self._tell_saved()
        self._batch = {}

    def _tell_saved(self) -> None:
        for arena, (_, held) in list(self._held.items()):
            for key in held.keys() & self._batch.keys():
                member, result = held.pop(key)
                member.tell(result | {"saved": True})
            if not held:
                del self._held[arena]

    def _restore(self, member: "Member", data: str) -> None:
        if member in self._unread:
            del self._unread[member]
            self._accounts[member].saved = data
            if saved := json.loads(data):
                member.arena.run(member.arena.game.restore, member.player, saved)

    async def _prune(self, keeper: Keeper) -> NoReturn:
        while True:
            await trio.sleep(PRUNE_SECONDS)
            with suppress(UnavailableError):
                await keeper.call("prune", time.time())
