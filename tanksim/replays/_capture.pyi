from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from tanksim._core import World
from tanksim._world.state import Observer

COLUMNS: dict[str, tuple[str, ...]]

@final
class Table:
    def __new__(cls, name: str, slots: int) -> Table: ...

@final
class Capture(Observer):
    @property
    def now(self) -> int: ...
    def attach(self, world: World) -> None: ...
    def detach(self, world: World) -> None: ...
    def cut(
        self, world: World
    ) -> tuple[list[tuple[int, str, dict[str, Any]]], dict[str, bytes]]: ...

def rerun(
    world: World,
    ticks: NDArray[np.int32],
    slots: NDArray[np.int32],
    controls: NDArray[np.int32],
    digests: NDArray[np.int32],
    first: int,
    end: int,
) -> bool: ...
