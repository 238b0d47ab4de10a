from collections.abc import Sequence
from typing import final

COORDINATE_LIMIT: int
PACKED_VERSION: int

@final
class NativeMap:
    def __new__(
        cls, packed: bytes, spawns: Sequence[Sequence[float]] = (), spare_walls: int = 0
    ) -> NativeMap: ...
