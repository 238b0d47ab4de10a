"""One node of `tanksim serve --workers N`. Its supervisor sends its orders on standard input."""

import json
import signal
import sys
import warnings
from contextlib import suppress
from functools import partial

import trio

from tanksim.server import process
from tanksim.server.cli import gather_settings
from tanksim.server.node import run_node
from tanksim.server.service import Server

MUSTER_SECONDS = 10


async def _attend(workers: int, ready_descriptor: int, server: Server) -> None:
    """A page's policy admits only the nodes known when it is loaded, so wait for the others."""
    with trio.move_on_after(MUSTER_SECONDS):
        while len(server.directory.urls()) < workers:  # noqa: ASYNC110
            await trio.sleep(0.05)
    async with trio.lowlevel.FdStream(ready_descriptor) as ready:
        with suppress(trio.BrokenResourceError):
            await ready.send_all(server.url.encode())
    await trio.lowlevel.wait_readable(sys.stdin.fileno())  # it closes when the supervisor dies
    signal.raise_signal(signal.SIGINT)


def main() -> None:
    orders = json.loads(sys.stdin.readline())
    process.log_in_single_lines(f"port {orders['options']['port']}: ")
    warnings.simplefilter("ignore")  # the supervisor has given them
    attend = partial(_attend, orders["workers"], orders["ready"])
    try:
        settings = gather_settings(orders["config"], orders["options"])
        trio.run(run_node, settings, attend, orders["fleet"])
    except ValueError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
