"""Who leads, and what each player is told at the end of a round."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tanksim.modes._display import SCOREBOARD_LINES, text
from tanksim.modes._pieces import Player

if TYPE_CHECKING:
    from tanksim.modes._game import Game

TEAM_NAMES = ("Red", "Blue", "Green", "Yellow", "Purple", "Orange")

Winner = Player | int | None
"""A player, a team's number, or nobody."""


def team_name(team: int) -> str:
    """After the colour that the page gives it."""
    return TEAM_NAMES[team - 1] if 1 <= team <= len(TEAM_NAMES) else f"Team {team}"


def leader_of(game: "Game") -> Winner:
    scores: dict[Any, int] = game.team_scores or {player: player.score for player in game.players}
    best = max(scores.values(), default=0)
    leaders: list[Winner] = [who for who, score in scores.items() if score == best]
    return leaders[0] if len(leaders) == 1 else None


def results(game: "Game", winner: Winner, reason: str) -> Iterator[tuple[Player, dict[str, Any]]]:
    ranked = sorted(game.players, key=lambda player: (-player.score, player.tank.deaths))
    shared = {
        "type": "result",
        "winner": team_name(winner) if isinstance(winner, int) else winner and winner.name,
        "reason": text(reason),
        "seconds": round(game.seconds, 1),
        "next_round_seconds": None if game.mode.one_round else game.mode.pause_seconds,
        "standings": [
            [player.tank.id, player.name, player.score, player.tank.kills, player.tank.deaths]
            for player in ranked[:SCOREBOARD_LINES]
        ],
    }
    for place, player in enumerate(ranked, 1):
        counts = {
            name: getattr(player.tank, name)
            for name in ("score", "shots", "hits", "kills", "deaths")
        }
        yield (
            player,
            shared | counts | {"place": place, "won": winner in (player, player.team or -1)},
        )
