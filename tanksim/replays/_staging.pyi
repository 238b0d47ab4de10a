import numpy as np
from numpy.typing import NDArray

from tanksim._core import World
from tanksim.replays._capture import COLUMNS as COLUMNS

KIT_SLOTS: int

def stage(world: World, tick: int, frame: dict[str, NDArray[np.int32]]) -> None: ...
