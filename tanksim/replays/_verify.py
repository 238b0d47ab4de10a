"""Plays a replay's commands and controls again, and compares the world with what was recorded."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike
from typing import Any

from tanksim import Map, Tank, Weapon, World, WorldBody, Zone
from tanksim._util.untrusted_files import reading_file
from tanksim._world import save as saved_world
from tanksim._world.handles import Handle
from tanksim.kits import kit_from_document
from tanksim.replays._capture import rerun
from tanksim.replays._format import FORMAT_VERSION, Replay, Stretch
from tanksim.replays._recorder import RELEASE
from tanksim.replays._workload import Workload

SETTABLE = frozenset({"score", "team", "goal", "level", "hp", "_reload_ticks"})


@dataclass(frozen=True)
class Verdict:
    ticks: int
    seconds: float
    checksum: str
    is_whole: bool
    """False if the file was cut short, and was checked up to the cut."""


def _set(tank: Tank, **values: Any) -> None:
    for name in SETTABLE.intersection(values):
        setattr(tank, name, values[name])


def _set_kit(tank: Tank, kit: object) -> None:
    tank.kit = None if kit is None else kit_from_document(kit)


def _shoot(world: World, weapon: dict[str, Any] | None, **shot: Any) -> None:
    world.shoot(weapon=None if weapon is None else Weapon(**weapon), **shot)


def _move_zone(world: World, index: int, points: Any, seconds: float) -> None:
    world.move_zone(world._zones[index], Zone("", points), seconds)


# These are all that a file can have done.
WORLD_COMMANDS: dict[str, Callable[..., object]] = {
    "add_tank": World.add_tank,
    "remove_tank": World.remove_tank,
    "add_item": World.add_item,
    "add_box": World.add_box,
    "remove_prop": World.remove_prop,
    "add_zone": lambda world, **zone: world.add_zone(Zone(**zone)),
    "move_zone": _move_zone,
    "remove_zone": lambda world, index: world.remove_zone(world._zones[index]),
    "add_body": World.add_body,
    "place_body": lambda _, body, **place: WorldBody.place(body, **place),
    "remove_body": lambda _, body: WorldBody.remove(body),
    "explode": World.explode,
    "shoot": _shoot,
    "clear_zones": World.clear_zones,
    "clear_bullets": World.clear_bullets,
}
TANK_COMMANDS: dict[str, Callable[..., object]] = {
    "grant": Tank.grant,
    "heal": Tank.heal,
    "respawn": Tank.respawn,
    "watch": Tank.watch,
    "show_carrying": Tank.show_carrying,
    "clear_counts": Tank.clear_counts,
    "start_dead": Tank._start_dead,
    "set": _set,
    "set_kit": _set_kit,
    "damage": Tank.damage,
    "kill": Tank.kill,
    "attract": lambda tank, body, to: WorldBody.attract(body, tank, to),
}
# The arguments that are ids, and how to list what they can name.
HANDLE_ARGUMENTS: dict[str, Callable[[World], Iterable[Handle]]] = {
    "tank": World.all_tanks,
    "by": World.all_tanks,
    "other": World.all_tanks,
    "prop": World.all_props,
    "body": World.all_bodies,
}


class _Rerun:
    def __init__(self, world: World, file_bytes: int = 0) -> None:
        self.world, self._workload = world, Workload(world, file_bytes)
        self._handles: dict[str, dict[int, Handle]] = {name: {} for name in HANDLE_ARGUMENTS}

    def play(self, stretch: Stretch) -> None:
        world, commands = self.world, defaultdict(list)
        for tick, name, arguments in stretch.notes.commands:
            commands[tick].append((name, arguments))
        controls = stretch.rows("controls", len(world.tanks.id))
        digests = stretch.rows("digests", 1).values[:, 0]
        if len(digests) != stretch.ticks:
            raise ValueError(f"the digests after tick {world.tick} are incomplete")
        stops = {0, *(tick for tick in commands if tick <= stretch.ticks), stretch.ticks + 1}
        stops.update(range(0, stretch.ticks, self._workload.ticks_between_checks))
        for first, end in pairwise(sorted(stops)):
            for name, arguments in commands[first]:
                self._obey(name, arguments)
                self._workload.check_time()
            if commands[first] or not first:
                self._workload.check_crowding()
            if not rerun(world, *controls.between(first, end - 1), digests, first, end):
                raise ValueError(f"the simulation first differs at tick {world.tick}")
            self._workload.check_time()
        if f"{world.checksum():016x}" != stretch.notes.checksum:
            raise ValueError(f"the simulation's checksum first differs at tick {world.tick}")

    def _obey(self, name: str, arguments: dict[str, Any]) -> None:
        try:
            for kind in self._handles.keys() & arguments.keys():
                arguments[kind] = self._find(kind, arguments[kind])
            # A search for free ground that failed in the game drew random numbers all the same.
            with suppress(ValueError):
                if name in TANK_COMMANDS:
                    TANK_COMMANDS[name](arguments.pop("tank"), **arguments)
                else:
                    WORLD_COMMANDS[name](self.world, **arguments)
        except (LookupError, TypeError):
            tick = self.world.tick
            raise ValueError(f"the command {name!r:.40} at tick {tick} is not valid") from None

    def _find(self, kind: str, id: int) -> Handle | None:
        if kind in ("by", "other") and id == 0:
            return None
        if id not in self._handles[kind]:
            present = HANDLE_ARGUMENTS[kind](self.world)
            self._handles[kind] = {handle.id: handle for handle in present}
        return self._handles[kind][id]


def verify(path: str | PathLike[str]) -> Verdict:
    """Simulate a replay again. Raises ValueError, naming the first tick that differs."""
    with Replay(path) as replay, reading_file(path):
        if (release := replay.header.release) != RELEASE or replay.version != FORMAT_VERSION:
            raise ValueError(
                f"it was recorded by tanksim version {release}, and only that can verify it. "
                f"This is {RELEASE}, which can still watch it"
            )
        game_map = Map._from_document(replay.header.map)
        slots = replay.header.slots.tanks, replay.header.slots.bullets
        world = saved_world.load(replay.starting_world, World, game_map, slots)
        again = _Rerun(world, replay.size_bytes)
        for index in range(len(replay)):
            again.play(stretch := replay.stretch(index))
        seconds = replay.ticks / again.world.rules.tick_rate
        return Verdict(replay.ticks, seconds, stretch.notes.checksum, stretch.notes.is_last)
