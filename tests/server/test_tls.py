"""The TLS transport, against the ssl module at the other end of a socket."""

import gc
import random
import select
import socket
import ssl
import weakref
from contextlib import suppress

import pytest
import trio
import trustme
from wsproto.frame_protocol import FrameProtocol

from support.network import quiet_settings
from tanksim.bench.network.bad_clients import UPGRADE, frame, hello, input_message
from tanksim.server import open_server
from tanksim.server.net import handshake
from tanksim.server.tick._loop import TickLoop
from tanksim.server.transport._sockets import TlsTransport
from tanksim.server.transport.tls import SecureStream, TlsSession
from tanksim.server.transport.websocket_stream import UntilBroken


class Ends:
    def __init__(self, ours, theirs):
        server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        client, authority = ssl.create_default_context(), trustme.CA()
        authority.issue_cert("test").configure_cert(server)
        authority.configure_trust(client)
        self.socket, self.heard, self.said = theirs, ssl.MemoryBIO(), ssl.MemoryBIO()
        self.session = client.wrap_bio(self.heard, self.said, server_hostname="test")
        tls = TlsSession(server, ours.fileno())
        tls.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_side=True)
        for session in [self.session, tls.session] * 3:
            with suppress(ssl.SSLWantReadError):
                session.do_handshake()
            tls.incoming.write(self.said.read())
            self.heard.write(tls.outgoing.read())
        self.loop = TickLoop(60)
        self.transport = TlsTransport(self.loop.transports, ours.fileno(), tls)
        self.transport.open()

    def sealed(self, data):
        self.session.write(data)
        return self.said.read()

    def receive(self, most):
        plain = b""
        if select.select([self.socket], [], [], 0.05)[0]:  # or the next tick has yet to send
            self.heard.write(self.socket.recv(most))
        with suppress(ssl.SSLWantReadError):
            while True:
                plain += self.session.read()
        return plain


@pytest.fixture
def ends():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setblocking(False)
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        theirs.settimeout(20)
        yield (made := Ends(ours, theirs))
        made.transport.detach()


def test_every_frame_arrives_wherever_records_and_packets_are_cut(ends):
    chance, text, handed_up = random.Random(1), frame(0x81, b"x" * 900), b""
    plain, records = (frame(0x82, input_message()) * 5 + text) * 40, b""
    while plain:
        size = chance.choice([1, 17, 5000])
        records, plain = records + ends.sealed(plain[:size]), plain[size:]
    for _ in range(600):
        size = chance.choice([1, 30, 3000])
        ends.socket.sendall(records[:size])
        records = records[size:]
        ends.loop.tick()
        handed_up += ends.transport.take_frames(chance.choice([0, 2000]))
    assert (ends.loop.counters()["inputs"], handed_up, ends.transport.fault) == (
        200,
        text * 40,
        None,
    )


def test_frames_stay_whole_and_in_order_across_partial_writes(ends):
    chance, reader, received, backed_up = random.Random(1), FrameProtocol(True, []), "", 0
    texts = [str(number) * chance.choice([1, 60, 3000, 30_000]) for number in range(10, 99)]
    for text in texts:
        ends.transport.send_text(text.encode())
        backed_up += bool(ends.transport.backlog())
        while len(ends.transport.backlog()) > 100_000 or (
            text is texts[-1] and received != "".join(texts)
        ):
            reader.receive_bytes(ends.receive(chance.randrange(1, 9000)))
            received += "".join(piece.payload for piece in reader.received_frames())
            ends.loop.tick()
    assert backed_up > 50
    assert not ends.transport.fault


def test_a_client_that_stops_reading_is_found_out(ends):
    stalled_ticks = 0
    while stalled_ticks < 16 * 60 and not ends.transport.fault:
        if not ends.transport.backlog():  # the system's buffers have taken it all
            ends.transport.send_text(b"x" * 100_000)
            stalled_ticks = 0
        if stalled_ticks % 60 == 1:  # or, while those buffers fill, it could be dropped for silence
            ends.socket.sendall(ends.sealed(frame(0x82, input_message())))
        ends.loop.tick()
        stalled_ticks += 1
    assert ends.transport.fault.reason == "the client is not reading fast enough"


@pytest.mark.parametrize("ending", ["a forged record", "a close notice", "the end of the stream"])
def test_the_connection_ends_with_the_session(ends, ending):
    if ending == "a forged record":
        ends.socket.sendall(ends.sealed(b"x" * 40)[:-8] + bytes(8))
    elif ending == "a close notice":
        with suppress(ssl.SSLWantReadError):
            ends.session.unwrap()
        ends.socket.sendall(ends.said.read())
    else:
        ends.socket.shutdown(socket.SHUT_WR)
    ends.loop.tick()
    ends.loop.tick()
    assert ends.transport.fault.reason == "the connection dropped"


LAST_WORDS = {
    "a last request": (b"GET /healthz HTTP/1.0\r\n\r\n", b"ok\n"),
    "an idle connection": (b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n", b"ok\n"),
    "a refusal": (b"nonsense\r\n\r\n", b"Bad Request\n"),
    "a player's goodbye": (
        UPGRADE + frame(0x81, hello().encode()) + frame(0x88, b"\x03\xe8"),
        b"\x88\x02\x03\xe8",
    ),
    "a player's fault": (UPGRADE + frame(0x83), b"the WebSocket protocol"),
}


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
async def test_the_server_sends_close_notify_however_a_connection_ends(
    tmp_path, monkeypatch, version, caplog
):
    monkeypatch.setattr(handshake, "KEEP_ALIVE_SECONDS", 0.1)
    client, authority = ssl.create_default_context(), trustme.CA()
    authority.configure_trust(client)
    client.maximum_version = version
    authority.issue_cert("test").private_key_and_cert_chain_pem.write_to_path(tmp_path / "pem")

    async def dial():
        """Unless it is `https_compatible`, it raises at an end that has no close_notify."""
        plain = await trio.open_tcp_stream("127.0.0.1", server.port)
        return trio.SSLStream(plain, client, server_hostname="test")

    async with open_server(quiet_settings(tls_cert=str(tmp_path / "pem"))) as server:
        for ending, (said, last) in LAST_WORDS.items():
            async with await dial() as stream:
                await stream.send_all(said)
                assert b"".join([part async for part in stream]).endswith(last), ending
        plain, rest = await (await dial()).unwrap()  # which waits for the server's in return
        async with plain:
            assert rest + await plain.receive_some() == b""
    assert not caplog.records


@pytest.mark.parametrize("said", [b"", b"no handshake"])
async def test_a_closed_session_is_freed_without_the_collector(said):
    near, far = map(trio.SocketStream, trio.socket.socketpair())
    stream = SecureStream(far, ssl.create_default_context(ssl.Purpose.CLIENT_AUTH))
    session = weakref.ref(stream.tls.session)
    gc.disable()
    try:
        async with near:
            await near.send_all(said)
        with UntilBroken():
            await stream.receive_some()
        await stream.aclose()
        del stream
        assert session() is None
    finally:
        gc.enable()
