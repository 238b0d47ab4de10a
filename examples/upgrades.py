"""tanksim serve --mode examples/upgrades.py"""

from tanksim import Item, Kit, Look, Mode, Player, Rules, Weapon

UPGRADES = "Armour", "Engine", "Reload", "Pellets"
TOP_LEVEL = 4


def price(level: int) -> int:
    return 2 + 2 * level


def kit_for(levels: dict[str, int]) -> Kit:
    armour, engine, reload, pellets = (levels.get(name, 0) for name in UPGRADES)
    gun = Weapon(reload_seconds=0.7 - 0.1 * reload, pellets=1 + pellets, spread=0.1 * pellets)
    return Kit(hit_points=3 + armour, size=1 + 0.1 * armour, speed=200 + 30 * engine, weapon=gun)


class Upgrades(Mode):
    """The fallen drop coins. Spend them on a tank that is still yours tomorrow."""

    maps = ["pit", "forts"]
    looks = {"coin": Look("coin.svg")}
    rules = Rules(respawn_seconds=2, spawn_shield_seconds=1, max_items=100)
    bots = 5
    max_players = 8
    round_seconds = 120
    score_name = "Coins"

    def on_join(self, player: Player) -> None:
        if player.is_bot:  # bots keep up with the best tank here, a level behind
            people = self.game.people
            best = {n: max((p.saved.get(n, 0) for p in people), default=0) for n in UPGRADES}
            player.tank.kit = kit_for({name: max(level - 1, 0) for name, level in best.items()})
        else:
            self.on_restore(player)

    def on_restore(self, player: Player) -> None:
        """Give the tank what `player.saved` says, and offer what its coins can buy."""
        saved, coins = player.saved, player.saved.get("coins", 0)
        player.tank.kit = kit_for(saved)
        for_sale = [name for name in UPGRADES if saved.get(name, 0) < TOP_LEVEL]
        prices = {name: price(saved.get(name, 0)) for name in for_sale}
        player.choices = [f"{name} for {cost}" for name, cost in prices.items() if cost <= coins]
        player.status = f"Coins: {coins}"
        if prices and not player.choices:
            player.status += f". The next upgrade costs {min(prices.values())}"

    def on_choice(self, player: Player, choice: str) -> None:
        name = choice.split()[0]
        level, coins = player.saved.get(name, 0), player.saved.get("coins", 0)
        if level < TOP_LEVEL and price(level) <= coins:  # another tab may have spent them
            player.saved.update({name: level + 1, "coins": coins - price(level)})
        self.on_restore(player)

    def on_kill(self, player: Player, by: Player | None) -> None:
        for offset in (-20, 20) if by else ():
            self.game.drop_item("coin", player.tank.x + offset, player.tank.y, seconds=20)

    def on_pickup(self, player: Player, item: Item) -> None:
        player.score += 1
        if not player.is_bot:
            player.saved["coins"] = player.saved.get("coins", 0) + 1
            self.on_restore(player)
