"""A server in a process of its own, which the harness can question."""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil
import trio

from tanksim.server import Settings, open_server, process

Pipe = Connection  # a server sends its port, answers each message, and stops when the pipe closes


class ServerProcess:
    def __init__(self, pipe: Pipe, pid: int) -> None:
        self._pipe, self._process = pipe, psutil.Process(pid)
        try:
            self.port: int = pipe.recv()
        except EOFError:
            raise ValueError("the server did not start") from None

    @property
    def cpu_seconds(self) -> float:
        times = self._process.cpu_times()
        return times.user + times.system

    @property
    def resident_bytes(self) -> int:
        return self._process.memory_info().rss

    @property
    def descriptors(self) -> int:
        return self._process.num_fds()

    def ask(self) -> Any:
        self._pipe.send(None)
        return self._pipe.recv()


@contextmanager
def _on_separate_cores(pid: int) -> Iterator[None]:
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    if len(cores) < 2:
        yield
        return
    os.sched_setaffinity(pid, cores[-1:])
    os.sched_setaffinity(0, cores[:-1])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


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


async def _serve(pipe: Pipe, settings: Settings) -> None:
    ticks: list[tuple[float, float]] = []
    async with open_server(settings) as server:
        process.collect_only_young_garbage()
        server.ticker.on_tick = lambda lateness, duration: ticks.append((lateness, duration))
        pipe.send(server.port)
        with suppress(EOFError):
            while True:
                await trio.lowlevel.wait_readable(pipe.fileno())
                pipe.recv()
                tasks = trio.lowlevel.current_statistics().tasks_living
                pipe.send((server.statistics() | {"tasks": tasks}, ticks))
                ticks.clear()


def serve_tanksim(pipe: Pipe, make_settings: Callable[[], Settings]) -> None:
    """As `tanksim serve`. Answers with its statistics, and the ticks since it was last asked."""
    trio.run(_serve, pipe, make_settings())
