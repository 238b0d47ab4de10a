"""Which team a newcomer goes to, and who changes sides to keep the teams even."""

from collections import Counter
from collections.abc import Collection, Iterable

from tanksim.modes._entities import Player


def _sizes(players: Iterable[Player]) -> Counter[int]:
    return Counter(player.team for player in players)


def neediest_team(teams: range, players: Collection[Player], *, for_bot: bool) -> int:
    """People are spread evenly first, so that one team is not left to the bots."""
    if not teams:
        return 0
    tanks, people = _sizes(players), _sizes(() if for_bot else (p for p in players if not p.is_bot))
    return min(teams, key=lambda team: (people[team], tanks[team]))


def next_transfer(teams: range, players: Collection[Player]) -> tuple[Player, int] | None:
    """Who should go to which team, if one has two more of `players` than another.

    It is a bot if possible, then someone who carries nothing, then the newest. It is nobody whose
    team the mode has set.
    """
    if not teams:
        return None
    sizes = _sizes(players)
    smallest, largest = min(teams, key=sizes.__getitem__), max(teams, key=sizes.__getitem__)
    if sizes[largest] - sizes[smallest] < 2:
        return None
    newest_first = [p for p in players if p.team == largest and not p._has_fixed_team][::-1]
    if not newest_first:
        return None
    return max(newest_first, key=lambda player: (player.is_bot, player.item is None)), smallest
