"""The calls that a Python program makes."""

import math
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import cycle

import numpy as np

from tanksim import Map, Rules, World, geometry
from tanksim.bench.calls.inputs import REPLAY_SECONDS, Call, Case, Inputs
from tanksim.replays import verify


def _add_and_remove(given: Inputs) -> Call:
    world = given.world()
    return lambda: world.remove_tank(world.add_tank())


def _raycast(given: Inputs) -> Call:
    world, random = given.world(), np.random.default_rng(given.seed)
    ends = random.uniform(0, given.game_map.width, (1000, 4)).tolist()
    rays = cycle([(x0, y0, x1, y1) for x0, y0, x1, y1 in ends])
    return lambda: world.raycast(*next(rays))


def _load_again(given: Inputs) -> Call:
    """As a search does, which keeps the last copy until it has the next."""
    data, kept = given.world().save(), deque[World](maxlen=1)
    return lambda: kept.append(World.load(data))


def _ring(given: Inputs, x: float) -> list[tuple[float, float]]:
    corners = max(4, given.tanks // 8)
    angles = [math.tau * i / corners for i in range(corners)]
    return [(x + 50 * math.cos(angle), 50 * math.sin(angle)) for angle in angles]


def _join_and_leave(mode: str, given: Inputs) -> Call:
    game = given.game(mode)

    def visit() -> None:
        game.leave(game.join("guest"))
        game.take_news()

    return visit


_CALLS: dict[str, Callable[[Inputs], Call]] = {
    "Rules()": lambda _: partial(Rules, hit_points=2),
    "World()": lambda given: partial(World, given.game_map, max_tanks=given.tanks),
    "world.step()": lambda given: given.world().step,
    "world.step(60)": lambda given: partial(given.world().step, 60),
    "world.events": lambda given: partial(getattr, given.world(), "events"),
    "add_tank, remove_tank": _add_and_remove,
    "tank.drive": lambda given: partial(given.world().all_tanks()[0].drive, 1, 0.5, 2, True),
    "tank.x": lambda given: partial(getattr, given.world().all_tanks()[0], "x"),
    "world.raycast": _raycast,
    "world.checksum": lambda given: given.world().checksum,
    "world.save": lambda given: given.world().save,
    "World.load": lambda given: partial(World.load, given.world().save()),
    "World.load, again": _load_again,
    "geometry.separation": lambda g: partial(geometry.separation, _ring(g, 0), _ring(g, 30)),
    "geometry.contains": lambda given: partial(geometry.contains, _ring(given, 0), 5, 5),
    "Map()": lambda g: partial(Map, g.map.width, g.map.height, [w.points for w in g.map.walls]),
    "Map.generate": lambda given: partial(Map.generate, given.map.width, given.walls),
    "map.save": lambda given: partial(given.map.save, given.folder / "saved.json"),
    "Map.load, JSON": lambda given: partial(Map.load, given.map_file),
    "Map.load, Tiled": lambda given: partial(Map.load, given.tiled_file),
    "Game(stars)": lambda given: partial(given.game, "stars"),
    "game.step, stars": lambda given: given.game("stars").step,
    "game.join, leave, stars": partial(_join_and_leave, "stars"),
    "game.join, leave, ctf": partial(_join_and_leave, "ctf"),
    f"verify a {REPLAY_SECONDS} s replay": lambda given: partial(verify, given.replay_file),
}


def _as_case(make: Callable[[Inputs], Call]) -> Case:
    return lambda given: nullcontext(make(given))


CASES = {name: _as_case(make) for name, make in _CALLS.items()}
