"""Playing and hosting in the engines that tests/page does not cover.

The suite is run file by file, so a second file would start each browser again.
"""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from selenium.webdriver import Keys

from support import running
from support.admin import KEY
from support.page import python_player, stats_where, wait_for, wait_for_database
from tanksim import Map

# Selenium's WebKitGTK driver calls Selenium in a way that Selenium has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr:DeprecationWarning")

FAULTY_PAGE = """<!doctype html>
<link rel="icon" href="data:,"><link rel="stylesheet" href="unstyled-at-load">
<script src="plant.js"></script><button>Again</button>"""
FAULTY_SCRIPT = """
function plant(when) {
  console.log("harmless");
  console.error(`logged-${when}`);
  Promise.reject(new Error(`rejected-${when}`));
  fetch(`missing-${when}`);
  fetch(`dropped-${when}`).catch(() => {});
  document.head.append(Object.assign(document.createElement("script"), {src: `unloaded-${when}`}));
  new WebSocket(`ws://${location.host}/refused-${when}`);
  new Image().src = `forbidden-${when}`;
  throw new Error(`thrown-${when}`);
}
addEventListener("click", () => plant("later"));
plant("at-load");
"""
POLICY = "default-src 'self'; img-src data:"
FILES = {
    "/": ("text/html", FAULTY_PAGE),
    "/plant.js": ("text/javascript", FAULTY_SCRIPT),
    "/healthz": ("text/plain", "ok"),
}
KINDS = "logged", "rejected", "missing", "dropped", "unloaded", "refused", "forbidden", "thrown"


class FaultyPage(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/dropped"):
            return
        kind, text = FILES.get(self.path, ("text/plain", ""))
        self.send_response(200 if text else 404)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Security-Policy", POLICY)
        self.end_headers()
        self.wfile.write(text.encode())


@pytest.fixture
def faulty_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), FaultyPage) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("maps") / "facing.json"
    Map(1400, 500, spawns=[(400, 250), (1000, 250)]).save(path)
    with running("serve", "--port", 0, "--bots", 0, "--map", path, "--admin-key", KEY) as server:
        wait_for_database(server)
        yield server


def test_a_player_joins_drives_and_shoots_with_no_error_in_the_console(server, browser):
    arena = browser.name
    browser.open(f"{server.url}?mode=deathmatch&arena={arena}")
    browser.says("#servers", " ms")
    browser.screenshot("start")
    browser.find("#name").send_keys("ada", Keys.ENTER)
    stats_where(browser, lambda now: True)
    with python_player(server.url, mode="deathmatch", arena=arena) as bob:
        start = wait_for(lambda: bob.view.tanks)[0]
        assert start.name == "ada"
        with browser.holding("w"):
            wait_for(lambda: abs(bob.view.tanks[0].x - start.x) > 20)
        stats_where(browser, lambda now: now["vx"] == 0 and abs(now["x"] - bob.view.tanks[0].x) < 1)

        with browser.holding(Keys.SPACE):
            wait_for(lambda: bob.view.me.hp < start.hp)
            browser.screenshot("play")
            wait_for(lambda: bob.view.deaths)
        browser.says("#feed", "bob")
        browser.screenshot("kill")

        browser.actions().move_to_element_with_offset(browser.find("#game"), 0, -120).perform()
        browser.actions().click_and_hold().perform()
        wait_for(lambda: any(-bullet.vy > 3 * abs(bullet.vx) for bullet in bob.view.bullets))
        browser.actions().release().perform()
    assert browser.take_errors() == []


def test_the_host_sees_a_player_in_the_admin_console(server, browser):
    with python_player(server.url, "eve"):
        browser.open(server.url + "admin")
        wait_for(browser.find("#key").is_displayed)
        browser.find("#key").send_keys(KEY, Keys.ENTER)
        browser.says("#players", "eve")
        browser.screenshot("console")
    assert browser.take_errors() == []


def test_every_kind_of_error_would_be_seen_at_load_and_later(faulty_url, browser):
    errors = []

    def has_every_kind(when):
        errors.extend(browser.take_errors())
        return all(f"{kind}-{when}" in str(errors) for kind in KINDS)

    browser.open(faulty_url)
    wait_for(lambda: has_every_kind("at-load"))
    browser.find("button").click()
    wait_for(lambda: has_every_kind("later"))
    assert "unstyled-at-load" in str(errors)
    assert "harmless" not in str(errors)
