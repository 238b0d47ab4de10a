"""A mode's own pictures in Chromium. Each has a colour that nothing else in the scene has."""

import base64
import shutil

import pytest

from support import running
from support.page import join, picture_of, python_player, served_fleet, stats_where, wait_for
from support.pictures import mode_with, png, svg
from tanksim import Game
from tanksim.replays import recording

INKSCAPE = b"""\xef\xbb\xbf<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<!-- Created with Inkscape -->
<svg width="210mm" height="105mm" viewBox="0 0 210 105" xmlns="http://www.w3.org/2000/svg"
  xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"><g inkscape:label="Layer 1">
  <ellipse style="fill:#0000ff" cx="105" cy="52.5" rx="105" ry="52.5"/></g></svg>"""
FILES = {
    "mine.svg": svg(),
    "wide.svg": INKSCAPE,
    "tall.svg": svg('viewBox="0 0 5 10"', '<style>*{fill:cyan}</style><path d="M0 10H5L2.5 0z"/>'),
    "sized.svg": svg('width="16" height="16"', '<circle cx="8" cy="8" r="8" fill="red"/>'),
    "tile.png": png(16, 8),
    "coin.svg": svg(shapes='<circle cx="5" cy="5" r="5" fill="#ff0"/><path d="M3 7H7L5 2z"/>'),
}
COLOURS = ["#ff00ff", "#0000ff", "#00ffff", "#ff0000", "#00ff00", "#ffff00"]
SHOW = """
def on_join(self, player):
    game = self.game
    player.tank.respawn(1500, 1000, 0)
    for number, look in enumerate(["wide", "tall", "sized", "tile"]):
        game.add_body(look, 1100 + 260 * number, 780, radius=70, team=2 * (look == "tall"))
    game.add_body("mine", 1530, 1060, radius=70, fixed=True, solid=False)
    game.add_body("ball", 1900, 1000, radius=70)
    player.carry(game.drop_item("coin", 0, 0))
    game.drop_item("coin", 1200, 1100)
    game.drop_item("gem", 1100, 1100)
"""

# The width and height of the box around each colour's pixels.
EXTENTS = """async ([png, colours]) => {
  const bytes = Uint8Array.from(atob(png), (c) => c.charCodeAt());
  const image = await createImageBitmap(new Blob([bytes]));
  const { width, height } = image, pen = new OffscreenCanvas(width, height).getContext("2d");
  pen.drawImage(image, 0, 0);
  const pixels = new DataView(pen.getImageData(0, 0, width, height).data.buffer);
  return colours.map((colour) => {
    const xs = [], ys = [], wanted = parseInt(colour.slice(1), 16);
    for (let i = 0; i < width * height; i++) {
      if (pixels.getUint32(4 * i) >>> 8 !== wanted) continue;
      xs.push(i % width);
      ys.push(Math.floor(i / width));
    }
    return xs.length ? [xs, ys].map((all) => Math.max(...all) - Math.min(...all) + 1) : null;
  });
}"""


def extents(page, name):
    return page.evaluate(EXTENTS, [base64.b64encode(picture_of(page, name)).decode(), COLOURS])


def all_shown(page, name):
    return wait_for(lambda: all(found := extents(page, name)) and found)


def test_pictures_come_from_the_games_node_which_is_not_the_pages(tmp_path, new_player):
    mode = mode_with(tmp_path, FILES, SHOW)
    with served_fleet("--mode", mode) as fleet:
        page, asked = new_player(width=960, height=540), []
        page.on("request", lambda request: "/looks/" in request.url and asked.append(request.url))
        with python_player(fleet.url):  # so that the page is sent to this node
            page.goto(f"http://localhost:{fleet.port + 1}/")
            wait_for(lambda: page.inner_text("#servers").count(" ms") == 2)
            join(page)
            all_shown(page, "pictures-fleet")
        assert all(f":{fleet.port}/" in url for url in asked)


@pytest.mark.draws_every_frame
@pytest.mark.usefixtures("no_database")
def test_pictures_fill_their_radius_and_outlast_a_lost_context(tmp_path, open_page):
    with running("serve", "--port", 0, "--mode", mode_with(tmp_path, FILES, SHOW)) as server:
        page = open_page(server.url, width=960, height=540)
        join(page)
        _, wide, tall, sized, tile, _ = all_shown(page, "pictures")
        across = sized[0]
        shapes = [across, across / 2, across / 2, across, across, across, across, across / 2]
        assert [*wide, *tall, *sized, *tile] == pytest.approx(shapes, abs=7)
        assert 55 < across < 85  # 140 units, at about half a pixel each
        page.evaluate("""() => {
          const canvas = document.getElementById("game");
          const lose = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
          const restore = () => lose.restoreContext();
          canvas.addEventListener("webglcontextlost", () => setTimeout(restore));
          lose.loseContext();
          return new Promise((done) => canvas.addEventListener("webglcontextrestored", done));
        }""")
        all_shown(page, "pictures-restored")


@pytest.mark.usefixtures("no_database")
def test_the_game_goes_on_without_pictures_that_fail_to_load(tmp_path, new_player):
    with running("serve", "--port", 0, "--mode", mode_with(tmp_path, FILES, SHOW)) as server:
        page = new_player(width=960, height=540)
        page.route("**/looks/*.svg", lambda route: route.abort())
        page.goto(server.url)
        start = join(page)
        wait_for(lambda: extents(page, "pictures-failed")[COLOURS.index("#00ff00")])
        page.keyboard.down("w")
        stats_where(page, lambda now: now["x"] > start["x"] + 20)


def test_a_replay_shows_them_without_the_modes_files(tmp_path, open_page):
    game = Game(mode_with(tmp_path / "game", FILES, SHOW))
    game.join("ada")
    with recording(game, path := tmp_path / "game.replay"):
        game.step(600)
    shutil.rmtree(tmp_path / "game")
    with running("replay", "watch", path) as server:
        all_shown(open_page(server.url, width=960, height=540), "pictures-replay")


@pytest.mark.usefixtures("no_database")
def test_an_svg_that_is_opened_by_its_url_runs_no_script(tmp_path, browser):
    mark = "document.documentElement.setAttribute('ran', 'yes')"
    scripts = f'<script>{mark}</script><script href="/constants.js"/>'
    mode = mode_with(tmp_path, {"a.svg": svg(f'viewBox="0 0 1 1" onload="{mark}"', scripts)})
    with running("serve", "--port", 0, "--mode", mode) as server, python_player(server.url) as bob:
        page, answered = browser.new_page(), []
        page.on("response", lambda response: answered.append(response.url))
        page.goto(server.url + bob.client.welcome["looks"][0][1])
        assert page.evaluate("document.documentElement.getAttribute('ran')") is None
        assert page.evaluate("origin") == "null"
        assert not any(url.endswith(".js") for url in answered)
        page.close()
