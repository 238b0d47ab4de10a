from collections.abc import Mapping, Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from tanksim._core import World

COUNTS: tuple[str, ...]
LIMIT: int

def width_of(observation: Mapping[str, int]) -> int: ...

@final
class Stepper:
    def __new__(
        cls,
        worlds: Sequence[World],
        agents: int,
        ticks: int,
        episode_ticks: int,
        observation: Mapping[str, int],
        weights: Mapping[str, float],
        arrays: Sequence[NDArray[Any]],
    ) -> Stepper: ...
    def reset(self, seeds: NDArray[np.uint64]) -> None: ...
    def step(self, actions: NDArray[np.float32]) -> None: ...
