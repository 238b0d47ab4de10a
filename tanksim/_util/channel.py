"""Whole messages over a socket, between a process and its child."""

import pickle
import socket
import struct
from contextlib import suppress
from typing import Any, Self

SIZE = struct.Struct("<I")  # comes before each message
READ_BYTES = 1 << 16


class Channel:
    """Sending to a process that has ended does nothing, and receiving raises EOFError."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket, self._received = connection, bytearray()
        with suppress(OSError):  # only on Windows is a pair of sockets made of TCP
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def send(self, value: object) -> None:
        self.send_bytes(pickle.dumps(value))

    def receive(self) -> Any:
        return pickle.loads(self.receive_bytes())

    def send_bytes(self, message: bytes) -> None:
        with suppress(OSError):
            self.socket.sendall(framed(message))

    def receive_bytes(self) -> bytes:
        while (message := self.take_message()) is None:
            self.read_once()
        return message

    def read_once(self) -> None:
        """It does not wait if the socket is readable."""
        try:
            data = self.socket.recv(READ_BYTES)
        except ConnectionError:
            data = b""
        if not data:
            raise EOFError
        self._received += data

    def take_message(self) -> bytes | None:
        """The next, if all of it has been read."""
        if len(received := self._received) < SIZE.size:
            return None
        if len(received) < (end := SIZE.size + SIZE.unpack_from(received)[0]):
            return None
        message = bytes(received[SIZE.size : end])
        del received[:end]
        return message


def framed(message: bytes) -> bytes:
    return SIZE.pack(len(message)) + message
