"""Each of the four games in the page, live and then from its replay."""

from pathlib import Path

import pytest

from support import running
from support.page import (
    SPY,
    join,
    says,
    screenshot,
    served_mode,
    stats_where,
    wait_for,
    wait_for_database,
)
from tanksim.replays import verify

EXAMPLES = Path(__file__).parents[2] / "examples"
ZONE_ON_MINIMAP = """() => {
    const canvas = document.getElementById("minimap-dots"), { width, height } = canvas;
    const pixels = canvas.getContext("2d").getImageData(0, 0, width, height).data;
    return pixels.filter((value, at) => at % 4 === 3 && value).length / (width * height);
}"""


def royale(page, is_live):
    if is_live:
        # A slow page may miss the first round's choosing.
        stats_where(page, lambda now: now["fullHp"] == 17 or page.keyboard.press("4"), 180)
        says(page, "#mode-status", " left")
    else:
        page.select_option("#speed", "4")
    wait_for(lambda: 0 < page.evaluate(ZONE_ON_MINIMAP) < 0.9, 60)


def football(page, is_live):
    stats_where(page, lambda now: now["bodyCount"] == 1)
    wait_for(lambda: page.locator("#tally b").count() == 2)


def waves(page, is_live):
    if is_live:
        says(page, "#choices", "Lay a mine (3)")
        page.keyboard.press("1")
        page.keyboard.down("w")
        says(page, "#choices", "Lay a mine (2)")
        says(page, "#mode-status", " of 5")
        page.keyboard.up("w")
    stats_where(page, lambda now: now["bodyCount"] > 1 and now["tanks"])
    wait_for(lambda: page.evaluate(HAS_FETCHED_A_PICTURE))


def upgrades(page, is_live):
    if is_live:
        says(page, "#own-status", "Coins: ")
    stats_where(page, lambda now: now["propCount"])
    wait_for(lambda: page.evaluate(HAS_FETCHED_A_PICTURE))


HAS_FETCHED_A_PICTURE = (
    "performance.getEntriesByType('resource').some(({ name }) => name.includes('/looks/'))"
)


@pytest.mark.parametrize("look_at", [royale, football, waves, upgrades])
def test_a_game_and_its_replay_show_what_it_is_made_of(look_at, open_page, tmp_path):
    name = look_at.__name__
    mode = name if look_at in (royale, football) else EXAMPLES / f"{name}.py"
    with running("serve", "--port", 0, "--mode", mode, "--record", tmp_path) as server:
        wait_for_database(server)
        page = open_page(server.url, width=800, height=450)
        join(page)
        look_at(page, True)
        screenshot(page, name)
        page.close()
    path = max(tmp_path.iterdir(), key=lambda path: verify(path).seconds)
    with running("replay", "watch", path) as server:
        page = open_page(server.url, width=800, height=450)
        stats_where(page, lambda now: True)
        look_at(page, False)
        screenshot(page, f"{name}-replay")
        page.close()


TOURING = """
class Touring(Mode):
    maps, bots, pause_seconds = [Map(900, 500), Map(5000, 500, spawns=[(4000, 250)])], 0, 1

    def on_join(self, player):
        player.choices = ["Next", "Cheat"]

    def on_choice(self, player, choice):
        self.game.end_round() if choice == "Next" else self.game.kick(player, "<b>no cheating")
"""


@pytest.mark.usefixtures("no_database")
def test_a_page_plays_on_through_a_change_of_map_and_shows_why_it_is_kicked(tmp_path, open_page):
    with served_mode(tmp_path, TOURING) as server:
        page = open_page(server.url, SPY)
        join(page)
        page.click("#choices :text('Next')")
        stats_where(page, lambda now: now["x"] == 4000)
        page.keyboard.down("w")
        moved = stats_where(page, lambda now: abs(now["x"] - 4000) > 100)
        assert (page.evaluate("sockets.length"), page.is_hidden("#result")) == (1, True)
        assert moved["corrections"] < moved["snapshots"] / 2
        page.click("#choices :text('Cheat')")
        says(page, "#problem", "The game has removed you: <b>no cheating")
        page.close()
