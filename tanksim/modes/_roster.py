"""Who is in a game: people, the bots that fill in for them, and their teams."""

from collections import Counter
from itertools import count

from tanksim._core import World
from tanksim._handles import Tank
from tanksim.modes._pieces import Player

CALL_SIGNS = (
    "Anvil Badger Cinder Dune Ember Flint Gravel Hornet Ingot Jackal Kiln Lynx Mortar Nickel Ochre "
    "Piston Quartz Rivet Sabre Tinder Umber Viper Wrench Yarrow Zinc"
)


class Roster:
    def __init__(self, world: World, teams: int) -> None:
        self._world, self._teams = world, range(1, teams + 1)
        self.by_tank: dict[Tank | None, Player] = {}
        """Oldest first."""
        self.people: list[Player] = []
        self._signs = CALL_SIGNS.split()
        self._bots_made = count()

    def _sizes(self, players: list[Player]) -> Counter[int]:
        return Counter(player.team for player in players)

    def neediest_team(self, *, for_bot: bool) -> int:
        """People are spread evenly first, so that one team is not left to the bots."""
        if not self._teams:
            return 0
        tanks, people = self._sizes([*self.by_tank.values()]), self._sizes(self.people)
        return min(self._teams, key=lambda team: (0 if for_bot else people[team], tanks[team]))

    def spare_bot(self, team: int) -> Player | None:
        """The newest, of `team` if it has any."""
        bots = [player for player in reversed(self.by_tank.values()) if player.is_bot]
        return next((bot for bot in bots if bot.team == team), bots[0] if bots else None)

    def surplus_player(self) -> Player | None:
        """Who should change sides, if one team has two more than another: a bot if possible."""
        sizes = self._sizes([*self.by_tank.values()]) if self._teams else Counter()
        ranked = sorted(self._teams, key=sizes.__getitem__)
        if not ranked or sizes[ranked[-1]] - sizes[ranked[0]] < 2:
            return None
        largest = [player for player in self.by_tank.values() if player.team == ranked[-1]]
        return max(reversed(largest), key=lambda player: (player.is_bot, player.item is None))

    def add(self, name: str | None, team: int, skill: int | None) -> Player:
        """A bot has a skill, and gets a call sign if it has no name."""
        tank = self._world.add_tank(team=team, bot=skill is not None, skill=skill or 1)
        if name is None:
            lap, place = divmod(next(self._bots_made), len(self._signs))
            name = (
                f"Bot {self._signs[place]} {lap % 99 + 1}" if lap else f"Bot {self._signs[place]}"
            )
        player = self.by_tank[tank] = Player(name, tank)
        if not player.is_bot:
            self.people.append(player)
        return player

    def remove(self, player: Player) -> None:
        """Its tank stays in the world, for the mode's last look."""
        del self.by_tank[player.tank]
        if not player.is_bot:
            self.people.remove(player)
