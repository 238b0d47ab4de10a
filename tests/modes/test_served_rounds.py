"""What clients get of maps in turn, own prompts and kicks."""

import json

import pytest
import trio
from wsproto import events

from support.network import RawClient, memory_server, quiet_settings, until, view_where
from tanksim import Disconnected, Map, Mode
from tanksim.bench.network.proxy import Network
from tanksim.replays import Replay, verify


class Touring(Mode):
    maps, bots = [Map(800, 500), Map(3000, 500)], 3
    round_seconds, pause_seconds = 3, 1


async def test_every_kind_of_client_stays_connected_through_maps(autojump_clock, tmp_path):
    settings = quiet_settings(mode=Touring, map=None, bots=3, record=str(tmp_path))
    async with memory_server(settings, Network(100)) as served, served.join("ada") as ada:
        others = [await served.raw(format="json"), await served.raw(spectate=True)]
        paths, connections = [ada.welcome["map"]], len(served.relays)
        for _ in range(2):
            welcomes = [await other.message("welcome") for other in others]
            await until(lambda: ada.welcome["map"] != paths[-1])
            paths.append(ada.welcome["map"])
            assert [welcome["map"] for welcome in welcomes] == paths[-1:] * 2
            start = (await view_where(ada, lambda view: view.tick < 60)).me
            ada.drive(steer=1)
            await view_where(ada, lambda view, start=start: view.me.heading != start.heading)
            assert start.id == ada.welcome["tank"]
            assert ada.picture()["rtt_ms"] == pytest.approx(100, abs=20)
            await others[0].send(events.TextMessage(json.dumps({"type": "controls", "steer": 1})))
            seen = [(await others[0].message("view"))["me"] for _ in range(20)]
            assert seen[0]["id"] == welcomes[0]["tank"]
            assert seen[0]["heading"] != seen[-1]["heading"]
        assert paths[0] == paths[2] != paths[1]
        assert len(served.relays) == connections + 2  # for the maps
        assert [m["type"] for m in ada.messages if m["type"] != "news"] == [
            *["welcome", "result"] * 2,
            "welcome",
        ]
    assert served.server.lobby.arenas == {}
    widths = []
    for path in tmp_path.iterdir():
        assert verify(path).is_whole
        with Replay(path) as replay:
            widths.append(Map._from_document(replay.header.map).width)
    assert sorted(widths) == [800, 800, 3000]


class Shop(Mode):
    bots = 0

    def on_join(self, player):
        player.status = f"Hello, {player.name}"
        player.choices.extend(["buy", "end", "cheat"])

    def on_choice(self, player, choice):
        if choice == "buy":
            player.choices.remove("buy")
            player.status = "Bought"
        elif choice == "end":
            self.game.end_round()
        else:
            self.game.kick(player, "no cheating")


def latest(client, key):
    return next(message[key] for message in reversed(client.messages) if key in message)


async def test_a_prompt_is_one_persons_and_works_between_rounds(autojump_clock):
    async with memory_server(quiet_settings(mode=Shop)) as served, served.join("ada") as ada:
        bob = await served.raw(name="bob")
        await until(lambda: latest(ada, "own_status") == "Hello, ada")
        await ada.choose("end")
        await until(lambda: ada.result)
        await ada.choose("buy")
        await until(lambda: latest(ada, "own_status") == "Bought", 1)
        assert latest(ada, "own_choices") == ["end", "cheat"]
        assert "bob" not in str([m.get("own_status") for m in ada.messages])
        back = await RawClient.joined(await served.dial(), resume=bob.welcome["resume"])
        assert back.welcome["own_choices"] == ["buy", "end", "cheat"]
        await ada.choose("cheat")
        await trio.sleep(1)
        with pytest.raises(Disconnected, match="no cheating") as kicked:
            await view_where(ada, lambda view: False)
        assert kicked.value.code == 4002
