"""Kits and weapons: what can differ from one tank to the next."""

import math
import re
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, InstanceOf

from tanksim._util.settings_table import Table, described, ranged
from tanksim.rules import Rules

LEVELS = 6
SIZE_STEPS = 10_000
MAX_HIT_POINTS = 10_000
MAX_BLAST_RADIUS = 2000
NO_COLOUR = -1


def _checked_colour(colour: str | None) -> str | None:
    if colour is not None and not re.fullmatch("#[0-9a-fA-F]{6}", colour):
        raise ValueError(f'it must be written as "#rrggbb", not {colour!r:.60}')
    return colour


class Weapon(Table):
    """A gun and its bullets. What it leaves as None comes from the rules."""

    damage: int = ranged(1, 0, MAX_HIT_POINTS, "The hit points that each bullet takes.")
    reload_seconds: float | None = ranged(None, 0, 60, "The time between two shots.")
    speed: float | None = ranged(None, 50, 100_000, "A bullet's speed, in units per second.")
    range: float | None = ranged(None, 50, 20_000, "How far a bullet flies, in units.")
    pellets: int = ranged(1, 1, 32, "How many bullets leave the barrel together.")
    spread: float = ranged(
        0, 0, math.tau, "The angle between the outer pellets, in radians. They fan out evenly."
    )
    barrels: int = ranged(1, 1, 3, "One pull of the trigger fires each barrel in turn.")
    blast_radius: float = ranged(
        0, 0, MAX_BLAST_RADIUS, "Above 0, a bullet explodes where it ends, and hurts all this near."
    )


class Kit(Table):
    """A kind of tank. What it leaves as None comes from the rules, as for a level-1 tank."""

    hit_points: int | None = ranged(None, 1, MAX_HIT_POINTS, "The tank's full health.")
    speed: float | None = ranged(None, 0, 2000, "Top speed, in units per second.")
    turn_rate: float | None = ranged(None, 0, 12, "How fast the hull turns, in radians per second.")
    size: float = ranged(1, 0.5, 3, "The hull's scale. At 1 it is 60 units long and 40 wide.")
    colour: Annotated[str | None, AfterValidator(_checked_colour)] = described(
        None, 'text such as "#802020"', "The tank's paint, in place of its own or its team's."
    )
    weapon: InstanceOf[Weapon] | None = described(None, "a Weapon", "The tank's gun.")


def kit_document(kit: object) -> dict[str, Any]:
    """As JSON, for saved worlds and replays."""
    if type(kit) is not Kit:  # a subclass's own defaults would be lost
        raise ValueError(f"a kit must be a Kit or None, not {kit!r:.60}")
    return kit.given() | {"weapon": kit.weapon.given() if kit.weapon else None}


def kit_from_document(document: Any) -> Kit:
    if not (isinstance(document, dict) and isinstance(document.get("weapon"), dict | None)):
        raise ValueError(f"{document!r:.60} does not describe a kit")
    weapon = document.get("weapon")
    keys: dict[str, Any] = document | {"weapon": None if weapon is None else Weapon(**weapon)}
    return Kit(**keys)


def _either(own: float | None, usual: float) -> float:
    return usual if own is None else own


def kit_record(kit: Kit, rules: Rules) -> dict[str, Any]:
    """The kernel's Kit struct, but for `strides`, which the kernel works out."""
    # pydantic's model_copy and model_construct skip validation, and the kernel trusts this.
    kit = kit_from_document(kit_document(kit))
    weapon = kit.weapon or Weapon()
    reload_seconds = _either(weapon.reload_seconds, rules.reload_seconds)
    return {
        "hit_points": kit.hit_points or rules.hit_points,
        "size": round(kit.size * SIZE_STEPS),
        "colour": int(kit.colour[1:], 16) if kit.colour else NO_COLOUR,
        "strides": 0,
        "damage": weapon.damage,
        "reload_ticks": max(1, rules.ticks(reload_seconds)),
        "rapid_reload_ticks": max(1, rules.ticks(reload_seconds * rules.rapid_fire_share)),
        "barrels": weapon.barrels,
        "pellets": weapon.pellets,
        "speed": _either(kit.speed, rules.tank_speed),
        "hull_turn": _either(kit.turn_rate, rules.turn_rate) / rules.tick_rate,
        "bullet_stride": _either(weapon.speed, rules.bullet_speed) / rules.tick_rate,
        "bullet_range": _either(weapon.range, rules.bullet_range),
        "spread": weapon.spread,
        "blast_radius": weapon.blast_radius,
    }


def level_kit(level: int, rules: Rules) -> Kit:
    gained = level - 1
    return Kit(
        hit_points=rules.hit_points + gained,
        speed=rules.tank_speed * (1 - rules.level_slowdown * gained),
        size=1 + rules.level_growth * gained,
        weapon=Weapon(barrels=1 + gained // 2),
    )


@lru_cache(maxsize=64)
def level_records(rules: Rules) -> tuple[dict[str, Any], ...]:
    """From level 1 up. Cached, as a search may make thousands of worlds a second."""
    return tuple(kit_record(level_kit(level, rules), rules) for level in range(1, LEVELS + 1))
