"""A node's copy of the host's bans, mutes and renames, so that a join asks no database."""

import hashlib
import math
import secrets
import time
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import trio

from tanksim.protocol import BANNED, Close, Disconnected

Kind = Literal["ban", "mute", "rename"]

LOAD_SECONDS = 4  # from a node's start. A page gives up on a server that is silent for 5.
UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}


def time_left(seconds: float) -> str:
    """Rounded up, in the largest unit of which there are nearly two."""
    unit = next((unit for unit, size in UNITS.items() if seconds > 1.9 * size), "second")
    count = math.ceil(seconds / UNITS[unit])
    return f"{count:,} {unit}{'s' * (count != 1)} left"


def with_details(verdict: str, details: str) -> str:
    return f"{verdict}: {details}" if details else verdict


class Sanction(NamedTuple):
    player: str
    kind: Kind
    name: str
    """The player's at the time. For a rename, the new one."""
    reason: str = ""
    address: str | None = None
    """From `Sanctions.hash_of`, if a ban is of the player's address too."""
    until: float | None = None
    """A Unix time."""

    @property
    def is_in_force(self) -> bool:
        return self.until is None or self.until > time.time()

    @property
    def time_left(self) -> str:
        return "" if self.until is None else time_left(self.until - time.time())

    def explained(self, verdict: str) -> str:
        """What the player is told."""
        reason, left = self.reason, self.time_left
        return with_details(verdict, f"{reason} ({left})" if reason and left else reason or left)


class Sanctions:
    def __init__(self) -> None:
        self._salt, self._is_loaded = secrets.token_hex(16), trio.Event()
        self._load_deadline = trio.current_time() + LOAD_SECONDS
        self.replace([])

    def __iter__(self) -> Iterator[Sanction]:
        return (each for each in self._by_player.values() if each.is_in_force)

    def replace(self, sanctions: Iterable[Sanction], salt: str | None = None) -> None:
        self._salt = salt or self._salt
        self._by_player = {(each.kind, each.player): each for each in sanctions}
        self._by_address: dict[str, list[Sanction]] = {}
        for each in self._by_player.values():
            if each.address:
                self._by_address.setdefault(each.address, []).append(each)

    def stop_waiting(self) -> None:
        """They have been read, or the database is down, or there is none."""
        self._is_loaded.set()

    async def wait_until_loaded(self) -> None:
        if not self._is_loaded.is_set():
            with trio.move_on_at(self._load_deadline):
                await self._is_loaded.wait()

    def hash_of(self, address: str) -> str:
        """All that is ever stored of an address, or told to another node."""
        return hashlib.blake2b(
            address.encode(), key=self._salt.encode(), digest_size=16
        ).hexdigest()

    def of(self, kind: Kind, player: str | None) -> Sanction | None:
        found = self._by_player.get((kind, player or ""))
        return found if found and found.is_in_force else None

    def refusal_of(self, player: str | None, address: str) -> Disconnected | None:
        """If they or their address are banned."""
        ban = self.of("ban", player)
        if not ban and self._by_address:
            bans = self._by_address.get(self.hash_of(address), ())
            ban = next((each for each in bans if each.is_in_force), None)
        return Disconnected(Close.REMOVED, ban.explained(BANNED)) if ban else None
