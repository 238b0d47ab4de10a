"""The `football` mode."""

from tanksim import Body, Map, Mode, Rules, Zone, team_name

GOALS_TO_WIN = 3
KICK_OFF_SECONDS = 2
CHEER_SECONDS = 2


class Football(Mode):
    """Push and shoot the ball into their goal. Three goals win."""

    map = "pitch"
    rules = Rules(hit_points=8, respawn_seconds=3, tank_speed=280, turn_rate=3.6, bullet_range=600)
    teams = 2
    bots = 4
    max_players = 12
    round_seconds = 300
    score_name = "Goals"

    @classmethod
    def check_map(cls, game_map: Map) -> None:
        if sorted(zone.team for zone in game_map.zones if zone.name == "goal") != [1, 2]:
            raise ValueError('the map needs one zone named "goal" for each of teams 1 and 2')

    def on_start(self) -> None:
        game = self.game
        self.goals = {z.team: game.add_zone(z) for z in game.map.zones if z.name == "goal"}
        (left_x, left_y), (right_x, right_y) = self.goals[1].centre, self.goals[2].centre
        self.spot = (left_x + right_x) / 2, (left_y + right_y) / 2
        self.ball = game.add_body("ball", *self.spot, radius=36, bounce=0.8, drag=0.7)
        game.marked = [self.ball]
        self.is_in_play = True
        game.every(1, self.direct_bots)  # a bot may change sides

    def kick_off(self) -> None:
        self.ball.place(*self.spot)
        self.is_in_play = True
        self.game.world.clear_bullets()
        for player in self.game.players:
            player.tank.respawn()
            player.tank.grant("frozen", KICK_OFF_SECONDS)

    def on_body_enter(self, body: Body, zone: Zone) -> None:
        if not self.is_in_play:
            return
        game, team, scorer = self.game, 3 - zone.team, self.game.pusher_of(body)
        self.is_in_play = False
        game.team_scores[team] += 1
        if scorer and scorer.team == team:
            scorer.score += 1
            game.announce(f"{scorer.name} scores!")
        else:
            game.announce(f"A goal for {team_name(team).lower()}!")
        if game.team_scores[team] == GOALS_TO_WIN:
            game.end_round(team, f"{GOALS_TO_WIN} goals")
        else:
            game.after(CHEER_SECONDS, self.kick_off)

    def direct_bots(self) -> None:
        for player in self.game.players:
            player.chase(self.ball, to=self.goals[3 - player.team].centre)
