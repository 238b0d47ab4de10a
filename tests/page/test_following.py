import pytest

from support.page import join, says, screenshot, served_mode, stats_where

pytestmark = pytest.mark.usefixtures("no_database")

FOLLOW = """
class Follow(Mode):
    map, bots, rules = Map(20_000, 2000), None, Rules(respawn=False)

    def on_join(self, player):
        if not player.is_bot:
            player.tank.respawn(500, 1000, 0)
            self.bob = self.game.add_bot(1, "Bob")
            self.bob.tank.respawn(10_000, 1000, 0)
            self.bob.tank.goal = 19_000, 1000
            player.choices = ["Watch", "Live"]

    def on_choice(self, player, choice):
        if choice == "Watch":
            player.kill(by=self.bob)
            player.watch(self.bob)
        else:
            player.tank.respawn(500, 1000, 0)
"""

SPY_ON_CAMERA = """async () => {
  const { Renderer } = await import("./view/renderer.js"), { draw } = Renderer.prototype;
  Renderer.prototype.draw = function (...given) {
    draw.apply(this, given);
    window.camera = this.camera;
  };
}"""
OFF_CENTRE = (
    "(() => { const [bob] = tanksim.stats().tanks; return [camera.x - bob.x, camera.y - bob.y] })()"
)


def test_the_camera_follows_the_watched_tank_and_the_banner_leaves_it_in_sight(tmp_path, open_page):
    with served_mode(tmp_path, FOLLOW) as server:
        page = open_page(server.url, width=960, height=540)
        join(page)
        page.evaluate(SPY_ON_CAMERA)
        page.click("#choices :text('Watch')")
        says(page, "#death", "Watching Bob")
        first = stats_where(page, lambda now: now["followed"])
        now = stats_where(page, lambda now: now["tanks"][0]["x"] > first["tanks"][0]["x"] + 100)
        assert (now["x"], now["y"], now["hp"]) == (500, 1000, 0)
        assert page.evaluate(OFF_CENTRE) == [0, 0]
        screenshot(page, "watching-after-death")
        assert page.locator("#death").bounding_box()["y"] > 540 * 0.7
        assert (
            page.evaluate("getComputedStyle(document.getElementById('hud')).backgroundImage")
            == "none"
        )
        page.click("#choices :text('Live')")
        stats_where(page, lambda now: now["hp"] and not now["followed"])
        assert page.evaluate("camera.x") == 500
