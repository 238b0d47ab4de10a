"""One node of `tanksim serve --workers N`. Its supervisor sends its orders on standard input."""

import json
import os
import signal
import sys
import warnings
from contextlib import suppress
from functools import partial

import trio

from tanksim.server import logs
from tanksim.server.cluster.liveness import BEAT_SECONDS
from tanksim.server.cluster.node import run_node
from tanksim.server.cluster.options import gather_settings, read_settings
from tanksim.server.service import Server

DISCOVERY_SECONDS = 10  # the longest wait to find the other workers in the registry


async def _report(workers: int, descriptor: int, server: Server) -> None:
    """An empty line is a heartbeat, and its URL says that it is ready.

    A page's policy admits only the nodes known when it is loaded, so that waits for the others.
    """
    async with trio.lowlevel.FdStream(descriptor) as reports:
        with suppress(trio.BrokenResourceError):
            with trio.move_on_after(DISCOVERY_SECONDS):
                while len(server.registry.urls()) < workers:
                    await reports.send_all(b"\n")
                    await trio.sleep(0.05)
            await reports.send_all(server.url.encode())
            while True:
                await reports.send_all(b"\n")
                await trio.sleep(BEAT_SECONDS)


async def _attend(workers: int, descriptor: int, server: Server) -> None:
    trio.lowlevel.spawn_system_task(_report, workers, descriptor, server)  # while it stops, too
    await trio.lowlevel.wait_readable(sys.stdin.fileno())  # it closes when the supervisor dies
    signal.raise_signal(signal.SIGINT)


def _continue_when_input_closes() -> None:
    """A worker that is stopped could not see its supervisor die.

    POSIX continues it only if its new parent is in another session, which a container's is not.
    """
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(sys.stdin, fcntl.F_SETSIG, signal.SIGCONT)
        fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)


def main() -> None:
    orders = json.loads(sys.stdin.readline())
    _continue_when_input_closes()
    logs.take_over(f"port {orders['options']['port']}: ")
    warnings.filterwarnings("ignore", module=r"tanksim\.")  # the supervisor has given those
    attend = partial(_attend, orders["workers"], orders["reports"])
    try:
        settings = gather_settings(orders["config"], orders["options"])
        source = partial(read_settings, orders["config"], orders["options"])
        trio.run(run_node, settings, source, attend, orders["fleet"])
    except ValueError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
