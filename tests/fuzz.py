"""Coverage-guided fuzzing of the native parsers: python tests/fuzz.py TARGET -max_total_time=120

It needs atheris, and a build with Clang's instrumentation: see CONTRIBUTING.md.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

from support import sealed
from support.forgery import Forgery
from support.lockstep import Lockstep
from tanksim import Map, Rules, World, Zone
from tanksim._netcode import Replica
from tanksim.bench.network.bad_clients import BAD_FRAMES, frame, input_message

GAME_MAP = Map.generate(1500, 12, 1)
RULES = Rules(wall_density=3, crate_density=3, growth_seconds=1, bullets_collide=True)


def busy_table():
    world = World(GAME_MAP, RULES, max_tanks=8, max_bullets=40)
    world.add_zone(Zone.circle("z", 700, 700, 300))
    world.step(60)
    for number in range(7):
        tank = world.add_tank(bot=True, level=1 + number % 6)
        tank.grant(["missile", "ricochet"][number % 2], 99)
        tank.goal = (700, 700)
        world.add_item("gem", 20, 100 * number + 50)
    table = Lockstep(world)
    seat = table.seat(world.add_tank())
    table.tick(90)
    return table, seat


TABLE, SEAT = busy_table()
*SAVED_LINES, SAVED_ARRAYS = TABLE.world.save()[:-4].split(b"\n", 2)
SCRATCH = tempfile.TemporaryDirectory()
FORGERY = Forgery(Path(SCRATCH.name, "forged.replay"))


def websocket(data):
    """Frames, and the inputs in them, split at a place that the first byte chooses."""
    table = Lockstep(World(GAME_MAP, max_tanks=1))
    transport, step = table.seat(table.world.add_tank()).transport, 1 + sum(data[:1])
    for start in range(1, len(data), step):
        transport.feed(data[start : start + step])
        transport.take_frames(step)
        table.loop.tick()


def snapshots(data):
    replica = Replica(GAME_MAP.packed)
    with suppress(ValueError):
        for number, snapshot in enumerate(data.split(b"|next|")):
            replica.drive(throttle=1, fire=True)
            replica.take_input(number / 20)
            replica.receive(snapshot, number / 20)
            replica.render_state_at(number / 20 + 0.02)
            replica.view({})


def packed_map(data):
    with suppress(ValueError):
        replica = Replica(data)
        for number, snapshot in enumerate(SEAT.snapshots[:6]):
            replica.drive(throttle=1, fire=True)
            replica.take_input(number / 20)
            replica.receive(snapshot, number / 20)


def saved_world(data):
    """The bytes replace those of the arrays, behind a checksum that is right."""
    arrays = (data + SAVED_ARRAYS[len(data) :])[: len(SAVED_ARRAYS)]
    with suppress(ValueError):
        table = Lockstep(World.load(sealed(b"\n".join([*SAVED_LINES, arrays]))))
        for tank in table.world.all_tanks()[:1]:
            table.seat(tank)
        table.tick(40)


def replay(data):
    FORGERY.watch_and_verify(data)


SEEDS = {
    websocket: [
        b"\5" + frame(0x82, input_message(9, 99, fire=True)) + d[:99]
        for d, _ in BAD_FRAMES.values()
    ],
    snapshots: [b"|next|".join(SEAT.snapshots)],
    replay: [FORGERY.tables],
    packed_map: [GAME_MAP.packed],
    saved_world: [SAVED_ARRAYS],
}

if __name__ == "__main__":
    target = {function.__name__: function for function in SEEDS}[sys.argv.pop(1)]
    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate(SEEDS[target]):
            Path(corpus, str(index)).write_bytes(seed)
        atheris.Setup([*sys.argv, "-max_len=8192", corpus], target)
        atheris.Fuzz()
