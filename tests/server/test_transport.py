import random
import socket
import sys

import pytest
from wsproto.frame_protocol import FrameProtocol, Opcode

from tanksim import Map, World
from tanksim.bench.network.bad_clients import input_message
from tanksim.server.tick._loop import TickLoop
from tanksim.server.tick._seats import PlayerSeat, Room
from tanksim.server.transport._sockets import SocketTransport
from tanksim.server.transport._transport import StreamTransport


def random_frames(chance):
    """Returns wsproto's bytes for some messages, the frames that are not binary, and the inputs."""
    sender, data, handed_up, inputs = FrameProtocol(True, []), b"", b"", 0
    for _ in range(12):
        is_input = chance.random() < 0.6
        message = input_message(throttle=5) if is_input else "é" * chance.randrange(400)
        cuts = sorted(chance.choices(range(len(message) + 1), k=chance.randrange(3)))
        for number, (start, end) in enumerate(zip([0, *cuts], [*cuts, None], strict=True)):
            piece = bytes(sender.send_data(message[start:end], fin=number == len(cuts)))
            ping = bytes(sender.ping(chance.randbytes(9))) if chance.random() < 0.2 else b""
            data += piece + ping
            handed_up += (b"" if is_input else piece) + ping
        inputs += is_input
    return data, handed_up, inputs


@pytest.mark.parametrize("seed", range(5))
def test_framing_agrees_with_wsproto_wherever_the_bytes_are_split(seed):
    chance = random.Random(seed)
    for _ in range(200):
        (data, handed_up, inputs), loop, got = random_frames(chance), TickLoop(60), b""
        transport = StreamTransport(loop.transports)
        while data:
            data = data[transport.feed(data[: chance.choice([1, 2, 7, 100, 5000])]) :]
            got += transport.take_frames(chance.randrange(1, 2000))
        got += transport.take_frames(5000)
        assert (got, loop.counters()["inputs"], transport.fault) == (handed_up, inputs, None)


def test_random_bytes_end_in_a_fault_and_nothing_worse():
    chance, faults = random.Random(1), 0
    for _ in range(3000):
        transport = StreamTransport(TickLoop(60).transports)
        transport.feed(
            bytes([chance.choice([0, 1, 2, 0x80, 0x81, 0x82, 0x89])]) + chance.randbytes(300)
        )
        faults += transport.fault is not None
    assert faults > 2900


def test_frames_stay_whole_and_in_order_across_partial_writes():
    loop, chance, reader = TickLoop(60), random.Random(1), FrameProtocol(True, [])
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setblocking(False)
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        transport = SocketTransport(loop.transports, ours.fileno())
        transport.open()
        texts = [str(number) * chance.choice([1, 60, 3000, 30_000]) for number in range(10, 99)]
        received, backed_up = [""], 0
        for text in texts:
            transport.send_text(text.encode())
            backed_up += bool(transport.backlog())
            while len(transport.backlog()) > 100_000 or (text is texts[-1] and len(received) <= 89):
                reader.receive_bytes(theirs.recv(chance.randrange(1, 9000)))
                loop.tick()
                for piece in reader.received_frames():
                    assert piece.opcode == Opcode.TEXT
                    received[-1] += piece.payload
                    received += [""] * piece.message_finished
        transport.detach()
    assert received[:-1] == texts
    assert backed_up > 50


def test_nothing_is_written_after_a_close_frame():
    transport = StreamTransport(TickLoop(60).transports)
    transport.send_close(1000, b"bye")
    transport.send_text(b"more")
    assert transport.backlog() == b"\x88\x05\x03\xe8bye"


def test_a_refused_seat_does_not_stay_in_its_room():
    room, stranger = Room(World(Map(500, 500))), World(Map(500, 500)).add_tank()
    references = sys.getrefcount(room)
    with pytest.raises(ValueError, match="not of the room's world"):
        PlayerSeat(StreamTransport(TickLoop(60).transports), room, stranger)
    assert sys.getrefcount(room) == references
