"""One node of `tanksim serve --workers N`. Its supervisor sends it orders, and then signals."""

import signal
import sys
import warnings
from contextlib import suppress
from functools import partial
from typing import NoReturn

import trio

from tanksim import _system as system
from tanksim._util.channel import Channel
from tanksim.server import logs
from tanksim.server.children import AsyncChannel
from tanksim.server.cluster.liveness import BEAT_SECONDS
from tanksim.server.cluster.node import run_node
from tanksim.server.cluster.options import gather_settings, read_settings
from tanksim.server.cluster.supervisor import CONSOLE_CLOSED
from tanksim.server.service import Server

DISCOVERY_SECONDS = 10  # the longest wait to find the other workers in the registry


async def _report(workers: int, supervisor: AsyncChannel, server: Server) -> NoReturn:
    """None is a heartbeat, and its URL says that it is ready.

    A page's policy admits only the nodes known when it is loaded, so that waits for the others.
    """
    deadline = trio.current_time() + DISCOVERY_SECONDS
    while len(server.registry.urls()) < workers and trio.current_time() < deadline:
        await supervisor.send(None)
        await trio.sleep(0.05)
    await supervisor.send(server.url)
    while True:
        await supervisor.send(None)
        await trio.sleep(BEAT_SECONDS)


async def _attend(workers: int, supervisor: AsyncChannel, server: Server) -> None:
    trio.lowlevel.spawn_system_task(_report, workers, supervisor, server)  # while it stops, too
    with suppress(EOFError):  # the supervisor has died
        while True:
            signal.raise_signal(await supervisor.receive())
    signal.raise_signal(signal.SIGINT)


def main(supervisor: Channel) -> None:
    orders = supervisor.receive()
    system.continue_when_closed(supervisor.socket)
    system.interrupt_when_console_closes(partial(supervisor.send, CONSOLE_CLOSED))
    logs.take_over(f"port {orders['options']['port']}: ")
    warnings.filterwarnings("ignore", module=r"tanksim\.")  # the supervisor has given those
    attend = partial(_attend, orders["workers"], AsyncChannel(supervisor))
    try:
        settings = gather_settings(orders["config"], orders["options"])
        source = partial(read_settings, orders["config"], orders["options"])
        trio.run(run_node, settings, source, attend, orders["fleet"])
    except ValueError as error:
        sys.exit(f"Error: {error}")
