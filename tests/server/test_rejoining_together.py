"""Named arenas through rematches and changes of game, and what a welcome tells of a result."""

import pytest
import trio
from wsproto import events

from support.network import RawClient, memory_server, quiet_settings, until
from tanksim import Mode
from tanksim.server.game.lobby import RELOAD_SECONDS

GAMES = quiet_settings(mode=["deathmatch", "duel", "stars"])


async def refusal(served, **hello):
    client = await RawClient.opened(await served.dial())
    await client.hello(**hello)
    closing = await client.close_frame()
    return closing.code, closing.reason


async def test_a_rematch_opens_while_the_last_duel_still_shows_its_result(autojump_clock):
    async with memory_server(GAMES) as served:
        ada, bob = [await served.raw(mode="duel", arena="den") for _ in range(2)]
        await bob.send(events.CloseConnection(1000))
        await ada.message("result")
        again = await served.raw(mode="duel", arena="den")
        assert (again.welcome["arena"], len(again.welcome["joined"])) == ("den", 1)
        assert (await ada.close_frame()).code == 1000
        assert [*served.server.lobby.arenas] == ["den"]


async def test_a_switch_moves_a_private_game_but_not_a_public_one_or_a_match(autojump_clock):
    async with memory_server(GAMES) as served, served.join("bot", arena="den") as bot:
        third = await served.raw(mode="stars", arena="den")
        assert bot.welcome["mode"] == "deathmatch"
        too_small = 1013, "that game has too few places for everyone"
        assert await refusal(served, mode="duel", arena="den", switch=True) == too_small
        await third.send(events.CloseConnection(1000))
        await until(lambda: served.server.lobby.arenas["den"].connected == 1)
        await served.raw(mode="duel", arena="den", switch=True)
        await until(lambda: bot.welcome["mode"] == "duel")
        in_match = 1013, "a match is being played in that arena"
        assert await refusal(served, mode="stars", arena="den", switch=True) == in_match

        public = (await served.raw()).welcome
        chosen = (await served.raw(mode="stars", arena=public["arena"], switch=True)).welcome
        assert (chosen["mode"], chosen["public"]) == ("stars", True)
        assert served.server.lobby.arenas[public["arena"]].connected == 1


@pytest.mark.parametrize(("away", "resumed"), [(-1, True), (1, False)])
async def test_a_duel_waits_a_moment_for_a_page_that_has_gone_away(autojump_clock, away, resumed):
    async with memory_server(GAMES) as served, served.join("bob", mode="duel") as bob:
        ada = await served.raw(mode="duel")
        await ada.send(events.CloseConnection(1001))
        await trio.sleep(RELOAD_SECONDS + away)
        back = await served.raw(mode="duel", resume=ada.welcome["resume"])
        assert (back.welcome["resumed"], bob.result is None) == (resumed, resumed)


async def test_nobody_is_matched_with_a_closed_tab(autojump_clock):
    async with memory_server(GAMES) as served:
        ada = await served.raw(mode="duel")
        await ada.send(events.CloseConnection(1001))
        await trio.sleep(1)
        assert (await served.raw(mode="duel")).welcome["arena"] != ada.welcome["arena"]


async def test_a_switch_needs_no_spare_arena_and_a_client_keeps_the_new_game(autojump_clock):
    settings = GAMES.replace(max_arenas=1)
    async with memory_server(settings) as served, served.join("bot", arena="den") as bot:
        await served.raw(mode="stars", arena="den", switch=True)
        await until(lambda: bot.welcome["mode"] == "stars")
        assert bot._hello.mode == "stars"


class Brief(Mode):
    round_seconds, pause_seconds, teams, bots = 1, 8, 2, 0


async def test_one_who_joins_between_rounds_is_told_the_result_and_the_wait(autojump_clock):
    async with memory_server(quiet_settings(mode=Brief)) as served, served.join("ada") as ada:
        assert "result" not in ada.welcome
        await until(lambda: ada.result)
        await trio.sleep(3)
        async with served.join("bob") as bob:
            told = bob.welcome["result"]
            assert told["next_round_seconds"] == pytest.approx(5, abs=0.2)
            assert (told["standings"], told["standings_teams"]) == (ada.result["standings"], [1])
            assert bob.result is None
