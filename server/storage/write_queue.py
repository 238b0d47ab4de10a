"""Writes that wait for the database."""

import logging
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

COUNTS = ("kills", "deaths", "shots", "hits")
CAPACITY = 100_000

Write = dict[str, Any]
"""Each has a `kind`, `player`, `name`, `mode` and `at`, a Unix time.

The kinds are tally, save, result, and outcome: a result that counts in totals and gets no row.
"""

log = logging.getLogger(__name__)


class WriteQueue:
    """First in, first out. When it is full, a new write is dropped and counted."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self._capacity = capacity
        self._writes: OrderedDict[Hashable, Write] = OrderedDict()
        self.overflows = self._overflows_logged = 0

    def __len__(self) -> int:
        return len(self._writes)

    def get(self, key: Hashable) -> Write | None:
        return self._writes.get(key)

    def put(self, key: Hashable, write: Write) -> bool:
        """Takes the place of a write with the same key. Returns whether there was room."""
        if len(self._writes) >= self._capacity and key not in self._writes:
            self.overflows += 1
            return False
        self._writes[key] = write
        return True

    def add(self, key: Hashable, tally: Write) -> None:
        """Tallies of one key are summed, so an outage costs one for each player and no more."""
        if earlier := self._writes.get(key):
            for name in COUNTS:
                tally[name] += earlier[name]
        self.put(key, tally)

    def take(self, most: int) -> dict[Hashable, Write]:
        return dict(self._writes.popitem(last=False) for _ in range(min(most, len(self))))

    def log_overflows(self) -> None:
        if dropped := self.overflows - self._overflows_logged:
            log.error("the queue for the database is full: %d writes were dropped", dropped)
            self._overflows_logged = self.overflows
