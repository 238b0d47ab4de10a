"""A server in a process of its own, which the harness can question."""

import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import psutil
import trio

from tanksim import World
from tanksim.bench.harness import flame
from tanksim.bench.harness.hooks import HookClock
from tanksim.bench.harness.report import Results
from tanksim.modes import load_mode
from tanksim.server import Server, Settings, open_server, process
from tanksim.server.tick._seats import Room

Pipe = Connection
"""A server sends its port or an error, answers each message, and stops when the pipe closes."""

VALIDATE = "validate"
CORES = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []


def _cpu_seconds(running: psutil.Process) -> float:
    """psutil counts in hundredths of a second. Linux has a clock for each process, by its id."""
    if sys.platform == "linux":
        return time.clock_gettime(~running.pid << 3 | 2)
    times = running.cpu_times()
    return times.user + times.system


class ServerProcess:
    def __init__(self, pipe: Pipe, pid: int) -> None:
        self.pid, self._pipe, self._process = pid, pipe, psutil.Process(pid)
        try:
            first = pipe.recv()
        except EOFError:
            raise ValueError("the server did not start") from None
        if isinstance(first, str):
            raise ValueError(first)
        self.port: int = first

    @property
    def cpu_seconds(self) -> float:
        return _cpu_seconds(self._process)

    @property
    def childrens_cpu_seconds(self) -> float:
        return sum(map(_cpu_seconds, self._process.children()))

    @property
    def resident_bytes(self) -> int:
        return self._process.memory_info().rss

    @property
    def descriptors(self) -> int:
        return self._process.num_fds()

    def suspend(self) -> None:
        self._process.suspend()

    def resume(self) -> None:
        self._process.resume()

    def ask(self, question: str | None = None) -> Any:
        self._pipe.send(question)
        return self._pipe.recv()


@contextmanager
def _on_separate_cores(pid: int) -> Iterator[None]:
    if len(CORES) < 2:
        yield
        return
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(pid, CORES[-1:])
    os.sched_setaffinity(0, CORES[:-1])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@contextmanager
def started(main: Callable[..., None], *arguments: object) -> Iterator[ServerProcess]:
    """Run `main(pipe, *arguments)` in a new process, for the length of the block."""
    process.allow_many_sockets()
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    child = context.Process(target=main, args=(theirs, *arguments), daemon=True)
    child.start()
    theirs.close()
    assert child.pid
    try:
        with ours, _on_separate_cores(child.pid):
            yield ServerProcess(ours, child.pid)
    finally:
        child.join(10)
        child.kill()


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


async def _serve(pipe: Pipe, settings: Settings) -> None:
    hooks = None
    if settings.mode:
        hooks = HookClock(load_mode(settings.mode[0]))
        settings = settings.replace(mode=(hooks.mode, *settings.mode[1:]))
    async with open_server(settings) as server:
        server.take_over_process()
        observer = _Observer(server, hooks)
        pipe.send(server.port)
        with suppress(EOFError):
            while True:
                await trio.lowlevel.wait_readable(pipe.fileno())
                pipe.send(observer.answer(pipe.recv()))


def serve_tanksim(pipe: Pipe, make_settings: Callable[[], Settings]) -> None:
    """As `tanksim serve`, with its phases and the hooks of a named mode on the clock."""
    flame.allow_sampling_by(os.getppid())
    try:
        trio.run(_serve, pipe, make_settings())
    except ValueError as error:
        pipe.send(str(error))
