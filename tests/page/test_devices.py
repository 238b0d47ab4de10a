"""Phones, gamepads and the keyboard alone."""

import math

import pytest

from support.page import join, says, served_mode, stats, stats_where, wait_for

pytestmark = pytest.mark.usefixtures("no_database")

PHONE = {"has_touch": True, "is_mobile": True}
STAGED = """
class Staged(Mode):
    map, bots = Map(3000, 2000), 0

    def on_start(self):
        self.game.choices = ["Ambush"]

    def on_join(self, player):
        player.tank.respawn(1500, 1000, 0)

    def on_choice(self, player, choice):
        enemy = self.game.add_bot().tank
        enemy.respawn(700, 1000)
        enemy.grant("frozen", 100)
"""
GAMEPAD = """
const buttons = Array.from({ length: 17 }, () => ({ pressed: false }));
window.pad = { connected: true, axes: [0.05, -0.05, 0, 0], buttons };
window.polls = 0;
navigator.getGamepads = () => (polls++, [null, pad]);
"""
# As on a phone, where a context starts only in the end of a touch.
STRICT_AUDIO = """
window.wokenBy = [];
window.AudioContext = class extends AudioContext {
  constructor() { super(); wokenBy.push(window.event?.type); }
};
"""


@pytest.fixture
def server(tmp_path):
    with served_mode(tmp_path, STAGED) as server:
        yield server


def test_safe_area_insets_keep_every_panel_clear_and_touch_still_drives(server, open_page):
    page = open_page(server.url, width=844, height=390, **PHONE)
    device = page.context.new_cdp_session(page)
    insets = {"left": 59, "right": 59, "bottom": 21, "top": 0}
    device.send("Emulation.setSafeAreaInsetsOverride", {"insets": insets})
    assert page.locator("#join").bounding_box()["x"] >= 59
    join(page)
    for panel in "#tools", "#scoreboard", "#minimap", "#vitals":
        page.wait_for_selector(panel)
        x, y, width, height = page.locator(panel).bounding_box().values()
        assert (x >= 59, x + width <= 844 - 59, y + height <= 390 - 21) == (True,) * 3, panel
    for kind, x in ("touchStart", 100), ("touchMove", 160):  # where Leave is with a mouse
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": 350}]})
    stats_where(page, lambda now: now["x"] > 1520)


def test_leave_asks_first_on_a_touch_screen(server, open_page):
    page = open_page(server.url, width=320, height=640, **PHONE)
    join(page)
    page.wait_for_selector("#vitals")
    page.tap("#leave")
    page.tap("#stay")
    assert stats(page)["playing"]
    page.tap("#leave")
    page.tap("#really-leave")
    page.wait_for_selector("#start")
    assert page.is_hidden("#leaving")
    page.close()


@pytest.mark.parametrize(("width", "height", "left"), [(320, 640, 300), (844, 340, 130)])
def test_the_name_and_play_stay_in_sight_over_a_soft_keyboard(
    server, open_page, width, height, left
):
    page = open_page(server.url + "?arena=den", width=width, height=height, **PHONE)
    page.wait_for_selector("#invitation")
    page.tap("#name")
    page.set_viewport_size({"width": width, "height": left})
    is_on_top = """(id) => {
        const { x, y, width, height } = document.getElementById(id).getBoundingClientRect();
        const at = (down) => document.elementFromPoint(x + width / 2, down)?.id;
        return at(y + 2) === id && at(y + height - 2) === id;
    }"""
    wait_for(lambda: page.evaluate(is_on_top, "name") and page.evaluate(is_on_top, "play"), 5)
    join(page)
    page.set_viewport_size({"width": width, "height": height})
    wait_for(lambda: page.locator("#game").bounding_box()["height"] == height)


def test_a_spectators_tap_starts_sound_and_shows_no_stick(server, open_page):
    page = open_page(server.url + "?spectate", STRICT_AUDIO, 640, 360, **PHONE)
    says(page, "#status", "nobody to watch")
    touch = page.context.new_cdp_session(page)
    points = [{"x": 100, "y": 250}]
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": points})
    assert page.is_hidden("#drive-stick")
    assert page.evaluate("wokenBy") == []
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    wait_for(lambda: stats(page)["hasSound"])
    assert page.evaluate("wokenBy") == ["pointerup"]


def test_an_upright_phone_points_at_an_enemy_whom_a_wide_window_shows(server, open_page):
    page = open_page(server.url, width=320, height=640, **PHONE)
    join(page)
    page.tap("#choices button")
    arrow = page.wait_for_selector("#arrows i:not([hidden])").bounding_box()
    assert arrow["x"] < 10
    assert arrow["y"] == pytest.approx(320, abs=60)
    page.set_viewport_size({"width": 960, "height": 540})
    wait_for(lambda: page.locator("#arrows i:not([hidden])").count() == 0)


def test_a_gamepad_joins_drives_aims_fires_and_presses_a_modes_button(server, open_page):
    def press(button):
        for is_pressed in "true", "false":
            polls = page.evaluate(f"pad.buttons[{button}].pressed = {is_pressed}, polls")
            wait_for(lambda polls=polls: page.evaluate("polls") > polls + 12)

    page = open_page(server.url, GAMEPAD)
    page.wait_for_selector("#pad")
    press(9)
    at_rest = stats_where(page, lambda now: now["snapshots"] > 15)
    assert (at_rest["x"], at_rest["heading"]) == (1500, 0)
    page.evaluate("pad.axes = [0, 1, 0, -1]; pad.buttons[7].pressed = true")
    stats_where(page, lambda now: now["y"] > 1050 and now["reloaded"] < 1)
    stats_where(page, lambda now: abs(math.remainder(now["turret"] + math.pi / 2, math.tau)) < 0.1)
    page.evaluate("pad.axes = [0, 0, 0, 0]; pad.buttons[7].pressed = false")
    for button in 12, 0:
        press(button)
    says(page, "#scores", "Bot")


def test_space_presses_a_button_that_tab_reached_but_fires_after_a_click(server, open_page):
    page = open_page(server.url)
    join(page)
    page.focus("#mute")
    page.keyboard.press("Space")
    assert (page.text_content("#mute"), stats(page)["reloaded"]) == ("Sound off", 1)
    page.click("#mute")
    page.keyboard.down("Space")
    stats_where(page, lambda now: now["reloaded"] < 1)
    page.keyboard.up("Space")
    assert page.text_content("#mute") == "Sound on"
