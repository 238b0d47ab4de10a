import copy
import random

import numpy as np
import pytest

from support import edited_save
from tanksim import Map, Rules, World


def battle(seed=1, ticks=600):
    world = World(Map.load("outpost"), Rules(respawn_seconds=1), max_tanks=60, seed=seed)
    tanks = [world.add_tank(bot=n % 3 > 0, level=1 + n % 6, team=n % 4) for n in range(60)]
    for tank in tanks[::3]:
        tank.drive(throttle=1, steer=0.3, fire=True, lag_ticks=12)
    world.remove_tank(tanks[7])
    world.step(ticks)
    return world


def test_one_seed_gives_one_checksum_however_the_ticks_are_grouped():
    singly = battle(ticks=0)
    for _ in range(600):
        singly.step()
    assert singly.checksum() == battle().checksum() != battle(seed=2).checksum()


def test_a_loaded_world_plays_on_exactly_like_the_saved_one():
    world = battle()
    loaded = World.load(world.save())
    for each in world, loaded:
        each.add_tank()
        each.step(2000)
    assert loaded.checksum() == world.checksum() == copy.deepcopy(world).checksum()
    assert loaded.statistics().kills > 50
    assert (loaded.rules, loaded.map.walls) == (world.rules, world.map.walls)


def test_play_goes_on_when_every_counter_wraps():
    def near_the_top(header, arrays):
        scalars = header["scalars"]
        scalars |= {"tick": 2**32 - 50, "seed": 2**64 - 1}
        scalars["counters"] = dict.fromkeys(scalars["counters"], 2**64 - 2)
        scalars["tank_pool"]["ids_given"] = scalars["bullet_pool"]["ids_given"] = 2**32 - 2
        for name in "kills", "deaths", "shots", "life":
            arrays[f"tanks.{name}"][:] = np.iinfo(arrays[f"tanks.{name}"].dtype).max

    world = World.load(edited_save(battle(ticks=0), near_the_top))
    world.step(1500)
    kinds = [event.kind for event in world.events if event.tick > 100]
    assert min(kinds.count("kill"), kinds.count("spawn")) > 30
    assert world.tick == 1450
    for _ in range(3):
        world.remove_tank(tank := world.add_tank())
        assert tank.id not in (0, *(other.id for other in world.all_tanks()))


def set_first(name, value):
    return lambda header, arrays: arrays[name].__setitem__(0, value)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda header, arrays: header.update(version=3), "version 3"),
        (lambda header, arrays: header.update(max_tanks=3), "wrong size"),
        (lambda header, arrays: header["rules"].update(tick_rate=0), "tick_rate"),
        (lambda header, arrays: header["scalars"]["tank_pool"].update(count=99), "number of tanks"),
        (lambda header, _: header["arrays"]["tanks"]["fields"].pop("tanks.hp"), "hp is missing"),
        (set_first("tank_slots", 9999), "slot"),
        (set_first("bullets.owner.slot", -1), "owner"),
        (set_first("tanks.body.at.x", np.nan), "tanks.body.at.x"),
        (set_first("tanks.body.at.x", -100), "in a wall"),
        (set_first("tanks.body.level", 200), "level"),
        (set_first("tanks.body.size", 20_000), "size"),
    ],
)
def test_an_impossible_save_is_refused_with_its_cause(edit, cause):
    with pytest.raises(ValueError, match=cause):
        World.load(edited_save(battle(), edit))


def test_damaged_bytes_are_refused_or_change_nothing():
    world, chance, refused = battle(), random.Random(1), 0
    data = world.save()
    for _ in range(200):
        at = chance.randrange(len(data))
        damaged = data[:at] + chance.choice([b"", bytes([data[at] ^ 255]) + data[at + 1 :]])
        try:
            loaded = World.load(damaged)
        except ValueError:
            refused += 1
        else:
            assert loaded.checksum() == world.checksum()
    assert refused == 200


def test_the_checksum_of_a_known_battle_is_the_same_under_every_compiler():
    """A deliberate change to the physics changes this, and old replays then no longer verify."""
    assert battle().checksum() == 0xF6A34C0FC1BD85CA
