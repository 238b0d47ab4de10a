"""Turns a world's events into calls of a mode's hooks."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from weakref import ref

from tanksim._core import World
from tanksim._world.bodies import WorldBody
from tanksim._world.handles import Prop
from tanksim._world.records import EVENT_KINDS, Event, EventKind
from tanksim.maps import Zone
from tanksim.modes._base_mode import BaseMode
from tanksim.modes._bodies import Body
from tanksim.modes._engine.display import Display
from tanksim.modes._engine.hooks import Hooks
from tanksim.modes._engine.roster import Roster
from tanksim.modes._engine.zone_rows import check_corners
from tanksim.modes._entities import Counts, Item, Player

ONLY_FOR_HOOKS = ("hit", "break", "touch", "body_enter")


class Events:
    def __init__(self, world: World, hooks: Hooks, roster: Roster, display: Display) -> None:
        self._world, self._hooks, self._roster, self._display = world, hooks, roster, display
        self.lying: dict[Prop, Item] = {}
        self.bodies: dict[WorldBody | None, Body] = {}
        self._caused: deque[Event] = deque()
        self._zone_changes = self._zone_clearings = self._clearings_at_step = 0
        world._on_command_events = partial(_pass_on, ref(self))  # which makes no cycle
        kind = type(hooks.mode)
        unhooked = [
            k for k in ONLY_FOR_HOOKS if getattr(kind, f"on_{k}") is getattr(BaseMode, f"on_{k}")
        ]
        # A mode should not pay for events that neither its hooks nor the game act on.
        world.raise_only(kind for kind in EVENT_KINDS if kind not in unhooked)

    def raise_all(self) -> None:
        """For hits between one person's tabs, which must be taken out of their counts."""
        self._world.raise_only(EVENT_KINDS)

    def of_last_step(self) -> Iterator[Callable[[], None]]:
        self._clearings_at_step = self._world._zone_clearings
        for event in self._note_last_places(self._world.events):
            yield partial(HANDLERS[event.kind], self, event)

    def note_caused(self, events: list[Event]) -> None:
        """A command's events wait for the hook that gave it, so a chain of them never nests."""
        self._caused.extend(self._note_last_places(events))
        if not self._hooks.are_running:
            self._hooks.run(self.follow_commands)

    def follow_commands(self) -> None:
        """Call the hooks for what the mode's commands have done, and for what those hooks do."""
        self.follow_zones()
        while self._caused:
            event = self._caused.popleft()
            HANDLERS[event.kind](self, event)
            self.follow_zones()

    def remove_bodies(self) -> None:
        for body in [*self.bodies.values()]:
            body.remove()
        for handle in self._world.all_bodies():
            handle.remove()

    @property
    def have_zones_changed(self) -> bool:
        return self._world._zone_changes != self._zone_changes

    def follow_zones(self) -> None:
        """Show the world's zones as they now are. Whoever was in one that has gone exits it."""
        while self.have_zones_changed:
            were_cleared = self._world._zone_clearings != self._zone_clearings
            self._zone_changes = self._world._zone_changes
            self._zone_clearings = self._world._zone_clearings
            self._display.note_zones_and_clock()
            check_corners(self._world)
            for player in [*self._roster.by_tank.values()]:
                if were_cleared:
                    self._roster.exit_zones(player)
                for zone in [zone for zone in player._zones if not self._is_watched(zone)]:
                    self._leave_zone(player, zone)

    def _is_watched(self, zone: Zone | None) -> bool:
        return any(zone is watched for watched in self._world._zones)

    def _note_last_places(self, events: list[Event]) -> list[Event]:
        """Before any hook, which may ask where a body is that has been destroyed."""
        for event in events if self.bodies else ():
            if event.kind == "destroy" and (body := self.bodies.get(event.body)):
                body._last_place = event.x, event.y
        return events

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
        if event.tank:
            self._display.note_kill(event.by.id if event.by else 0, event.tank.id)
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

    def _is_current(self, event: Event) -> bool:
        """False if an earlier hook of this tick has taken its zone away."""
        were_cleared = self._clearings_at_step != self._world._zone_clearings
        return not were_cleared and self._is_watched(event.zone)

    def _enter(self, event: Event) -> None:
        player = self._roster.by_tank.get(event.tank)
        if event.zone and player and self._is_current(event):
            player._zones.append(event.zone)
            self._hooks.call("on_enter", player, event.zone)

    def _exit(self, event: Event) -> None:
        player = self._roster.by_tank.get(event.tank)
        if event.zone and player and self._is_current(event):
            self._leave_zone(player, event.zone)

    def _leave_zone(self, player: Player, zone: Zone) -> None:
        """By identity, as two zones that were added alike may have moved apart."""
        for index, entered in enumerate(player._zones):
            if entered is zone:
                del player._zones[index]
                self._hooks.call("on_exit", player, zone)
                return

    def _touch(self, event: Event) -> None:
        player, body = self._roster.by_tank.get(event.tank), self.bodies.get(event.body)
        if player and body and body.present:
            self._hooks.call("on_touch", player, body)

    def _destroy(self, event: Event) -> None:
        if body := self.bodies.pop(event.body, None):
            self._hooks.call("on_destroy", body, self._roster.by_tank.get(event.by))

    def _body_enter(self, event: Event) -> None:
        if (body := self.bodies.get(event.body)) and body.present and self._is_current(event):
            self._hooks.call("on_body_enter", body, event.zone)


def _pass_on(taker: "ref[Events]", events: list[Event]) -> None:
    if alive := taker():
        alive.note_caused(events)


HANDLERS: dict[EventKind, Callable[[Events, Event], None]] = {
    "hit": Events._hit,
    "kill": Events._kill,
    "spawn": Events._spawn,
    "pickup": Events._take,
    "expire": Events._take,
    "break": Events._break,
    "enter": Events._enter,
    "exit": Events._exit,
    "touch": Events._touch,
    "destroy": Events._destroy,
    "body_enter": Events._body_enter,
}
