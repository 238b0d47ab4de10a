"""The `ctf` mode."""

from tanksim import Item, Map, Mode, Player, Rules, Timer, Zone, team_name

CAPTURES_TO_WIN = 3
CAPTURE_SCORE = 5
RETURN_SECONDS = 20
BASE_RADIUS = 90
LOOK_AGAIN_SECONDS = 0.1


class CaptureTheFlag(Mode):
    """Bring their flag to yours, three times."""

    name = "ctf"
    title = "Capture the flag"
    map = "forts"
    rules = Rules(hit_points=3, respawn_seconds=5, spawn_shield_seconds=2)
    teams = 2
    bots = 8
    max_players = 32
    round_seconds = 600

    @classmethod
    def check_map(cls, game_map: Map) -> None:
        if sorted(zone.team for zone in game_map.zones if zone.name == "flag") != [1, 2]:
            raise ValueError('the map needs one zone named "flag" for each of teams 1 and 2')

    def on_start(self) -> None:
        game = self.game
        self.homes = {zone.team: zone.centre for zone in game.map.zones if zone.name == "flag"}
        self.bases: dict[int, Zone] = {}
        self.flags: dict[int, Item] = {}
        self.returns: dict[int, Timer] = {}  # of the flags that lie in the field
        for team, home in self.homes.items():
            self.bases[team] = game.add_zone(Zone.circle("base", *home, BASE_RADIUS, team))
            self.flags[team] = game.drop_item("flag", *home, team=team, barred_team=team)
        game.marked = [*self.flags.values()]
        game.every(1, self.direct_bots)

    def is_home(self, team: int) -> bool:
        return self.flags[team].is_on_ground and team not in self.returns

    def send_home(self, team: int) -> None:
        if timer := self.returns.pop(team, None):
            timer.cancel()
            self.game.announce(f"The {team_name(team).lower()} flag is back")
        self.flags[team].put_down(*self.homes[team], barred_team=team)
        self.check_base(team)

    def check_base(self, team: int) -> None:
        for player in self.game.players_in(self.bases[team]):
            self.on_enter(player, self.bases[team])

    def on_pickup(self, player: Player, item: Item) -> None:
        if item.team == player.team:
            self.send_home(item.team)
            return
        if timer := self.returns.pop(item.team, None):
            timer.cancel()
        player.carry(item)
        self.game.announce(f"{player.name} has the {team_name(item.team).lower()} flag")
        self.game.after(0, self.check_base, player.team)  # it may have lain inside that base

    def on_drop(self, player: Player, item: Item) -> None:
        self.returns[item.team] = self.game.after(RETURN_SECONDS, self.send_home, item.team)

    def on_enter(self, player: Player, zone: Zone) -> None:
        if player.item and zone.team == player.team and self.is_home(player.team):
            if self.game.world.is_clear(*player.item.place, *self.homes[player.team]):
                self.capture(player, player.item)
            else:  # a base's circle may reach through a wall
                self.game.after(LOOK_AGAIN_SECONDS, self.check_base, player.team)

    def capture(self, player: Player, flag: Item) -> None:
        player.score += CAPTURE_SCORE
        self.game.team_scores[player.team] += 1
        self.game.announce(f"{player.name} scores for {team_name(player.team).lower()}")
        self.send_home(flag.team)
        if self.game.team_scores[player.team] == CAPTURES_TO_WIN:
            self.game.end_round(player.team, f"{CAPTURES_TO_WIN} captures")

    def on_kill(self, player: Player, by: Player | None) -> None:
        if by:
            by.score += 1

    def direct_bots(self) -> None:
        """One bot in three stays with its own flag, and all go after it when it is stolen."""
        for team, flag in self.flags.items():
            prize = self.flags[3 - team]
            bots = [player for player in self.game.players if player.is_bot and player.team == team]
            for number, bot in enumerate(bots):
                defends = number % 3 == 2 or (prize.carrier and not self.is_home(team))
                goal = flag.place if defends else prize.place
                bot.tank.goal = self.homes[team] if bot.item else goal
