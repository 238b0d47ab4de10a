"""Kits for tests: the manual's three, and random ones."""

import math
from contextlib import suppress

from tanksim import Kit, Weapon

SNIPER = Kit(
    hit_points=2, speed=180, weapon=Weapon(damage=3, reload_seconds=1.5, speed=2000, range=2600)
)
SHOTGUN = Kit(weapon=Weapon(pellets=6, spread=0.4, range=500))
BOSS = Kit(hit_points=500, size=2.5, turn_rate=1, colour="#802020", weapon=Weapon(blast_radius=150))


def at_times_extreme(chance, low, high):
    return chance.choice([low, high, *(chance.uniform(low, high) for _ in range(3))])


def random_weapon(chance):
    return Weapon(
        damage=chance.choice([0, 1, 1, 2, 50]),
        reload_seconds=chance.uniform(0.05, 2),
        speed=chance.choice([50, 400, 900, 5000, 100_000]),
        range=chance.uniform(50, 3000),
        pellets=chance.choice([1, 1, 1, 5, 32]),
        spread=at_times_extreme(chance, 0, math.tau),
        barrels=chance.randint(1, 3),
        blast_radius=chance.choice([0, 0, 60, 400]),
    )


def random_kit(chance):
    return Kit(
        hit_points=chance.choice([1, 5, 300, 10_000]),
        speed=at_times_extreme(chance, 0, 2000),
        turn_rate=at_times_extreme(chance, 0, 12),
        size=at_times_extreme(chance, 0.5, 3),
        colour=f"#{chance.randrange(1 << 24):06x}",
        weapon=random_weapon(chance),
    )


def add_random_body(world, chance):
    """None if there is no room for it."""
    with suppress(ValueError):
        body = world.add_body(
            chance.choice(["ball", "barrel", "mine"]),
            radius=at_times_extreme(chance, 5, 100),
            bounce=at_times_extreme(chance, 0, 1),
            drag=chance.choice([0, 0, 0.8]),
            fixed=chance.random() < 0.25,
            solid=chance.random() < 0.85,
            hit_points=chance.choice([None, None, 30]),
        )
        body.place(body.x, body.y, chance.uniform(-3000, 3000), chance.uniform(-3000, 3000))
        return body
    return None
