import pytest
import trio

from support.network import RawClient, memory_server

GET = b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"


async def ask(stream, request):
    await stream.send_all(request)
    return bytes(await stream.receive_some())


async def test_one_connection_serves_many_requests_and_then_a_game(autojump_clock):
    async with memory_server() as served:
        stream = await served.dial()
        for _ in range(20):
            assert (await ask(stream, GET)).endswith(b"\r\n\r\nok\n")
            await trio.sleep(1.5)
        assert (await RawClient.joined(stream)).welcome["tank"]


async def test_an_idle_connection_is_closed_with_nothing_more_said(autojump_clock):
    async with memory_server() as served:
        await ask(stream := await served.dial(), GET)
        start = trio.current_time()
        assert await stream.receive_some() == b""
        assert trio.current_time() - start == pytest.approx(2)


@pytest.mark.parametrize(
    "request_bytes",
    [
        GET.replace(b"1.1", b"1.0"),
        GET[:-2] + b"Connection: Close\r\n\r\n",
        GET[:-2] + b"Content-Length: %d\r\n\r\n" % len(GET),
        GET[:-2] + b"Transfer-Encoding: chunked\r\n\r\n",
        GET + GET,
        GET.replace(b"healthz", b"nothing"),
    ],
)
async def test_what_follows_a_last_request_is_never_answered(autojump_clock, request_bytes):
    async with memory_server() as served:
        stream = await served.dial()
        assert b"Connection: close" in await ask(stream, request_bytes)
        assert await ask(stream, GET) == b""
