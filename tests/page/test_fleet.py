from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import psutil
import pytest

from support import running
from support.fleet import get, worker_on
from support.page import SPY, join, python_player, screenshot, stats_where, wait_for
from tanksim import Map

NAME = "<img src=x><b>&amp;"


@pytest.fixture
def page(browser):
    """It may meet a dead node, but must break no policy and raise no error."""
    with browser.new_context(viewport={"width": 1000, "height": 700}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "olicy" in message.text and faults.append(message.text))
        page.add_init_script(SPY)
        yield page
    assert not faults


@pytest.fixture
def fleet(tmp_path):
    Map(900, 300, spawns=[(200, 150), (700, 150)]).save(tmp_path / "facing.json")
    games = "--mode", "duel", "--mode", "deathmatch", "--map", tmp_path / "facing.json", "--bots", 0
    with running("serve", "--port", 0, "--workers", 2, "--region", "eu", *games) as supervisor:
        yield supervisor


def port_in_use(page):
    return urlsplit(page.evaluate("sockets.at(-1).url")).port


def test_the_start_screen_shows_servers_leaders_and_the_players_own_record(fleet, page):
    with python_player(fleet.url, NAME) as winner:
        winner.controls = {"fire": True}
        page.goto(f"http://localhost:{fleet.port + 1}/")
        wait_for(lambda: page.inner_text("#servers").count(" ms") == 2)
        assert f"eu · localhost:{fleet.port}" in page.inner_text("#servers")
        join(page)
        assert port_in_use(page) == fleet.port
        wait_for(lambda: page.is_visible("#record"))
    assert page.inner_text("#record") == "Your kills: 0 · deaths: 1 · wins: 0 of 1"
    wait_for(lambda: page.locator("#leaders td").all_inner_texts() == [NAME, "1", "1"])
    screenshot(page, "start_screen")
    page.click("#modes label:has-text('Deathmatch')")
    wait_for(lambda: page.is_visible("#no-leaders"))


def test_a_page_moves_on_when_its_node_dies_and_invites_friends_to_the_new_one(fleet, page):
    page.goto(fleet.url + "?mode=deathmatch")
    join(page)
    token = page.evaluate("localStorage['tanksim.token']")
    with frozen(psutil.Process(fleet.pid)):  # or it might have the node back first
        worker_on(fleet, fleet.port).kill()
        stats_where(page, lambda now: port_in_use(page) == fleet.port + 1)
        other, own = f"http://127.0.0.1:{fleet.port + 1}/", fleet.url.rstrip("/")
        wait_for(lambda: len(page.request.get(other + "api/servers").json()) == 1)
        assert get(other + "healthz", Origin=own)[1]["Access-Control-Allow-Origin"] == own
    assert page.evaluate("localStorage['tanksim.token']") == token
    page.click("#invite")
    assert parse_qs(urlsplit(page.url).query)["server"] == [other]


@contextmanager
def frozen(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()
