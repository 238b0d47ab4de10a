"""The `stars` mode."""

import secrets
from contextlib import suppress

from tanksim import Item, Map, Mode, Player, Rules

TOP_LEVEL = 6
GOLD_FROM_LEVEL = 3
SILVER_A_LEVEL = 3
GOLD_SCORE = 3
ITEM_SECONDS = 30
PERK_SECONDS = {"shield": 6, "speed": 12, "rapid_fire": 10, "ricochet": 15, "missile": 10}
BOXES_AT_START = 0.4  # of their cap, so that the first player does not find a desert
FEW_PEOPLE = 10
THIS_RUN = secrets.token_hex(4)  # marks a saved level as in use, until a restart


class Stars(Mode):
    """Take the stars of the fallen, and grow."""

    map = Map(11_000, 11_000)
    rules = Rules(
        hit_points=3, spawn_shield_seconds=3, wall_density=10, crate_density=4, max_items=600
    )
    bots = 80
    score_name = "Stars"

    def on_start(self) -> None:
        world, rules = self.game.world, self.game.rules
        if self.game.round == 1:
            share = BOXES_AT_START * self.game.map.width * self.game.map.height / 1e6
            for _ in range(min(round(share * rules.wall_density), 2000)):
                world.add_box("wall")
            for _ in range(min(round(share * rules.crate_density), 2000)):
                world.add_box("crate")

    def on_join(self, player: Player) -> None:
        player.data["silver"] = 0
        if not player.has_rejoined:
            self.on_spawn(player)

    def on_leave(self, player: Player) -> None:
        tank = player.tank
        kept = {"level": tank.level, "hp": tank.hp, "place": [tank.x, tank.y]}
        self.save(player, kept if tank.alive else {})

    def save(self, player: Player, saved: dict[str, object]) -> None:
        if not (player.is_bot or "is_second_tab" in player.data):
            player.saved = saved

    def save_level(self, player: Player) -> None:
        """So that it outlasts a crash of the server."""
        level = player.tank.level
        self.save(player, {"level": level, "in_use": THIS_RUN} if level > 1 else {})

    def on_restore(self, player: Player) -> None:
        """Someone who left alive goes on where they were, unless a wall stands there now."""
        tank, saved = player.tank, player.saved
        if saved.get("in_use") == THIS_RUN:
            player.data["is_second_tab"] = True  # one level must not be in two tanks
            return
        if tank.alive and not tank.deaths:
            hp_if_hurt = tank.hp if tank.hp < tank.max_hp else None
            tank.level = max(tank.level, saved.get("level", 1))
            if "place" in saved:
                with suppress(ValueError):
                    tank.respawn(*saved["place"])
                tank.grant("shield", 0)
            tank.hp = min(saved.get("hp", tank.max_hp), hp_if_hurt or tank.max_hp)
        self.save_level(player)

    def on_spawn(self, player: Player) -> None:
        """In a thinly peopled arena, a person starts within sight of a small bot."""
        if not player.is_bot and len(self.game.people) <= FEW_PEOPLE:
            bots = [bot.tank for bot in self.game.players if bot.is_bot and bot.tank.alive]
            if bots:
                smallest = min(tank.level for tank in bots)
                bot = self.game.random.choice([tank for tank in bots if tank.level == smallest])
                player.tank.respawn(near=(bot.x, bot.y))

    def on_kill(self, player: Player, by: Player | None) -> None:
        tank = player.tank
        is_gold = not player.is_bot and tank.level >= GOLD_FROM_LEVEL
        look = "gold_star" if is_gold else "silver_star"
        if by:
            self.game.drop_item(look, tank.x, tank.y, seconds=ITEM_SECONDS)
        tank.level, player.score, player.data["silver"] = 1, 0, 0
        self.save_level(player)

    def on_break(self, player: Player | None, x: float, y: float) -> None:
        self.game.drop_item(self.game.random.choice([*PERK_SECONDS]), x, y, seconds=ITEM_SECONDS)

    def on_pickup(self, player: Player, item: Item) -> None:
        if item.look in PERK_SECONDS:
            player.tank.grant(item.look, PERK_SECONDS[item.look])
            return
        is_gold = item.look == "gold_star"
        player.score += GOLD_SCORE if is_gold else 1
        player.data["silver"] += SILVER_A_LEVEL if is_gold else 1
        player.tank.heal()
        if player.data["silver"] >= SILVER_A_LEVEL and player.tank.level < TOP_LEVEL:
            player.data["silver"] -= SILVER_A_LEVEL
            player.tank.level += 1
            self.save_level(player)
            self.game.announce(f"Level {player.tank.level}", to=player)
