import pytest
import trio
from wsproto import events

import tanksim
from support import run
from support.network import memory_server, quiet_settings, until, view_where
from tanksim import Map, Mode, Rules
from tanksim.server.game.mode_config import mode_configs
from tanksim.server.settings import Settings

FACING = Map(900, 300, spawns=[(200, 150), (700, 150)])


def duels():
    return memory_server(quiet_settings(mode="duel", map=FACING, bots=12))


async def test_both_duellists_get_a_result_and_the_arena_is_recycled(autojump_clock):
    async with duels() as served, served.join("ada") as ada, served.join("bob") as bob:
        third = await served.raw()
        assert ada.welcome["arena"] == bob.welcome["arena"] != third.welcome["arena"]
        ada.drive(fire=True)
        await until(lambda: ada.result and bob.result)
        assert (ada.result["won"], bob.result["won"], bob.result["shots"]) == (True, False, 0)
        assert ada.result["shots"] >= 1
        told = [line for message in bob.messages for line in message.get("announce", ())]
        assert told == ["3", "2", "1", "Fight!"]
        with pytest.raises(tanksim.Disconnected, match="the match is over"):
            await view_where(ada, lambda view: False)
        await until(lambda: served.server.statistics()["arenas"] == 1)


@pytest.mark.parametrize("politely", [True, False])
async def test_a_duellist_whose_opponent_goes_is_told_at_once_and_wins(autojump_clock, politely):
    async with duels() as served, served.join("ada") as ada:
        raw = await served.raw(name="bob")
        await (raw.send(events.CloseConnection(1000)) if politely else raw.stream.aclose())
        await until(lambda: ada.result, seconds=0.1)
        assert (ada.result["won"], ada.result["reason"]) == (True, "bob left")


async def test_a_waiting_duellist_can_ask_for_a_bot(autojump_clock):
    async with duels() as served, served.join("ada") as ada:
        await trio.sleep(30)
        assert list(ada.names.values()) == ["ada"]
        await ada.choose(ada.welcome["choices"][0])
        await until(lambda: ada.result, seconds=60)


class Treacherous(Mode):
    map, bots, pause_seconds = Map(900, 900), 0, 1

    def on_join(self, player):
        if player.name == "hook" and self.game.round == 1:
            self.game.after(1, lambda: 1 / 0)
        if player.name == "display" and self.game.round == 1:
            self.game.after(1, setattr, self.game, "team_scores", {1: "many"})


@pytest.mark.parametrize("name", ["hook", "display"])
async def test_a_modes_error_costs_only_its_own_arenas_round(autojump_clock, caplog, name):
    async with (
        memory_server(quiet_settings(mode=Treacherous)) as served,
        served.join("safe", arena="elsewhere") as safe,
        served.join(name) as victim,
    ):
        await until(lambda: any(message.get("round") == 2 for message in victim.messages))
        assert (victim.result["reason"], safe.result) == ("the mode had an error", None)
    assert "Traceback" in caplog.text


def test_the_modes_on_offer_are_those_that_the_map_can_host():
    any_map = ["stars", "deathmatch", "duel", "royale"]
    assert list(mode_configs(Settings())) == [*any_map[:3], "ctf", "royale", "football"]
    assert list(mode_configs(Settings(map="outpost"))) == any_map
    assert list(mode_configs(Settings(mode=["ctf", "duel"]))) == ["ctf", "duel"]
    refused = run("serve", "--mode", "ctf", "--map", "outpost")
    assert 'the mode ctf: the map needs one zone named "flag"' in refused.stderr


def test_rules_override_only_the_keys_that_they_name():
    made = mode_configs(Settings(rules=Rules(hit_points=4), arena_size=300))
    assert (made["duel"].rules.hit_points, made["duel"].rules.bullets_collide) == (4, True)
    assert [config.max_players for config in made.values()] == [300, 300, 2, 32, 32, 12]


def test_modes_with_different_tick_rates_cannot_share_a_server():
    slow = type("Slow", (Mode,), {"rules": Rules(tick_rate=30)})
    with pytest.raises(ValueError, match="tick_rate"):
        mode_configs(Settings(mode=["duel", slow]))
