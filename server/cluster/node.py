"""A process that is one node, from its start to the signal that stops it."""

import logging
import signal
from collections.abc import AsyncIterator, Awaitable, Callable

import trio

from tanksim.modes._engine.hooks import Hooks
from tanksim.server import process
from tanksim.server.cluster import liveness
from tanksim.server.reload.loader import SettingsSource
from tanksim.server.service import Server, open_server
from tanksim.server.settings import Settings

log = logging.getLogger(__name__)


async def _drain_unless_interrupted(
    server: Server, seconds: float, signals: AsyncIterator[int]
) -> None:
    async def interrupt() -> None:
        async for number in signals:
            if number != signal.SIGTERM:
                nursery.cancel_scope.cancel()

    log.info("draining: rounds have %g seconds to finish", seconds)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(interrupt)
        await server.drain(seconds)
        nursery.cancel_scope.cancel()


async def run_node(
    settings: Settings,
    source: SettingsSource,
    attend: Callable[[Server], Awaitable[None]],
    fleet: str | None = None,
) -> None:
    """SIGTERM drains it, and SIGINT or SIGHUP stops it at once. `attend` runs beside it until then.

    A worker is given its supervisor's `fleet`.
    """
    with process.stop_signals() as signals:
        liveness.watch(is_supervised=fleet is not None)
        async with (
            open_server(settings, fleet=fleet, source=source) as server,
            trio.open_nursery() as nursery,
        ):
            server.take_over_process()
            Hooks.passed_on = ()  # Ctrl-C comes as a signal, so a KeyboardInterrupt is a mode's own
            trio.lowlevel.spawn_system_task(liveness.beat)
            nursery.start_soon(attend, server)
            if await anext(signals) == signal.SIGTERM:
                await _drain_unless_interrupted(server, server.settings.drain_seconds, signals)
            nursery.cancel_scope.cancel()
