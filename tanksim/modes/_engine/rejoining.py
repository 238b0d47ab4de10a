"""What a person who leaves finds again in the same round, so that leaving gains nothing."""

from contextlib import suppress
from typing import NamedTuple, Self

from tanksim.modes._entities import Counts, Player

MOST_REMEMBERED = 1000


class Condition(NamedTuple):
    """The state of a tank that a new life would improve on."""

    hp: int
    """0 if it is dead."""
    respawn_tick: int
    thaw_tick: int
    reload_tick: int

    @classmethod
    def of(cls, player: Player) -> Self:
        tank, now = player.tank, player.tank.world.tick
        waits = tank._respawn_ticks, tank._frozen_ticks, tank._reload_ticks
        return cls(tank.hp, *(now + ticks for ticks in waits))

    def impose_on(self, player: Player) -> None:
        tank, now, rules = player.tank, player.tank.world.tick, player.tank.world.rules
        if not self.hp:
            if (wait := _ticks_until(self.respawn_tick, now)) or not rules.respawn:
                tank._start_dead(wait)
            return
        if not tank.alive:  # the mode has killed it
            return
        tank.hp = min(self.hp, tank.hp)
        tank.grant("shield", 0)
        tank._reload_ticks = max(tank._reload_ticks, _ticks_until(self.reload_tick, now))
        if (frozen := _ticks_until(self.thaw_tick, now)) > tank._frozen_ticks:
            tank.grant("frozen", frozen / rules.tick_rate)


def _ticks_until(due: int, now: int) -> int:
    """Ticks wrap, and no wait is longer than 16 bits."""
    return ticks if (ticks := (due - now) % 2**32) < 2**16 else 0


class Departure(NamedTuple):
    condition: Condition
    team: int
    score: int
    counts: Counts
    pose: tuple[float, float, float]

    def put_back(self, player: Player) -> None:
        """The mode's `on_join` comes after this, and may move the tank."""
        player._has_rejoined, player._before_rejoining = True, self.counts
        if self.condition.hp:
            with suppress(ValueError):  # a wall may stand there now
                player.tank.respawn(*self.pose)


class Departures:
    def __init__(self) -> None:
        self._by_id: dict[str | None, Departure] = {}

    def note(self, player: Player) -> None:
        """Of two tabs that have left, the one that has more to its name is remembered."""
        tank, other = player.tank, self._by_id.get(player.id)
        if player.id is not None and not (other and abs(other.score) > abs(tank.score)):
            pose = tank.x, tank.y, tank.heading
            self._by_id[player.id] = Departure(
                Condition.of(player), tank.team, tank.score, player._round_counts, pose
            )
            if len(self._by_id) > MOST_REMEMBERED:
                del self._by_id[next(iter(self._by_id))]

    def take(self, id: str | None) -> Departure | None:
        return self._by_id.pop(id, None)

    def clear(self) -> None:
        self._by_id.clear()
