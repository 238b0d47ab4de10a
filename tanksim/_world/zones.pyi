from collections.abc import Sequence

from tanksim._world.state import WorldState
from tanksim.maps import Zone
from tanksim.maps._points import Point

def add(world: WorldState, zone: Zone) -> None: ...
def move(
    world: WorldState,
    index: int,
    start: Sequence[Point],
    end: Sequence[Point],
    ticks: int,
    ticks_done: int,
) -> None: ...
def remove(world: WorldState, index: int) -> None: ...
def outline(world: WorldState, index: int) -> list[Point]: ...
def last_move(world: WorldState, index: int) -> tuple[list[Point], list[Point], int, int]: ...
