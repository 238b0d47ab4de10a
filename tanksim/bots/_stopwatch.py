"""The time that a bot has taken, without what it spent waiting for a core."""

import math
import time
from contextlib import suppress

from tanksim import _system as system

# A process that has had less of a core than this is taken to be asleep, and not kept waiting.
LEAST_SHARE = 0.1
# A reading costs more than a quick turn on some systems, so one serves for this long.
READING_SECONDS = 0.1


class Stopwatch:
    """Counts processor time while the process computes, and real time while it sleeps."""

    def __init__(self) -> None:
        self._pid: int | None = None
        self._started_at, self._read_at, self._cpu_at_start = 0.0, -math.inf, 0.0

    def watch(self, pid: int) -> None:
        self._pid = pid
        self._cpu_at_start = self._cpu_seconds()

    def restart(self) -> None:
        self._started_at = now = time.perf_counter()
        if now - self._read_at > READING_SECONDS:
            self._read_at, self._cpu_at_start = now, self._cpu_seconds()

    @property
    def real_seconds(self) -> float:
        return time.perf_counter() - self._started_at

    def charged_seconds(self) -> float:
        """Never more than `real_seconds`."""
        real, computed = self.real_seconds, self._cpu_seconds() - self._cpu_at_start
        return min(computed, real) if computed > LEAST_SHARE * real else real

    def _cpu_seconds(self) -> float:
        if self._pid is not None:
            with suppress(Exception):  # it has ended, of which each system tells in its own way
                return system.cpu_seconds(self._pid)
        return self._cpu_at_start
