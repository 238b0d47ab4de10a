import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import trio
from wsproto import events

from support import box, program, running
from support.network import RawClient, memory_server, quiet_settings
from support.page import python_player, wait_for
from tanksim import Game, Map, Rules, Wall
from tanksim.protocol import Close
from tanksim.server.game.json_protocol import JsonViews

NODE_BOT = Path(__file__).parents[2] / "examples" / "bots" / "node_bot.mjs"
FIELD = Map(8000, 800)


async def send(client, **controls):
    await client.send(events.TextMessage(json.dumps({"type": "controls"} | controls)))


async def test_a_json_client_sees_only_its_view_and_drives_within_the_rules(autojump_clock):
    async with memory_server(quiet_settings(map=FIELD)) as served:
        client = await served.raw(format="json")
        await served.raw(name="near")
        await served.raw(name="far")
        (arena,) = served.server.lobby.arenas.values()
        for player, place in zip(arena.game.players, [(300, 100), (900, 500), (7000, 400)]):  # noqa: B905
            player.tank.respawn(*place, 0)
        while (view := await client.message("view"))["me"]["x"] != 300:
            pass
        for _ in range(40):
            await send(client, throttle=1000, aim=1, fire=True)
            view = await client.message("view")
        assert view["me"]["vx"] == pytest.approx(Rules().tank_speed, abs=1)
        assert view["me"]["turret"] == pytest.approx(1, abs=1e-3)
        assert [(tank["name"], tank["clear_shot"]) for tank in view["tanks"]] == [("near", True)]
        assert view["bullets"][0]["mine"]
        assert view["rays"][6] == pytest.approx(100, abs=0.1)


def test_a_view_names_newcomers_and_has_a_clear_shot_only_over_low_walls():
    walls = [box(700, 400, 720, 600), Wall(box(400, 700, 600, 720), stops_bullets=False)]
    game = Game("deathmatch", Map(1500, 1000, walls), bots=0)
    (me := game.join("ada").tank).respawn(500, 500, 0)
    views = JsonViews(game, me)
    assert json.loads(views.describe())["me"]["name"] == "ada"
    game.join("hidden").tank.respawn(900, 500, 0)
    game.add_bot(name=np.str_("ducking")).tank.respawn(500, 900, 0)
    tanks = json.loads(views.describe())["tanks"]
    assert {tank["name"]: tank["clear_shot"] for tank in tanks} == {
        "hidden": False,
        "ducking": True,
    }
    keys = "id name x y vx vy heading turret hp level team perks carrying kit clear_shot"
    assert list(tanks[0]) == keys.split()


async def test_controls_on_every_tick_are_allowed_and_silence_stops_the_tank(autojump_clock):
    async with memory_server(quiet_settings(map=FIELD)) as served:
        client = await served.raw(format="json")
        for _ in range(200):
            for _ in range(3):
                await send(client, throttle=1, steer=1)
            view = await client.message("view")
        assert view["me"]["vx"] or view["me"]["vy"]
        for _ in range(60):
            view = await client.message("view")
        assert view["me"]["vx"] == view["me"]["vy"] == 0


async def test_bad_controls_end_the_connection_with_the_cause(autojump_clock):
    async with memory_server() as served:
        client = await served.raw(format="json")
        await send(client, steer="left")
        assert (await client.close_frame()).reason.startswith("bad controls: steer: ")


async def test_json_clients_are_capped_and_others_are_not(autojump_clock):
    async with memory_server(quiet_settings(max_json_clients=1)) as served:
        first, second = await served.raw(format="json"), await RawClient.opened(await served.dial())
        await second.hello(format="json")
        assert (await second.close_frame()).code == Close.TRY_LATER
        await served.raw()
        await first.send(events.CloseConnection(1000))
        await trio.sleep(1)
        assert await (await served.raw(format="json")).message("view")


def test_the_node_example_kills_a_player_who_stands_still(tmp_path):
    node = [program("node"), "--experimental-websocket", NODE_BOT]
    Map(900, 500).save(tmp_path / "field.json")
    serving = "--port", 0, "--bots", 0, "--mode", "deathmatch", "--map", tmp_path / "field.json"
    with (
        running("serve", *serving) as server,
        python_player(server.url) as bob,
        subprocess.Popen([*node, server.url], stdout=subprocess.PIPE, text=True) as bot,
    ):
        try:
            wait_for(lambda: bob.view.deaths)
            printed = [bot.stdout.readline() for _ in range(2)]
        finally:
            bot.terminate()
    assert printed == ["playing deathmatch\n", "kills: 1\n"]
