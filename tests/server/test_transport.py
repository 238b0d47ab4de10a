import random
import socket

import pytest
from wsproto.frame_protocol import FrameProtocol, Opcode

from tanksim.bench.network.bad_clients import input_message
from tanksim.server.tick._loop import Hub, Port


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
        (data, handed_up, inputs), hub, got = random_frames(chance), Hub(60), b""
        port = Port(hub)
        while data:
            data = data[port.feed(data[: chance.choice([1, 2, 7, 100, 5000])]) :]
            got += port.take_frames(chance.randrange(1, 2000))
        got += port.take_frames(5000)
        assert (got, hub.counters()["inputs"], port.fault) == (handed_up, inputs, 0)


def test_random_bytes_end_in_a_fault_and_nothing_worse():
    chance, faults = random.Random(1), 0
    for _ in range(3000):
        port = Port(Hub(60))
        port.feed(bytes([chance.choice([0, 1, 2, 0x80, 0x81, 0x82, 0x89])]) + chance.randbytes(300))
        faults += port.fault != 0
    assert faults > 2900


def test_frames_stay_whole_and_in_order_across_partial_writes():
    hub, chance, reader = Hub(60), random.Random(1), FrameProtocol(True, [])
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setblocking(False)
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        port = Port(hub, ours.fileno())
        port.open()
        texts = [str(number) * chance.choice([1, 60, 3000, 30_000]) for number in range(10, 99)]
        received, backed_up = [""], 0
        for text in texts:
            port.send_text(text.encode())
            backed_up += bool(port.backlog())
            while len(port.backlog()) > 100_000 or (text is texts[-1] and len(received) <= 89):
                reader.receive_bytes(theirs.recv(chance.randrange(1, 9000)))
                hub.tick()
                for piece in reader.received_frames():
                    assert piece.opcode == Opcode.TEXT
                    received[-1] += piece.payload
                    received += [""] * piece.message_finished
        port.detach()
    assert received[:-1] == texts
    assert backed_up > 50


def test_nothing_is_written_after_a_close_frame():
    port = Port(Hub(60))
    port.send_close(1000, b"bye")
    port.send_text(b"more")
    assert port.backlog() == b"\x88\x05\x03\xe8bye"
