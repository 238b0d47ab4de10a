import pytest

from support import run, running
from support.page import SPY, drop, python_player, says, screenshot, stats, stats_where, wait_for
from tanksim import Map
from tanksim.replays import Replay
from tanksim.replays._playback import Playback, map_and_rules_of

pytestmark = pytest.mark.usefixtures("no_database")

HUNTERS = "builtin:hunter", "builtin:hunter"


def place_in(path, seconds, tank):
    with Replay(path) as replay:
        playback = Playback(replay, *map_and_rules_of(replay))
        playback.seek(60 * seconds)
        return next((t.x, t.y) for t in playback.world.all_tanks() if t.id == tank)


def test_a_replay_plays_pauses_seeks_follows_and_ends_with_its_result(tmp_path, open_page):
    path = tmp_path / "match.replay"
    run("match", *HUNTERS, "--mode", "ctf", "--bots", 8, "--seconds", 60, "--record", path)
    with running("replay", "watch", path) as server:
        page = open_page(server.url, SPY, width=1100, height=620)
        start = stats_where(page, lambda now: True)
        stats_where(page, lambda now: now["x"] != start["x"])
        page.keyboard.press("Space")
        wait_for(lambda: page.text_content("#pause") == "Play")
        (tank,) = map(int, page.select_option("#follow", label="hunter 2"))
        for seconds in 45, 12:
            page.fill("#seek", str(seconds))
            place = pytest.approx(place_in(path, seconds, tank), abs=0.01)
            stats_where(page, lambda now, at=place: (now["x"], now["y"]) == at)
            wait_for(lambda at=seconds: page.text_content("#position") == f"0:{at} / 1:01")
        assert stats(page)["id"] == tank
        wait_for(lambda: "9:48" in page.text_content("#tally"))
        screenshot(page, "replay")
        for interrupt in page.reload, lambda: drop(page):
            interrupt()
            wait_for(lambda: page.evaluate("sockets.at(-1)?.readyState") == 1)
            stats_where(page, lambda now: (now["x"], now["y"]) == place)
            says(page, "#position", "0:12 / 1:01")
            assert (stats(page)["id"], page.text_content("#pause")) == (tank, "Play")
        page.select_option("#speed", "16")
        page.click("#pause")
        page.wait_for_selector("#result", state="visible")
        assert page.text_content("#result-detail") == "time is up"
        screenshot(page, "replay_result")
        wait_for(lambda: page.text_content("#pause") == "Play")
        page.keyboard.press("ArrowLeft")
        page.wait_for_selector("#result", state="hidden")


def test_a_spectator_watches_a_player_drive_and_turns_to_another(tmp_path, open_page):
    Map(1400, 700).save(tmp_path / "field.json")
    serving = "--port", 0, "--bots", 0, "--mode", "deathmatch", "--map", tmp_path / "field.json"
    with (
        running("serve", *serving) as server,
        python_player(server.url, "<b>bob") as bob,
        python_player(server.url, "cy") as cy,
    ):
        page = open_page(server.url, width=960, height=540)
        page.click("#watch")
        start = stats_where(page, lambda now: now["name"] == "<b>bob")
        bob.controls = {"throttle": 0.5, "steer": 0.5, "fire": True}
        stats_where(page, lambda now: abs(now["x"] - start["x"]) > 20)
        assert page.locator("#follow option").all_text_contents() == ["The leader", "<b>bob", "cy"]
        screenshot(page, "spectating")
        page.keyboard.press("ArrowUp")
        stats_where(page, lambda now: now["id"] == cy.view.me.id)
        assert len(cy.client.names) == 2
        page.click("#leave")
        page.wait_for_selector("#watch-bar", state="hidden")


def test_one_who_watches_an_empty_game_can_leave_or_wait_for_its_players(open_page):
    with running("serve", "--port", 0, "--bots", 0) as server:
        page = open_page(server.url + "?arena=den&spectate")
        says(page, "#status", "nobody to watch")
        page.click("#leave")
        page.click("#watch")
        says(page, "#status", "nobody to watch")
        with python_player(server.url, mode="ctf", arena="den") as bob:
            assert bob.client.welcome["mode"] == "ctf"
            stats_where(page, lambda now: now["name"] == "bob")
            says(page, "#notice", "bob chose Capture the flag")
        says(page, "#status", "nobody to watch")
        assert page.text_content("#scores") == ""
