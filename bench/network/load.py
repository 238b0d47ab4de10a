"""Loads a server on loopback with a swarm of players."""

import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address

from tanksim._system import HAS_MANY_LOOPBACK_ADDRESSES
from tanksim.bench.network._load import Swarm
from tanksim.bench.network.bad_clients import UPGRADE, frame
from tanksim.protocol import encode

LOOPBACK = "127.0.0.1"
TICK_RATE = 60
INPUTS_A_SECOND = 30
SLICES = 8  # players send at eight phases, as real ones do not act in step
JOINS_A_SLICE = 3
RUSH_A_SLICE = 40
JOIN_SECONDS = 60
GOODBYE = frame(0x88, (1000).to_bytes(2))


def dial(port: int, number: int) -> socket.socket:
    """On Linux each player has its own loopback address, so the server's limits can stay on."""
    source = (str(IPv4Address("127.1.0.1") + number), 0) if HAS_MANY_LOOPBACK_ADDRESSES else None
    connection = socket.create_connection((LOOPBACK, port), JOIN_SECONDS, source)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setblocking(False)
    return connection


class NoRoomError(ValueError):
    pass


class _Newcomer:
    def __init__(self, connection: socket.socket, hello: bytes) -> None:
        self.socket, self._hello, self._request = connection, frame(0x81, hello), UPGRADE
        with suppress(ssl.SSLWantReadError):
            self._ask()

    def _ask(self) -> None:
        if self._request:
            self._request = self._request[self.socket.send(self._request) :]

    def says_hello(self) -> bool:
        """Does so once the server has answered the handshake, which it does in one piece."""
        try:
            self._ask()
            answer = self.socket.recv(1 << 16)
        except (BlockingIOError, ssl.SSLWantReadError):
            return False
        if not answer.startswith(b"HTTP/1.1 101"):
            raise ValueError(f"the server refused a player: {answer[:40]!r}")
        self.socket.send(self._hello)
        return True


class Load:
    def __init__(self, port: int, swarm: Swarm, tls: ssl.SSLContext | None = None) -> None:
        self._port, self._swarm, self._tls = port, swarm, tls
        self._newcomers: list[_Newcomer] = []
        self._slices = self._wanted = 0
        self.dialled = 0

    def _newcomer(self) -> _Newcomer:
        connection, name = dial(self._port, self.dialled), f"Player {self.dialled}"
        if self._tls:
            connection = self._tls.wrap_socket(
                connection, server_hostname=LOOPBACK, do_handshake_on_connect=False
            )
        self.dialled += 1
        wire_format = "json" if self._swarm.speaks_json else "binary"
        return _Newcomer(connection, encode("hello", name=name, format=wire_format))

    def _dial_more(self, most: int) -> None:
        for _ in range(min(most, self._wanted - len(self._swarm.players) - len(self._newcomers))):
            self._newcomers.append(self._newcomer())
        # The server answers in order, so only the front of the line is worth asking.
        for newcomer in [newcomer for newcomer in self._newcomers[:64] if newcomer.says_hello()]:
            self._newcomers.remove(newcomer)
            self._swarm.add(newcomer.socket)

    def _slices_for(self, seconds: float, joins_a_slice: int) -> Iterator[float]:
        """Serves a share of the players at a time. Yields the seconds that have passed."""
        start = deadline = time.perf_counter()
        while (now := time.perf_counter()) < start + seconds:
            self._dial_more(joins_a_slice)
            self._swarm.serve(self._slices % SLICES, SLICES, time.perf_counter())
            self._slices += 1
            yield now - start
            deadline += 1 / (INPUTS_A_SECOND * SLICES)
            time.sleep(max(deadline - time.perf_counter(), 0))

    def join(self, players: int, *, at_once: bool = False) -> None:
        """Returns when that many have had a snapshot."""
        self._wanted, joined = players, self._swarm.players
        for _ in self._slices_for(JOIN_SECONDS, RUSH_A_SLICE if at_once else JOINS_A_SLICE):
            if len(joined) == players and all(player.snapshots for player in joined):
                return
            if self._swarm.tally["players_dropped"]:
                break
        playing = sum(player.snapshots > 0 for player in joined)
        raise NoRoomError(f"the server had room for {playing:,} of {players:,} players")

    def play(self, seconds: float, leavers_a_second: float = 0) -> dict[str, float]:
        """Returns what the players counted in that time. Every second leaver says goodbye."""
        self._swarm.take_tally()
        left, players = 0, self._swarm.players
        for elapsed in self._slices_for(seconds, JOINS_A_SLICE):
            while left < int(elapsed * leavers_a_second) and players:
                left += 1
                leaver, players[left % len(players)] = players[left % len(players)], players[-1]
                players.pop()
                leaver.close(GOODBYE if left % 2 else b"")
        return self._swarm.take_tally()

    def close(self) -> None:
        for player in self._swarm.players:
            player.close()
        for newcomer in self._newcomers:
            newcomer.socket.close()
