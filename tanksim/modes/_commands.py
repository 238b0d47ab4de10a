"""All that a mode can ask of its game, set in it and have it do."""

from collections.abc import Callable, Iterable, MutableMapping, MutableSequence
from contextlib import suppress
from functools import partial
from random import Random
from types import MappingProxyType
from typing import Any

from tanksim._core import World
from tanksim._util.player_names import given_name
from tanksim.kits import Kit, Weapon
from tanksim.maps import Map, Zone
from tanksim.maps._points import Point
from tanksim.modes._base_mode import BaseMode
from tanksim.modes._bodies import Body, places_around
from tanksim.modes._definition import check_runs_at_once
from tanksim.modes._engine.display import check_marker
from tanksim.modes._engine.results import Winner, checked_winner, leader_of
from tanksim.modes._engine.rounds import Rounds
from tanksim.modes._engine.setup import GameSetup
from tanksim.modes._engine.timers import Timer
from tanksim.modes._engine.zone_rows import check_corners
from tanksim.modes._entities import Item, Player, tank_of
from tanksim.modes._values import (
    CheckedList,
    SpellChecked,
    TeamScores,
    as_list,
    of_type,
    team_number,
    text,
)
from tanksim.rules import Rules


class Commands(SpellChecked):
    """The part of `Game` that is for modes."""

    _settable = MappingProxyType(
        {name: f"game.{name}" for name in ("status", "choices", "marked", "team_scores")}
        | {name: f"game.{name}" for name in ("is_open", "next_map")}
    )

    def __init__(self, setup: GameSetup, seed: int) -> None:
        self._random = Random(seed)
        self._rounds = rounds = Rounds(self, setup, seed)
        self._hooks, self._roster, self._display = rounds.hooks, rounds.roster, rounds.display

    @property
    def _world(self) -> World:
        return self._rounds.world

    # What a mode can ask.

    @property
    def world(self) -> World:
        """A round on another map has another world, and its players have other tanks."""
        return self._world

    @property
    def map(self) -> Map:
        return self._world.map

    @property
    def rules(self) -> Rules:
        return self._world.rules

    @property
    def random(self) -> Random:
        """Use this, so that one seed gives one game."""
        return self._random

    @property
    def mode(self) -> BaseMode:
        """This round's instance."""
        return self._hooks.mode

    @property
    def max_players(self) -> int:
        return self._rounds.setup.max_players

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
        return list(self._rounds.events.lying.values())

    @property
    def bodies(self) -> list[Body]:
        return [body for body in self._rounds.events.bodies.values() if body.present]

    def pusher_of(self, body: Body) -> Player | None:
        """Who last touched it or shot it since it was placed, if they are still here."""
        return self._roster.by_tank.get(of_type("body", body, Body)._pusher)

    @property
    def zones(self) -> list[Zone]:
        return list(self._world._zones)

    def zone_now(self, zone: Zone) -> Zone:
        """A copy with the outline that it has now. Its own `points` never change."""
        outline = self._world.zone_outline(zone)
        return Zone(zone.name, outline, zone.team)

    def players_in(self, zone: Zone) -> list[Player]:
        of_type("zone", zone, Zone)
        zones = self._world._zones  # of which two may be equal, until one moves
        added = zones[self._world._zone_number(zone)] if zone in zones else None
        return [p for p in self._roster.by_tank.values() if any(z is added for z in p._zones)]

    @property
    def leader(self) -> Winner:
        """The team, or without teams the player, with the highest score. None in a tie."""
        return leader_of(self.team_scores or {player: player.score for player in self.players})

    @property
    def round(self) -> int:
        return self._rounds.number

    @property
    def is_playing(self) -> bool:
        return self._hooks.are_enabled

    @property
    def is_waiting(self) -> bool:
        """Whether the round waits for `min_players`."""
        return self._rounds.is_waiting

    @property
    def is_finished(self) -> bool:
        return self._rounds.is_finished

    @property
    def errors(self) -> int:
        """How many times the mode has failed."""
        return self._rounds.errors

    @property
    def seconds(self) -> float:
        """Since the round began."""
        return self._rounds.seconds

    @property
    def seconds_left(self) -> float | None:
        return self._rounds.clock.seconds_left

    # What a mode can set.

    @property
    def status(self) -> str:
        """A line that stays on everyone's screen."""
        return self._display.status

    @status.setter
    def status(self, status: object) -> None:
        self._display.status = text(status)

    @property
    def choices(self) -> MutableSequence[Any]:
        """Buttons under that line, which call `on_choice`."""
        return CheckedList.over(self._display.choices, text)

    @choices.setter
    def choices(self, choices: Iterable[Any]) -> None:
        self._display.choices = as_list("game.choices", choices, text)

    @property
    def marked(self) -> MutableSequence[Item | Body]:
        """Items and bodies that show on the minimap wherever they are."""
        return CheckedList.over(self._display.marked, check_marker)

    @marked.setter
    def marked(self, items: Iterable[Item | Body]) -> None:
        self._display.marked = as_list("game.marked", items, check_marker)

    @property
    def team_scores(self) -> MutableMapping[int, int]:
        return self._display.team_scores

    @team_scores.setter
    def team_scores(self, scores: MutableMapping[int, int]) -> None:
        (checked := TeamScores.over(scores)).rows()
        self._display.team_scores = checked

    @property
    def is_open(self) -> bool:
        """Whether newcomers are let in."""
        return self._rounds.is_open

    @is_open.setter
    def is_open(self, is_open: bool) -> None:
        self._rounds.is_open = bool(is_open) and not self.is_finished

    @property
    def next_map(self) -> Any:
        """One of the mode's `maps` for the next round, or None for the next in turn."""
        return self._rounds.rotation.next

    @next_map.setter
    def next_map(self, name: object) -> None:
        self._rounds.rotation.next = name

    # What a mode can do. A tank's own commands are on `player.tank`.

    def after(self, seconds: float, action: Callable[..., object], *arguments: object) -> Timer:
        check_runs_at_once("a timer's action", action)
        return self._rounds.set_timer(seconds, partial(action, *arguments), repeats=False)

    def every(self, seconds: float, action: Callable[..., object], *arguments: object) -> Timer:
        check_runs_at_once("a timer's action", action)
        return self._rounds.set_timer(seconds, partial(action, *arguments), repeats=True)

    def announce(self, text: str, to: Player | None = None) -> None:
        """Show a line for a moment, to everyone or to one player."""
        self._display.announce(text, None if to is None else of_type("to", to, Player))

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
        item = Item(self._world, self._rounds.events.lying, look, team)
        item.put_down(x, y, seconds=seconds, barred_team=barred_team)
        return item

    def add_zone(self, zone: Zone) -> Zone:
        """Draw it, and call `on_enter` and `on_exit` for it, until the round ends."""
        check_corners(self._world, of_type("zone", zone, Zone))
        self._world.add_zone(zone)
        self._display.note_zones_and_clock()
        return zone

    def move_zone(self, zone: Zone, to: Zone, seconds: float = 0) -> None:
        """Move it evenly from where it is now to the outline of `to`. It stays the same zone."""
        check_corners(self._world, of_type("to", to, Zone), moved=zone)
        self._world.move_zone(zone, to, seconds)
        self._display.note_zones_and_clock()

    def remove_zone(self, zone: Zone) -> None:
        """Whoever is in it exits it."""
        self._world.remove_zone(zone)
        self._hooks.run(self._display.note_zones_and_clock)

    def add_body(
        self,
        look: str,
        x: float | None = None,
        y: float | None = None,
        *,
        near: Point | None = None,
        radius: float = 30,
        bounce: float = 0.5,
        drag: float = 0.8,
        fixed: bool = False,
        solid: bool = True,
        hit_points: int | None = None,
        team: int = 0,
    ) -> Body:
        """Add a ball, a barrel or a mine until the round ends.

        It goes at (x, y), or as close to `near` as it fits, or else on any free ground.
        """
        traits: dict[str, Any] = {
            "radius": radius,
            "bounce": bounce,
            "drag": drag,
            "fixed": fixed,
            "solid": solid,
        }
        traits |= {"hit_points": hit_points, "team": team}
        add = partial(Body, self._world, self._rounds.events.bodies, look, traits=traits)
        if near is None:
            return add(x, y)
        if x is not None or y is not None:
            raise ValueError("a body goes at x and y, or near a place, but not both")
        *places, last = places_around(near)
        for place in places:
            with suppress(ValueError):
                return add(*place)
        return add(*last)

    def explode(
        self, x: float, y: float, radius: float = 200, damage: int = 1, by: Player | None = None
    ) -> None:
        """Hurt each tank and body in reach that no wall hides, whatever its team."""
        self._world.explode(x, y, radius, damage, tank_of(by))

    def shoot(
        self,
        x: float,
        y: float,
        angle: float,
        weapon: Weapon | None = None,
        by: Player | None = None,
    ) -> None:
        """Fire a shot from no tank. It counts for `by`, and passes through them and their team."""
        self._world.shoot(x, y, angle, weapon, tank_of(by))

    def add_bot(
        self,
        skill: int = 2,
        name: str | None = None,
        team: int | None = None,
        kit: Kit | None = None,
    ) -> Player:
        """A bot that yields to nobody. If the mode adds it, it goes when the next round begins."""
        name = None if name is None else given_name(name)
        team = None if team is None else team_number("team", team)
        bot = self._roster.add_bot(
            name, skill, team, None if kit is None else of_type("kit", kit, Kit)
        )
        self._rounds.review_wait()
        return bot

    def remove_bot(self, bot: Player) -> None:
        if not of_type("bot", bot, Player).is_bot:
            raise ValueError(f"{bot!r} is a person: use game.kick")
        self.leave(bot)

    def kick(self, player: Player, reason: str = "") -> None:
        """Take a player out, and tell them why. Nothing keeps them from joining again."""
        of_type("player", player, Player)._kick_reason = text(reason)
        self.leave(player)

    def leave(self, player: Player) -> None:
        """Take a person or a bot out of the game, unless that has been done."""
        if of_type("player", player, Player).tank in self._roster.by_tank:
            has_quit = not (player.is_bot or self._hooks.are_running)
            (self._rounds.forfeit if has_quit else self._roster.remove)(player)
            self._roster.even_out()
            self._rounds.review_wait()

    def restart_clock(self) -> None:
        """Count `seconds`, and the round's time limit, from now."""
        self._rounds.restart_clock()

    def end_round(self, winner: Winner = None, reason: str = "") -> None:
        """Tell everyone the result. `winner` is a player, a team's number, or None for a draw."""
        self._rounds.end(checked_winner(winner), text(reason))
