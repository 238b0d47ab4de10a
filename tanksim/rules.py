"""The numbers that tune a game. This is their one definition: name, range, default and meaning."""

import math
from typing import Any

from tanksim._util.settings_table import Table, described, ranged

A_SWITCH = "true or false"


class Rules(Table):
    """The rules of a world. The defaults are a plain fight, and any accepted values are safe."""

    tick_rate: int = ranged(60, 10, 240, "Simulation steps a second.")
    snapshot_rate: int = ranged(
        20, 5, 60, "Snapshots a second to each client, to the nearest tick."
    )
    tank_speed: float = ranged(220, 0, 2000, "Top speed at level 1, in units a second.")
    reverse_share: float = ranged(0.7, 0, 1, "The share of that speed in reverse.")
    tank_acceleration: float = ranged(900, 50, 100_000, "Units a second gained in a second.")
    turn_rate: float = ranged(2.8, 0, 12, "Radians a second that the hull turns.")
    turret_rate: float = ranged(12, 0.1, 1000, "Radians a second that the turret turns.")
    turret_offset: float = ranged(0, -20, 20, "How far the turret's pivot is ahead of the hull's.")
    hit_points: int = ranged(4, 1, 200, "Hits that kill a level-1 tank. Each level adds one.")
    level_growth: float = ranged(0.08, 0, 0.1, "The share by which each level enlarges the hull.")
    level_slowdown: float = ranged(0.05, 0, 0.15, "The share of top speed that each level loses.")
    bullet_speed: float = ranged(900, 50, 100_000, "Units a second.")
    bullet_range: float = ranged(1400, 50, 20_000, "Units that a bullet flies.")
    reload_seconds: float = ranged(0.5, 0, 60, "Between shots; at least one tick.")
    burst_seconds: float = ranged(0.1, 0, 5, "Between the shots of a tank with several barrels.")
    bullets_collide: bool = described(
        False, A_SWITCH, "Whether opposing bullets destroy each other."
    )
    speed_boost: float = ranged(0.4, 0, 1, "The share of speed that the speed perk adds.")
    rapid_fire_share: float = ranged(0.4, 0.1, 1, "The share of the reload left with rapid fire.")
    ricochets: int = ranged(3, 0, 20, "Bounces of a bullet with the ricochet perk.")
    missile_turn_rate: float = ranged(3.2, 0, 20, "Radians a second that a missile turns.")
    wall_density: float = ranged(0, 0, 20, "The cap on walls that appear, a million square units.")
    crate_density: float = ranged(0, 0, 20, "The cap on crates, a million square units.")
    growth_seconds: float = ranged(
        240, 0, 36_000, "From no walls or crates to the cap; 0 is never."
    )
    max_items: int = ranged(32, 0, 100_000, "Items on the ground at once.")
    spawn_shield_seconds: float = ranged(0, 0, 60, "For which a new life cannot be hurt.")
    respawn: bool = described(True, A_SWITCH, "Whether the dead come back by themselves.")
    respawn_seconds: float = ranged(3, 0, 120, "From a death to the next life.")
    max_lag_seconds: float = ranged(0.35, 0, 1, "How far into the past a shot is judged; 0 is off.")
    view_width: float = ranged(1920, 400, 8000, "Units that a player sees across.")
    view_height: float = ranged(1080, 400, 8000, "Units that a player sees from top to bottom.")

    def ticks(self, seconds: float) -> int:
        """The whole number of ticks nearest to a duration."""
        return round(seconds * self.tick_rate)

    def _tuning(self) -> dict[str, Any]:
        """The kernel's Tuning struct, which takes the keys that it names."""
        # pydantic's model_copy and model_construct skip validation, and the kernel trusts this.
        return type(self)(**dict(self)).model_dump() | {
            "snapshot_ticks": max(1, self.ticks(1 / self.snapshot_rate)),
            "reload_ticks": max(1, self.ticks(self.reload_seconds)),
            "rapid_reload_ticks": max(1, self.ticks(self.reload_seconds * self.rapid_fire_share)),
            "burst_ticks": max(1, self.ticks(self.burst_seconds)),
            "spawn_shield_ticks": self.ticks(self.spawn_shield_seconds),
            "growth_ticks": math.ceil(self.growth_seconds * self.tick_rate),
            "missile_turn": self.missile_turn_rate / self.tick_rate,
            "respawn_ticks": self.ticks(self.respawn_seconds),
            "max_lag_ticks": self.ticks(self.max_lag_seconds),
            "tick_seconds": 1 / self.tick_rate,
            "speed_change": self.tank_acceleration / self.tick_rate,
            "hull_turn": self.turn_rate / self.tick_rate,
            "turret_turn": min(self.turret_rate / self.tick_rate, math.pi),
            "bullet_stride": self.bullet_speed / self.tick_rate,
        }
