"""The process of one bot in an offline match. It is sent snapshots, as a client would be."""

import random
import resource
import signal
import struct
import sys
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

import numpy as np

from tanksim._netcode import Replica
from tanksim.bots._printer import LINE_LENGTH, Printer
from tanksim.bots._script import Script
from tanksim.client._hud_state import HudState

MEMORY_BYTES = 2 << 30
# A message to the match is one of these bytes, and then what it says.
READY, UNFIT, TEXT, PRINTED, RAISED, ANSWER = b"R", b"U", b"T", b"P", b"X", b"A"
CONTROLS = struct.Struct("<ddd??")  # throttle, steer, aim, whether there is an aim, fire


def _send_text(pipe: Connection, kind: bytes, text: str) -> None:
    pipe.send_bytes(kind + text[: 20 * LINE_LENGTH].encode(errors="replace"))


def _limit_memory() -> None:
    """Of data, and not of addresses, of which numerical libraries reserve more than they use."""
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or soft > MEMORY_BYTES:
        with suppress(ValueError, OSError):  # macOS may refuse it
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, hard))


def _take_turns(pipe: Connection, script: Script, replica: Replica) -> None:
    board = HudState()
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
        bot, seed, packed_map, looks = pipe.recv()
        random.seed(seed)
        np.random.seed(random.getrandbits(32))
        sys.stdout = sys.stderr = Printer(partial(_send_text, pipe, PRINTED))
        _limit_memory()
        try:
            script = Script(bot, lambda text: _send_text(pipe, TEXT, text))
        except ValueError as error:
            _send_text(pipe, UNFIT, str(error))
        else:
            _take_turns(pipe, script, Replica(packed_map, looks=looks))
