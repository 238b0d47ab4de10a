"""A match's side of one bot's process: it asks for turns, and never waits for long."""

import json
import math
import selectors
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

from tanksim import Controls, Tank
from tanksim._core import World
from tanksim._netcode import ViewEncoder
from tanksim.bots import _child
from tanksim.bots._launcher import Launcher
from tanksim.bots._output import Fault, Output
from tanksim.bots._printer import Printer
from tanksim.bots._script import TURNS_A_SECOND
from tanksim.bots._stopwatch import Stopwatch

LOAD_SECONDS = 20
TURN_SECONDS = 1 / TURNS_A_SECOND  # what a bot has in a live game
RESERVE_SECONDS = 3  # a match, for the turns that take longer
LONGEST_WAIT_SECONDS = 0.2  # on Windows, Ctrl-C does not end one
PIPE_BYTES = 1 << 16
ENDED = "its process has ended"


class Contestant(NamedTuple):
    bot: str
    """A file, or a built-in bot."""
    name: str
    output: Output
    reserve_seconds: float | None = None
    """In place of the usual."""


class BotProcess:
    def __init__(self, launcher: Launcher, contestant: Contestant) -> None:
        self.bot, self.name, self._output, reserve = contestant
        self._pipes, self._printer = launcher.start(), Printer(self._output.add_text)
        self._channel = self._pipes.channel
        self._channel.socket.settimeout(LOAD_SECONDS)  # a map may not fit in its buffers
        self.turns = self.missed_turns = self.errors = 0
        self.news: list[dict[str, Any]] = []
        """Goes with the next snapshot."""
        self._reserve, self._stopwatch = float(reserve or RESERVE_SECONDS), Stopwatch()
        self._is_asked = self._is_late = self._is_closed = self._has_ended = False
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._channel.socket, selectors.EVENT_READ, self._read_channel)
        self._selector.register(self._pipes.output, selectors.EVENT_READ, self._read_output)

    def close(self) -> None:
        with closing(self._pipes), self._selector:
            if self._is_closed:  # its last words may still be on their way
                self._selector.unregister(self._channel.socket)
            if self._selector.get_map():
                self._read(LONGEST_WAIT_SECONDS * self._is_closed)
            self._printer.end_line()

    def load(self, seed: str, world: World) -> None:
        self._channel.send((self.bot, seed, world.map.packed, world.looks))

    def wait_until_loaded(self) -> None:
        """A file that is no bot misses every turn."""
        self._stopwatch.restart()
        message = self._receive_within(LOAD_SECONDS)
        if message != _child.READY:
            cause = "ended its process" if self._has_ended else f"took over {LOAD_SECONDS} s"
            self._has_ended = True
            why = message[1:].decode(errors="replace") or f"loading it {cause}"
            self._output.add_load_error(why)

    def ask(self, encoder: ViewEncoder) -> None:
        """Begin a turn, unless it is still busy with an earlier one."""
        self.turns += 1
        if self._is_late and self._receive(0):
            self._is_late = False
        self._is_asked = not (self._is_late or self._has_ended)
        if self._is_asked:
            self._stopwatch.restart()
            self._channel.send((encoder.snapshot(), self.news))
            self.news = []

    def drive(self, tank: Tank) -> None:
        """End the turn. A tank whose bot has missed it stops."""
        answer = self._answer() if self._is_asked else None
        self.missed_turns += answer is None
        tank.drive(*answer or Controls())

    def _answer(self) -> Controls | None:
        waiting_since = time.perf_counter()  # the wait for other bots is not held against it
        message = self._receive_within(TURN_SECONDS + self._reserve)
        if (waited := time.perf_counter() - waiting_since) > TURN_SECONDS:
            overrun = min(waited, self._stopwatch.charged_seconds()) - TURN_SECONDS
            self._reserve = max(self._reserve - max(overrun, 0), 0)
        self._is_late = not message
        self.errors += message == _child.RAISED
        if message[:1] != _child.ANSWER:
            return None
        throttle, steer, aim, has_aim, fire = _child.CONTROLS.unpack(message[1:])
        return Controls(throttle, steer, aim if has_aim else None, fire)

    def _read_output(self) -> None:
        if data := self._pipes.output.read(PIPE_BYTES):
            self._printer.write(data.decode(errors="replace").replace("\r\n", "\n"))
        else:
            self._selector.unregister(self._pipes.output)

    def _read_channel(self) -> None:
        try:
            self._channel.read_once()
        except EOFError:
            self._is_closed = True

    def _read(self, seconds: float) -> None:
        for key, _ in self._selector.select(seconds):
            key.data()

    def _next_message(self, deadline: float) -> bytes:
        """Empty if none comes in time. Reads its output meanwhile, of which there may be no end."""
        left = math.inf
        while not (message := self._channel.take_message()) and left and not self._is_closed:
            left = max(deadline - time.perf_counter(), 0)
            self._read(min(left, LONGEST_WAIT_SECONDS))
        if self._is_closed and not message:
            self._has_ended = True
            self._output.add_fault(Fault(ENDED, ENDED, ENDED))
        return message or b""

    def _receive(self, deadline: float) -> bytes:
        """The next message that ends a wait, or nothing."""
        while not self._has_ended and (message := self._next_message(deadline)):
            kind, content = message[:1], message[1:]
            if kind == _child.PRINTED:
                self._printer.end_line()
                self._printer.write(content.decode(errors="replace") + "\n")
            elif kind == _child.FAULT:
                self._output.add_fault(Fault(*json.loads(content)))
            elif kind == _child.PID:
                self._stopwatch.watch(int(content))
            else:
                return message
        return b""

    def _receive_within(self, seconds: float) -> bytes:
        """By the stopwatch, so that a busy machine makes no bot late."""
        left = seconds - self._stopwatch.real_seconds
        while not (message := self._receive(time.perf_counter() + left)) and not self._has_ended:
            if (left := seconds - self._stopwatch.charged_seconds()) <= 0:
                break
        return message


@contextmanager
def bot_processes(
    launcher: Launcher, contestants: Iterable[Contestant], seed: int, world: World
) -> Iterator[list[BotProcess]]:
    """They all load at once."""
    with ExitStack() as stack:
        stack.callback(launcher.end_all)
        processes = [
            stack.enter_context(closing(BotProcess(launcher, contestant)))
            for contestant in contestants
        ]
        for index, process in enumerate(processes):
            process.load(f"{seed} {index}", world)
        yield processes
