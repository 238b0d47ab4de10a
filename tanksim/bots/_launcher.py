"""Gives each bot of an offline match a new process."""

import io
import os
import socket
import threading
from abc import ABC, abstractmethod
from collections import deque
from contextlib import suppress
from typing import NamedTuple

from tanksim import _system as system
from tanksim._util import child_process
from tanksim._util.channel import Channel
from tanksim.bots import _child, _fork_server

# Sets of strings iterate in one order, and numpy starts no threads that would compete for cores.
ENVIRONMENT = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}


class Pipes(NamedTuple):
    channel: Channel
    output: io.RawIOBase
    """What the process writes to descriptors 1 and 2."""

    def close(self) -> None:
        self.channel.socket.close()
        self.output.close()


class Launcher(ABC):
    """Its bots, and what they have started, end when it is closed or when this process dies."""

    @abstractmethod
    def start(self) -> Pipes: ...

    @abstractmethod
    def end_all(self) -> None:
        """Those that `start` has given."""

    @abstractmethod
    def close(self) -> None: ...


class _Forking(Launcher):
    def __init__(self) -> None:
        self._server = child_process.start(f"{_fork_server.__name__}:main", environment=ENVIRONMENT)

    def start(self) -> Pipes:
        """If no process can be made, the channel is found closed."""
        (ours, theirs), (output, its_end) = socket.socketpair(), system.selectable_pipe()
        with theirs:
            _fork_server.ask_to_start(self._server.channel, theirs.fileno(), its_end)
        os.close(its_end)
        return Pipes(Channel(ours), output)

    def end_all(self) -> None:
        _fork_server.ask_to_end_all(self._server.channel)

    def close(self) -> None:
        self._server.channel.socket.close()
        self._server.process.wait()


class _Spawning(Launcher):
    """Each process is a new Python. `spares` of them start ahead, while a match is played."""

    def __init__(self, spares: int) -> None:
        self._spares = deque(self._spawn() for _ in range(spares))
        self._given: list[child_process.Child] = []

    @staticmethod
    def _spawn() -> tuple[child_process.Child, Pipes]:
        output, its_end = system.selectable_pipe()
        try:
            child = child_process.start(
                f"{__name__}:_serve", environment=ENVIRONMENT, output=its_end, has_console=False
            )
        finally:
            os.close(its_end)
        child.channel.send(os.getpid())
        return child, Pipes(child.channel, output)

    def start(self) -> Pipes:
        self._spares.append(self._spawn())
        return self._take()

    def _take(self) -> Pipes:
        child, pipes = self._spares.popleft()
        self._given.append(child)
        return pipes

    def end_all(self) -> None:
        for child in self._given:
            system.kill_group(child.process.pid)
        while self._given:
            self._given.pop().process.wait()

    def close(self) -> None:
        while self._spares:
            self._take().close()
        self.end_all()


def _end_with(parent: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    system.kill_group(os.getpid())


def _serve(channel: Channel) -> None:
    system.keep_children_in_group()
    threading.Thread(target=_end_with, args=[channel.receive()]).start()
    _child.serve(channel)


def new_launcher(spares: int = 0) -> Launcher:
    """`spares` is how many bots each match has, if there are to be many matches."""
    return _Forking() if system.CAN_FORK else _Spawning(spares)
