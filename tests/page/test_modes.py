from itertools import combinations
from pathlib import Path

import pytest
import shapely

from support import running
from support.page import join, python_player, screenshot, stats_where, wait_for, wait_for_database

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def server():
    with running("serve", "--port", 0) as server:
        wait_for_database(server)
        yield server


def test_the_start_screen_offers_six_games_and_stars_is_the_default(server, open_page):
    page = open_page(server.url, width=960, height=540)
    titles = wait_for(page.locator("#modes b").all_inner_texts)
    assert titles == [
        "Stars",
        "Deathmatch",
        "Duel",
        "Capture the flag",
        "Battle royale",
        "Football",
    ]
    assert join(page)["shieldSeconds"] > 0
    stats_where(page, lambda now: now["propCount"] > 3 and now["tanks"])
    wait_for(lambda: page.text_content("#score-name") == "Stars")
    screenshot(page, "stars")


def test_a_deathmatch_shows_its_clock_and_scoreboard(server, open_page):
    page = open_page(server.url, width=960, height=540)
    page.click("text=Deathmatch")
    join(page)
    wait_for(lambda: page.inner_text("#tally").startswith("4:5"))
    assert page.locator("#scores tr").count() >= 10
    screenshot(page, "deathmatch")


@pytest.mark.parametrize(("width", "height"), [(360, 740), (740, 360), (1280, 720)])
def test_play_needs_no_scrolling_and_no_panel_covers_another(server, open_page, width, height):
    def area(selector):
        x, y, across, down = page.locator(selector).bounding_box().values()
        return shapely.box(x, y, x + across, y + down)

    page = open_page(server.url + "?mode=ctf", width=width, height=height)
    wait_for(page.locator("#modes b").count)
    assert area("body").contains(area("#play"))
    join(page)
    wait_for(lambda: page.is_visible("#tally") and page.locator("#scores tr").count() > 4)
    for first, second in combinations(
        ["#tally", "#scoreboard", "#vitals", "#minimap", "#tools"], 2
    ):
        assert area(first).disjoint(area(second)), (first, second)


def test_a_duel_counts_down_and_shows_its_result_which_the_start_screen_repeats(server, open_page):
    page = open_page(server.url + "?mode=duel", width=960, height=540)
    join(page)
    wait_for(lambda: page.is_visible("text=Fight an easy bot"))
    with python_player(server.url, mode="duel"):
        wait_for(lambda: page.text_content("#announcement") in ("3", "2", "1", "Fight!"))
        assert page.locator("#choices button").count() == 0
    wait_for(lambda: page.text_content("#result-title") == "Victory")
    screenshot(page, "duel")
    page.click("#leave")
    assert page.inner_text("#last-result").startswith("Victory: bob left")


@pytest.mark.parametrize("arena", ["forts", EXAMPLES / "crossing.tmx"], ids=["forts", "tiled"])
@pytest.mark.usefixtures("no_database")
def test_capture_the_flag_shows_teams_and_tells_of_a_stolen_flag(open_page, tmp_path, arena):
    (tmp_path / "quick.toml").write_text("tank_speed = 500\nreload_seconds = 60\n")
    options = "--mode", "ctf", "--map", arena, "--rules", tmp_path / "quick.toml"
    with running("serve", "--port", 0, *options) as server:
        page = open_page(server.url, width=960, height=540)
        assert join(page)["team"] == 1
        wait_for(lambda: "flag" in page.text_content("#announcement"), 60)
        assert page.locator("#tally b").count() == 2
        screenshot(page, f"ctf-{Path(arena).stem}")


TALKATIVE = """from tanksim import Mode
class Talkative(Mode):
    bots = 0
    def on_start(self):
        self.game.announce("Welcome")
    def on_join(self, player):
        for number in range(5):
            self.game.announce(f"Rule {number}", to=player)
"""


@pytest.mark.usefixtures("no_database")
def test_each_of_a_modes_announcements_is_shown(open_page, tmp_path):
    (tmp_path / "talkative.py").write_text(TALKATIVE)
    with running("serve", "--port", 0, "--mode", tmp_path / "talkative.py") as server:
        page = open_page(server.url, width=960, height=540)
        page.evaluate(
            """window.shown = [];
            new MutationObserver((changes) => {
              for (const c of changes) c.addedNodes.forEach((line) => shown.push(line.innerText));
            }).observe(document.getElementById("announcement"), { childList: true })"""
        )
        join(page)
        screenshot(page, "announcements")
        wait_for(lambda: len(page.evaluate("shown")) >= 6)
        assert page.evaluate("shown") == ["Welcome", *(f"Rule {number}" for number in range(5))]


@pytest.mark.parametrize("has_mouse", [False, True])
@pytest.mark.usefixtures("no_database")
def test_a_page_that_nobody_touches_is_sent_away_though_its_tank_respawns(
    open_page, tmp_path, has_mouse
):
    source = "import tanksim\nclass Restless(tanksim.Mode):\n    def on_join(self, player):\n"
    (tmp_path / "m.py").write_text(source + "        self.game.every(2.5, player.tank.respawn)\n")
    options = "--mode", tmp_path / "m.py", "--idle-seconds", 6, "--bots", 0
    with running("serve", "--port", 0, *options) as server:
        page = open_page(server.url, width=480, height=360)
        join(page)
        if has_mouse:
            page.mouse.move(300, 200)
        wait_for(lambda: "no control was touched" in page.inner_text("body"))
        page.close()  # the start screen would go on asking a server that stops
