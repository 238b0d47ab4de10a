from collections.abc import Callable, Iterable
from typing import Literal, final

import numpy as np
from numpy.typing import NDArray

from tanksim._world.arrays import BulletColumns, ControlColumns, TankColumns
from tanksim._world.bodies import WorldBody
from tanksim._world.handles import Prop, Tank
from tanksim._world.records import EVENT_KINDS as EVENT_KINDS
from tanksim._world.records import Event, EventKind, RayHit, WorldStatistics
from tanksim._world.zones import ZoneCommands
from tanksim.kits import MAX_BLAST_RADIUS as MAX_BLAST_RADIUS
from tanksim.kits import Weapon

PHASES: tuple[str, ...]

@final
class World(ZoneCommands):
    _on_command_events: Callable[[list[Event]], None] | None
    @property
    def _tanks_removed(self) -> int: ...
    @property
    def events(self) -> list[Event]: ...
    @property
    def tanks(self) -> TankColumns: ...
    @property
    def bullets(self) -> BulletColumns: ...
    @property
    def controls(self) -> ControlColumns: ...
    def add_tank(
        self,
        x: float | None = None,
        y: float | None = None,
        heading: float | None = None,
        *,
        level: int = 1,
        team: int = 0,
        bot: bool = False,
        skill: int = 2,
    ) -> Tank: ...
    def remove_tank(self, tank: Tank) -> None: ...
    def all_tanks(self) -> list[Tank]: ...
    def add_item(
        self,
        look: str,
        x: float,
        y: float,
        *,
        team: int = 0,
        seconds: float | None = None,
        barred_team: int = 0,
    ) -> Prop | None: ...
    def add_box(
        self,
        look: Literal["wall", "crate"],
        x: float | None = None,
        y: float | None = None,
        angle: float | None = None,
    ) -> Prop | None: ...
    def remove_prop(self, prop: Prop) -> None: ...
    def all_props(self) -> list[Prop]: ...
    def add_body(
        self,
        look: str,
        x: float | None = None,
        y: float | None = None,
        *,
        radius: float = 30,
        bounce: float = 0.5,
        drag: float = 0.8,
        fixed: bool = False,
        solid: bool = True,
        hit_points: int | None = None,
        team: int = 0,
    ) -> WorldBody: ...
    def all_bodies(self) -> list[WorldBody]: ...
    def explode(
        self, x: float, y: float, radius: float = 200, damage: int = 1, by: Tank | None = None
    ) -> list[Event]: ...
    def shoot(
        self, x: float, y: float, angle: float, weapon: Weapon | None = None, by: Tank | None = None
    ) -> list[Event]: ...
    def clear_bullets(self) -> None: ...
    def raise_only(self, kinds: Iterable[EventKind]) -> None: ...
    def step(self, ticks: int = 1) -> None: ...
    def timed_step(self, phase_nanoseconds: NDArray[np.int64]) -> None: ...
    def raycast(
        self, x0: float, y0: float, x1: float, y1: float, ignore: Tank | None = None
    ) -> RayHit | None: ...
    def is_clear(self, x0: float, y0: float, x1: float, y1: float) -> bool: ...
    def _standings(self, most: int) -> list[list[int]]: ...
    def statistics(self) -> WorldStatistics: ...
    def checksum(self) -> int: ...
    def save(self) -> bytes: ...
    @staticmethod
    def load(data: bytes) -> World: ...
