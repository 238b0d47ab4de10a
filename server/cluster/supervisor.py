"""Runs a node on each of several consecutive ports, and restarts one that dies or hangs."""

import logging
import math
import secrets
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Any

import trio

from tanksim import _system as system
from tanksim.server import children, process
from tanksim.server.cluster.liveness import HUNG_SECONDS
from tanksim.server.game.mode_config import mode_configs
from tanksim.server.net.listener import open_listeners
from tanksim.server.settings import Settings
from tanksim.server.storage import preflight

LONGEST_PAUSE_SECONDS = 10
SILENT_SECONDS = HUNG_SECONDS + 2  # a worker that can still end itself first prints where it hangs
START_SECONDS = 60  # for each worker that shares a core
PORT_ATTEMPTS = 20
# For port 0. Any system may give a higher one to an outgoing connection before a worker has it.
SPARE_PORTS = range(20_000, 31_000)
WORKER = "tanksim.server.cluster.worker:main"
CONSOLE_CLOSED = "console closed"  # Windows tells the workers first, and waits for each to end
SILENCE = "the worker for port %d has been silent for %d s: killing it"

log = logging.getLogger(__name__)


async def _try_ports(host: str, first: int, count: int) -> range:
    async with AsyncExitStack() as held:
        for offset in range(count):
            if first + offset > 65535:
                raise ValueError(f"{count} workers do not fit above port {first}")
            for listener in await open_listeners(host, first + offset):
                await held.enter_async_context(listener)
    return range(first, first + count)


async def _free_ports(host: str, first: int, count: int) -> range:
    for _ in range(0 if first else PORT_ATTEMPTS):
        with suppress(ValueError):
            return await _try_ports(host, secrets.choice(SPARE_PORTS), count)
    return await _try_ports(host, first or secrets.choice(SPARE_PORTS), count)


def _check(settings: Settings, count: int) -> None:
    """What is wrong is said once here, and not by every worker."""
    mode_configs(settings)
    if settings.db is None:
        raise ValueError("workers find each other through the database, so db cannot be none")
    preflight.prepare(settings.db)
    if count > 1 and settings.public_url and "{port}" not in settings.public_url:
        raise ValueError("each worker needs a URL of its own: put {port} in public_url")


class _Supervisor:
    def __init__(
        self, orders: dict[str, Any], ports: range, announce: Callable[[str], None]
    ) -> None:
        self._orders, self._ports, self._announce = orders, ports, announce
        self._urls: dict[int, str] = {}
        self._stopping, self._stopping_at_once = trio.Event(), trio.Event()
        self.failure = ""

    def stop(self, number: int) -> None:
        self._stopping.set()
        if number != signal.SIGTERM:
            self._stopping_at_once.set()

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            for port in self._ports:
                nursery.start_soon(self._keep_running, port)

    async def _keep_running(self, port: int) -> None:
        pause = 0.1
        while not self._stopping.is_set():
            start, fate = trio.current_time(), await self._run_once(port)
            if self._stopping.is_set():
                return
            if port not in self._urls:
                self.failure = f"the worker for port {port} did not start: it {fate}"
                self.stop(signal.SIGINT)
                return
            log.warning("the worker for port %d %s: restarting", port, fate)
            was_healthy = trio.current_time() - start > LONGEST_PAUSE_SECONDS
            pause = 0.1 if was_healthy else min(2 * pause, LONGEST_PAUSE_SECONDS)
            with trio.move_on_after(pause):
                await self._stopping.wait()

    async def _run_once(self, port: int) -> str:
        """Returns what became of it. A machine that is short of processes stops no other worker."""
        try:
            return f"ended with status {await self._start_and_wait(port)}"
        except OSError as error:
            return f"could not be run ({error.strerror})"

    async def _start_and_wait(self, port: int) -> int:
        child = await children.start_child(WORKER, has_console=True)
        try:
            options = self._orders["options"] | {"port": port}
            await child.channel.send(self._orders | {"options": options})
            async with trio.open_nursery() as nursery:
                has_reported = trio.Event()
                nursery.start_soon(self._pass_on_stop, child, has_reported)
                await self._listen_until_silent(port, child, has_reported)
                nursery.cancel_scope.cancel()
        finally:
            await child.end(0)
        return child.process.returncode

    async def _pass_on_stop(self, child: children.AsyncChild, has_reported: trio.Event) -> None:
        await self._stopping.wait()
        if not has_reported.is_set():  # it is still loading, and has nothing to save
            child.process.kill()
        if not self._stopping_at_once.is_set():
            await child.channel.send(signal.SIGTERM)
            await self._stopping_at_once.wait()
        await child.channel.send(signal.SIGINT)

    async def _listen_until_silent(
        self, port: int, child: children.AsyncChild, has_reported: trio.Event
    ) -> None:
        """It counts its own waits, so time for which it too was suspended counts as one."""
        silent, most = 0, START_SECONDS * math.ceil(len(self._ports) / len(system.usable_cores()))
        while child.process.poll() is None:
            if silent >= (SILENT_SECONDS if self._stopping.is_set() else most):
                log.error(SILENCE, port, silent)
                return
            silent += 1
            with trio.move_on_after(1):
                try:
                    self._take_report(port, await child.channel.receive())
                    has_reported.set()
                    silent, most = 0, SILENT_SECONDS
                except EOFError:
                    await child.wait()  # it is exiting, and can hang there too

    def _take_report(self, port: int, report: str | None) -> None:
        if report == CONSOLE_CLOSED:
            self.stop(signal.SIGINT)
        elif report:
            self._note_ready(port, report)

    def _note_ready(self, port: int, url: str) -> None:
        is_first_time, self._urls[port] = port not in self._urls, url
        if is_first_time and len(self._urls) == len(self._ports):
            self._announce(self._urls[self._ports[0]])


async def supervise(
    settings: Settings, config: str | None, options: dict[str, Any], announce: Callable[[str], None]
) -> None:
    """Each worker makes its own settings from `config` and `options`, as modes are not data."""
    if system.TRACEBACK_SIGNAL:  # it is meant for a worker, and by default would kill
        signal.signal(system.TRACEBACK_SIGNAL, signal.SIG_IGN)
    count = settings.workers or len(system.usable_cores())
    _check(settings, count)
    ports = await _free_ports(settings.host, settings.port, count)
    orders = {"config": config, "options": options, "workers": count, "fleet": secrets.token_hex(8)}
    supervisor = _Supervisor(orders, ports, announce)

    async def pass_on_signals() -> None:
        async for number in signals:
            supervisor.stop(number)

    with process.stop_signals() as signals:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(pass_on_signals)
            await supervisor.run()
            nursery.cancel_scope.cancel()
    if supervisor.failure:
        raise ValueError(supervisor.failure)
