"""The process of one bot in an offline match. It is sent snapshots, as a client would be."""

import json
import os
import random
import struct
import sys
from contextlib import suppress
from functools import partial

import numpy as np

from tanksim import _system as system
from tanksim._netcode import Replica
from tanksim._util.channel import Channel
from tanksim.bots._output import Fault
from tanksim.bots._printer import LINE_LENGTH, Printer
from tanksim.bots._script import Script
from tanksim.client._hud_state import HudState

MEMORY_BYTES = 2 << 30
TEXT_LENGTH = 20 * LINE_LENGTH
# A message to the match is one of these bytes, and then what it says.
PID, PRINTED, FAULT = b"I", b"P", b"F"
READY, UNFIT, RAISED, ANSWER = b"R", b"U", b"X", b"A"  # each ends a wait
CONTROLS = struct.Struct("<ddd??")  # throttle, steer, aim, whether there is an aim, fire


def _send_text(match: Channel, kind: bytes, text: str) -> None:
    match.send_bytes(kind + text[:TEXT_LENGTH].encode(errors="replace"))


def _send_fault(match: Channel, fault: Fault) -> None:
    match.send_bytes(FAULT + json.dumps([part[:TEXT_LENGTH] for part in fault]).encode())


def _take_turns(match: Channel, script: Script, replica: Replica) -> None:
    board = HudState()
    match.send_bytes(READY)
    while True:
        snapshot, news = match.receive()
        for message in news:
            board.read(message)
        replica.receive(snapshot, 0)
        if answer := script.turn(board.view(replica)):
            throttle, steer, aim, fire = answer
            match.send_bytes(
                ANSWER + CONTROLS.pack(throttle, steer, aim or 0, aim is not None, fire)
            )
        else:
            match.send_bytes(RAISED)


def serve(match: Channel) -> None:
    with suppress(EOFError), match:
        _send_text(match, PID, str(os.getpid()))
        bot, seed, packed_map, looks = match.receive()
        random.seed(seed)
        np.random.seed(random.getrandbits(32))
        sys.stdout = sys.stderr = Printer(partial(_send_text, match, PRINTED))
        system.limit_memory(MEMORY_BYTES)
        try:
            script = Script(bot, partial(_send_fault, match))
        except ValueError as error:
            _send_text(match, UNFIT, str(error).removeprefix(f"{bot}: "))
        else:
            with script.watching():
                _take_turns(match, script, Replica(packed_map, looks=looks))
