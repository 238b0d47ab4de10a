import json

import pytest
import trio
from wsproto import events

from support.network import MemoryServer
from tanksim.replays import Replay
from tanksim.server.replay.server import open_replay_server


async def after(client, command):
    """The playback's state, and the tick of a snapshot, a second after a command."""
    await client.send(events.TextMessage(json.dumps({"type": "choice", "choice": command})))
    with trio.move_on_after(1):
        await client.message("never")
    report = await client.message("playback")
    return report, int.from_bytes((await client.next(events.BytesMessage)).data[1:5], "little")


async def test_each_viewer_pauses_seeks_and_speeds_up_on_their_own(record, autojump_clock):
    with Replay(record(30)) as replay:
        async with open_replay_server(replay, listen=False) as server:
            served = MemoryServer(server, None, None)
            ada, bob = await served.raw(), await served.raw()
            await after(ada, "pause")
            report, tick = await after(ada, "seek 21.5")
            assert (report["seconds"], report["paused"], tick) == (21.5, True, 1290)
            assert report["clock"] == pytest.approx(300 - 21.5)
            assert (await after(bob, "play"))[0]["seconds"] < 5
            assert (await after(ada, "seek nan"))[1] == 0
            await after(ada, "speed 8")
            assert 8 <= (await after(ada, "play"))[0]["seconds"] <= 11
            report, _ = await after(ada, "seek 1e99")
            assert (report["seconds"], report["length"], report["paused"]) == (30, 30, True)


async def test_it_answers_probes_and_counts_its_connections(record, autojump_clock):
    with Replay(record(1)) as replay:
        async with open_replay_server(replay, listen=False) as server:
            served = MemoryServer(server, None, None)
            await served.raw()
            assert server.statistics()["connections"] == 1
            assert [await served.status_of(path) for path in (b"/healthz", b"/readyz")] == [200] * 2
