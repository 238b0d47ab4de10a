import gc
import socket
import struct
from contextlib import asynccontextmanager, suppress
from functools import partial
from types import GeneratorType

import pytest
import trio
from wsproto import events

import tanksim
from support.network import RawClient, memory_server, quiet_settings, until
from tanksim.bench.network.bad_clients import (
    BAD_FRAMES,
    BAD_HELLOS,
    BAD_REQUESTS,
    UPGRADE,
    frame,
    input_message,
)
from tanksim.modes.builtin.ctf import CaptureTheFlag
from tanksim.server import Settings, open_server


@asynccontextmanager
async def beside_a_player(caplog):
    """A server on real sockets, whose one good player must outlast the block unharmed."""
    async with open_server(quiet_settings()) as server, tanksim.connect(server.url, "ada") as ada:
        yield partial(trio.open_tcp_stream, "127.0.0.1", server.port)
        await until(lambda: server.statistics()["connections"] == 1)
        tick = (await ada.next_view()).tick
        assert (await ada.next_view()).tick > tick
        assert not ada.welcome["resumed"]
    assert not caplog.records


@pytest.mark.parametrize("fault", BAD_FRAMES)
async def test_a_bad_frame_ends_only_its_connection_with_a_close_code(fault, caplog):
    data, code = BAD_FRAMES[fault]
    async with beside_a_player(caplog) as dial, await dial() as stream:
        raw = await RawClient.joined(stream)
        await stream.send_all(data)
        closing = await raw.close_frame()
        assert (closing.code, bool(closing.reason)) == (code, True)
        await stream.send_all(frame(0x89))


@pytest.mark.parametrize(
    "data",
    [b"", b"GET / HTTP/1.1\r\nHost: x\r\n\r\n", UPGRADE[:40], UPGRADE, UPGRADE + frame(0x81)],
)
async def test_a_reset_at_any_point_harms_nobody(data, caplog):
    async with beside_a_player(caplog) as dial:
        for pause in 0, 0.001, 0.05:
            async with await dial() as stream:
                stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                await stream.send_all(data)
                await trio.sleep(pause)


@pytest.mark.parametrize(("data", "status"), BAD_REQUESTS.values(), ids=BAD_REQUESTS)
async def test_a_bad_request_gets_its_status_and_is_closed(data, status, caplog):
    async with beside_a_player(caplog) as dial, await dial() as stream:
        await stream.send_all(data)
        assert b"".join([part async for part in stream]).startswith(b"HTTP/1.1 %d" % status)


@pytest.mark.parametrize(("hello", "cause"), BAD_HELLOS.values(), ids=BAD_HELLOS)
async def test_a_bad_hello_is_refused_with_its_cause(hello, cause, autojump_clock):
    async with memory_server() as served:
        raw = await RawClient.opened(await served.dial())
        await raw.send(events.TextMessage(hello))
        closing = await raw.close_frame()
        assert closing.code == 1008
        assert cause in closing.reason


@pytest.mark.parametrize("name", ["Åsa", "戦車", "می\u200cخواهم", "👩\u200d🚀", "<b>&\"'"])
async def test_names_in_any_script_arrive_as_they_were_sent(name, autojump_clock):
    async with memory_server() as served, served.join(name) as client:
        assert list(client.names.values()) == [name]


async def test_the_hello_has_two_seconds(autojump_clock):
    async with memory_server() as served:
        silent, slow = [await RawClient.opened(await served.dial()) for _ in range(2)]
        await trio.sleep(1.9)
        await slow.hello()
        await slow.message("welcome")
        assert "no hello" in (await silent.close_frame()).reason
        assert trio.current_time() < 2.2


async def test_a_request_that_never_finishes_is_timed_out(autojump_clock):
    async with memory_server() as served:
        stream = await served.dial()
        await stream.send_all(UPGRADE[:50])
        assert (await stream.receive_some()).startswith(b"HTTP/1.1 408")
        assert trio.current_time() == pytest.approx(5)


async def test_a_silent_peer_is_pinged_and_dropped_unless_it_answers(autojump_clock):
    async with memory_server() as served:
        dead, alive = await served.raw(), await served.raw()
        for _ in range(3):
            await alive.send((await alive.next(events.Ping)).response())
        assert (await dead.close_frame()).code == 4001
        assert served.server.statistics()["connections"] == 1


async def test_a_client_that_stops_reading_is_skipped_and_then_dropped(autojump_clock):
    async with memory_server() as served:
        near, far = trio.testing.lockstep_stream_pair()
        served.server.accept(far)
        raw = await RawClient.joined(near)
        with suppress(trio.BrokenResourceError), trio.fail_after(20):
            while True:
                await raw.send(events.BytesMessage(input_message()))
                await trio.sleep(0.5)
        await until(lambda: served.server.statistics()["connections"] == 0, 2)
        assert served.server.statistics()["snapshots_skipped"] > 250


async def test_a_forwarded_address_counts_only_from_a_trusted_proxy(autojump_clock):
    settings = quiet_settings(max_per_address=1, trusted_proxy="10.0.0.0/8")

    async def is_admitted(peer, forwarded_for):
        raw = await RawClient.opened(await served.dial(peer), [(b"X-Forwarded-For", forwarded_for)])
        await raw.hello()
        return isinstance(await raw.event(), events.TextMessage)

    async with memory_server(settings) as served:
        assert await is_admitted("192.0.2.1", b"198.51.100.1")
        assert not await is_admitted("192.0.2.1", b"198.51.100.2")
        assert await is_admitted("10.0.0.1", b"198.51.100.3")
        assert await is_admitted("10.0.0.1", b"198.51.100.3, 198.51.100.4, 10.0.0.2")
        assert not await is_admitted("10.0.0.1", b"198.51.100.5, 198.51.100.4")
        assert await is_admitted("2001:db8::1", b"x")
        assert not await is_admitted("2001:db8::2", b"x")


async def test_an_error_in_one_connection_is_logged_and_ends_only_that(
    autojump_clock, caplog, monkeypatch
):
    async with memory_server() as served, served.join("ada") as ada:
        monkeypatch.setattr(served.server.lobby, "enter", lambda *_: 1 / 0)
        raw = await RawClient.opened(await served.dial())
        await raw.hello()
        assert (await raw.close_frame()).code == 1011
        assert (await ada.next_view()).me.alive
    assert "ZeroDivisionError" in caplog.text


class Impatient(CaptureTheFlag):
    resume_seconds = 0


def generators():
    return sum(type(thing) is GeneratorType for thing in gc.get_objects())


async def test_finished_connections_leave_nothing_for_the_collector():
    async def visit(port, ending):
        async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
            await stream.send_all(ending)
            await trio.sleep(0.1)

    hello = UPGRADE + frame(0x81, b'{"type": "hello", "name": "ada"}')
    visits = [
        b"",
        b"GET / HTTP/1.1\r\nHost: x\r\n\r\n",
        b"GET /nothing HTTP/1.1\r\nHost: x\r\n\r\n",
        b"nonsense\r\n\r\n",
        b"GET /ws HTTP/1.1\r\nHost: x\r\n\r\n",
        UPGRADE,
        UPGRADE + frame(0x81, b"{}"),
        hello,
        UPGRADE + frame(0x81, b'{"type": "hello", "name": "a", "mode": "impatient"}'),
        hello + frame(0x88, b"\x03\xe8"),
        hello + frame(0x81, b"\xff"),
    ]
    async with open_server(Settings(mode=["duel", Impatient], port=0, bots=5)) as server:
        for ending in visits:
            await visit(server.port, ending)  # the first of a kind fills caches
            await until(lambda: server.statistics()["connections"] == 0)
            gc.collect()
            gc.set_debug(gc.DEBUG_SAVEALL)
            gc.disable()
            try:
                await visit(server.port, ending)
                await until(lambda: server.statistics()["connections"] == 0)
                # A collection breaks a cycle through a generator without listing it as garbage.
                uncollected = generators()
                gc.collect()
                assert generators() == uncollected, ending
            finally:
                gc.enable()
                gc.set_debug(0)
                garbage, gc.garbage[:] = list(gc.garbage), []
            assert not garbage, ending
