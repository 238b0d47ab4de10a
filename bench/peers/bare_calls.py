"""The floor: a loop of recv and send calls that parses nothing and waits for nothing."""

import socket
import time
from array import array
from contextlib import suppress
from itertools import count

from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection
from wsproto.frame_protocol import FrameProtocol

from tanksim.bench.harness.server_process import Pipe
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


def main(pipe: Pipe, message_bytes: int) -> None:
    frame = bytes(FrameProtocol(client=False, extensions=[]).send_data(bytes(message_bytes)))
    descriptors, due = array("i"), time.monotonic()
    with socket.create_server((LOOPBACK, 0), backlog=4096) as listener, suppress(EOFError):
        listener.setblocking(False)
        pipe.send(listener.getsockname()[1])
        for number in count():
            due = next_tick(due, time.monotonic(), 1 / TICK_RATE)
            while pipe.poll(max(due - time.monotonic(), 0)):
                pipe.send(pipe.recv())
            with suppress(BlockingIOError):
                for _ in range(16):
                    descriptors.append(_accept(listener))
            if descriptors:
                _floor.tick(descriptors, number, frame)
