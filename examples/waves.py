"""tanksim serve --mode examples/waves.py"""

from tanksim import Body, Kit, Look, Mode, Player, Rules, Weapon

DEFENDERS, RAIDERS = 1, 2
LAST_WAVE = 5
MINES_A_WAVE = 3
RAIDER = Kit(hit_points=2, speed=160, weapon=Weapon(reload_seconds=1.4, speed=550, range=700))
RUNNER = Kit(hit_points=1, speed=320, size=0.7, weapon=Weapon(reload_seconds=1, range=300))
CANNON = Weapon(damage=2, reload_seconds=1.6, speed=450, blast_radius=130)
BOSS = Kit(hit_points=60, size=2.2, speed=110, turn_rate=1.4, colour="#802020", weapon=CANNON)


class Waves(Mode):
    """Hold out together against five waves and their boss. Lay mines, and shoot the barrels."""

    map = "pitch"
    looks = {"mine": Look("mine.svg")}
    rules = Rules(hit_points=10, reload_seconds=0.3, respawn=False)
    min_players, max_players, bots = 1, 4, None
    score_name = "Kills"

    def on_start(self) -> None:
        self.wave, self.is_fighting = 0, False
        self.game.after(0, self.rest)

    def on_join(self, player: Player) -> None:
        if not player.is_bot:
            player.team = DEFENDERS
            self.give_mines(player, 0 if player.has_rejoined else MINES_A_WAVE)

    def give_mines(self, player: Player, mines: int) -> None:
        player.data["mines"] = mines
        player.choices = [f"Lay a mine ({mines})"] if mines else []

    def on_choice(self, player: Player, choice: str) -> None:
        if player.tank.alive:
            place = player.tank.x, player.tank.y
            self.game.add_body("mine", *place, radius=18, fixed=True, solid=False).owner = player
            self.give_mines(player, player.data["mines"] - 1)

    def on_touch(self, player: Player, body: Body) -> None:
        if body.look == "mine" and player.team == RAIDERS:
            body.remove()
            self.game.explode(body.x, body.y, radius=130, damage=5, by=body.owner)

    def on_destroy(self, body: Body, by: Player | None) -> None:
        self.game.explode(body.x, body.y, radius=190, damage=3, by=by)

    def rest(self) -> None:
        game, self.is_fighting = self.game, False
        for person in game.people:
            self.give_mines(person, MINES_A_WAVE)
            person.tank.heal() if person.tank.alive else person.tank.respawn()
        for _ in range(8 - sum(body.look == "barrel" for body in game.bodies)):
            game.add_body("barrel", radius=24, fixed=True, hit_points=1)
        game.status = f"Wave {self.wave + 1} is coming"
        game.after(4, self.attack)

    def attack(self) -> None:
        game, self.wave, self.is_fighting = self.game, self.wave + 1, True
        kits = [RAIDER] * (self.wave + len(game.people)) + [RUNNER] * (self.wave - 1)
        for kit in kits[: 12 if self.wave < LAST_WAVE else 3]:
            game.add_bot(1, "Runner" if kit is RUNNER else "Raider", team=RAIDERS, kit=kit)
        if self.wave == LAST_WAVE:
            game.add_bot(2, "The boss", team=RAIDERS, kit=BOSS)
            game.announce("The boss is here")
        game.status = f"Wave {self.wave} of {LAST_WAVE}"

    def on_tick(self) -> None:
        game = self.game
        living = [person for person in game.people if person.tank.alive]
        raiders = [player for player in game.players if player.is_bot]
        if not living:
            game.end_round(RAIDERS, f"you fell in wave {self.wave}")
        elif raiders and game.world.tick % 60 == 0:
            for raider in raiders:
                raider.tank.goal = living[0].tank.x, living[0].tank.y
        elif self.is_fighting and not raiders:
            game.end_round(DEFENDERS, "the boss is dead") if self.wave == LAST_WAVE else self.rest()

    def on_kill(self, player: Player, by: Player | None) -> None:
        if not player.is_bot:
            player.watch(next((person for person in self.game.people if person.tank.alive), None))
            return
        self.game.remove_bot(player)
        if by and not by.is_bot:
            by.score += 1
