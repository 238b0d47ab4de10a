"""One address that opens arenas and drops, within every limit, and newcomers beside it."""

import json
import math
from contextlib import suppress
from itertools import count
from typing import Any

import trio
from trio_websocket import ConnectionClosed, HandshakeError, wrap_client_stream

from tanksim.bench.network.load import LOOPBACK, dial
from tanksim.protocol import encode

MODE = "stars"
ARENAS = 214  # enough to overload a core, if they all went on playing
RESUME_SECONDS = 27  # just within the time for which a dropped tank is kept
NEWCOMERS_A_SECOND = 3
PATIENCE_SECONDS = 10
HOARDERS_ADDRESS = 1 << 21  # clear of the other clients'


async def _welcome(port: int, address: int, *, is_polite: bool, **hello: object) -> dict[str, Any]:
    """Join, and go at once. It is empty if the server refuses."""
    welcome: dict[str, Any] = {}
    with trio.move_on_after(PATIENCE_SECONDS):
        stream = trio.SocketStream(trio.socket.from_stdlib_socket(dial(port, address)))
        async with stream, trio.open_nursery() as nursery:
            with suppress(ConnectionClosed, HandshakeError):
                socket = await wrap_client_stream(nursery, stream, LOOPBACK, "/ws")
                await socket.send_message(encode("hello", name="guest", **hello).decode())
                welcome = json.loads(await socket.get_message())
                if is_polite:
                    await socket.aclose()
            nursery.cancel_scope.cancel()
    return welcome


async def _hoard(port: int) -> None:
    secrets: list[str | None] = [None] * ARENAS
    for lap in count():
        for number, resume in enumerate(secrets):
            hello = {"mode": MODE, "arena": f"hoard {number}", "resume": resume}
            welcome = await _welcome(port, HOARDERS_ADDRESS, is_polite=False, **hello)
            secrets[number] = welcome.get("resume")
            await trio.sleep(RESUME_SECONDS / ARENAS if lap else 0)


async def newcomers_beside_a_hoarder(port: int, seconds: float) -> dict[str, float]:
    welcomes: list[dict[str, Any]] = []

    async def arrive(number: int) -> None:
        await trio.sleep(number / NEWCOMERS_A_SECOND)
        address = HOARDERS_ADDRESS + 1 + number
        welcomes.append(await _welcome(port, address, is_polite=True, mode=MODE))

    async with trio.open_nursery() as hoarding:
        hoarding.start_soon(_hoard, port)
        async with trio.open_nursery() as arrivals:
            for number in range(math.ceil(seconds * NEWCOMERS_A_SECOND)):
                arrivals.start_soon(arrive, number)
        hoarding.cancel_scope.cancel()
    return {"newcomers": len(welcomes), "newcomers_refused": welcomes.count({})}
