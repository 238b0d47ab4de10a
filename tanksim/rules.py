"""The numbers that tune a game. This is their one definition: name, range, default and meaning."""

import math
import tomllib
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field

from tanksim._validation import Model, blaming, read_at_most

MAX_FILE_BYTES = 1 << 20


def _rule(default: float, low: float, high: float, meaning: str) -> Any:
    return Field(default, ge=low, le=high, description=meaning)


class Rules(Model):
    """The rules of a world. The defaults are a plain fight, and any accepted values are safe."""

    model_config = ConfigDict(strict=True)

    tick_rate: int = _rule(60, 10, 240, "Simulation steps a second.")
    snapshot_rate: int = _rule(20, 5, 60, "Snapshots a second to each client, to the nearest tick.")
    tank_speed: float = _rule(220, 0, 2000, "Top speed at level 1, in units a second.")
    reverse_share: float = _rule(0.7, 0, 1, "The share of that speed in reverse.")
    tank_acceleration: float = _rule(900, 50, 100_000, "Units a second gained in a second.")
    turn_rate: float = _rule(2.8, 0, 12, "Radians a second that the hull turns.")
    turret_rate: float = _rule(12, 0.1, 1000, "Radians a second that the turret turns.")
    turret_offset: float = _rule(0, -20, 20, "How far the turret's pivot is ahead of the hull's.")
    hit_points: int = _rule(4, 1, 200, "Hits that kill a level-1 tank. Each level adds one.")
    level_growth: float = _rule(0.08, 0, 0.1, "The share by which each level enlarges the hull.")
    level_slowdown: float = _rule(0.05, 0, 0.15, "The share of top speed that each level loses.")
    bullet_speed: float = _rule(900, 50, 100_000, "Units a second.")
    bullet_range: float = _rule(1400, 50, 20_000, "Units that a bullet flies.")
    reload_seconds: float = _rule(0.5, 0, 60, "Between shots; at least one tick.")
    respawn_seconds: float = _rule(3, 0, 120, "From a death to the next life.")
    max_lag_seconds: float = _rule(0.35, 0, 1, "How far into the past a shot is judged; 0 is off.")
    view_width: float = _rule(1920, 400, 8000, "Units that a player sees across.")
    view_height: float = _rule(1080, 400, 8000, "Units that a player sees from top to bottom.")

    def __init__(self, **values: Any) -> None:
        with blaming("rules"):
            super().__init__(**values)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read the rules named at the top level of a TOML file. The rest keep their defaults."""
        with blaming(path):
            return cls(
                **tomllib.loads(read_at_most(Path(path), MAX_FILE_BYTES).decode("utf-8-sig"))
            )

    def replace(self, **changes: Any) -> Self:
        """A copy with some rules changed."""
        return type(self)(**self.model_dump(exclude_unset=True) | changes)

    def overridden_by(self, other: "Rules") -> Self:
        """A copy with those rules changed that `other` was given by name."""
        return self.replace(**other.model_dump(exclude_unset=True))

    def ticks(self, seconds: float) -> int:
        """The whole number of ticks nearest to a duration."""
        return round(seconds * self.tick_rate)

    def _tuning(self) -> dict[str, Any]:
        """The kernel's Tuning struct, which takes the keys that it names."""
        # pydantic's model_copy and model_construct skip validation, and the kernel trusts this.
        return type(self)(**dict(self)).model_dump() | {
            "snapshot_ticks": max(1, self.ticks(1 / self.snapshot_rate)),
            "reload_ticks": max(1, self.ticks(self.reload_seconds)),
            "respawn_ticks": self.ticks(self.respawn_seconds),
            "max_lag_ticks": self.ticks(self.max_lag_seconds),
            "tick_seconds": 1 / self.tick_rate,
            "speed_change": self.tank_acceleration / self.tick_rate,
            "hull_turn": self.turn_rate / self.tick_rate,
            "turret_turn": min(self.turret_rate / self.tick_rate, math.pi),
            "bullet_stride": self.bullet_speed / self.tick_rate,
        }
