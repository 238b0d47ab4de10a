"""Who leads, and what each player is told at the end of a round."""

from collections.abc import Mapping
from typing import Any

from tanksim.modes._engine.display import SCOREBOARD_LINES, Message
from tanksim.modes._entities import Player
from tanksim.modes._values import team_number

TEAM_NAMES = ("Red", "Blue", "Green", "Yellow", "Purple", "Orange")

Winner = Player | int | None
"""A player, a team's number, or nobody."""


def team_name(team: int) -> str:
    """After the colour that the page gives it."""
    return TEAM_NAMES[team - 1] if 1 <= team <= len(TEAM_NAMES) else f"Team {team}"


def checked_winner(winner: object) -> Winner:
    if winner is None or isinstance(winner, Player):
        return winner
    return team_number("the winner, unless it is a player or None,", winner) or None


def leader_of(scores: Mapping[Any, int]) -> Winner:
    best = max(scores.values(), default=0)
    leaders: list[Winner] = [who for who, score in scores.items() if score == best]
    return leaders[0] if len(leaders) == 1 else None


def own_result(player: Player, place: int, *, won: bool) -> Message:
    outcome = {"score": player.score, "team": player.team, "place": place, "won": won}
    return player._round_counts._asdict() | outcome


def results(players: list[Player], winner: Winner) -> tuple[Message, dict[Player, Message]]:
    """What everyone is told, and each one's own part. Equals share a place."""
    counts = {player: player._round_counts for player in players}
    has_won = {player: winner in (player, player.team or -1) for player in players}
    ranks = {p: (not has_won[p], -p.score, counts[p].deaths) for p in players}
    ranked, places = sorted(players, key=ranks.__getitem__), dict[object, int]()
    for place, player in enumerate(ranked, 1):
        places.setdefault(ranks[player], place)
    shared = {
        "winner": team_name(winner) if isinstance(winner, int) else winner and winner.name,
        "standings": [
            [player.tank.id, player.name, player.score, counts[player].kills, counts[player].deaths]
            for player in ranked[:SCOREBOARD_LINES]
        ],
        "standings_places": [places[ranks[player]] for player in ranked[:SCOREBOARD_LINES]],
        "standings_teams": [player.team for player in ranked[:SCOREBOARD_LINES]],
    }
    return shared, {
        player: own_result(player, places[ranks[player]], won=has_won[player]) for player in players
    }
