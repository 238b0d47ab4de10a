"""What the page says when something happens to a player."""

import re

import pytest

from support import running
from support.page import (
    SPY,
    drop,
    join,
    python_player,
    says,
    served_mode,
    stats,
    stats_where,
    wait_for,
)
from tanksim.protocol import Close

pytestmark = pytest.mark.usefixtures("no_database")

STAGED = """
class Staged(Mode):
    map, bots, teams = Map(2400, 1400), 0, 2
    rules = Rules(respawn=False, hit_points=1)
    resume_seconds, pause_seconds, score_name = 1, 600, "Kills"

    def on_start(self):
        self.game.choices = ["End", "Shoot", "Remove", "Brief"]

    def on_choice(self, player, choice):
        game = self.game
        if choice == "End":
            for _ in range(12):
                game.add_bot().score = 5
            game.end_round(2, "staged")
        elif choice == "Brief":
            self.pause_seconds = 1
            game.end_round(1)
        elif choice == "Remove":
            game.leave(player)
        else:
            player.tank.respawn(1200, 700)
            game.add_bot(3).tank.respawn(1500, 700, 3.14)
"""


@pytest.fixture
def staged(tmp_path):
    with served_mode(tmp_path, STAGED) as server:
        yield server


def test_a_reconnection_that_finds_its_tank_gone_says_why(staged, new_player):
    proxying = "bench", "proxy", "--server-port", staged.port, "--rtt-ms", 0, "--port"
    page = new_player()
    with python_player(staged.url) as bob:
        with running(*proxying, 0) as proxy:
            page.goto(proxy.url)
            tank = join(page)["id"]
        says(page, "#status", "Reconnecting")
        assert page.is_visible("#leave")
        wait_for(lambda: len(bob.client.names) == 1)
        with running(*proxying, proxy.port):
            says(page, "#notice", "a tank waits for only 1. You have a new tank.")
            assert stats_where(page, lambda now: True)["id"] != tank


def test_a_result_has_ones_own_row_and_teams_and_greets_a_latecomer(staged, open_page):
    page = open_page(staged.url, SPY, 960, 700)
    join(page)
    page.click("#choices :text('End')")
    says(page, "#result-title", "Blue wins")
    assert page.locator("#result th").all_text_contents() == ["", "Player", "Kills", "Deaths"]
    assert page.locator("#standings .own td").all_inner_texts() == ["13", "ada", "0", "0"]
    assert page.locator("#standings .swatch").count() == 11
    late = open_page(staged.url)
    join(late, "late")
    says(late, "#result-title", "Blue wins")

    def countdown():
        return int(re.fullmatch(r"Next round in (\d+)", late.text_content("#result-next"))[1])

    first = countdown()
    wait_for(lambda: countdown() < first <= 600)
    drop(page)
    wait_for(lambda: page.evaluate("sockets.length == 2 && tanksim.stats().playing"))
    assert page.is_visible("#standings .own")


def test_a_result_goes_when_the_next_round_begins(staged, open_page):
    page = open_page(staged.url)
    join(page)
    page.click("#choices :text('Brief')")
    wait_for(lambda: page.text_content("#result-title") == "Victory")
    page.wait_for_selector("#result", state="hidden")


def test_one_who_will_not_respawn_is_told_so_and_can_still_press_the_buttons(staged, open_page):
    page = open_page(staged.url)
    join(page)
    page.click("#choices :text('Shoot')")
    says(page, "#death-wait", "You are out")
    page.click("#choices :text('Remove')")
    says(page, "#problem", "The game has removed you.")
    page.close()


def test_a_key_that_is_held_as_a_game_ends_types_nothing(staged, open_page):
    page = open_page(staged.url)
    join(page, "Kay")
    page.keyboard.down("w")
    page.keyboard.down("Space")
    page.click("#choices :text('Remove')")
    page.wait_for_selector("#start")
    page.keyboard.down("Space")
    page.keyboard.up("Space")
    page.focus("#name")
    for _ in range(3):
        page.keyboard.down("w")  # a second `down` is a repeat
    page.keyboard.up("w")
    assert (page.input_value("#name"), stats(page)["playing"]) == ("Kay", False)
    page.keyboard.press("End")
    page.keyboard.press("w")
    assert page.input_value("#name") == "Kayw"
    page.close()


@pytest.fixture(scope="module")
def server():
    with running("serve", "--port", 0, "--db", "none") as server:
        yield server


def test_a_link_names_its_game_in_any_case_and_a_bad_one_is_explained(server, open_page):
    page = open_page(server.url + "?mode=CTF")
    assert join(page)["team"] == 1
    page = open_page(server.url + "?mode=chess&spectate")
    says(page, "#problem", "no game called “chess”")
    page = open_page(server.url + "?arena=" + "x" * 22)
    page.click("#play")
    says(page, "#problem", "must be 1 to 20 visible characters")
    page.click("#drop-invitation")
    page.fill("#name", "\u200b")
    page.click("#play")
    says(page, "#problem", "That name cannot be used")


def test_no_close_code_shows_the_servers_own_words(server, open_page):
    lines = open_page(server.url).evaluate(
        """async (codes) => {
        const { explainEnd } = await import("./net/explanations.js");
        return codes.map((code) => explainEnd(code, "RAW"));
    }""",
        [*(int(code) for code in Close if code != Close.REMOVED), 1007, 4999],
    )
    assert all(re.fullmatch(r"[A-Z][a-z][^\d]+\.", line) and "RAW" not in line for line in lines)


def test_own_kills_stay_in_a_busy_feed_and_teams_have_their_own_colours(server, open_page):
    lines, colours = open_page(server.url).evaluate("""async () => {
        const { Feed } = await import("./hud/feed.js");
        const { css, teamColour } = await import("./view/palette.js");
        const feed = new Feed({ ownId: 1, nameOf: (id) => `p${id}` });
        feed.onMessage({ feed: [[1, 2], ...Array.from({ length: 15 }, (_, at) => [3, 10 + at])] });
        const lines = [...document.querySelectorAll("#feed li")].map((line) => line.textContent);
        return [lines, Array.from({ length: 64 }, (_, at) => css(teamColour(at + 1)))];
    }""")
    assert lines == ["p1▸p2", "p3▸p21", "p3▸p22", "p3▸p23", "p3▸p24"]
    assert len(set(colours)) == 64


def test_a_thin_wall_shows_on_the_minimap_of_a_large_map(server, open_page):
    opacity = open_page(server.url).evaluate("""async () => {
        const { Minimap } = await import("./hud/minimap.js");
        const points = [[5000, 0], [5002, 0], [5002, 9999], [5000, 9999]];
        const walls = [{ points, stopsBullets: true }];
        new Minimap().setMap({ left: 0, top: 0, right: 10000, bottom: 10000, walls });
        const pen = document.getElementById("minimap-walls").getContext("2d");
        return pen.getImageData(188, 188, 1, 1).data[3];
    }""")
    assert opacity > 200


STAR = """
class Star(Mode):
    map, bots = Map(2000, 1000), 0

    def on_join(self, player):
        player.tank.respawn(1000, 500, 0)
        self.game.drop_item("silver_star", 1250, 500)
        self.game.drop_item("silver_star", 700, 500)
        self.game.announce("Hello")

    def on_pickup(self, player, item):
        player.score += 1
"""


def test_only_the_first_star_is_pointed_out_and_no_old_announcement_returns(tmp_path, open_page):
    with served_mode(tmp_path, STAR) as server:
        page = open_page(server.url, width=960, height=540)
        join(page)
        page.wait_for_selector("#hint")
        box = page.locator("#hint").bounding_box()
        assert box["x"] + box["width"] / 2 == pytest.approx(480 + 250 * 0.55, abs=25)
        page.keyboard.down("w")
        stats_where(page, lambda now: now["score"])
        page.keyboard.up("w")
        page.wait_for_selector("#hint", state="hidden")
        wait_for(lambda: page.text_content("#announcement") == "")
