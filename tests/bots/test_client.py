import json
from contextlib import asynccontextmanager

import pytest
import trio
from trio.testing import memory_stream_pair
from trio_websocket import wrap_server_stream

import tanksim
from support.network import memory_server, quiet_settings
from tanksim import Map, Mode, Zone
from tanksim.client._endpoint import Endpoint
from tanksim.protocol import PROTOCOL_VERSION, Close

WELCOME = {
    "mode": "duel",
    "type": "welcome",
    "protocol": PROTOCOL_VERSION,
    "token": "t",
    "resume": "r",
    "map": "maps/1",
}


class Marked(Mode):
    def on_start(self):
        self.game.add_zone(Zone("thread", [(0, 5), (90, 5), (90, 5.2)]))
        self.game.add_zone(Zone("hill", [(0, 0), (90, 0), (90, 90)], team=2))
        self.game.marked = [self.game.drop_item("flag", 900, 700, team=1)]


async def test_a_view_has_the_markers_and_the_zones_that_keep_an_area(autojump_clock):
    async with memory_server(quiet_settings(mode=Marked)) as served, served.join("ada") as ada:
        view = await ada.next_view()
    assert view.zones == [Zone("hill", [(0, 0), (90, 0), (90, 90)], team=2)]
    assert view.markers == [tanksim.PropView("flag", 900, 700, 0, 1)]


@asynccontextmanager
async def impostor(messages, packed_map):
    """Yields a dial whose first stream is a WebSocket, and whose second serves the map."""

    async def talk(stream):
        socket = await (await wrap_server_stream(nursery, stream)).accept()
        for message in messages:
            await socket.send_message(json.dumps(message))

    async def serve_map(stream):
        await stream.send_all(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(packed_map))
        await stream.send_all(packed_map)

    async def dial():
        near, far = memory_stream_pair()
        nursery.start_soon(parts.pop(), far)
        return near

    parts = [serve_map, talk]
    async with trio.open_nursery() as nursery:
        yield dial
        nursery.cancel_scope.cancel()


@pytest.mark.parametrize(
    ("messages", "packed_map", "what"),
    [
        (["an echo"], b"", "welcome"),
        ([{"protocol": PROTOCOL_VERSION}], b"", "welcome"),
        ([WELCOME], b"<html>", "map"),
        ([WELCOME, {"type": "news", "joined": [7]}], Map(500, 500).packed, "message"),
    ],
)
async def test_nonsense_from_a_server_is_a_disconnection(
    autojump_clock, messages, packed_map, what
):
    async with impostor(messages, packed_map) as dial:
        with pytest.raises(tanksim.Disconnected, match=f"the server sent a bad {what}") as caught:
            async with tanksim.connect("http://test", "ada", dial=dial):
                pass
    assert caught.value.code == Close.PROTOCOL_ERROR


async def test_a_server_with_other_snapshots_is_refused_in_plain_words(autojump_clock):
    async with impostor([WELCOME | {"protocol": 1}], b"") as dial:
        with pytest.raises(tanksim.Disconnected, match="another version of the protocol"):
            async with tanksim.connect("http://test", "ada", dial=dial):
                pass


def test_a_path_is_escaped_once_and_a_bad_port_is_named():
    url = Endpoint("ws://test/chars de combat é/ws").url
    assert url == Endpoint(url).url == "http://test/chars%20de%20combat%20%C3%A9/"
    with pytest.raises(ValueError, match=r"^'http://test:99999': Port out of range"):
        Endpoint("http://test:99999")
