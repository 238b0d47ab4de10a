from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import psutil
import pytest

from support import running
from support.fleet import get, worker_on
from support.page import (
    join,
    python_player,
    says,
    screenshot,
    sees,
    served_fleet,
    stats,
    stats_where,
    wait_for,
)
from tanksim import Map

NAME = "<img src=x><b>&amp;"


@pytest.fixture
def page(new_player):
    return new_player(width=1000, height=700)


@pytest.fixture
def fleet(tmp_path):
    Map(900, 300, spawns=[(200, 150), (700, 150)]).save(tmp_path / "facing.json")
    games = "--mode", "duel", "--mode", "deathmatch", "--map", tmp_path / "facing.json", "--bots", 0
    with served_fleet("--region", "eu", *games) as supervisor:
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
        page.wait_for_selector("#result")
        page.click("#leave")
        wait_for(lambda: page.is_visible("#record"))
    assert page.inner_text("#record") == "Your kills: 0 · deaths: 1 · wins: 0 of 1"
    wait_for(lambda: page.locator("#leaders td").all_inner_texts() == [NAME, "1", "1"])
    assert page.inner_text("#board-mode") == "Duel"
    screenshot(page, "start_screen")
    page.click("#modes label:has-text('Deathmatch')")
    wait_for(lambda: page.is_visible("#no-leaders"))
    with python_player(fleet.url, mode="deathmatch"):
        wait_for(lambda: "1" in page.locator("#servers td:nth-child(2)").all_inner_texts())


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


def test_friends_stay_together_when_their_node_dies_twice(fleet, new_player):
    ada, bob = new_player(), new_player()
    ada.goto(fleet.url + "?mode=deathmatch")
    wait_for(lambda: ada.inner_text("#servers").count(" ms") == 2)
    ada.fill("#name", "ada")
    ada.click("#private")
    arena = stats_where(ada, lambda now: True)["arena"]
    bob.goto(f"http://127.0.0.1:{fleet.port + 1}/?mode=deathmatch&arena={arena}")
    join(bob, "bob")
    sees(ada, "bob")
    for _ in range(2):
        dead = port_in_use(ada)
        wait_for(lambda: len(ada.request.get(fleet.url + "api/servers").json()) == 2)
        with frozen(psutil.Process(fleet.pid)):
            worker_on(fleet, dead).kill()
            for page, friend in (ada, "bob"), (bob, "ada"):
                says(page, "#notice", "so you were moved to another. That round is gone")
                assert sees(page, friend)["arena"] == arena
                assert port_in_use(page) != dead
                page.click("#dismiss")
        wait_for(lambda dead=dead: worker_on(fleet, dead))
    assert ada.url == f"{fleet.url}?mode=deathmatch&arena={stats(bob)['arena']}"


def test_one_person_is_one_player_on_every_nodes_page(fleet, page):
    page.goto(fleet.url + "?mode=deathmatch")
    wait_for(lambda: page.inner_text("#servers").count(" ms") == 2)
    join(page, "Kay")
    token = page.evaluate("localStorage['tanksim.token']")
    page.goto(f"http://127.0.0.1:{fleet.port + 1}/?mode=deathmatch")
    wait_for(lambda: page.input_value("#name") == "Kay")
    page.click("#play")
    stats_where(page, lambda now: True)
    assert page.evaluate("localStorage['tanksim.token']") == token


@pytest.mark.parametrize("has_policy", [True, False])
def test_a_page_that_is_not_the_fleets_is_told_no_token(fleet, new_context, has_policy):
    """Without the policy, as where it has had to be widened, the frame itself must refuse."""
    ask = """(src) => new Promise((resolve) => {
        addEventListener("message", ({ data }) => resolve(data.token));
        const frame = Object.assign(document.createElement("iframe"), { src });
        frame.onload = () => setTimeout(resolve, 3000, null);
        document.body.append(frame);
    })"""
    with new_context(bypass_csp=not has_policy) as context:
        page, node = context.new_page(), f"http://127.0.0.1:{fleet.port + 1}"
        page.goto(fleet.url)
        join(page)
        page.goto(node)
        assert page.evaluate(ask, f"{fleet.url}identity.html#{node}")
        with running("serve", "--port", 0, "--db", "none") as other:
            page.route(other.url, lambda route: route.fulfill(content_type="text/html", body="<p>"))
            page.goto(other.url)
            for claimed in node, other.url.rstrip("/"):
                assert page.evaluate(ask, f"{fleet.url}identity.html#{claimed}") is None


@contextmanager
def frozen(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()
