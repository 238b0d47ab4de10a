from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

COORDINATE_LIMIT: int
PACKED_VERSION: int

@final
class NativeMap:
    def __new__(
        cls, packed: bytes, spawns: Sequence[Sequence[float]] = (), spare_walls: int = 0
    ) -> NativeMap: ...

@final
class ConvexShape:
    def __new__(cls, corners: NDArray[np.float32]) -> ConvexShape: ...
    def least_push_from(self, other: ConvexShape) -> tuple[float, float] | None: ...
    def holds_origin(self) -> bool: ...
