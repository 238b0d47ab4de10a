"""Servers on memory streams, for a mock clock, and a WebSocket client that can misbehave."""

import json
from contextlib import asynccontextmanager
from functools import partial

import trio
from trio.testing import memory_stream_pair
from wsproto import ConnectionType, WSConnection, events

import tanksim
from tanksim.bench.network.proxy import relay
from tanksim.server import Settings, open_server

OPEN_FIELD = tanksim.Map(1000, 800)


def quiet_settings(**changes):
    return Settings(**{"mode": "deathmatch", "map": OPEN_FIELD, "port": 0, "bots": 0} | changes)


class MemoryServer:
    def __init__(self, server, nursery, network):
        self.server, self.nursery, self.network = server, nursery, network
        self.relays, self.reachable = [], True

    async def dial(self, peer=""):
        if not self.reachable:
            raise OSError("unreachable")
        near, far = memory_stream_pair()
        if self.network:
            middle, (beyond, far) = far, memory_stream_pair()
            self.relays.append(trio.CancelScope())
            self.nursery.start_soon(self._relay, self.relays[-1], middle, beyond)
        self.server.accept(far, peer)
        return near

    async def status_of(self, path, peer=""):
        async with await self.dial(peer) as stream:
            await stream.send_all(b"GET %s HTTP/1.1\r\nHost: x\r\n\r\n" % path)
            return int((await stream.receive_some())[9:12])

    async def _relay(self, scope, a, b):
        with scope:
            await relay(a, b, self.network)

    def drop_connections(self):
        for scope in self.relays:
            scope.cancel()

    def join(self, name, **options):
        return tanksim.connect("http://test", name, dial=self.dial, **options)

    async def raw(self, **hello):
        return await RawClient.joined(await self.dial(), **hello)


@asynccontextmanager
async def memory_server(settings=None, network=None):
    async with trio.open_nursery() as nursery:
        async with open_server(settings or quiet_settings(), listen=False) as server:
            yield MemoryServer(server, nursery, network)
        nursery.cancel_scope.cancel()


def memory_venue(network):
    @asynccontextmanager
    async def venue(network, settings):
        async with memory_server(settings, network) as served:
            yield served.join

    return partial(venue, network)


class RawClient:
    def __init__(self, stream):
        self.stream, self.protocol, self.text = stream, WSConnection(ConnectionType.CLIENT), ""

    @classmethod
    async def opened(cls, stream, headers=(), path="/ws"):
        client = cls(stream)
        await client.send(events.Request("test", path, extra_headers=list(headers)))
        assert isinstance(await client.event(), events.AcceptConnection)
        return client

    @classmethod
    async def joined(cls, stream, **hello):
        client = await cls.opened(stream)
        await client.hello(**hello)
        client.welcome = await client.message("welcome")
        return client

    async def hello(self, **fields):
        await self.send(events.TextMessage(json.dumps({"type": "hello", "name": "raw"} | fields)))

    async def send(self, event):
        await self.stream.send_all(self.protocol.send(event))

    async def event(self):
        while (event := next(self.protocol.events(), None)) is None:
            self.protocol.receive_data(await self.stream.receive_some() or None)
        return event

    async def next(self, kind):
        while not isinstance(event := await self.event(), kind):
            assert not isinstance(event, events.CloseConnection), event
        return event

    async def message(self, kind):
        while True:
            event = await self.next(events.TextMessage)
            self.text += event.data
            if event.message_finished:
                message, self.text = json.loads(self.text), ""
                if message["type"] == kind:
                    return message

    async def close_frame(self):
        return await self.next(events.CloseConnection)


async def until(holds, seconds=20):
    with trio.fail_after(seconds):
        while not holds():  # noqa: ASYNC110
            await trio.sleep(0.01)


async def view_where(client, holds, seconds=20):
    with trio.fail_after(seconds):
        while not holds(view := await client.next_view()):
            pass
    return view
