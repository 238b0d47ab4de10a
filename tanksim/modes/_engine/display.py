"""What the page is told about a game, as data. docs/protocol.md lists the keys."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from tanksim._core import World
from tanksim.modes._bodies import Body
from tanksim.modes._engine.zone_rows import zone_row
from tanksim.modes._entities import Item, Player
from tanksim.modes._values import TeamScores, of_type, text

FEED_LINES = 16  # in one message, so that a player's own kill is seldom left out of a crowd's
SCOREBOARD_LINES = 10
MAX_ANNOUNCEMENTS = 32
MAX_CHOICES = 6
MAX_MARKERS = 16

Message = dict[str, Any]

NO_PROMPT: Message = {"own_status": "", "own_choices": []}


class Clock(NamedTuple):
    round: int
    seconds_left: float | None


def check_marker(marked: object) -> Item | Body:
    return marked if isinstance(marked, Body) else of_type("each of game.marked", marked, Item)


def _marker_place(marked: Item | Body) -> tuple[float, float] | None:
    if isinstance(marked, Body):
        return (marked.x, marked.y) if marked.present else None
    return marked.place if marked.carrier or marked.is_on_ground else None


def _can_move(marked: Item | Body) -> bool:
    return marked.present if isinstance(marked, Body) else marked.carrier is not None


def _roster_row(player: Player) -> list[Any]:
    return [player.tank.id, player.name, player.is_bot]


def _labels(choices: list[Any]) -> list[str]:
    return [text(choice) for choice in choices[:MAX_CHOICES]]


def _keep_latest(rows: list[Any], row: object, most: int) -> None:
    rows.append(row)
    del rows[:-most]


class Display:
    """Holds what a mode shows and what has happened, and tells only what has changed."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.is_stale = True
        """Something may have changed. Most arenas, most of the time, are not looked at."""
        self.is_urgent = False
        self.outbox: list[tuple[Player, Message]] = []
        """Messages for one person each, until the server takes them."""
        self._happened: Message = {}
        self._named: dict[Player, None] = {}
        self._told: Message = {}
        self._prompts: dict[Player, Message] = {}
        """What each was last told, of those who have had a status or buttons of their own."""
        self._has_new_zones_or_clock = False
        self.clear()

    def clear(self) -> None:
        self.status = ""
        self.choices: list[Any] = []
        self.marked: list[Item | Body] = []
        self.team_scores = TeamScores()
        for player in self._prompts:
            player._status, player._choices = "", []
        self.refresh()

    def move_to(self, world: World) -> None:
        """Tanks have other ids there, so what has happened to them is not told."""
        self._world, self._named = world, {}
        self._happened = {key: value for key, value in self._happened.items() if key == "announce"}

    def clear_statuses(self) -> None:
        self.status = ""
        for player in self._prompts:
            player._status = ""

    def announce(self, line: object, to: Player | None) -> None:
        if to is None:
            _keep_latest(self._happened.setdefault("announce", []), text(line), MAX_ANNOUNCEMENTS)
            self.is_stale = self.is_urgent = True
        elif not to.is_bot:
            self.outbox.append((to, {"type": "news", "announce": [text(line)]}))

    def note_kill(self, killer_id: int, victim_id: int) -> None:
        _keep_latest(self._happened.setdefault("feed", []), (killer_id, victim_id), FEED_LINES)

    def note_name(self, player: Player) -> None:
        self._named[player], self.is_stale = None, True

    def note_prompt(self, player: Player) -> None:
        self._prompts.setdefault(player, NO_PROMPT)

    def prompt_of(self, player: Player) -> Message:
        return self._prompts.get(player, NO_PROMPT)

    def note_departure(self, player: Player) -> None:
        self._prompts.pop(player, None)
        self._happened.setdefault("left", []).append(player.tank.id)
        self.is_stale = True
        if not player.is_bot:
            self.outbox.append((player, {"type": "removed", "reason": player._kick_reason}))

    def note_zones_and_clock(self) -> None:
        self._has_new_zones_or_clock = self.is_stale = self.is_urgent = True

    def choice_labelled(self, label: str, player: Player) -> list[Any]:
        """The mode's own value for a button, in a list that is empty if there is none."""
        offered = player._choices[:MAX_CHOICES] + self.choices[:MAX_CHOICES]
        return [choice for choice in offered if text(choice) == label][:1]

    def whole(self, clock: Clock, players: Iterable[Player], score_name: str) -> Message:
        """For a newcomer."""
        roster = {"score_name": text(score_name), "joined": [*map(_roster_row, players)]}
        return self._state(clock) | roster | self._zones_and_clock(clock)

    def take_changes(self, clock: Clock) -> Message:
        changes, self._happened = self._happened, {}
        if self._named:
            changes["joined"], self._named = [*map(_roster_row, self._named)], {}
        if self._has_new_zones_or_clock:
            changes |= self._zones_and_clock(clock)
        state = self._state(clock)
        changes |= {key: value for key, value in state.items() if self._told.get(key) != value}
        self._told, self.is_stale = state, any(map(_can_move, self.marked))
        self._has_new_zones_or_clock = self.is_urgent = False
        return changes

    def refresh(self) -> None:
        """Read what the mode shows. It can fail, as a list may be changed under another name."""
        self._tell_prompts()
        marked = [(i, at) for i in map(check_marker, self.marked) if (at := _marker_place(i))]
        self._shown = {
            "teams": self.team_scores.rows(),
            "status": self.status,
            "choices": _labels(self.choices),
            "markers": [[i.look, i.team, *map(round, at)] for i, at in marked[:MAX_MARKERS]],
        }

    def _tell_prompts(self) -> None:
        for player, told in self._prompts.items():
            prompt = {"own_status": player._status, "own_choices": _labels(player._choices)}
            if prompt != told and not player.is_bot:
                self._prompts[player] = prompt
                self.outbox.append((player, {"type": "news"} | prompt))

    def _state(self, clock: Clock) -> Message:
        scores = self._world._standings(SCOREBOARD_LINES)
        return {"round": clock.round, "scores": scores} | self._shown

    def _zones_and_clock(self, clock: Clock) -> Message:
        zones = [zone_row(self._world, index) for index in range(len(self._world._zones))]
        return {"zones": zones, "clock": clock.seconds_left}
