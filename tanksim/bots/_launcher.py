"""A process that imports tanksim once, and forks one for each bot.

The match cannot fork them itself, as a process's string hashes are seeded when Python starts.
"""

import gc
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

from tanksim.bots import _child

# Sets of strings iterate in one order, and numpy starts no threads that would compete for cores.
ENVIRONMENT = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
PROGRAM = "import numpy.random; from tanksim.bots._launcher import main; main()"
START, END_ALL = b"S", b"E"


class Launcher:
    """Its bots end when it is closed, or when this process dies."""

    def __init__(self) -> None:
        self._orders, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", PROGRAM, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | ENVIRONMENT,
                start_new_session=True,  # Ctrl-C is for the match, which then closes this
            )

    def start(self, output: int) -> Connection:
        """A pipe to a new process. If that cannot be made, the pipe is found closed.

        The descriptor `output` becomes its standard output and standard error.
        """
        ours, theirs = Pipe()
        with theirs, suppress(ConnectionError):
            socket.send_fds(self._orders, [START], [theirs.fileno(), output])
        return ours

    def end_all(self) -> None:
        with suppress(ConnectionError):
            self._orders.send(END_ALL)

    def close(self) -> None:
        self._orders.close()
        self._process.wait()


def _end(children: list[int]) -> None:
    """Each leads a process group, so that what it has started ends with it."""
    for child in children:
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
    while children:
        os.waitpid(children.pop(), 0)


def _obey(orders: socket.socket) -> int:
    """Returns only in a new process, with the descriptor of its pipe."""
    children: list[int] = []
    while True:
        order, descriptors, *_ = socket.recv_fds(orders, 1, 2)
        if order != START:
            _end(children)
            if not order:
                os._exit(0)
        elif child := os.fork():
            with suppress(PermissionError):  # it has done so, and has gone on to exec
                os.setpgid(child, child)
            for descriptor in descriptors:
                os.close(descriptor)
            children.append(child)
        else:
            os.setpgid(0, 0)  # on both sides, as either may run first
            pipe, output = descriptors
            os.set_inheritable(pipe, False)
            os.dup2(output, 1)
            os.dup2(output, 2)
            os.close(output)
            return pipe


def main() -> None:
    gc.freeze()  # or a collection in a bot's process would copy every page
    with socket.socket(fileno=int(sys.argv.pop())) as orders:
        descriptor = _obey(orders)
    _child.serve(descriptor)
