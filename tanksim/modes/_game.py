"""Runs a mode on a world, for the server or for a test."""

from os import PathLike
from typing import Any

import numpy as np

from tanksim._util.player_names import given_name
from tanksim.maps import Map
from tanksim.modes._base_mode import BaseMode
from tanksim.modes._commands import Commands
from tanksim.modes._engine.display import Display, Message
from tanksim.modes._engine.setup import GameSetup
from tanksim.modes._entities import Player
from tanksim.modes._values import (
    of_type,
    text,
)
from tanksim.rules import Rules


class Game(Commands):
    """One arena of one mode. The server drives it, and so can a test: `join`, then `step`.

    `rules` overrides only the keys that it names. `bots` and `max_players` default to the mode's.
    """

    def __init__(
        self,
        mode: type[BaseMode] | str | PathLike[str] | GameSetup,
        map: Map | None = None,
        rules: Rules | None = None,
        *,
        seed: int = 0,
        bots: int | None = None,
        max_players: int | None = None,
    ) -> None:
        if not isinstance(mode, GameSetup):
            mode = GameSetup.of(mode, map, rules, bots, max_players)
        super().__init__(mode, seed)
        self._rounds.begin()

    @property
    def has_room(self) -> bool:
        return self.is_open and len(self._roster.people) < self.max_players

    @property
    def is_in_match(self) -> bool:
        """Whether it has only one round, and that has begun."""
        return self._rounds.is_in_match

    @property
    def can_chat(self) -> bool:
        """While a round waits for players there is no mode, whose `on_chat` would miss lines."""
        return not (self.is_waiting and self._setup.reads_chat)

    @property
    def has_next_round(self) -> bool:
        return self._rounds.has_next_round

    @property
    def result(self) -> Message | None:
        """Between rounds, how the last one ended, without what is particular to one player."""
        return self._rounds.result

    def has_person(self, id: str) -> bool:
        return self._roster.has_id(id)

    def join(self, name: str, id: str | None = None) -> Player:
        """Add a person, whom `id` tells from all others. A bot gives up its place."""
        name, id = given_name(name), None if id is None else of_type("id", id, str)
        if not self.has_room:
            raise ValueError("that arena is full")
        if self._roster.has_id(id):
            self._rounds.events.raise_all()
        player = self._roster.join(name, id)
        self._rounds.review_wait()
        return player

    @property
    def _setup(self) -> GameSetup:
        return self._rounds.setup

    def _update(self, setup: GameSetup, *, now: bool) -> None:
        """Play another version of the mode from the next round, which can begin now. All stay."""
        self._rounds.next_setup = setup
        if now:
            self._rounds.restart()

    def _rename(self, player: Player, name: str) -> None:
        self._roster.rename(player, name)

    def restore(self, player: Player, saved: Any) -> None:
        """Between two rounds, `on_restore` waits for the next."""
        player.saved, player._awaits_restore = saved, not self.is_playing
        if player.tank in self._roster.by_tank:
            self._hooks.call("on_restore", player)

    def choose(self, player: Player, choice: str) -> None:
        """Press the button that has that label."""
        if player.tank in self._roster.by_tank:
            self._hooks.run(self._choose, player, choice)

    def chat(self, player: Player, line: str) -> bool:
        """Have a player say a line. Returns whether the mode lets it be shown."""
        if not self.can_chat or player.tank not in self._roster.by_tank:
            return False
        if not self._setup.reads_chat:
            return True
        answers = self._hooks.call_at_any_time("on_chat", player, of_type("line", line, str))
        return any(answer is not False and answer is not np.False_ for answer in answers)

    def step(self, ticks: int = 1) -> None:
        if self._hooks.are_running:
            raise ValueError("a hook cannot step its own game")
        for _ in range(ticks):
            self._world.step()
            self._rounds.react()

    def react(self) -> None:
        """Call the hooks for the step that the world has just made, then the due timers."""
        self._rounds.react()

    @property
    def ticks_to_next_timer(self) -> int | None:
        return self._rounds.ticks_to_next_timer

    @property
    def display(self) -> Display:
        return self._display

    def whole_display(self) -> Message:
        """All that the page shows, for a newcomer."""
        self._hooks.run(self._display.refresh)
        whole = self._display.whole(self._rounds.clock, self.players, self.mode.score_name)
        return whole | {"result": result} if (result := self.result) else whole

    def take_news(self) -> Message:
        """The parts of the display that have changed since the last call."""
        self._hooks.run(self._display.refresh)
        return self._display.take_changes(self._rounds.clock)

    def close(self) -> None:
        """End the game for good, and undo its cycles, so that it is freed without the collector."""
        self._rounds.close()

    def _choose(self, player: Player, label: str) -> None:
        for choice in self._display.choice_labelled(text(label), player):
            self._display.is_urgent = True
            self._hooks.call_at_any_time("on_choice", player, choice)

    def _set_time_limit(self) -> None:
        self._rounds.set_time_limit()
