import math

import pytest
import trio
import trio.testing
from wsproto import events

import tanksim
from support.network import (
    RawClient,
    memory_server,
    quiet_settings,
    until,
    view_where,
)
from tanksim import Map, Rules
from tanksim.bench.network.bad_clients import frame, input_message
from tanksim.bench.network.proxy import Network
from tanksim.server import open_server

FACING = Map(900, 300, spawns=[(200, 150), (700, 150)])


async def test_two_clients_on_real_sockets_see_each_other_and_one_kills_the_other():
    settings = quiet_settings(map=FACING, rules=Rules(reload_seconds=0.1))
    async with (
        open_server(settings) as server,
        tanksim.connect(server.url, name="ada") as ada,
        tanksim.connect(server.url, name="bob") as bob,
    ):
        start = (await ada.next_view()).me.x
        ada.drive(throttle=0.3, fire=True)
        seen = await view_where(bob, lambda view: view.tanks and view.tanks[0].name)
        assert seen.tanks[0].name == "ada"
        await view_where(bob, lambda view: abs(view.tanks[0].x - start) > 20)
        await view_where(bob, lambda view: not view.me.alive)
        assert (await view_where(ada, lambda view: view.kills)).tanks == []
        kill = [ada.welcome["tank"], bob.welcome["tank"]]
        await until(lambda: any(kill in message.get("feed", ()) for message in bob.messages))


async def test_a_full_arena_opens_another_and_empty_ones_close(autojump_clock):
    async with memory_server(quiet_settings(arena_size=2)) as served:
        clients = [await served.raw() for _ in range(5)]
        arenas = [client.welcome["arena"] for client in clients]
        assert [arenas.count(arena) for arena in dict.fromkeys(arenas)] == [2, 2, 1]
        for client in clients:
            await client.send(events.CloseConnection(1000))
        await until(lambda: served.server.statistics()["connections"] == 0)
        assert served.server.statistics()["arenas"] == 0


async def test_a_named_arena_gathers_friends_and_nobody_else(autojump_clock):
    async with memory_server(quiet_settings(arena_size=2)) as served:
        first, stranger = await served.raw(arena="our den"), await served.raw()
        second = await served.raw(arena="our den")
        assert first.welcome["arena"] == second.welcome["arena"] != stranger.welcome["arena"]
        with pytest.raises(tanksim.Disconnected, match="full"):
            async with served.join("late", arena="our den"):
                pass


async def test_bots_fill_an_arena_and_yield_their_places(autojump_clock):
    async with memory_server(quiet_settings(bots=4)) as served, served.join("ada") as ada:
        assert len(ada.names) == 4
        async with served.join("bob"):
            await until(lambda: "bob" in ada.names.values())
            assert len(ada.names) == 4
        await until(lambda: "bob" not in ada.names.values())
        assert len(ada.names) == 4
        await view_where(ada, lambda view: view.deaths, seconds=60)


async def test_snapshots_are_staggered_over_ticks(autojump_clock):
    async with memory_server() as served:
        clients, ticks = [await served.raw() for _ in range(6)], []
        for client in clients:
            snapshot = await client.next(events.BytesMessage)
            ticks.append(int.from_bytes(snapshot.data[1:5], "little") % 3)
        assert sorted(ticks) == [0, 0, 1, 1, 2, 2]


async def test_an_input_counts_in_fragments_and_when_sent_with_the_hello(autojump_clock):
    async with memory_server(quiet_settings(map=FACING)) as served, served.join("ada") as watcher:
        raw, message = await RawClient.opened(await served.dial()), input_message(throttle=127)
        hello = b'{"type": "hello", "name": "raw"}'
        pieces = frame(0x02, message[:3]), frame(0x89), frame(0x00), frame(0x80, message[3:])
        await raw.stream.send_all(
            frame(0x01, hello[:9]) + frame(0x80, hello[9:]) + b"".join(pieces)
        )
        await view_where(watcher, lambda view: view.tanks and abs(view.tanks[0].vx) > 200)


async def test_a_token_keeps_the_player_id_but_each_connection_has_its_own_tank(autojump_clock):
    async with memory_server() as served:
        first = (await served.raw()).welcome
        second = (await served.raw(token=first["token"])).welcome
        assert second["player"] == first["player"] != (await served.raw()).welcome["player"]
        assert second["tank"] != first["tank"]


async def test_a_dropped_client_resumes_its_tank_and_its_controls(autojump_clock):
    settings = quiet_settings(map=Map(9000, 9000))
    async with memory_server(settings, Network()) as served, served.join("ada") as ada:
        tank = ada.welcome["tank"]
        ada.drive(throttle=1)
        served.reachable = False
        served.drop_connections()
        await trio.sleep(10)
        served.reachable = True
        await until(lambda: ada.welcome["resumed"])
        await trio.sleep(2)
        me = (await ada.next_view()).me
        assert (me.id, math.hypot(me.vx, me.vy)) == (tank, pytest.approx(220, abs=1))
        assert served.server.statistics()["players"] == 1


async def test_a_tank_waits_for_the_grace_period_and_no_longer(autojump_clock):
    async with memory_server() as served:
        raw = await served.raw()
        await raw.stream.aclose()
        await trio.sleep(29)
        assert served.server.statistics()["players"] == 1
        await trio.sleep(2)
        assert served.server.statistics()["players"] == 0
        assert not (await served.raw(resume=raw.welcome["resume"])).welcome["resumed"]


async def test_resuming_beside_a_half_open_socket_leaves_one_tank_driven_by_the_second(
    autojump_clock,
):
    async with memory_server(quiet_settings(map=FACING)) as served, served.join("ada") as watcher:
        first = await served.raw()
        second = await served.raw(resume=first.welcome["resume"])
        assert (await first.close_frame()).code == 4000
        await first.stream.aclose()
        await trio.sleep(5)
        await second.send(events.BytesMessage(input_message(throttle=127)))
        view = await view_where(watcher, lambda view: abs(view.tanks[0].vx) > 200)
        assert [tank.id for tank in view.tanks] == [first.welcome["tank"]]


async def test_a_displaced_client_does_not_reconnect(autojump_clock):
    async with memory_server() as served, served.join("ada") as ada:
        await served.raw(resume=ada.welcome["resume"])
        with pytest.raises(tanksim.Disconnected, match="resumed elsewhere"):
            await view_where(ada, lambda view: False)


async def test_a_client_gives_up_on_a_server_that_stays_away(autojump_clock):
    async with memory_server(network=Network()) as served, served.join("ada") as ada:
        served.reachable = False
        served.drop_connections()
        with pytest.raises(tanksim.Disconnected, match="cannot reach"):
            await view_where(ada, lambda view: False, seconds=40)


@pytest.mark.parametrize("reads_first", [False, True])
async def test_a_server_that_hangs_up_is_not_waited_for(reads_first, autojump_clock, nursery):
    async def hang_up(stream):
        async with stream:
            if reads_first:
                await stream.receive_some()

    async def dial():
        ours, theirs = trio.testing.memory_stream_pair()
        nursery.start_soon(hang_up, theirs)
        return ours

    with pytest.raises(tanksim.Disconnected, match="closed the connection without an answer"):
        async with tanksim.connect("http://server", "ada", dial=dial):
            pass


async def test_an_error_in_the_block_comes_out_bare_and_frees_the_tank(autojump_clock):
    async with memory_server() as served:
        with pytest.raises(ZeroDivisionError):
            async with served.join("ada"):
                _ = 1 / 0
        with trio.move_on_after(1):
            async with served.join("bob"):
                await trio.sleep_forever()
        await trio.sleep(0.1)
        assert served.server.statistics()["players"] == 0


@pytest.mark.parametrize(("url", "name"), [("localhost:8000", "ada"), ("http://localhost", "")])
async def test_a_bad_url_or_name_is_refused_before_dialling(url, name):
    with pytest.raises(ValueError, match=r"URL|name"):
        async with tanksim.connect(url, name):
            pass
