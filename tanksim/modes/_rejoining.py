"""What a person who leaves finds again in the same round, so that leaving gains nothing."""

from contextlib import suppress
from typing import NamedTuple, Self

from tanksim.modes._pieces import Counts, Player

MOST_REMEMBERED = 1000


class Condition(NamedTuple):
    """The state of a tank that a new life would improve on."""

    hp: int
    """0 if it is dead."""
    respawn_tick: int
    thaw_tick: int

    @classmethod
    def of(cls, player: Player) -> Self:
        tank, now = player.tank, player.tank.world.tick
        return cls(tank.hp, now + tank._respawn_ticks, now + tank._frozen_ticks)

    def impose_on(self, player: Player) -> None:
        tank, world = player.tank, player.tank.world
        if self.hp:
            tank.hp = min(self.hp, tank.hp or 1)
            tank.grant("shield", 0)
        elif (wait := _ticks_until(self.respawn_tick, world.tick)) or not world.rules.respawn:
            tank._start_dead(wait)
        if self.hp and (frozen := _ticks_until(self.thaw_tick, world.tick)) > tank._frozen_ticks:
            tank.grant("frozen", frozen / world.rules.tick_rate)


def _ticks_until(due: int, now: int) -> int:
    """Ticks wrap, and no wait is longer than 16 bits."""
    return ticks if (ticks := (due - now) % 2**32) < 2**16 else 0


class Departure(NamedTuple):
    condition: Condition
    team: int
    level: int
    score: int
    counts: Counts
    pose: tuple[float, float, float]

    def hand_back(self, player: Player) -> None:
        """The mode's `on_join` comes after this, and may change any of it."""
        tank = player.tank
        tank.level, tank.score, player._before_rejoining = self.level, self.score, self.counts
        if self.condition.hp:
            with suppress(ValueError):  # a wall may stand there now
                tank.respawn(*self.pose)


class Departures:
    def __init__(self) -> None:
        self._by_id: dict[str | None, Departure] = {}

    def note(self, player: Player) -> None:
        if player.id is not None:
            tank = player.tank
            pose = tank.x, tank.y, tank.heading
            self._by_id[player.id] = Departure(
                Condition.of(player), tank.team, tank.level, tank.score, player._round_counts, pose
            )
            if len(self._by_id) > MOST_REMEMBERED:
                del self._by_id[next(iter(self._by_id))]

    def take(self, id: str | None) -> Departure | None:
        return self._by_id.pop(id, None)

    def clear(self) -> None:
        self._by_id.clear()
