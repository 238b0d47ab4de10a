"""What the entry points are called on."""

import json
import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tanksim import Game, Map, World
from tanksim.bench.simulation.battle import AREA_PER_WALL
from tanksim.replays import recording

TILE = 64
WALLS_A_CELL = 0.08  # what is left of a tenth of the cells, once neighbours have merged
REPLAY_SECONDS = 30


@dataclass(frozen=True)
class Inputs:
    tanks: int
    walls: int
    seed: int
    folder: Path

    @cached_property
    def map(self) -> Map:
        return Map.generate(math.sqrt(self.walls * AREA_PER_WALL), self.walls, self.seed)

    @cached_property
    def game_map(self) -> Map:
        """Sized for the tanks, so that they meet."""
        return Map.generate(700 + 400 * math.sqrt(self.tanks), 2 * self.tanks, self.seed)

    def world(self) -> World:
        """Bots, three seconds into a fight, with a place to spare."""
        world = World(self.game_map, max_tanks=self.tanks + 1, seed=self.seed)
        for _ in range(self.tanks):
            world.add_tank(bot=True)
        world.step(180)
        return world

    def game(self, mode: str) -> Game:
        game_map = None if mode == "ctf" else self.game_map
        return Game(mode, game_map, seed=self.seed, bots=self.tanks, max_players=self.tanks)

    @cached_property
    def map_file(self) -> Path:
        self.map.save(path := self.folder / "map.json")
        return path

    @cached_property
    def tiled_file(self) -> Path:
        """Solid tiles at random, which merge far less than a drawn map's."""
        side = round(math.sqrt(self.walls / WALLS_A_CELL))
        cells = np.random.default_rng(self.seed).random(side * side) < 0.1
        grid, tile = {"width": side, "height": side}, {"tilewidth": TILE, "tileheight": TILE}
        layer = {"type": "tilelayer", "name": "Walls", "data": cells.astype(int).tolist()}
        tileset = {"firstgid": 1, "name": "wall", "tilecount": 1, "columns": 1} | tile
        document = {"type": "map", "orientation": "orthogonal", "tilesets": [tileset]}
        path = self.folder / "map.tmj"
        path.write_text(json.dumps(document | grid | tile | {"layers": [layer | grid]}))
        return path

    @cached_property
    def replay_file(self) -> Path:
        game, path = self.game("deathmatch"), self.folder / "match.replay"
        with recording(game, path, self.seed) as recorder:
            for _ in range(game.rules.ticks(REPLAY_SECONDS)):
                game.step()
                recorder.tend()
        return path


Call = Callable[[], object]
Case = Callable[[Inputs], AbstractContextManager[Call]]
"""Sets up, gives the call that is to be timed, and cleans up."""
