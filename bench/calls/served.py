"""Requests to a real server on loopback, one at a time. The client's own time is included."""

import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection

from wsproto.frame_protocol import FrameProtocol, Opcode

from tanksim.bench.calls.inputs import Call, Case, Inputs
from tanksim.bench.harness import server_process
from tanksim.bench.network.bad_clients import UPGRADE, frame, hello
from tanksim.bench.network.load import GOODBYE, LOOPBACK
from tanksim.server import Settings


def first_snapshot(port: int) -> None:
    """Join, wait for it, and leave."""
    frames = FrameProtocol(client=True, extensions=[])
    with socket.create_connection((LOOPBACK, port), 30) as connection:
        connection.sendall(UPGRADE)
        connection.recv(4096)
        connection.sendall(frame(0x81, hello().encode()))
        while not any(piece.opcode == Opcode.BINARY for piece in frames.received_frames()):
            if not (data := connection.recv(1 << 16)):
                raise ValueError("the server sent a player away")
            frames.receive_bytes(data)
        connection.sendall(GOODBYE)


@contextmanager
def _server(given: Inputs) -> Iterator[int]:
    sizes = Settings(port=0, bots=given.tanks, arena_size=given.tanks, max_per_address=0)
    settings = partial(sizes.replace, mode="deathmatch", map=str(given.map_file))
    with server_process.started(server_process.serve_tanksim, settings) as server:
        yield server.port


@contextmanager
def _get(path: str, given: Inputs) -> Iterator[Call]:
    def get() -> None:
        connection.request("GET", path, headers={"Accept-Encoding": "gzip"})
        with connection.getresponse() as response:
            if response.status != 200 or not response.read():
                raise ValueError(f"GET {path} gave {response.status}")

    with _server(given) as port, closing(HTTPConnection(LOOPBACK, port)) as connection:
        yield get


@contextmanager
def _join(given: Inputs) -> Iterator[Call]:
    with _server(given) as port:
        yield partial(first_snapshot, port)


CASES: dict[str, Case] = {
    **{
        f"GET {path}": partial(_get, path)
        for path in ("/healthz", "/kernel.wasm", "/api/servers", "/metrics")
    },
    "connect to first snapshot, new arena": _join,
}
