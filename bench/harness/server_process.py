"""A server in a process of its own, which the harness can question."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple

import psutil
import trio

from tanksim import World
from tanksim import _system as system
from tanksim._util import child_process
from tanksim._util.channel import Channel
from tanksim.bench.harness.hooks import HookClock
from tanksim.bench.harness.report import Results
from tanksim.modes import load_mode
from tanksim.server import Server, Settings, open_server
from tanksim.server.children import AsyncChannel
from tanksim.server.tick._seats import Room

VALIDATE = "validate"
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # with more, a process can enter no user namespace
CORES = system.usable_cores()


class ServerProcess:
    def __init__(self, channel: Channel, pid: int) -> None:
        self.pid, self._channel, self._process = pid, channel, psutil.Process(pid)
        try:
            first = channel.receive()
        except EOFError:
            raise ValueError("the server did not start") from None
        if isinstance(first, str):
            raise ValueError(first)
        self.port: int = first

    @property
    def cpu_seconds(self) -> float:
        return system.cpu_seconds(self.pid)

    @property
    def childrens_cpu_seconds(self) -> float:
        return sum(system.cpu_seconds(child.pid) for child in self._process.children())

    @property
    def resident_bytes(self) -> int:
        return self._process.memory_info().rss

    @property
    def descriptors(self) -> int:
        return system.count_descriptors(self.pid)

    def suspend(self) -> None:
        self._process.suspend()

    def resume(self) -> None:
        self._process.resume()

    def ask(self, question: str | None = None) -> Any:
        self._channel.send(question)
        return self._channel.receive()


@cache
def _tell_that_nothing_is_pinned() -> None:
    print("The server is not pinned to a core of its own: that needs Linux.", file=sys.stderr)


@contextmanager
def _on_separate_cores(pid: int) -> Iterator[None]:
    if not system.CAN_PIN_CORES:
        _tell_that_nothing_is_pinned()
    before = system.usable_cores()
    if len(CORES) > 1:
        system.pin(pid, CORES[-1:])
        system.pin(0, CORES[:-1])
    try:
        yield
    finally:
        system.pin(0, before)


def _call(harness: Channel) -> None:
    system.use_fine_timer()
    main, *arguments = harness.receive()
    main(harness, *arguments)


@contextmanager
def child_calling(main: Callable[..., None], *arguments: object) -> Iterator[child_process.Child]:
    """Run `main(channel, *arguments)` in a new process. It should end when the channel closes."""
    child = child_process.start(f"{__name__}:_call", environment=ONE_THREAD)
    try:
        with child.channel:
            child.channel.send((main, *arguments))
            yield child
    finally:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(10)
        child.process.kill()
        child.process.wait()


@contextmanager
def started(main: Callable[..., None], *arguments: object) -> Iterator[ServerProcess]:
    """A server sends its port or an error, and then answers each message."""
    system.allow_many_sockets()
    with child_calling(main, *arguments) as (process, channel), _on_separate_cores(process.pid):
        yield ServerProcess(channel, process.pid)


def _is_valid(room: Room) -> bool:
    """Loading checks every index and invariant."""
    return World.load(room.world.save()).checksum() == room.world.checksum()


class Reading(NamedTuple):
    """A tanksim server's answer. All but the statistics is since it was last asked."""

    statistics: dict[str, int]
    ticks: list[tuple[float, float, float]]
    """The end, lateness and duration of each, in seconds."""
    phase_nanoseconds: dict[str, int]
    hooks: Results


class _Observer:
    def __init__(self, server: Server, hooks: HookClock | None) -> None:
        self._server, self._hooks, self._phases = server, hooks, server.ticker.loop.phases
        self._ticks: list[tuple[float, float, float]] = []
        server.ticker.on_tick, server.ticker.loop.timed = self._note_tick, True

    def _note_tick(self, lateness: float, duration: float) -> None:
        self._ticks.append((trio.current_time(), lateness, duration))

    def answer(self, question: str | None) -> Reading | bool:
        server, ticks, self._ticks = self._server, self._ticks, []
        if question == VALIDATE:
            return all(map(_is_valid, server.ticker.loop.rooms))
        before, self._phases = self._phases, server.ticker.loop.phases
        more = {
            "tasks": trio.lowlevel.current_statistics().tasks_living,
            "tick_rate": server.ticker.loop.tick_rate,
            "mode_errors": sum(arena.game.errors for arena in server.lobby.arenas.values()),
        }
        return Reading(
            server.statistics() | more,
            ticks,
            {name: total - before[name] for name, total in self._phases.items()},
            self._hooks.take_times(len(ticks)) if self._hooks else {},
        )


async def _serve(harness: AsyncChannel, settings: Settings) -> None:
    hooks = None
    if not system.HAS_MANY_LOOPBACK_ADDRESSES:
        settings = settings.replace(max_per_address=0)
    if settings.mode:
        hooks = HookClock(load_mode(settings.mode[0]))
        settings = settings.replace(mode=(hooks.mode, *settings.mode[1:]))
    async with open_server(settings) as server:
        server.take_over_process()
        observer = _Observer(server, hooks)
        await harness.send(server.port)
        with suppress(EOFError):
            while True:
                await harness.send(observer.answer(await harness.receive()))


def serve_tanksim(harness: Channel, make_settings: Callable[[], Settings]) -> None:
    """As `tanksim serve`, with its phases and the hooks of a named mode on the clock."""
    system.allow_sampling_by(os.getppid())
    try:
        trio.run(_serve, AsyncChannel(harness), make_settings())
    except ValueError as error:
        harness.send(str(error))
