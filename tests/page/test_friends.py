"""Two browser profiles, who must stay in one arena."""

from urllib.parse import parse_qs, urlsplit

import pytest

from support import running
from support.page import drop, join, python_player, says, sees, stats, stats_where, wait_for
from tanksim import Map


@pytest.fixture
def serving(tmp_path):
    Map(900, 300, spawns=[(200, 150), (700, 150)]).save(tmp_path / "facing.json")
    games = "--mode", "duel", "--mode", "deathmatch", "--mode", "stars"
    return "serve", *games, "--map", tmp_path / "facing.json", "--bots", 0, "--port"


@pytest.fixture
def server(serving, no_database):
    with running(*serving, 0) as server:
        yield server


def start_private(page, url):
    page.goto(url)
    page.fill("#name", "ada")
    page.click("#private")
    says(page, "#notice", "This game is private")
    assert page.inner_text("#link") == page.url
    return page.url


def follow(page, link, name="bob"):
    page.goto(link)
    says(page, "#invited", "You are invited")
    return join(page, name)


def are_together(ada, bob):
    return sees(ada, "bob")["arena"] == sees(bob, "ada")["arena"]


def win(winner, loser):
    winner.keyboard.down("Space")
    says(winner, "#result-title", "Victory")
    says(loser, "#result-title", "wins")
    winner.keyboard.up("Space")


def mode_of(page):
    return parse_qs(urlsplit(page.url).query)["mode"][0]


def test_a_private_duel_keeps_strangers_out_and_outlasts_a_drop_and_two_rematches(
    server, new_player
):
    ada, bob = new_player(), new_player()
    link = start_private(ada, server.url)
    drop(ada)
    says(ada, "#notice", "Your connection dropped")
    with python_player(server.url, "stranger", mode="duel") as stranger:
        arena = follow(bob, link)["arena"]
        assert are_together(ada, bob)
        assert stranger.client.welcome["arena"] != arena
    ada.click("#change-game")
    assert ada.locator("#games button:enabled").count() == 0
    ada.click("#keep-game")
    ada.go_back()
    ada.click("#stay")
    for waits_for_the_close in False, True:
        win(ada, bob)
        if waits_for_the_close:
            wait_for(lambda: bob.evaluate("sockets.at(-1).readyState") == 3)
        ada.click("#rematch")
        says(ada, "#notice", "Waiting for the other player")
        says(bob, "#result-news", "wants a rematch")
        bob.click("#rematch")
        assert are_together(ada, bob)
        ada.wait_for_selector("#notice", state="hidden")
    assert ada.url == bob.url == link
    win(ada, bob)
    wait_for(lambda: bob.evaluate("sockets.at(-1).readyState") == 3)
    ada.click("#change-game")
    ada.click("#games :text('Stars')")
    says(bob, "#notice", "The people here are playing Stars")
    assert are_together(ada, bob)


def test_strangers_can_have_a_rematch_and_are_strangers_again_on_leaving(server, new_player):
    ada, bob = new_player(), new_player()
    for page, name in (ada, "ada"), (bob, "bob"):
        page.goto(server.url)
        join(page, name)
    win(ada, bob)
    assert ada.is_visible("#new-opponent")
    ada.click("#rematch")
    says(ada, "#notice", "Waiting for the other player")
    ada.reload()
    ada.wait_for_selector("#stop-waiting")
    with python_player(server.url, "third", mode="duel"):
        bob.click("#rematch")
        assert are_together(ada, bob)
    ada.click("#leave")
    assert (ada.url, ada.is_hidden("#invitation")) == (server.url + "?mode=duel", True)


def test_friends_invited_to_a_public_game_are_together_after_a_restart(serving, new_player):
    ada, bob = new_player(), new_player()
    with running(*serving, 0) as server:
        ada.goto(server.url + "?mode=deathmatch")
        join(ada)
        ada.click("#invite")
        says(ada, "#notice", "This game is public")
        follow(bob, ada.inner_text("#link"))
        assert are_together(ada, bob)
        server.kill()
    says(ada, "#status", "Reconnecting")
    with running(*serving, server.port):
        for page in ada, bob:
            says(page, "#notice", "The server restarted. That round is gone")
        assert are_together(ada, bob)


def test_friends_change_the_game_together_from_a_game_or_the_start_screen(server, new_player):
    ada, bob = new_player(), new_player()
    link = start_private(ada, server.url + "?mode=deathmatch")
    follow(bob, link)
    sees(ada, "bob")
    with python_player(server.url, "cy", arena=stats(ada)["arena"]) as cy:
        sees(ada, "cy")
        ada.click("#change-game")
        assert ada.is_disabled("#games :text('Duel')")
        ada.click("#games :text('Stars')")
        says(bob, "#notice", "ada chose Stars")
        assert are_together(ada, bob)
        wait_for(lambda: cy.client.welcome["mode"] == mode_of(bob) == "stars")
    bob.click("#leave")
    bob.click("#modes label:has-text('Deathmatch')")
    says(bob, "#invited", "Play changes it to Deathmatch for everyone")
    bob.click("#play")
    says(ada, "#notice", "bob chose Deathmatch")
    assert are_together(ada, bob)
    assert ada.url == bob.url == link


def test_a_guest_is_told_what_is_being_played_and_can_drop_the_invitation(server, new_player):
    bob = new_player()
    with python_player(server.url, "ada", mode="stars", arena="den"):
        bob.goto(server.url + "?mode=deathmatch&arena=den")
        says(bob, "#invited", "1 is playing Stars.")
        assert join(bob, "bob")["arena"] == "den"
        bob.click("#leave")
        bob.click("#drop-invitation")
        assert bob.url == server.url + "?mode=stars"
        assert join(bob, "bob")["arena"] != "den"


@pytest.mark.parametrize("mode", ["deathmatch", "duel"])
def test_a_reload_in_a_round_takes_the_same_tank_back(server, new_player, mode):
    page = new_player()
    page.goto(f"{server.url}?mode={mode}")
    join(page)
    with python_player(server.url, mode=mode) as bob:
        if mode == "deathmatch":
            page.keyboard.down("Space")
            wait_for(lambda: bob.view.deaths)
            page.keyboard.up("Space")
        before = stats_where(page, lambda now: now["score"] == (mode == "deathmatch"))
        page.reload()
        after = sees(page, "bob")
        assert [after[key] for key in ("id", "score")] == [before["id"], before["score"]]
        assert bob.client.result is None
        assert page.is_hidden("#notice")


def test_back_and_forward_keep_the_tank_and_a_duplicated_tab_gets_its_own(server, new_player):
    page = new_player()
    page.goto(server.url + "?mode=deathmatch")
    tank = join(page)["id"]
    page.go_back()
    page.wait_for_selector("#start")
    page.go_forward()
    assert stats_where(page, lambda now: True)["id"] == tank
    page.goto(server.url + "healthz")
    page.go_back()
    assert stats_where(page, lambda now: True)["id"] == tank
    with page.expect_popup() as opening:  # which, as a duplicate does, copies the tab's storage
        page.evaluate("void open(location.href)")
    twin = opening.value
    wait_for(twin.locator("#modes b").count)
    assert join(twin)["id"] != tank
    assert stats_where(page, lambda now: now["tanks"])["id"] == tank


def test_a_spectator_stays_one_through_back_and_goes_on_to_the_next_public_duel(server, new_player):
    page = new_player()
    with (
        python_player(server.url, "ada", mode="duel") as ada,
        python_player(server.url, mode="duel"),
    ):
        page.goto(server.url)
        page.click("#watch")
        stats_where(page, lambda now: True)
        page.go_back()
        page.wait_for_selector("#start")
        page.go_forward()
        page.wait_for_selector("#watch-bar")
        ada.controls = {"fire": True}
        page.wait_for_selector("#rematch")
    with python_player(server.url, "cy", mode="duel"):
        page.click("#rematch")
        stats_where(page, lambda now: now["name"] == "cy")
