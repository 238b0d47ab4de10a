"""A round's results, held back for a moment so that they can be told as saved."""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import trio

from tanksim.server.storage.stats_tracker import StatsTracker
from tanksim.server.storage.tracked import Tracked

HOLD_SECONDS = 1

Result = dict[str, Any]


class PendingResults:
    """One arena's."""

    def __init__(self, stats: StatsTracker) -> None:
        self._stats, self._keys, self._due = stats, count(), 0.0
        self._waiting: dict[int, tuple[Result, Callable[[Result], None]]] = {}

    @property
    def seconds_left(self) -> float | None:
        """Until they must be released. None if none is held."""
        return max(self._due - trio.current_time(), 0) if self._waiting else None

    def store_and_tell(
        self, person: Tracked, result: Result, tell: Callable[[Result], None]
    ) -> None:
        if not self._waiting:
            self._due = trio.current_time() + HOLD_SECONDS
        self._waiting[key := next(self._keys)] = result, tell
        self._stats.store_result(person, result, partial(self._tell, key))

    def release(self) -> None:
        """Tell them now, as not saved yet."""
        for key in [*self._waiting]:
            self._tell(key, False)

    def _tell(self, key: int, is_saved: bool) -> None:
        if key in self._waiting:
            result, tell = self._waiting.pop(key)
            tell(result | {"saved": is_saved})
