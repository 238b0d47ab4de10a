"""Keeps each arena's name to one node of a fleet, by claims in the database.

While the database is down, a node opens any arena that it is asked for. If two then have one name,
the node whose claim comes second sends its players to the other.
"""

import hashlib
from contextlib import suppress
from typing import NoReturn

import trio

from tanksim.protocol import Close, Disconnected
from tanksim.server.game.lobby import Lobby
from tanksim.server.registry import HEARTBEAT_SECONDS, Registry
from tanksim.server.storage.database_client import DatabaseClient, UnavailableError

WAIT_SECONDS = 2  # for the database, while a player waits to join
SILENCE_SECONDS = 4  # without a heartbeat, after which a node's arenas can be taken
SILENCE_AFTER_OUTAGE_SECONDS = 86_400
KEPT_SECONDS = 5  # of a new claim, whose arena is not open yet


def _id_of(name: str) -> str:
    """Its name is all that keeps an arena private, so it is not stored."""
    return hashlib.blake2b(name.encode(), digest_size=12).hexdigest()


class ArenaClaims:
    def __init__(self, lobby: Lobby, registry: Registry, database: DatabaseClient) -> None:
        self._lobby, self._registry, self._database = lobby, registry, database
        self._kept_until: dict[str, float] = {}

    async def claim(self, name: str, host_header: bytes) -> None:
        """Before opening an arena. Raises Disconnected, with the URL, if another node has it."""
        id, holders = _id_of(name), {}
        self._kept_until[id] = trio.current_time() + KEPT_SECONDS
        if self._database.is_up is not False:
            with trio.move_on_after(WAIT_SECONDS), suppress(UnavailableError):
                holders = await self._ask("claim_arenas", [id])
        if id in holders:
            self._kept_until.pop(id, None)
            url = self._registry.as_seen_from(holders[id], host_header)
            raise Disconnected(Close.ELSEWHERE, url)

    async def run(self) -> NoReturn:
        """Claim the arenas that are open, public ones too, and give up those that have closed."""
        while True:
            await trio.sleep(HEARTBEAT_SECONDS)
            now, lobby = trio.current_time(), self._lobby
            self._kept_until = {id: end for id, end in self._kept_until.items() if end > now}
            arenas = {
                _id_of(name): arena
                for name, arena in lobby.arenas.items()
                if arena.is_attended or not lobby.is_draining
            }
            with suppress(UnavailableError):
                lost = await self._ask("renew_arena_claims", [*arenas, *self._kept_until])
                for id in lost.keys() & arenas.keys():
                    lobby.replace(arenas[id], "your friends were on another server")

    async def _ask(self, method: str, ids: list[str]) -> dict[str, str]:
        registry = self._registry
        silence = SILENCE_SECONDS if registry.trusts_heartbeats else SILENCE_AFTER_OUTAGE_SECONDS
        holders: dict[str, str] = await self._database.call(
            method, registry.fleet, registry.url, ids, silence
        )
        return holders
