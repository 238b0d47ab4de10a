"""The private attributes that the server relies on are there, and freeing them does its job."""

import gc
import ssl
import weakref

import pytest
import trio
from trio.testing import memory_stream_pair, wait_all_tasks_blocked
from trio_websocket import wrap_server_stream

from tanksim.bench.network.bad_clients import UPGRADE, frame
from tanksim.server.transport import library_internals


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


async def test_a_websocket_works_without_its_http_parser_and_frees_its_frame_parser(
    nursery, no_collector
):
    near, far = memory_stream_pair()
    await near.send_all(UPGRADE)
    request = await wrap_server_stream(nursery, far)
    protocol, socket = library_internals.protocol_of(request), await request.accept()
    parser = weakref.ref(protocol.handshake)
    library_internals.release_http_parser(protocol)
    await near.send_all(frame(0x81, b"hi"))
    assert (await socket.get_message(), parser()) == ("hi", None)
    await wait_all_tasks_blocked()  # or the reader may still be inside the parser
    frames = weakref.ref(protocol.connection._proto)
    library_internals.release_frame_parser(protocol)
    protocol.connection._proto = None
    assert frames() is None


@pytest.mark.parametrize("is_released", [False, True])
async def test_a_tls_stream_is_freed_only_once_its_handshake_is_released(no_collector, is_released):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    stream = trio.SSLStream(memory_stream_pair()[0], context, server_side=True)
    if is_released:
        library_internals.release_tls_handshake(stream)
    freed = weakref.ref(stream)
    del stream
    assert (freed() is None) == is_released
