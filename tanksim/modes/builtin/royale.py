"""The `royale` mode."""

from math import hypot

from tanksim import Item, Kit, Mode, Player, Rules, Weapon, Zone

CHOOSING_SECONDS, SHRINKING_SECONDS, HURRIED_SECONDS = 6, 80, 10
RIFLE = Weapon(damage=4, reload_seconds=1.5, speed=2000, range=2600)
SHOTGUN = Weapon(pellets=5, spread=0.4, range=500, reload_seconds=0.9)
MORTAR = Weapon(damage=2, reload_seconds=1.2, speed=650, range=900, blast_radius=120)
CLASSES = {
    "Soldier": Kit(hit_points=13, weapon=Weapon(reload_seconds=0.35)),
    "Sniper": Kit(hit_points=8, weapon=RIFLE),
    "Shotgun": Kit(hit_points=9, speed=290, size=0.9, weapon=SHOTGUN),
    "Mortar": Kit(hit_points=17, speed=170, size=1.3, weapon=MORTAR),
}


class Royale(Mode):
    """Choose a class, stay in the shrinking circle, and be the last one alive."""

    title = "Battle royale"
    rules = Rules(respawn=False)
    min_players, max_players, bots = 2, 32, 16
    pause_seconds = 5
    score_name = "Kills"

    def on_start(self) -> None:
        game = self.game
        (x, y), width, height = game.map.origin, game.map.width, game.map.height
        whole = Zone.circle("safe", x + width / 2, y + height / 2, hypot(width, height) / 2)
        self.safe, self.closes_at = game.add_zone(whole), 0.0
        game.status, game.choices = "Choose your class", [*CLASSES]
        game.after(CHOOSING_SECONDS, self.begin)

    def on_join(self, player: Player) -> None:
        self.on_restore(player)
        if self.closes_at:
            player.kill()
            player.tank.clear_counts()  # coming late is no death
            self.game.announce("You will be in the next round", to=player)
        else:
            player.tank.grant("frozen", CHOOSING_SECONDS - self.game.seconds)

    def on_restore(self, player: Player) -> None:
        name = self.game.random.choice([*CLASSES]) if player.is_bot else player.saved.get("class")
        player.tank.kit = CLASSES.get(str(name), CLASSES["Soldier"])

    def on_choice(self, player: Player, choice: str) -> None:
        player.saved["class"], player.tank.kit, player.status = choice, CLASSES[choice], choice

    def begin(self) -> None:
        game = self.game
        places = [(p.tank.x, p.tank.y) for p in game.players] or [self.safe.centre]  # free ground
        game.choices, self.middle = [], game.random.choice(places)
        game.announce("Stay inside the circle")
        self.close_in(SHRINKING_SECONDS)
        game.every(1, self.hurt_those_outside)
        self.take_stock()

    def close_in(self, seconds: float) -> None:
        self.closes_at = self.game.seconds + seconds
        self.game.move_zone(self.safe, Zone.circle("safe", *self.middle, 5), seconds)

    def hurt_those_outside(self) -> None:
        for player in self.game.players:
            is_outside = self.safe not in player.zones or self.game.seconds > self.closes_at
            if is_outside:
                player.damage(1)
                player.tank.goal = self.middle
            player.status = "Get inside the circle!" if is_outside and player.tank.alive else ""
        self.take_stock()

    def on_kill(self, player: Player, by: Player | None) -> None:
        if by:
            by.score += 1
            self.game.drop_item("health", player.tank.x, player.tank.y, seconds=30)
        self.take_stock()

    def on_pickup(self, player: Player, item: Item) -> None:
        player.tank.heal()

    def take_stock(self) -> None:
        game = self.game
        living = sorted((p for p in game.players if p.tank.alive), key=lambda p: p.is_bot)
        game.status = f"{len(living)} left"
        if len(living) < 2:
            game.end_round(living[0] if living else None, "no other tank is left")
            return
        if game.people and living[0].is_bot and self.closes_at - game.seconds > HURRIED_SECONDS:
            self.close_in(HURRIED_SECONDS)  # nobody should have to watch bots for long
        for person in game.people:
            person.watch(None if person.tank.alive else living[0])
