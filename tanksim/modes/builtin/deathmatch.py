"""The `deathmatch` mode."""

from tanksim import Mode, Player, Rules


class Deathmatch(Mode):
    """The most kills in five minutes wins."""

    rules = Rules(hit_points=4, respawn_seconds=3)
    round_seconds = 300
    score_name = "Kills"

    def on_kill(self, player: Player, by: Player | None) -> None:
        if by:
            by.score += 1
