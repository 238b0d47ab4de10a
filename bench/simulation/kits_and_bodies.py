"""What `bench sim --kits --bodies` adds to the battle scene."""

import math
from random import Random

from tanksim import Kit, Weapon, World

KINDS = 10  # of every so many kits, one is a boss, one a shotgun and one a sniper


def _kit(number: int, random: Random) -> Kit:
    kit = Kit(
        hit_points=random.randint(2, 8),
        speed=random.uniform(140, 320),
        turn_rate=random.uniform(1.5, 4),
        size=random.uniform(0.5, 1.5),
        weapon=Weapon(reload_seconds=random.uniform(0.4, 0.9), speed=random.uniform(700, 1200)),
    )
    if number % KINDS == 0:
        size = random.uniform(2, 3) if number else 3
        return kit.replace(hit_points=50, size=size, weapon=Weapon(blast_radius=150))
    if number % KINDS == 1:
        return kit.replace(weapon=Weapon(pellets=6, spread=0.4, range=500, reload_seconds=0.9))
    if number % KINDS == 2:
        return kit.replace(weapon=Weapon(damage=3, reload_seconds=1.5, speed=2000, range=2600))
    return kit


def deal_kits(world: World, count: int, seed: int) -> None:
    random = Random(seed)
    kits = [_kit(number, random) for number in range(count)]
    for number, tank in enumerate(world.all_tanks() if kits else ()):
        tank.kit = kits[number % count]


def add_balls(world: World, count: int, seed: int) -> None:
    """Nothing slows them, so all move throughout."""
    random = Random(seed)
    for _ in range(count):
        ball = world.add_body("ball", radius=random.uniform(15, 40), bounce=1, drag=0)
        speed, angle = random.uniform(100, 300), random.uniform(0, math.tau)
        ball.place(ball.x, ball.y, speed * math.cos(angle), speed * math.sin(angle))
