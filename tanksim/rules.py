"""The numbers that tune a game. This is their one definition: name, range, default and meaning."""

import math
from typing import Any

from tanksim._util.settings_table import Table, described, ranged

A_SWITCH = "true or false"


class Rules(Table):
    """The rules of a world. The defaults are a plain fight, and any accepted values are safe."""

    tick_rate: int = ranged(60, 10, 240, "Simulation steps per second.")
    snapshot_rate: int = ranged(
        20, 5, 60, "Snapshots per second to each client. The interval is rounded to whole ticks."
    )
    tank_speed: float = ranged(220, 0, 2000, "Top speed at level 1, in units per second.")
    reverse_share: float = ranged(
        0.7, 0, 1, "Top speed in reverse, as a share of the forward speed."
    )
    tank_acceleration: float = ranged(
        900, 50, 100_000, "A tank's acceleration, in units per second squared."
    )
    turn_rate: float = ranged(2.8, 0, 12, "How fast the hull turns, in radians per second.")
    turret_rate: float = ranged(12, 0.1, 1000, "How fast the turret turns, in radians per second.")
    turret_offset: float = ranged(
        0, -20, 20, "How far the turret's pivot is ahead of the hull's, in units."
    )
    hit_points: int = ranged(4, 1, 200, "How many hits kill a level-1 tank. Each level adds one.")
    level_growth: float = ranged(0.08, 0, 0.1, "The share by which each level enlarges the hull.")
    level_slowdown: float = ranged(
        0.05, 0, 0.15, "The share of top speed that a tank loses with each level."
    )
    bullet_speed: float = ranged(900, 50, 100_000, "A bullet's speed, in units per second.")
    bullet_range: float = ranged(1400, 50, 20_000, "How far a bullet flies, in units.")
    reload_seconds: float = ranged(
        0.5, 0, 60, "The time between two shots. It is at least one tick."
    )
    burst_seconds: float = ranged(
        0.1, 0, 5, "The time between one barrel's shot and the next, on a tank with several."
    )
    bullets_collide: bool = described(
        False, A_SWITCH, "Whether opposing bullets destroy each other."
    )
    speed_boost: float = ranged(0.4, 0, 1, "The share of speed that the speed perk adds.")
    rapid_fire_share: float = ranged(
        0.4, 0.1, 1, "The reload time with the rapid fire perk, as a share of the usual time."
    )
    ricochets: int = ranged(3, 0, 20, "How many times a bullet bounces with the ricochet perk.")
    missile_turn_rate: float = ranged(
        3.2, 0, 20, "How fast a missile turns, in radians per second."
    )
    wall_density: float = ranged(
        0, 0, 20, "The most walls that can appear per million square units."
    )
    crate_density: float = ranged(
        0, 0, 20, "The most crates that can appear per million square units."
    )
    growth_seconds: float = ranged(
        240,
        0,
        36_000,
        "How long walls and crates take to reach their full density. With 0, none appear.",
    )
    max_items: int = ranged(32, 0, 100_000, "The most items on the ground at once.")
    max_bodies: int = ranged(1024, 1, 100_000, "The most bodies, such as balls and mines, at once.")
    spawn_shield_seconds: float = ranged(
        0, 0, 60, "How long a tank cannot be hurt after it spawns."
    )
    respawn: bool = described(True, A_SWITCH, "Whether dead tanks respawn by themselves.")
    respawn_seconds: float = ranged(3, 0, 120, "The time from a tank's death until it respawns.")
    max_lag_seconds: float = ranged(
        0.35,
        0,
        1,
        "The furthest that lag compensation rewinds a shot. 0 turns lag compensation off.",
    )
    view_width: float = ranged(1920, 400, 8000, "The width of a player's view, in units.")
    view_height: float = ranged(1080, 400, 8000, "The height of a player's view, in units.")

    def ticks(self, seconds: float) -> int:
        """The whole number of ticks nearest to a duration."""
        return round(seconds * self.tick_rate)

    def _tuning(self) -> dict[str, Any]:
        """The kernel's Tuning struct, which takes the keys that it names."""
        # pydantic's model_copy and model_construct skip validation, and the kernel trusts this.
        return type(self)(**dict(self)).model_dump() | {
            "snapshot_ticks": max(1, self.ticks(1 / self.snapshot_rate)),
            "burst_ticks": max(1, self.ticks(self.burst_seconds)),
            "spawn_shield_ticks": self.ticks(self.spawn_shield_seconds),
            "growth_ticks": math.ceil(self.growth_seconds * self.tick_rate),
            "missile_turn": self.missile_turn_rate / self.tick_rate,
            "respawn_ticks": self.ticks(self.respawn_seconds),
            "max_lag_ticks": self.ticks(self.max_lag_seconds),
            "tick_seconds": 1 / self.tick_rate,
            "speed_change": self.tank_acceleration / self.tick_rate,
            "turret_turn": min(self.turret_rate / self.tick_rate, math.pi),
        }
