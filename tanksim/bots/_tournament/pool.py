"""Runs a tournament's tasks, in a worker process for each job."""

import _thread
import queue
import selectors
import signal
import subprocess
import threading
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache

from tanksim import _system as system
from tanksim._util import child_process
from tanksim._util.channel import Channel
from tanksim.bots._launcher import ENVIRONMENT, new_launcher
from tanksim.bots._match import Setup
from tanksim.bots._process import LONGEST_WAIT_SECONDS
from tanksim.bots._tournament.files import uninterrupted
from tanksim.bots._tournament.tasks import Match, MatchResult, Trial, TrialResult
from tanksim.modes import Mode, load_mode

MOST_DEFAULT_JOBS = 8  # each runs two bots, which may take much memory
STOPPING_SECONDS = 5

Task = Trial | Match
Result = TrialResult | MatchResult


def default_jobs() -> int:
    return min(len(system.usable_cores()), MOST_DEFAULT_JOBS)


class Pool:
    """Even one job has a worker, so that a mode's strings always hash alike."""

    def __init__(self, jobs: int, setup: Setup) -> None:
        """The setup's mode is a name or a file, which each worker loads for itself."""
        self._jobs, self._setup = jobs, setup
        self._waiting: deque[Task] = deque()
        self._children: list[child_process.Child] = []
        self._idle: list[Channel] = []
        self._busy = selectors.DefaultSelector()

    def submit(self, task: Task) -> None:
        self._waiting.append(task)

    def results(self) -> Iterator[Result]:
        """As the tasks end, with those that are submitted meanwhile. One may raise ValueError."""
        while self._waiting or self._busy.get_map():
            while self._waiting and (self._idle or len(self._children) < self._jobs):
                channel = self._idle.pop() if self._idle else self._start_worker()
                channel.send(self._waiting.popleft())
                self._busy.register(channel.socket, selectors.EVENT_READ, channel)
            for key, _ in self._busy.select(LONGEST_WAIT_SECONDS):
                self._busy.unregister(key.fileobj)
                self._idle.append(key.data)
                yield _result_from(key.data)

    def _start_worker(self) -> Channel:
        cores = self._cores_of(len(self._children))
        try:
            child = child_process.start(f"{__name__}:_work", environment=ENVIRONMENT)
        except OSError as error:
            raise ValueError(f"{self._jobs} jobs cannot be started: {error.strerror}") from None
        self._children.append(child)
        child.channel.send((self._setup, cores))
        return child.channel

    def _cores_of(self, index: int) -> list[int]:
        """A match and its bots take turns, and handing over is far cheaper within one core."""
        cores = system.usable_cores()
        return cores[index :: self._jobs] if self._jobs <= len(cores) else cores

    def close(self) -> None:
        with uninterrupted(), self._busy:
            for _, channel in self._children:
                channel.socket.close()
            for process, _ in self._children:
                try:
                    process.wait(STOPPING_SECONDS)
                except subprocess.TimeoutExpired:
                    system.kill_group(process.pid)
                    process.wait()


def _result_from(worker: Channel) -> Result:
    try:
        result: Result | ValueError = worker.receive()
    except EOFError:
        raise ValueError("a process that was playing matches has died") from None
    if isinstance(result, ValueError):
        raise result
    return result


def _tasks_from(parent: Channel) -> Iterator[Task]:
    """When the parent closes the channel, or dies, the task in hand is interrupted."""
    tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                tasks.put(parent.receive())
        _thread.interrupt_main()
        tasks.put(None)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # it may have been left ignored
    threading.Thread(target=listen, daemon=True).start()
    while task := tasks.get():
        yield task


@cache
def _load_quietly(mode: str) -> type[Mode]:
    with warnings.catch_warnings(action="ignore"):  # the parent has shown them
        return load_mode(mode)


def _work(parent: Channel) -> None:
    setup, cores = parent.receive()
    system.pin(0, cores)
    with closing(new_launcher(spares=2)) as launcher, suppress(KeyboardInterrupt):
        for task in _tasks_from(parent):
            try:
                parent.send(task.run(launcher, replace(setup, mode=_load_quietly(setup.mode))))
            except ValueError as error:
                parent.send(ValueError(str(error)))
