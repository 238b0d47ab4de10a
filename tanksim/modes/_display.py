"""What the page is told about a game, as data. docs/protocol.md lists the keys."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tanksim.modes._pieces import Player

if TYPE_CHECKING:
    from tanksim.modes._game import Game

FEED_LINES = 5
SCOREBOARD_LINES = 10
MAX_TEXT_LENGTH = 200
MAX_CHOICES = 6
MAX_MARKERS = 16


def text(value: object) -> str:
    """A mode's words, cut to a length that a banner and a message can hold."""
    return str(value)[:MAX_TEXT_LENGTH].encode(errors="replace").decode()


def roster_row(player: Player) -> list[Any]:
    return [player.tank.id, player.name, player.is_bot]


def _state(game: "Game") -> dict[str, Any]:
    marked = [item for item in game.marked if item.carrier or item.is_on_ground][:MAX_MARKERS]
    return {
        "round": game.round,
        "scores": game.world._standings(SCOREBOARD_LINES),
        "teams": [[int(team), int(score)] for team, score in game.team_scores.items()],
        "status": text(game.status),
        "choices": [text(choice) for choice in game.choices[:MAX_CHOICES]],
        "markers": [[item.look, item.team, *map(round, item.place)] for item in marked],
    }


def _zones(game: "Game") -> list[dict[str, Any]]:
    return [
        {
            "name": text(zone.name),
            "team": zone.team,
            "points": np.round(zone.points).astype(int).tolist(),
        }
        for zone in game.zones
    ]


class Display:
    """Gathers what has happened, and remembers what was last told so as to tell only changes."""

    def __init__(self) -> None:
        self.is_stale = True
        """Something may have changed. Most arenas, most of the time, are not looked at."""
        self.is_urgent = False
        self._happened: dict[str, Any] = {}
        self._told: dict[str, Any] = {}

    def note(self, key: str, row: object, most: int | None = None) -> None:
        rows = self._happened.setdefault(key, [])
        rows.append(row)
        del rows[: -most if most else 0]
        self.is_stale = True

    def note_zones_and_clock(self, game: "Game") -> None:
        self._happened |= {"zones": _zones(game), "clock": game.seconds_left}
        self.is_stale = self.is_urgent = True

    def whole(self, game: "Game") -> dict[str, Any]:
        """For a newcomer."""
        return _state(game) | {
            "score_name": text(game.mode.score_name),
            "joined": [roster_row(player) for player in game.players],
            "zones": _zones(game),
            "clock": game.seconds_left,
        }

    def take_changes(self, game: "Game") -> dict[str, Any]:
        state = _state(game)
        changes = {key: value for key, value in state.items() if self._told.get(key) != value}
        changes, self._happened, self._told = self._happened | changes, {}, state
        self.is_stale, self.is_urgent = any(item.carrier for item in game.marked), False
        return changes
