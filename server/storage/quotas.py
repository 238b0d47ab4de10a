"""How many rows one address may add to the database through this node."""

import logging
from collections.abc import Hashable

import trio

from tanksim.server.storage.database_client import DatabaseClient
from tanksim.server.storage.periods import DAY_SECONDS
from tanksim.server.storage.write_queue import Write
from tanksim.server.token_bucket import TokenBuckets

# Multiples of max_per_address, for a day. Through eight hours, every seat can have a new person
# each quarter of an hour, and finish a round each half minute.
NEW_PLAYERS_A_SEAT = 32
RESULTS_A_SEAT = 1024
MOST_REMEMBERED = 50_000
LOG_SECONDS = 60

log = logging.getLogger(__name__)


class Quotas:
    def __init__(self, max_per_address: int) -> None:
        self._new_players = TokenBuckets(0, DAY_SECONDS)
        self._results = TokenBuckets(0, DAY_SECONDS)
        self.resize(max_per_address)
        self._stored: set[str] = set()  # players about whom the database need not be asked
        self._quiet_until = float("-inf")
        self.withheld = self._logged = 0

    def resize(self, max_per_address: int) -> None:
        self._is_lifted = not max_per_address
        self._new_players.burst = NEW_PLAYERS_A_SEAT * max_per_address
        self._results.burst = RESULTS_A_SEAT * max_per_address

    async def apply(
        self, database: DatabaseClient, writes: dict[Hashable, Write]
    ) -> dict[Hashable, Write]:
        """Take each write's `address` off, and return those that are not to be stored whole.

        A new player's are removed from `writes`. A stored player's result stays, as an outcome.
        """
        if len(self._stored) > MOST_REMEMBERED:
            self._stored.clear()
        unknown = {write["player"] for write in writes.values()} - self._stored
        if unknown and not self._is_lifted:
            self._stored.update(await database.call("known", [*unknown]))
        withheld = {}
        for key, write in list(writes.items()):
            if not (address := write.pop("address")) or self._is_lifted:
                continue
            if write["player"] not in self._stored and not self._new_players.allows(address):
                withheld[key] = writes.pop(key)
                continue
            self._stored.add(write["player"])
            if write["kind"] == "result" and not self._results.allows(address):
                write["kind"], withheld[key] = "outcome", write
        self.withheld += len(withheld)
        return withheld

    def log_withheld(self) -> None:
        if self.withheld > self._logged and trio.current_time() >= self._quiet_until:
            log.warning(
                "%d writes were withheld, as their address has added its share of players or"
                " results for a day: max_per_address sets that share",
                self.withheld - self._logged,
            )
            self._logged, self._quiet_until = self.withheld, trio.current_time() + LOG_SECONDS
