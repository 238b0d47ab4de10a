import gc
import json
from types import FrameType

import trio
from wsproto import events

from support.network import RawClient, memory_server, quiet_settings, until
from tanksim._netcode import Replica
from tanksim.bench.network.bad_clients import frame, input_message
from tanksim.protocol import Close


async def follow(client, whom):
    await client.send(
        events.TextMessage(json.dumps({"type": "choice", "choice": f"follow {whom}"}))
    )


async def followed(client, arena):
    """The id of the tank whose view comes after the next "following"."""
    told = await client.message("following")
    replica = Replica(arena.game.map.packed)
    replica.receive(bytes((await client.next(events.BytesMessage)).data), 0)
    assert replica.view({}).me.id == told["tank"]
    return told["tank"]


async def test_a_spectator_has_no_tank_and_follows_the_leader_or_anyone(autojump_clock):
    async with memory_server() as served, served.join("ada"):
        bob, watcher = await served.raw(), await served.raw(spectate=True)
        (arena,) = served.server.lobby.arenas.values()
        first, second = arena.game.players
        assert not {"token", "resume", "tank"} & watcher.welcome.keys()
        assert await followed(watcher, arena) == first.tank.id
        second.score = 3
        assert await followed(watcher, arena) == second.tank.id
        await follow(watcher, first.tank.id)
        assert await followed(watcher, arena) == first.tank.id
        await follow(watcher, second.tank.id)
        assert await followed(watcher, arena) == second.tank.id
        await bob.send(events.CloseConnection(1000))
        assert await followed(watcher, arena) == first.tank.id


async def test_a_spectators_inputs_drive_nothing(autojump_clock):
    async with memory_server() as served, served.join("ada") as ada:
        start, watcher = await ada.next_view(), await served.raw(spectate=True)
        for _ in range(20):
            await watcher.stream.send_all(frame(0x82, input_message(throttle=127, fire=True)))
            await trio.sleep(0.05)
        view = await ada.next_view()
        assert view.tick > start.tick + 50
        assert (view.me.x, view.me.y, view.bullets) == (start.me.x, start.me.y, [])


async def refusal(served, **hello):
    client = await RawClient.opened(await served.dial())
    await client.hello(**hello)
    return await client.close_frame()


async def test_spectators_are_limited_and_an_arena_closes_after_the_last(autojump_clock):
    async with memory_server(quiet_settings(max_spectators=1, bots=3)) as served:
        watcher = await served.raw(spectate=True)
        assert len(watcher.welcome["joined"]) == 3
        assert (await refusal(served, spectate=True)).code == Close.TRY_LATER
        await watcher.send(events.CloseConnection(1000))
        await until(lambda: not served.server.lobby.arenas)
        assert (await served.raw(spectate=True)).welcome["spectating"]


async def test_spectators_can_be_turned_off(autojump_clock):
    async with memory_server(quiet_settings(max_spectators=0)) as served:
        closed = await refusal(served, spectate=True)
        assert (closed.code, closed.reason) == (Close.REFUSED, "this server takes no spectators")


async def test_a_spectator_joins_a_duel_in_play_and_is_told_its_result(autojump_clock):
    async with memory_server(quiet_settings(mode="duel")) as served:
        ada, _ = await served.raw(name="ada"), await served.raw(name="bob")
        watcher = await served.raw(spectate=True)
        await ada.send(events.CloseConnection(1000))
        result = await watcher.message("result")
        assert (result["winner"], result["reason"]) == ("bob", "ada left")
        assert (await watcher.close_frame()).code == Close.NORMAL


async def test_spectators_json_clients_and_recordings_leave_no_cycles(tmp_path, autojump_clock):
    async def visit():
        clients = [await served.raw(spectate=True), await served.raw(format="json")]
        await trio.sleep(3)
        await clients[0].send(events.CloseConnection(1000))
        await clients[1].send(events.TextMessage('{"type": "controls", "steer": []}'))
        await until(lambda: served.server.statistics()["connections"] == 0)
        served.server.lobby.replay_store.flush()

    async with memory_server(quiet_settings(record=str(tmp_path), bots=3)) as served:
        await visit()  # the first fills caches
        gc.collect()
        gc.set_debug(gc.DEBUG_SAVEALL)
        try:
            await visit()
            gc.collect()
        finally:
            gc.set_debug(0)
            garbage, gc.garbage[:] = list(gc.garbage), []
    kinds = {type(thing) for thing in garbage}
    assert not {kind for kind in kinds if kind.__module__.startswith(("tanksim", "numpy"))}
    assert FrameType not in kinds
