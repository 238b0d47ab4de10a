"""A client whose connections stall and die, and the server's pair of them."""

import math
import random
import struct
from contextlib import asynccontextmanager

import pytest
import trio
from wsproto.frame_protocol import FrameProtocol

import tanksim
from support.lockstep import Lockstep
from support.network import memory_server, quiet_settings, view_where
from tanksim import Map, Mode, Rules, World
from tanksim._netcode import Link, Replica, ViewEncoder
from tanksim.bench.network.latency import frames
from tanksim.bench.network.proxy import Network
from tanksim.protocol import Close
from tanksim.server.transport._pair import PairedTransport
from tanksim.server.transport._transport import StreamTransport


class Gate(trio.abc.Stream):
    """A client's end of a connection, which can hold back what goes either way."""

    def __init__(self, stream):
        self.stream, self.held, self.is_websocket, self.is_closed = stream, set(), False, False

    async def _pass(self, way):
        while way in self.held:  # noqa: ASYNC110
            await trio.sleep(0.005)

    async def send_all(self, data):
        self.is_websocket |= bytes(data).startswith(b"GET /ws")
        await self._pass("up")
        await self.stream.send_all(data)

    async def receive_some(self, max_bytes=None):
        data = await self.stream.receive_some(max_bytes)
        await self._pass("down")
        return data

    async def wait_send_all_might_not_block(self):
        await trio.lowlevel.checkpoint()

    async def aclose(self):
        self.is_closed = True
        if "up" not in self.held:
            await self.stream.aclose()


class Driver:
    """A player who never stops turning, aiming and drawing."""

    def __init__(self, served):
        self.served, self.gates = served, []

    async def dial(self):
        self.gates.append(Gate(await self.served.dial()))
        return self.gates[-1]

    @property
    def sockets(self):
        return [gate for gate in self.gates if gate.is_websocket and not gate.is_closed]

    async def drive(self):
        async for picture in frames(self.client, 600):
            self.picture = picture
            self.client.drive(throttle=1, steer=1, aim=trio.current_time() % 6)

    async def stall(self, way="down", times=2):
        for _ in range(times):
            self.sockets[0].held.add(way)
            await trio.sleep(0.25)
            self.sockets[0].held.clear()
            await trio.sleep(2)

    @property
    def lag_ms(self):
        return self.picture["lead_ms"] + self.picture["delay_ms"]

    def counts(self):
        welcomes = sum(message["type"] == "welcome" for message in self.client.messages)
        return self.picture["gaps"], self.picture["corrections"], welcomes


@asynccontextmanager
async def driving(**settings):
    async with memory_server(quiet_settings(chat="all", **settings), Network(100, 5)) as served:
        driver = Driver(served)
        async with (
            tanksim.connect("http://test", "ada", dial=driver.dial) as driver.client,
            trio.open_nursery() as nursery,
        ):
            nursery.start_soon(driver.drive)
            await trio.sleep(3)
            yield driver
            nursery.cancel_scope.cancel()


@pytest.mark.parametrize("way", ["down", "up"])
async def test_a_second_opens_after_two_stalls_and_closes_on_a_clean_link(autojump_clock, way):
    async with driving() as ada:
        clean_ms, statistics = ada.lag_ms, ada.served.server.statistics
        await ada.stall(way, times=1)
        assert (len(ada.sockets), ada.picture["is_link_bad"]) == (1, 0)
        await ada.stall(way, times=1)
        await trio.sleep(3)
        assert (ada.picture["connections"], statistics()["second_connections"]) == (2, 1)
        assert 10 < ada.lag_ms - clean_ms < 50
        await trio.sleep(32)
        assert (len(ada.sockets), statistics()["connections"]) == (1, 1)
        assert (ada.picture["is_link_bad"], statistics()["second_connections"]) == (0, 0)
        assert ada.lag_ms == pytest.approx(clean_ms, abs=8)


@pytest.mark.parametrize(("looks", "is_wanted"), [([0.3], False), ([0.2, 0.3], True)])
def test_a_host_that_was_too_busy_to_read_has_seen_no_stall(looks, is_wanted):
    world, link = World(Map(900, 900)), Link()
    encoder, replica = ViewEncoder(world.add_tank()), Replica(world.map.packed, link)
    for seconds in 1, 1.3, 1.6:
        snapshot = encoder.snapshot()
        assert link.is_news(0, snapshot, seconds)
        replica.receive(snapshot, seconds)
        for later in looks:
            replica.take_input(seconds + later)
    assert link.is_wanted(1) == is_wanted


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize("fate", ["stalls", "dies", "goes silent"])
async def test_play_goes_on_with_no_gap_whatever_becomes_of_either(autojump_clock, which, fate):
    async with driving() as ada:
        await ada.stall()
        await trio.sleep(3)
        before, victim = ada.counts(), ada.sockets[which]
        if fate == "dies":
            await victim.stream.aclose()
        else:
            victim.held |= {"up", "down"}
        await trio.sleep(0.5)
        await ada.client.say("still here")
        if fate == "stalls":
            victim.held.clear()
        await trio.sleep(10)
        assert ada.counts() == before
        assert [line for each in ada.client.messages for _, line in each.get("chat", ())] == [
            "still here"
        ]
        assert (ada.picture["connections"], victim in ada.sockets) == (2, fate == "stalls")
        assert ada.served.server.statistics()["connections"] == 2


async def test_when_both_die_the_tank_is_resumed(autojump_clock):
    async with driving() as ada:
        await ada.stall()
        tank = ada.client.welcome["tank"]
        ada.served.drop_connections()
        await trio.sleep(3)
        assert (ada.client.welcome["tank"], ada.client.welcome["resumed"]) == (tank, True)
        assert ada.served.server.statistics()["second_connections"] == 0


class Touring(Mode):
    maps, round_seconds, pause_seconds, bots = [Map(900, 900), Map(1200, 700)], 12, 1, 0


@pytest.mark.parametrize("rate", [5, 20, 60])
async def test_a_clean_link_needs_one_at_any_rate_and_on_every_map(autojump_clock, rate):
    async with driving(mode=Touring, map=None, rules=Rules(snapshot_rate=rate)) as ada:
        await trio.sleep(26)
        opened = sum(gate.is_websocket for gate in ada.gates)
        assert (ada.client.welcome["round"], ada.picture["gaps"], opened) == (3, 0, 1)


async def test_a_player_whose_only_live_one_is_shed_comes_back(autojump_clock):
    async with driving() as ada:
        await ada.stall()
        ada.sockets[0].held |= {"up", "down"}
        ada.served.reachable = False
        await trio.sleep(7)
        ada.served.reachable = True
        assert ada.served.server.frontend.spares.close_one()
        await trio.sleep(3)
        assert (ada.client.welcome["resumed"], bool(await ada.client.next_view())) == (True, True)


async def test_both_carry_on_into_a_round_on_another_map(autojump_clock):
    async with driving(mode=Touring, map=None) as ada:
        await ada.stall()
        sockets = ada.sockets
        await trio.sleep(4)
        sockets[0].held |= {"up", "down"}
        await trio.sleep(3.5)
        assert (ada.client.welcome["round"], ada.picture["gaps"]) == (2, 0)
        sockets[0].held.clear()
        await trio.sleep(1)
        before = ada.counts()
        sockets[1].held |= {"up", "down"}
        await trio.sleep(3)
        assert (ada.counts(), ada.sockets) == (before, sockets)
        assert ada.picture["rtt_ms"] == pytest.approx(100, abs=25)


async def test_leaving_frees_the_tank_and_a_kick_closes_both_for_good(autojump_clock):
    async with driving() as ada:
        await ada.stall()
        (session,) = ada.served.server.lobby.sessions.values()
        session.arena.run(session.arena.game.kick, session.player, "go home")
        await trio.sleep(3)
        with pytest.raises(tanksim.Disconnected, match="go home") as ending:
            await view_where(ada.client, lambda view: False)
        assert (ending.value.code, ada.sockets) == (Close.REMOVED, [])
        bob = Driver(ada.served)
        async with tanksim.connect("http://test", "bob", dial=bob.dial) as bob.client:
            await bob.stall()
            assert len(bob.sockets) == 2
        await trio.sleep(2)
        counts = ada.served.server.statistics()
        assert [counts[name] for name in ("players", "connections")] == [0, 0]


class Pair:
    """The server's side alone."""

    def __init__(self):
        self.table = Lockstep(World(Map(4000, 4000)))
        self.client = self.table.seat(self.table.world.add_tank(2000, 2000, heading=0))
        self.table.seats.clear()
        transports = self.table.loop.transports
        self.members = self.client.transport, StreamTransport(transports)
        self.members[1].open()
        self.both = PairedTransport(transports, *self.members, 1, 0)
        self.both.open()
        self.client.seat.move_to(self.both)

    def taken(self, index):
        self.members[index].mark_sent(len(data := self.members[index].backlog()))
        return data


def input_frame(number):
    """The turret shows which one is held."""
    message = struct.pack("<BIbbHBB", 1, 0, 0, 0, 16 * number, 0, 0)
    return bytes(FrameProtocol(client=True, extensions=[]).send_data(message))


@pytest.mark.parametrize("seed", range(3))
def test_each_input_counts_once_and_in_order_however_its_copies_come(seed):
    pair, chance, sent = Pair(), random.Random(seed), [0, 0]
    while min(sent) < 127:
        path = chance.randrange(2)
        for _ in range(min(chance.choice([0, 1, 1, 9]), 127 - sent[path])):
            sent[path] += 1
            pair.members[path].feed(input_frame(sent[path]))
        pair.table.tick()
        pair.taken(0), pair.taken(1)
        assert round(pair.client.tank.turret * 4096 / math.tau) == max(sent)


def test_a_snapshot_is_encoded_once_and_skipped_only_while_both_are_backed_up():
    pair, streams = Pair(), [b"", b""]
    for tick in range(300):
        pair.table.tick()
        for path in 0, 1:
            if not 60 + 100 * path < tick < 120 + 100 * path:
                streams[path] += pair.taken(path)
    counters = pair.table.loop.counters()
    assert (counters["snapshots"], counters["snapshots_skipped"]) == (100, 0)
    pair.table.tick(30)
    assert pair.table.loop.counters()["snapshots_skipped"] >= 8
    assert streams[0] + pair.taken(0) == streams[1] + pair.taken(1)
