"""tanksim serve --mode examples/king_of_the_hill.py"""

from tanksim import Mode, Player, Rules, Zone


class KingOfTheHill(Mode):
    """Hold the hill alone to score. First to 30 wins."""

    name = "hill"
    title = "King of the hill"
    rules = Rules(hit_points=3)
    bots = 6

    def on_start(self) -> None:
        game_map = self.game.map
        x, y = game_map.origin[0] + game_map.width / 2, game_map.origin[1] + game_map.height / 2
        self.hill = self.game.add_zone(Zone.circle("hill", x, y, radius=300))
        self.post = (x, y - 180)  # the very middle of the default map is a tower
        self.game.every(1, self.reward_the_king)

    def on_join(self, player: Player) -> None:
        player.tank.goal = self.post  # where bots go; people ignore it

    def on_enter(self, player: Player, zone: Zone) -> None:
        self.game.announce("You are on the hill", to=player)

    def reward_the_king(self) -> None:
        climbers = self.game.players_in(self.hill)
        self.game.status = "The hill is contested" if climbers else "The hill is free"
        if len(climbers) == 1:
            (king,) = climbers
            king.score += 1
            self.game.status = f"{king.name} is king"
            if king.score == 30:
                self.game.end_round(king, "30 seconds on the hill")
