import pytest

from support import running
from support.page import join, screenshot, stats_where

pytestmark = pytest.mark.usefixtures("no_database")

PARADE = """
from tanksim import Kit, Map, Mode, Weapon, Zone

SHELL = Weapon(blast_radius=150, speed=100, reload_seconds=2)
KITS = {
    "Sniper": Kit(hit_points=2, weapon=Weapon(damage=3, speed=2000, range=2600)),
    "Shotgun": Kit(weapon=Weapon(pellets=6, spread=0.4, range=500, speed=100, reload_seconds=2)),
    "Boss": Kit(hit_points=500, size=2.5, colour="#802020", weapon=SHELL),
    "Scout": Kit(size=0.5, colour="#ffe040", weapon=Weapon(barrels=2)),
}

class Parade(Mode):
    map = Map(3000, 2000)
    bots = None

    def on_join(self, player):
        if player.is_bot:
            return
        game = self.game
        player.tank.respawn(1500, 1000, 0)
        player.tank.kit, player.tank.team = KITS["Shotgun"], 0
        for number, (name, kit) in enumerate(KITS.items()):
            tank = game.world.add_tank(1050 + 280 * number, 720, 0)
            tank.kit = kit
            tank.drive(aim=-0.5, fire=True)
        game.add_body("ball", 1250, 1150, radius=36)
        game.add_body("barrel", 1400, 1200, radius=25, fixed=True, hit_points=2)
        game.add_body("mine", 1550, 1200, radius=18, fixed=True, solid=False)
        zone = game.add_zone(Zone.circle("safe", 1500, 1000, 500))
        game.move_zone(zone, Zone("safe", [(900, 900), (1200, 900), (1200, 1200), (900, 1200)]), 20)
        game.every(0.5, game.explode, 2050, 1200, 160)
"""

ZONES_AT = """async ([zones, tick]) => (await import("./view/zones.js")).zonesAt(zones, tick)"""


@pytest.mark.draws_every_frame
def test_kits_bodies_and_a_moving_zone_are_drawn(tmp_path, open_page):
    (mode := tmp_path / "parade.py").write_text(PARADE)
    with running("serve", "--port", 0, "--mode", mode) as server:
        page = open_page(server.url, width=960, height=540)
        join(page)
        now = stats_where(page, lambda now: now["bodyCount"] == 3 and len(now["tanks"]) == 4)
        stats_where(page, lambda now: now["bulletCount"] > 6)
        screenshot(page, "kits")
        looks = {(t["scale"], t["colour"], t["pellets"], t["bulletRange"]) for t in now["tanks"]}
        assert looks == {
            (1, -1, 1, 2600),
            (1, -1, 6, 500),
            (2.5, 0x802020, 1, 1400),
            (0.5, 0xFFE040, 1, 1400),
        }
        stats_where(page, lambda later: later["tick"] > now["tick"] + 400)
        screenshot(page, "kits-later")
        move = {"to": [[100, 0], [200, 0], [100, 300]], "tick": 2**32 - 10, "ticks": 100}
        zone = {"name": "safe", "team": 0, "points": [[0, 0], [100, 0], [0, 100]], "move": move}
        assert page.evaluate(ZONES_AT, [[zone], 40])[0]["points"] == [[50, 0], [150, 0], [50, 200]]
