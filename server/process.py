"""What a process that does nothing but serve sets up for itself, and how it runs children."""

import gc
import json
import os
import resource
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import trio

NEVER = 2**30


def allow_many_sockets() -> None:
    """The usual soft limit of 1,024 descriptors is far below what a core can serve."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 1 << 20), hard))


def collect_only_young_garbage() -> None:
    """A full collection stalls a busy server for many ticks.

    Connections and arenas leave no cycles behind, so there is nothing for one to find. The two
    young generations, a few thousand objects at most, are still collected.
    """
    gc.freeze()
    gc.set_threshold(700, 5, NEVER)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def stopping_signals() -> list[signal.Signals]:
    """SIGHUP is among them unless it is being ignored, as under `nohup`."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    return numbers


@contextmanager
def stop_signals() -> Iterator[AsyncIterator[int]]:
    """Only SIGTERM asks for a drain. Those that come while the process is stopping are dropped.

    A terminal that closes sends SIGHUP twice, so that one stays harmless until the exit.
    """
    before = {number: signal.signal(number, lambda *_: None) for number in stopping_signals()}
    try:
        with trio.open_signal_receiver(*before) as signals:
            yield signals
    finally:
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, before[number])


async def start_child(module: str, orders: object, **options: Any) -> trio.Process:
    """Run a module, with `orders` as its first line of input, where `ps` does not show them.

    In a process group of its own, it gets no Ctrl-C: its parent decides the order of stopping.
    """
    command = [sys.executable, "-P", "-m", module]
    with trio.CancelScope(shield=True):
        child = await trio.lowlevel.open_process(
            command, stdin=subprocess.PIPE, process_group=0, **options
        )
        await send_line(child, json.dumps(orders).encode())
    return child


async def send_line(child: trio.Process, line: bytes) -> None:
    assert child.stdin
    with suppress(trio.BrokenResourceError):  # its death shows in the answer
        await child.stdin.send_all(line + b"\n")


async def read_line(child: trio.Process) -> bytes:
    """From a child that says one line at a time. Empty if it has ended."""
    assert child.stdout
    line = b""
    while not line.endswith(b"\n"):
        if not (data := await child.stdout.receive_some()):
            return b""
        line += data
    return line


async def end_child(child: trio.Process, seconds: float) -> None:
    """Close its pipes, which asks it to end, and kill it if it takes longer than `seconds`."""
    with trio.CancelScope(shield=True):
        for pipe in filter(None, (child.stdin, child.stdout)):
            await pipe.aclose()
        with trio.move_on_after(seconds):
            await child.wait()
        child.kill()
        await child.wait()
