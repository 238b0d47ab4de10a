from collections.abc import Sequence
from typing import final

COORDINATE_LIMIT: int
PACKED_VERSION: int

@final
class NativeMap:
    def __new__(
        cls,
        packed: bytes,
        spawns: Sequence[Sequence[float]] = (),
        spawn_areas: dict[int, Sequence[tuple[float, float]]] | None = None,
        spare_walls: int = 0,
    ) -> NativeMap: ...
