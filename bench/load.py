"""Loads a server on loopback with a swarm of players."""

import socket
import sys
import time
from collections.abc import Callable
from ipaddress import IPv4Address

from wsproto import ConnectionType, WSConnection
from wsproto.events import Request, TextMessage

from tanksim.bench._load import Swarm
from tanksim.protocol import encode

LOOPBACK = "127.0.0.1"
TICK_RATE = 60
INPUTS_A_SECOND = 30
SLICES = 8  # players send at eight phases, as real ones do not act in step
JOINS_A_SLICE = 3
JOIN_SECONDS = 60


def dial(port: int, number: int) -> socket.socket:
    """On Linux each player has its own loopback address, so the server's limits can stay on."""
    source = (str(IPv4Address("127.1.0.1") + number), 0) if sys.platform == "linux" else None
    connection = socket.create_connection((LOOPBACK, port), JOIN_SECONDS, source)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setblocking(False)
    return connection


class _Newcomer:
    def __init__(self, port: int, number: int) -> None:
        self.socket, self._websocket = dial(port, number), WSConnection(ConnectionType.CLIENT)
        self._hello = encode("hello", name=f"Player {number}").decode()
        self.socket.send(self._websocket.send(Request(LOOPBACK, "/ws")))

    def says_hello(self) -> bool:
        """Does so once the server has answered the handshake. What follows that is left unread."""
        try:
            head, end, _ = self.socket.recv(4096, socket.MSG_PEEK).partition(b"\r\n\r\n")
        except BlockingIOError:
            return False
        if end:
            self._websocket.receive_data(self.socket.recv(len(head + end)))
            self.socket.send(self._websocket.send(TextMessage(self._hello)))
        return bool(end)


class Load:
    def __init__(self, port: int, swarm: Swarm) -> None:
        self._port, self._swarm = port, swarm
        self._newcomers: list[_Newcomer] = []
        self._dialled = self._slices = 0

    def _dial_more(self, players: int) -> None:
        for _ in range(
            min(JOINS_A_SLICE, players - len(self._swarm.players) - len(self._newcomers))
        ):
            self._newcomers.append(_Newcomer(self._port, self._dialled))
            self._dialled += 1
        for newcomer in [newcomer for newcomer in self._newcomers if newcomer.says_hello()]:
            self._newcomers.remove(newcomer)
            self._swarm.add(newcomer.socket)

    def _run(self, players: int, seconds: float, is_done: Callable[[], bool]) -> bool:
        deadline = time.monotonic()
        end = deadline + seconds
        while time.monotonic() < end:
            self._dial_more(players)
            self._swarm.serve(self._slices % SLICES, SLICES, time.monotonic())
            self._slices += 1
            if is_done():
                return True
            deadline += 1 / (INPUTS_A_SECOND * SLICES)
            time.sleep(max(deadline - time.monotonic(), 0))
        return False

    def join(self, players: int) -> None:
        """Returns when that many have had a snapshot."""
        swarm = self._swarm

        def all_play() -> bool:
            return len(swarm.players) == players and all(p.snapshots for p in swarm.players)

        if not self._run(players, JOIN_SECONDS, all_play):
            raise ValueError(f"the server did not take {players} players in {JOIN_SECONDS} s")

    def play(self, seconds: float) -> dict[str, float]:
        """Returns what the players counted in that time."""
        self._swarm.take_tally()
        self._run(len(self._swarm.players), seconds, lambda: False)
        return self._swarm.take_tally()

    def close(self) -> None:
        for player in self._swarm.players:
            player.close()
        for newcomer in self._newcomers:
            newcomer.socket.close()
