"""The `duel` mode."""

from tanksim import Mode, Player, Rules

COUNTDOWN_SECONDS = 3
BOT_SKILLS = {"Fight an easy bot": 1, "Fight a fair bot": 2, "Fight a hard bot": 3}


class Duel(Mode):
    """One against one. The first hit wins."""

    map = "pit"
    rules = Rules(hit_points=1, respawn=False, bullets_collide=True, bullet_speed=640, max_items=0)
    max_players = 2
    bots = None
    one_round = True
    pause_seconds = 3
    resume_seconds = 0
    score_name = "Hits"

    def on_start(self) -> None:
        self.game.status, self.game.choices = "Waiting for an opponent", [*BOT_SKILLS]

    def on_choice(self, player: Player, choice: str) -> None:
        self.game.add_bot(BOT_SKILLS[choice])

    def on_join(self, player: Player) -> None:
        if len(self.game.players) == 2:
            self.count_down()

    def count_down(self) -> None:
        game = self.game
        game.is_open, game.status, game.choices = False, "", []
        game.world.clear_bullets()  # the first player may have been practising
        for player in [
            *reversed(game.players),
            *game.players,
        ]:  # one may stand on the other's spawn
            player.tank.respawn()
            player.tank.clear_counts()
            player.tank.grant("frozen", COUNTDOWN_SECONDS)
        for second in range(COUNTDOWN_SECONDS):
            game.after(second, game.announce, str(COUNTDOWN_SECONDS - second))
        game.after(COUNTDOWN_SECONDS, game.announce, "Fight!")
        game.after(COUNTDOWN_SECONDS, game.restart_clock)

    def on_kill(self, player: Player, by: Player | None) -> None:
        """Both can be hit on one tick, and are then both dead at the first call."""
        survivors = [other for other in self.game.players if other.tank.alive]
        if by:
            by.score, player.score = 1, int(not survivors)
        winner, reason = (survivors[0], "the first hit") if survivors else (None, "both were hit")
        self.game.end_round(winner, reason)

    def on_leave(self, player: Player) -> None:
        for other in self.game.players:
            self.game.end_round(other, f"{player.name} left")
