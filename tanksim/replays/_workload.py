"""Bounds the work of verifying, as a few kilobytes of commands can ask for hours of it."""

import time

import numpy as np

from tanksim import World

FREE_SECONDS, SECONDS_A_MEGABYTE = 5, 100
TANK_TICKS_BETWEEN_CHECKS = 20_000
MAX_NEAR_PAIRS = 100_000_000
NEAR_DISTANCE = 128


class Workload:
    """A game's own steps and commands take a small share of what its file is allowed."""

    def __init__(self, world: World, file_bytes: int) -> None:
        self._tanks = world.tanks
        self._seconds = FREE_SECONDS + SECONDS_A_MEGABYTE * file_bytes / 1e6
        self._deadline = time.thread_time() + self._seconds
        self.ticks_between_checks = 1 + TANK_TICKS_BETWEEN_CHECKS // len(world.tanks.id)

    def check_time(self) -> None:
        if time.thread_time() > self._deadline:
            raise ValueError(
                f"simulating it takes over {self._seconds:.0f} s, the limit for a file of its size"
            )

    def check_crowding(self) -> None:
        """One step tests every two tanks that are near each other, and cannot be interrupted."""
        tanks = self._tanks
        if len(tanks.id) ** 2 > MAX_NEAR_PAIRS:
            cells = (tanks.x // NEAR_DISTANCE + 1j * (tanks.y // NEAR_DISTANCE))[tanks.id != 0]
            if (np.unique(cells, return_counts=True)[1] ** 2).sum() > MAX_NEAR_PAIRS:
                raise ValueError("it piles up too many tanks in one place to be simulated")
