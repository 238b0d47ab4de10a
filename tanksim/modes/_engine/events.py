"""Turns a world's events into calls of a mode's hooks."""

from collections.abc import Callable, Iterator
from functools import partial

from tanksim._core import World
from tanksim._world.handles import Prop
from tanksim._world.records import EVENT_KINDS, Event, EventKind
from tanksim.modes._base_mode import BaseMode
from tanksim.modes._engine.display import Display, check_zones
from tanksim.modes._engine.hooks import Hooks
from tanksim.modes._engine.roster import Roster
from tanksim.modes._entities import Counts, Item, Player


class Events:
    def __init__(self, world: World, hooks: Hooks, roster: Roster, display: Display) -> None:
        self._world, self._hooks, self._roster, self._display = world, hooks, roster, display
        self.lying: dict[Prop, Item] = {}
        self._zones_added = self._zone_clearings = self._clearings_at_step = 0
        kind = type(hooks.mode)
        unhooked = [
            k for k in ("hit", "break") if getattr(kind, f"on_{k}") is getattr(BaseMode, f"on_{k}")
        ]
        # A mode should not pay for events that neither its hooks nor the game act on.
        world.raise_only(kind for kind in EVENT_KINDS if kind not in unhooked)

    def raise_all(self) -> None:
        """For hits between one person's tabs, which must be taken out of their counts."""
        self._world.raise_only(EVENT_KINDS)

    def of_last_step(self) -> Iterator[Callable[[], None]]:
        self._clearings_at_step = self._world._zone_clearings
        for event in self._world.events:
            yield partial(HANDLERS[event.kind], self, event)

    @property
    def have_zones_changed(self) -> bool:
        world = self._world
        return (
            world._zones_added != self._zones_added or world._zone_clearings != self._zone_clearings
        )

    def follow_zones(self) -> None:
        """Show the world's zones as they now are. Whoever was in a cleared one exits it."""
        while self.have_zones_changed:
            were_cleared = self._world._zone_clearings != self._zone_clearings
            self._zones_added = self._world._zones_added
            self._zone_clearings = self._world._zone_clearings
            self._display.note_zones_and_clock()
            check_zones(self._world._zones)
            for player in [*self._roster.by_tank.values()] if were_cleared else ():
                self._roster.exit_zones(player)

    def _shooter(self, event: Event, victim: Player, gain: Counts) -> Player | None:
        """Nobody scores against themselves, so their other tab is no shooter."""
        by = self._roster.by_tank.get(event.by)
        if by is None or by is victim or by.id is None or by.id != victim.id:
            return by
        by._discount(gain)
        victim._discount(Counts(deaths=gain.kills))
        return None

    def _hit(self, event: Event) -> None:
        if player := self._roster.by_tank.get(event.tank):
            self._hooks.call("on_hit", player, self._shooter(event, player, Counts(hits=1)))

    def _kill(self, event: Event) -> None:
        if event.tank and event.by:
            self._display.note_kill(event.by.id, event.tank.id)
        if player := self._roster.by_tank.get(event.tank):
            by = self._shooter(event, player, Counts(kills=1))
            self._roster.drop_load(player)
            self._hooks.call("on_kill", player, by)

    def _spawn(self, event: Event) -> None:
        if player := self._roster.by_tank.get(event.tank):
            self._roster.freeze_if_paused(player)
            self._hooks.call("on_spawn", player)

    def _take(self, event: Event) -> None:
        """An item has been taken, or has expired."""
        if event.prop and (item := self.lying.get(event.prop)):
            item.remove()
            if player := self._roster.by_tank.get(event.tank):
                self._hooks.call("on_pickup", player, item)

    def _break(self, event: Event) -> None:
        self._hooks.call("on_break", self._roster.by_tank.get(event.tank), event.x, event.y)

    def _crosser(self, event: Event) -> Player | None:
        """None too if an earlier hook of this tick has cleared the zones."""
        is_current = self._clearings_at_step == self._world._zone_clearings
        return self._roster.by_tank.get(event.tank) if is_current else None

    def _enter(self, event: Event) -> None:
        if event.zone and (player := self._crosser(event)):
            player._zones.append(event.zone)
            self._hooks.call("on_enter", player, event.zone)

    def _exit(self, event: Event) -> None:
        if (player := self._crosser(event)) and event.zone in player._zones:
            player._zones.remove(event.zone)
            self._hooks.call("on_exit", player, event.zone)


HANDLERS: dict[EventKind, Callable[[Events, Event], None]] = {
    "hit": Events._hit,
    "kill": Events._kill,
    "spawn": Events._spawn,
    "pickup": Events._take,
    "expire": Events._take,
    "break": Events._break,
    "enter": Events._enter,
    "exit": Events._exit,
}
