"""A match's side of one bot's process: it asks for turns, and never waits for long."""

import os
import pickle
import select
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from tanksim import Controls, Tank
from tanksim._core import World
from tanksim._netcode import ViewEncoder
from tanksim.bots import _child
from tanksim.bots._launcher import Launcher
from tanksim.bots._printer import Printer
from tanksim.bots._script import TURNS_A_SECOND, printable

LOAD_SECONDS = 20
TURN_SECONDS = 1 / TURNS_A_SECOND  # what a bot has in a live game
RESERVE_SECONDS = 3  # a match, for the turns that take longer
MAX_MESSAGE_BYTES = 1 << 16
PIPE_BYTES = 1 << 16

Report = Callable[[str], object]


class BotProcess:
    """`report` is given each line that the bot prints, and its tracebacks."""

    def __init__(self, launcher: Launcher, bot: str, name: str, report: Report) -> None:
        self.bot, self.name, self._report = bot, name, report
        # What it writes to descriptors 1 and 2. As we hold both ends, this pipe never ends.
        self._output, self._output_end = os.pipe()
        os.set_blocking(self._output, False)
        self._pipe, self._printer = launcher.start(self._output_end), Printer(self._show)
        self.turns = self.missed_turns = self.errors = 0
        self.news: list[dict[str, Any]] = []
        """Goes with the next snapshot."""
        self._reserve, self._asked_at = float(RESERVE_SECONDS), 0.0
        self._is_asked = self._is_late = self._has_ended = False
        self._poller = select.poll()
        self._poller.register(self._pipe, select.POLLIN)
        self._poller.register(self._output, select.POLLIN)

    def close(self) -> None:
        self._pipe.close()
        try:
            self._read_output()
            self._printer.end_line()
        finally:
            os.close(self._output)
            os.close(self._output_end)

    def load(self, seed: str, world: World) -> None:
        self._send((self.bot, seed, world.map.packed, world.looks))

    def wait_until_loaded(self) -> None:
        """Raises ValueError if the file is no bot. It then misses every turn."""
        message = self._receive(time.monotonic() + LOAD_SECONDS)
        if message != _child.READY:
            cause = "ended its process" if self._has_ended else f"took over {LOAD_SECONDS} s"
            self._has_ended = True
            why = message[1:].decode(errors="replace") or f"{self.bot}: loading it {cause}"
            raise ValueError(printable(why))

    def ask(self, encoder: ViewEncoder) -> None:
        """Begin a turn, unless it is still busy with an earlier one."""
        self.turns += 1
        if self._is_late and self._receive(0):
            self._is_late = False
        self._is_asked = not (self._is_late or self._has_ended)
        if self._is_asked:
            self._send((encoder.snapshot(), self.news))
            self.news, self._asked_at = [], time.monotonic()

    def drive(self, tank: Tank) -> None:
        """End the turn. A tank whose bot has missed it stops."""
        answer = self._answer() if self._is_asked else None
        self.missed_turns += answer is None
        tank.drive(*answer or Controls())

    def _answer(self) -> Controls | None:
        waiting_since = time.monotonic()  # the wait for other bots is not held against it
        message = self._receive(self._asked_at + TURN_SECONDS + self._reserve)
        overrun = time.monotonic() - waiting_since - TURN_SECONDS
        self._reserve = max(self._reserve - max(overrun, 0), 0)
        self._is_late = not message
        self.errors += message == _child.RAISED
        if message[:1] != _child.ANSWER:
            return None
        throttle, steer, aim, has_aim, fire = _child.CONTROLS.unpack(message[1:])
        return Controls(throttle, steer, aim if has_aim else None, fire)

    def _send(self, message: object) -> None:
        with suppress(OSError):  # `_receive` reports that it has ended
            self._pipe.send_bytes(pickle.dumps(message))

    def _show(self, text: str) -> None:
        for line in text.split("\n"):
            self._report(f"[{self.name}] {printable(line)}")

    def _read_output(self) -> None:
        with suppress(BlockingIOError):
            self._printer.write(os.read(self._output, PIPE_BYTES).decode(errors="replace"))

    def _has_message(self, deadline: float) -> bool:
        """Reads its output meanwhile, of which there may be no end."""
        while True:
            left = max(deadline - time.monotonic(), 0)
            ready = dict(self._poller.poll(1000 * left))
            if self._output in ready:
                self._read_output()
            if self._pipe.fileno() in ready or not (ready and left):
                return self._pipe.fileno() in ready

    def _receive(self, deadline: float) -> bytes:
        """The next message that is not text, or nothing."""
        while not self._has_ended and self._has_message(deadline):
            try:
                message = self._pipe.recv_bytes(MAX_MESSAGE_BYTES)
            except (EOFError, OSError):
                self._has_ended, message = True, _child.TEXT + b"its process has ended"
            if message[:1] not in (_child.TEXT, _child.PRINTED):
                return message
            text = message[1:].decode(errors="replace")
            if message[:1] == _child.TEXT:
                self._show(text)
            else:
                self._printer.end_line()
                self._printer.write(text + "\n")
        return b""


@contextmanager
def bot_processes(
    launcher: Launcher, bots: Mapping[str, str], seed: int, world: World, report: Report
) -> Iterator[list[BotProcess]]:
    """A process for each of the files, which are given by name. They all load at once."""
    with ExitStack() as stack:
        stack.callback(launcher.end_all)
        processes = [
            stack.enter_context(closing(BotProcess(launcher, bot, name, report)))
            for name, bot in bots.items()
        ]
        for index, process in enumerate(processes):
            process.load(f"{seed} {index}", world)
        yield processes
