"""The floor: a loop of recv and send calls that parses nothing and waits for nothing."""

import select
import socket
import time
from array import array
from contextlib import suppress
from itertools import count

from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection
from wsproto.frame_protocol import FrameProtocol

from tanksim._util.channel import Channel
from tanksim.bench.network.load import LOOPBACK, TICK_RATE
from tanksim.bench.peers import _floor, next_tick


def _accept(listener: socket.socket) -> int:
    """Returns the descriptor, which the end of the process closes."""
    connection, _ = listener.accept()
    handshake = WSConnection(ConnectionType.SERVER)
    handshake.receive_data(connection.recv(4096))
    connection.sendall(handshake.send(AcceptConnection()))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setblocking(False)
    return connection.detach()


def main(harness: Channel, message_bytes: int) -> None:
    frame = bytes(FrameProtocol(client=False, extensions=[]).send_data(bytes(message_bytes)))
    descriptors, due = array("i"), time.perf_counter()
    with socket.create_server((LOOPBACK, 0), backlog=4096) as listener, suppress(EOFError):
        listener.setblocking(False)
        harness.send(listener.getsockname()[1])
        for number in count():
            due = next_tick(due, time.perf_counter(), 1 / TICK_RATE)
            while select.select([harness.socket], [], [], max(due - time.perf_counter(), 0))[0]:
                harness.send(harness.receive())
            with suppress(BlockingIOError):
                for _ in range(16):
                    descriptors.append(_accept(listener))
            if descriptors:
                _floor.tick(descriptors, number, frame)
