"""Every screen, at each size: no panel covers another, and nothing is cut off."""

from itertools import combinations

import pytest
import shapely

from support import run, running
from support.page import (
    join,
    python_player,
    says,
    screenshot,
    served_mode,
    stats_where,
    wait_for,
    wait_for_database,
)

SIZES = {True: [(320, 640), (844, 340), (568, 320)], False: [(960, 540), (1920, 1080)]}
BOXES = """() => [...document.querySelectorAll(`#tools > *, #feed li, #scoreboard, #messages > *,
    #vitals, #minimap, #watch-bar, #chat-lines:has(li), #chat-form > *`)]
  .filter((each) => each.checkVisibility({ visibilityProperty: true }))
  .map((each) => [each.id || each.textContent, each.getBoundingClientRect().toJSON()])"""
# A name may end in an ellipsis, and the standings may scroll.
CUT_OFF = """() => [...document.querySelectorAll(`dialog, th, button, h2, p, label, #result,
    #start, #net`)]
  .filter((each) => each.checkVisibility() && each.clientWidth)
  .filter((each) => each.scrollWidth > each.clientWidth + 1 ||
    (each.matches("#result, dialog") && each.scrollHeight > each.clientHeight + 1))
  .map((each) => each.id || each.textContent)"""
TWO_FRAMES = "new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))"
CROWDED = """
class Crowded(Mode):
    map, teams, bots, round_seconds, pause_seconds = "forts", 2, 14, 600, 100
    rules, score_name = Rules(hit_points=1, respawn_seconds=100), "Captures"

    def on_start(self):
        self.game.status = "Hold the hill until the time is up"
        self.game.choices = ["Sniper", "Die", "End"]

    def on_choice(self, player, choice):
        bots = [each for each in self.game.players if each.is_bot]
        if choice == "End":
            for bot in bots:
                bot.score = 3
            self.game.end_round(1, "time is up")
        else:
            self.game.every(1, self.ambush, player)
            self.game.every(2, self.game.announce, "Red has taken the flag")

    def ambush(self, player):
        for bot in self.game.players:
            if bot.team != player.team and player.tank.alive:
                bot.tank.respawn(near=(player.tank.x, player.tank.y))
                bot.tank.goal = player.tank.x, player.tank.y
"""


@pytest.fixture(params=[True, False], ids=["phone", "desktop"])
def show(request, open_page):
    """Opens a page, whose `check` looks at it in each size of its kind."""
    sizes = SIZES[request.param]

    def opener(url):
        page = open_page(url, "", *sizes[0], has_touch=request.param, is_mobile=request.param)

        def check(name):
            for width, height in *sizes[1:], sizes[0]:
                page.set_viewport_size({"width": width, "height": height})
                page.evaluate(TWO_FRAMES)  # in which the page fits itself to the new size
                screenshot(page, f"{name}-{width}x{height}")
                assert_tidy(page, shapely.box(0, 0, width, height), name)

        page.check_layout = check
        return page

    return opener


def assert_tidy(page, window, screen):
    assert page.evaluate(CUT_OFF) == [], (screen, window)
    if page.is_visible("#start"):
        x, y, width, height = page.locator("#play").bounding_box().values()
        assert window.contains(shapely.box(x, y, x + width, y + height)), (screen, window)
    boxes = [
        (name, shapely.box(box["left"], box["top"], box["right"], box["bottom"]))
        for name, box in page.evaluate(BOXES)
    ]
    for name, box in boxes:
        assert window.covers(box), (screen, name, window)
    for (first, one), (second, other) in combinations(boxes, 2):
        assert one.intersection(other).area == 0, (screen, first, second, window)


def test_the_start_screen_and_a_private_duel(show):
    with running("serve", "--port", 0) as server:
        wait_for_database(server)
        page = show(server.url + "?mode=duel")
        says(page, "#servers", " ms")
        page.check_layout("start")
        page.fill("#name", "Wolfgang Wimmelwurst")
        page.click("#private")
        page.wait_for_selector("#choices button")
        page.check_layout("private")
        arena = stats_where(page, lambda now: True)["arena"]
        with python_player(server.url, "Maximiliana Mumm", arena=arena):
            page.wait_for_selector("#choices button", state="detached")
        page.wait_for_selector("#rematch")
        page.check_layout("rematch")
        page.click("#leave")
        page.click("#modes label:has-text('Capture')")
        page.check_layout("invited")
        page.click("#play")
        stats_where(page, lambda now: True)
        page.wait_for_selector("#scoreboard")
        page.check_layout("ctf")
        for _ in range(4):
            page.click("#open-chat")
            page.keyboard.insert_text("Wimmelwurst " * 16)
            page.keyboard.press("Enter")
        page.click("#open-chat")
        says(page, "#chat", "Wimmelwurst")
        page.check_layout("chat")
        page.click("#close-chat")
        page.click("#change-game")
        page.check_layout("change-game")
        page.click("#keep-game")
        server.kill()
        says(page, "#status", "Reconnecting")
        page.check_layout("reconnecting")


@pytest.mark.usefixtures("no_database")
def test_a_crowded_game_a_death_and_a_result(show, tmp_path):
    with served_mode(tmp_path, CROWDED) as server:
        page = show(server.url)
        join(page, "Wolfgang Wimmelwurst")
        page.click("#choices :text('Die')")
        page.wait_for_selector("#death")
        page.check_layout("death")
        page.click("#choices :text('End')")
        page.wait_for_selector("#standings .own")
        page.check_layout("result")


def test_a_replay(show, tmp_path):
    path, hunters = tmp_path / "match.replay", ["builtin:hunter"] * 2
    run("match", *hunters, "--mode", "ctf", "--bots", 8, "--seconds", 60, "--record", path)
    with running("replay", "watch", path) as server:
        page = show(server.url)
        stats_where(page, lambda now: True)
        page.wait_for_selector("#scoreboard")
        page.check_layout("replay")
        assert page.locator("#seek").bounding_box()["width"] > 250
        page.evaluate("seek.value = seek.max; seek.dispatchEvent(new Event('input'))")
        wait_for(lambda: page.is_visible("#result"))
        page.check_layout("replay-result")
