"""Runs a mode on a world: players, rounds, timers, and the hooks that events call."""

import logging
import math
import random
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from tanksim._core import World
from tanksim._handles import Prop
from tanksim.maps import Map, Zone
from tanksim.modes import _display, _events
from tanksim.modes._loading import load_map, load_mode
from tanksim.modes._mode import Mode
from tanksim.modes._pieces import Item, Player
from tanksim.modes._results import Winner, leader_of, results
from tanksim.modes._roster import Roster
from tanksim.modes._timers import Timer, Timers
from tanksim.rules import Rules

BOT_SKILLS = (1, 2, 1, 2, 3)

log = logging.getLogger("tanksim.modes")


class Game:
    """One arena of one mode. The server drives it, and so can a test: `join`, then `step`.

    `rules` overrides only the keys that it names. `bots` and `max_players` default to the mode's.
    """

    def __init__(
        self,
        mode: type[Mode] | str,
        map: Map | None = None,
        rules: Rules | None = None,
        *,
        seed: int = 0,
        bots: int | None = None,
        max_players: int | None = None,
    ) -> None:
        kind = load_mode(mode) if isinstance(mode, str) else mode
        self.map = map or load_map(kind)
        kind.check_map(self.map)
        self.rules = kind.rules.overridden_by(rules) if rules else kind.rules
        self.max_players = kind.max_players if max_players is None else max_players
        self.world = World(self.map, self.rules, self.max_players, seed)
        self.random = random.Random(seed)
        """Use this, so that one seed gives one game."""
        self.team_scores: dict[int, int] = {}
        self.status = ""
        """A line that stays on everyone's screen."""
        self.choices: list[str] = []
        """Buttons under that line, which call `on_choice`."""
        self.marked: list[Item] = []
        """Items that show on the minimap wherever they are."""
        self.is_open = True
        """Whether newcomers are let in."""
        self.is_playing = self.is_finished = False
        self.round = self.errors = 0
        self.display = _display.Display()
        self.mail: list[tuple[Player, dict[str, Any]]] = []
        """Messages for one person each, until the server takes them."""
        wanted = 0 if kind.bots is None else kind.bots if bots is None else bots
        self._filled_to = min(wanted, self.max_players)
        self._roster, self._timers = Roster(self.world, kind.teams), Timers()
        self._lying: dict[Prop, Item] = {}
        self._ticks = self._round_start = 0
        self._time_limit: Timer | None = None
        self.world.raise_only(_events.needed_by(kind))
        self.mode = kind.__new__(kind)
        self._start_round()
        self._even_out()

    # What a mode can ask.

    @property
    def players(self) -> list[Player]:
        """Oldest first."""
        return list(self._roster.by_tank.values())

    @property
    def people(self) -> list[Player]:
        return list(self._roster.people)

    @property
    def items(self) -> list[Item]:
        """Those on the ground."""
        return list(self._lying.values())

    @property
    def zones(self) -> list[Zone]:
        return list(self.world._zones)

    def players_in(self, zone: Zone) -> list[Player]:
        return [player for player in self._roster.by_tank.values() if zone in player.zones]

    @property
    def leader(self) -> Winner:
        """The team, or without teams the player, with the highest score. None in a tie."""
        return leader_of(self)

    @property
    def seconds(self) -> float:
        """Since the round began."""
        return (self._now() - self._round_start) / self.rules.tick_rate

    @property
    def seconds_left(self) -> float | None:
        limit = self.mode.round_seconds
        return round(limit - self.seconds, 2) if limit and self.is_playing else None

    # What a mode can do. A tank's own commands are on `player.tank`.

    def after(self, seconds: float, action: Callable[..., object], *arguments: object) -> Timer:
        return self._timers.add(
            self._now() + self._delay(seconds), None, partial(action, *arguments)
        )

    def every(self, seconds: float, action: Callable[..., object], *arguments: object) -> Timer:
        period = self._delay(seconds)
        return self._timers.add(self._now() + period, period, partial(action, *arguments))

    def announce(self, text: str, to: Player | None = None) -> None:
        """Show a line for a moment, to everyone or to one player."""
        if to is None:
            self.display.note("announce", _display.text(text), _display.FEED_LINES)
            self.display.is_urgent = True
        elif not to.is_bot:
            self.mail.append((to, {"type": "news", "announce": [_display.text(text)]}))

    def drop_item(
        self,
        look: str,
        x: float,
        y: float,
        *,
        team: int = 0,
        seconds: float | None = None,
        barred_team: int = 0,
    ) -> Item:
        """Put down a new item, in the colour of `team`, for anyone outside `barred_team`."""
        item = Item(self.world, self._lying, look, team)
        item.put_down(x, y, seconds=seconds, barred_team=barred_team)
        return item

    def add_zone(self, zone: Zone) -> Zone:
        """Draw it, and call `on_enter` and `on_exit` for it, until the round ends."""
        self.world.add_zone(zone)
        self.display.note_zones_and_clock(self)
        return zone

    def add_bot(self, skill: int = 2, name: str | None = None) -> Player:
        return self._add(name, self._roster.neediest_team(for_bot=True), skill)

    def restart_clock(self) -> None:
        """Count `seconds`, and the round's time limit, from now."""
        self._round_start = self._now()
        if self._time_limit:
            self._time_limit.cancel()
        if self.mode.round_seconds:
            self._time_limit = self.after(self.mode.round_seconds, self.mode.on_time_up)
        self.display.note_zones_and_clock(self)

    def end_round(self, winner: Winner = None, reason: str = "") -> None:
        """Tell everyone the result. `winner` is a player, a team's number, or None for a draw."""
        if not self.is_playing:
            return
        for player, result in results(self, winner, reason):
            player.result = result
            self.mail += [] if player.is_bot else [(player, result)]
        self.is_playing, self.status, self.choices = False, "", []
        self.is_open &= not self.mode.one_round
        self._timers.clear()
        self.world.clear_bullets()
        for player in self.players:
            self._freeze(player)
        self.after(
            self.mode.pause_seconds, self.close if self.mode.one_round else self._start_round
        )
        self.display.note_zones_and_clock(self)

    # What the server, or a test, does.

    @property
    def has_room(self) -> bool:
        return self.is_open and len(self._roster.people) < self.max_players

    def join(self, name: str) -> Player:
        """Add a person. A bot gives up its place."""
        self._forget_the_tankless()
        if not self.has_room:
            raise ValueError("that arena is full")
        team = self._roster.neediest_team(for_bot=False)
        is_filled = len(self._roster.by_tank) >= (self._filled_to or self.max_players)
        if is_filled and (bot := self._roster.spare_bot(team)):
            self._remove(bot)
        player = self._add(name, team, None)
        self._even_out()
        return player

    def restore(self, player: Player, saved: dict[str, Any]) -> None:
        player.saved = saved
        self._call(self.mode.on_restore, player)

    def leave(self, player: Player) -> None:
        """Take a person or a bot out of the game, unless that has been done."""
        self._forget_the_tankless()
        if player.tank in self._roster.by_tank:
            self._remove(player)
            self._even_out()

    def choose(self, player: Player, choice: str) -> None:
        if choice in self.choices:
            self._call(self.mode.on_choice, player, choice)

    def step(self, ticks: int = 1) -> None:
        for _ in range(ticks):
            self.world.step()
            self.react()

    def react(self) -> None:
        """Call the hooks for the step that the world has just made, then the due timers."""
        for event in self.world.events:
            self._guarded(_events.HANDLERS[event.kind], self, event)
        for action in self._timers.take_due(self._now()):
            self._guarded(action)

    @property
    def ticks_to_next_timer(self) -> int | None:
        due = self._timers.next_due
        return None if due is None else due - self._now()

    def fail(self) -> None:
        """Log the exception that is being handled. It costs this arena's round, and no more."""
        self.errors += 1
        log.exception("the mode %s failed", self.mode.name)
        self.team_scores, self.marked, self.status, self.choices = {}, [], "", []
        self._forget_the_tankless()
        self.end_round(None, "the mode had an error")

    def close(self) -> None:
        """End the game for good, and let go of the mode, which refers back to it."""
        self.is_finished, self.is_open, self.is_playing = True, False, False
        self._timers.clear()
        self._clear_round()
        vars(self.mode).clear()

    def _now(self) -> int:
        """The world's tick, without the wrap."""
        self._ticks += (self.world.tick - self._ticks) % 2**32
        return self._ticks

    def _delay(self, seconds: float) -> int:
        if not 0 <= seconds < math.inf:
            raise ValueError(f"seconds must be zero or more, not {seconds!r}")
        return max(self.rules.ticks(seconds), 1)

    def _guarded(self, action: Callable[..., object], *arguments: object) -> None:
        self.display.is_stale = True
        try:
            action(*arguments)
        except (Exception, SystemExit):
            self.fail()

    def _call(self, hook: Callable[..., object], *arguments: object) -> None:
        if self.is_playing:
            self._guarded(hook, *arguments)

    def _freeze(self, player: Player) -> None:
        player.tank.grant("frozen", self.mode.pause_seconds + 1)

    def _clear_round(self) -> None:
        for item in [*self.items, *(player.item for player in self.players if player.item)]:
            item.remove()
        for player in self.players:
            player.data.clear()
            player.zones.clear()
        self.world.clear_zones()
        self.marked, self._time_limit = [], None

    def _start_round(self) -> None:
        kind, players = type(self.mode), self.players
        self._clear_round()
        vars(self.mode).clear()
        self.round, self.is_playing = self.round + 1, True
        self.team_scores = dict.fromkeys(range(1, kind.teams + 1), 0)
        for player in players:
            player.result, player.tank.level, player.tank.goal = None, 1, None
            player.tank.clear_counts()
            player.tank.grant("frozen", 0)
            with suppress(ValueError):  # on a crowded map it stays where it is
                player.tank.respawn()
        self.mode = kind.__new__(kind)
        self.restart_clock()
        self._call(self.mode.__init__, self)  # type: ignore[misc]
        self._call(self.mode.on_start)
        for player in players:
            self._call(self.mode.on_join, player)

    def _add(self, name: str | None, team: int, skill: int | None) -> Player:
        player = self._roster.add(name, team, skill)
        self.display.note("joined", _display.roster_row(player))
        if not self.is_playing:
            self._freeze(player)
        self._call(self.mode.on_join, player)
        return player

    def _remove(self, player: Player) -> None:
        self._roster.remove(player)
        self._let_go(player)
        self._call(self.mode.on_leave, player)
        self.display.note("left", player.tank.id)
        self.world.remove_tank(player.tank)

    def _forget_the_tankless(self) -> None:
        """A mode may have taken a player's tank out of the world behind the game's back."""
        for player in self.players:
            if not player.tank.present:
                self._roster.remove(player)
                self.display.note("left", player.tank.id)

    def _let_go(self, player: Player) -> None:
        while player.zones:
            self._call(self.mode.on_exit, player, player.zones.pop())
        self._drop_load(player)

    def _drop_load(self, player: Player) -> None:
        if item := player.item:
            item.put_down(*item.place)
            self._call(self.mode.on_drop, player, item)

    def _even_out(self) -> None:
        with suppress(ValueError):  # a small map has room for fewer
            while len(self._roster.by_tank) < self._filled_to and not self.is_finished:
                # Each team is dealt the same skills.
                turn = len(self._roster.by_tank) // (self.mode.teams or 1)
                self.add_bot(BOT_SKILLS[turn % len(BOT_SKILLS)])
            while player := self._roster.surplus_player():
                self._drop_load(player)
                player.tank.team = self._roster.neediest_team(for_bot=True)
                self.announce("You have been moved to the other team", to=player)
                if self.is_playing:
                    player.tank.respawn()
