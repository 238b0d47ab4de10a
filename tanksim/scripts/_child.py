"""The process of one bot in an offline match. It is sent snapshots, as a client would be."""

import io
import random
import signal
import struct
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

import numpy as np

from tanksim._board import Board
from tanksim._client import Replica
from tanksim.scripts._script import Script

SHOWN_LINES = 200
LINE_LENGTH = 500
# A message to the match is one of these bytes, and then what it says.
READY, UNFIT, TEXT, RAISED, ANSWER = b"R", b"U", b"T", b"X", b"A"
CONTROLS = struct.Struct("<ddd??")  # throttle, steer, aim, whether there is an aim, fire


def _send_text(pipe: Connection, kind: bytes, text: str) -> None:
    pipe.send_bytes(kind + text[: 20 * LINE_LENGTH].encode(errors="replace"))


class _Printer(io.TextIOBase):
    """Passes on the first lines that the bot prints."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._unfinished, self._lines = pipe, "", 0

    def write(self, text: str) -> int:
        if self._lines < SHOWN_LINES:
            *lines, rest = (self._unfinished + text).split("\n")
            self._unfinished = rest[:LINE_LENGTH]
            for line in lines[: SHOWN_LINES - self._lines]:
                _send_text(self._pipe, TEXT, line[:LINE_LENGTH])
            self._lines += len(lines)
            if self._lines >= SHOWN_LINES:
                _send_text(self._pipe, TEXT, f"(only the first {SHOWN_LINES} lines are shown)")
        return len(text)


def _take_turns(pipe: Connection, script: Script, replica: Replica) -> None:
    board = Board()
    signal.signal(signal.SIGALRM, script.on_stuck)
    pipe.send_bytes(READY)
    while True:
        snapshot, news = pipe.recv()
        for message in news:
            board.read(message)
        replica.receive(snapshot, 0)
        if answer := script.turn(board.view(replica)):
            throttle, steer, aim, fire = answer
            pipe.send_bytes(
                ANSWER + CONTROLS.pack(throttle, steer, aim or 0, aim is not None, fire)
            )
        else:
            pipe.send_bytes(RAISED)


def serve(descriptor: int) -> None:
    with suppress(EOFError, ConnectionError), Connection(descriptor) as pipe:
        bot, seed, packed_map = pipe.recv()
        random.seed(seed)
        np.random.seed(random.getrandbits(32))
        sys.stdout = sys.stderr = _Printer(pipe)
        try:
            script = Script(bot, lambda text: _send_text(pipe, TEXT, text))
        except ValueError as error:
            _send_text(pipe, UNFIT, str(error))
        else:
            _take_turns(pipe, script, Replica(packed_map))
