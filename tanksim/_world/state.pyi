from collections.abc import Iterable
from typing import Any, Self

from numpy.typing import NDArray
from typing_extensions import disjoint_base

from tanksim.kits import Kit
from tanksim.maps import Map, Zone
from tanksim.rules import Rules

@disjoint_base
class Observer: ...

@disjoint_base
class WorldState:
    def __new__(
        cls,
        map: Map,
        rules: Rules | None = None,
        max_tanks: int = 512,
        seed: int = 0,
        *,
        max_bullets: int | None = None,
        looks: Iterable[str] = (),
    ) -> Self: ...
    @property
    def map(self) -> Map: ...
    @property
    def rules(self) -> Rules: ...
    @property
    def looks(self) -> tuple[str, ...]: ...
    @property
    def tick(self) -> int: ...
    @property
    def _arrays(self) -> dict[str, NDArray[Any]]: ...
    @property
    def _zones(self) -> list[Zone]: ...
    @property
    def _kits(self) -> list[Kit]: ...
    def _prepare(self, kits: list[Kit], has_bodies: bool) -> None: ...
    def _scalars(self) -> dict[str, Any]: ...
    def _restore(self, scalars: dict[str, Any]) -> None: ...
